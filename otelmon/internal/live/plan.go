package live

import (
	"errors"
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/internal/count"
	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
)

// plan is what the rules and monitors ask of requests. It never changes, but is replaced.
//
// A request notes the edition as it begins, and is read by that plan or later ones. Only the
// terms of its edition count it, and every later plan reads all that those need.
type plan struct {
	edition  count.Edition
	declared engine.Declared
	rules    *rules.Set
	needs    rules.Needs
	// These are as the engine's methods say.
	joins, joinsTraces, timed, sums bool
	// coarse says that the time of the last tick is precise enough to file requests by.
	coarse bool
}

// replan follows the engine. e.mu is held, or the source has not started.
func (e *Source) replan(d engine.Declared) {
	g := e.engine
	p := &plan{
		edition: g.Edition(), declared: d, rules: g.Rules, needs: g.Rules.Needs(),
		joins: g.Joins(), joinsTraces: g.JoinsTraces(), timed: g.Timed(), sums: g.Sums(),
	}
	p.needs.End = p.needs.End || p.timed || p.joins && e.cfg.Sample > 0
	p.needs.Descendants = p.needs.Descendants || p.timed || p.joins
	p.coarse = !p.joins && e.cfg.Now == nil && e.cfg.Age > 100*tickInterval
	e.plan.Store(p)
}

// Rules returns the compiled rules.
func (e *Source) Rules() *rules.Set { return e.plan.Load().rules }

// Declared returns a copy of the rules and monitors.
func (e *Source) Declared() engine.Declared {
	d := &e.plan.Load().declared
	return engine.Declared{Rules: slices.Clone(d.Rules), Monitors: slices.Clone(d.Monitors)}
}

// Change lets edit change a copy of the rules and monitors, and then takes up all of that, as
// [engine.Engine.Change] does, or returns an error and changes nothing. Requests go on meanwhile.
// edit may not use the source.
//
// Other rules give other sequences, so the learner then takes a new reference for drift.
func (e *Source) Change(edit func(*engine.Declared) error) (err error) {
	e.afterTick(func() {
		d := e.Declared()
		if e.final != nil {
			err = errors.New("the observer has been shut down")
		} else if err = edit(&d); err == nil {
			err = e.change(d)
		}
	})
	return err
}

func (e *Source) change(d engine.Declared) error {
	if err := e.cfg.check(d); err != nil {
		return err
	}
	if err := e.engine.Change(d); err != nil {
		return err
	}
	if e.learner != nil && !rules.Same(symbolRules(e.plan.Load().declared.Rules), symbolRules(d.Rules)) {
		e.learner.Accept()
	}
	e.replan(d)
	return nil
}

func symbolRules(list []rules.Rule) []rules.Rule {
	return slices.DeleteFunc(slices.Clone(list), func(r rules.Rule) bool { return r.Source == rules.Number })
}

// Recent returns a sample of each kind of sequence, if [engine.Config.Sample] is set.
func (e *Source) Recent() (samples []*engine.Sample) {
	e.afterTick(func() { samples = e.engine.Samples() })
	return samples
}
