package engine

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/count"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
)

func (c *Config) checkContrast() error {
	for _, name := range c.Contrast {
		isKey := func(m Monitor) bool { return m.Per != nil && slices.Contains(m.Per.Key.Names(), name) }
		switch {
		case name == "":
			return errors.New("an attribute to contrast has no name")
		case slices.Contains(c.Default.Key.Names(), name) || slices.ContainsFunc(c.Monitors, isKey):
			return fmt.Errorf("the attribute %q is the key of sequences, so it cannot be contrasted: its values are never shown", name)
		}
	}
	return c.TraceURL.Check()
}

// startContrast has traits read, if a monitor can be violated.
//
// A sequence must have the traits of all its requests or be left out, and a request's key is
// not known as it begins. So where sequences join requests, all are read, and each set chooses.
func (e *Engine) startContrast() {
	e.readsAll, e.allowances = false, nil
	if !slices.ContainsFunc(e.sets, func(s *set) bool { return s.program.Explains() }) {
		return
	}
	e.readsAll = e.config.Recording || slices.ContainsFunc(e.sets, func(s *set) bool { return s.program.Explains() && s.Joins() && !s.Stream })
	e.Rules.Contrast(e.config.Contrast, e.config.RulesOnly)
	e.Rules.Allowance.Start(e.readsAll)
	e.allowances = append(e.allowances, &e.Rules.Allowance)
	for _, s := range e.sets {
		if e.readsAll && s.program.Explains() {
			s.allowance.Start(e.config.Recording)
			e.allowances = append(e.allowances, &s.allowance)
		}
	}
}

// chooses says whether to contrast the sequence that a request begins.
func (s *set) chooses(first *tree.Forest) bool {
	if s.engine.readsAll {
		return s.allowance.Take()
	}
	return first.Detailed
}

// describe returns what examples and the contrast take of a request.
func describe(from Origin, f *tree.Forest, chosen, unsampled bool) count.Request {
	return count.Request{Origin: from, Detailed: chosen, Traits: f.Traits(), Keys: f.KeyBits(), NoSpans: unsampled}
}

// describe gives s the requests of a run. begins says that they are its first.
//
// Where only some requests have their spans, a longer sequence would have more chances of a
// trait. There only its first request gives traits.
func (k *keyed) describe(s *sequence, run []piece, steps []symbol.Step, begins bool) {
	if begins && !k.Key.Trace {
		lately := run[0].began.Add(-min(max(k.Idle, time.Minute), time.Hour))
		s.firstTraits = k.lastHole != 0 && k.lastHole >= lately && k.lastWhole != 0 && k.lastWhole >= lately
	}
	for i := range run {
		p, first := &run[i], begins && i == 0
		r := describe(p.origin, &p.forest, first && s.chosen, s.unsampled || s.firstTraits && p.unsampled)
		if s.firstTraits && !first {
			r.Traits = nil
		}
		s.state.Request(&r, steps)
	}
}

// arrived notes n requests, and whether the rules found anything in them.
func (e *Engine) arrived(n int64, read bool) {
	for _, a := range e.allowances {
		a.Note(n)
	}
	e.intake.Requests, e.intake.Symbols = e.intake.Requests+n, e.intake.Symbols || read
}
