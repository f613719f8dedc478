package engine

import (
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/internal/count"
	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// Declared is the part of a [Config] that can change while an engine runs.
type Declared struct {
	Rules    []rules.Rule
	Monitors []Monitor
}

// compiled is what a configuration comes to, before the engine takes it up.
type compiled struct {
	config   Config
	sets     []*set           // the engine's own, where it has the kind
	programs []*count.Program // by set
	keys     []rules.KeyRule
	monitors []*monitor
	rules    *rules.Set
}

// Change replaces the rules and monitors, or returns an error and changes nothing. A monitor
// keeps the counts and open trials of the terms that it had under its name and kind of sequence.
// New terms count the sequences that begin with a request of the new [Engine.Edition].
func (e *Engine) Change(d Declared) error {
	c := e.config
	c.Rules, c.Monitors = d.Rules, d.Monitors
	next, err := e.compile(c)
	if err == nil {
		e.edition++
		e.adopt(next)
	}
	var named []symbol.ID
	for _, s := range e.sets {
		named = append(named, s.program.Named()...)
	}
	e.Alphabet.KeepNamed(named)
	return err
}

// Edition counts the changes so far.
func (e *Engine) Edition() count.Edition { return e.edition }

// compile changes nothing but the alphabet, which learns the symbols that c names.
func (e *Engine) compile(c Config) (next *compiled, err error) {
	if err := checkNames(c.Monitors); err != nil {
		return nil, err
	}
	if err := c.checkContrast(); err != nil {
		return nil, err
	}
	next = &compiled{config: c}
	if c.Follow != nil || len(c.Monitors) == 0 {
		if _, err := next.setOf(e, nil); err != nil {
			return nil, err
		}
	}
	for _, m := range c.Monitors {
		s, err := next.setOf(e, m.Per)
		if err != nil {
			return nil, err
		}
		next.monitors = append(next.monitors, &monitor{set: s, premise: m.Premise, complete: m.Complete})
	}
	for _, s := range next.sets {
		if err := next.compileProgram(e.Alphabet, s); err != nil {
			return nil, err
		}
	}
	next.placeKeys(e.Rules)
	monitors := make([]*count.Monitor, len(next.monitors))
	for i, m := range next.monitors {
		monitors[i] = m.Monitor
	}
	if next.rules, err = rules.Compile(e.Alphabet, monitors, c.Rules, next.keys); err != nil {
		return nil, err
	}
	for _, m := range next.monitors {
		if !c.AnySymbol {
			if err := rules.CheckOrder(c.Rules, m.Terms(), c.OneEntry && !m.set.Joins()); err != nil {
				return nil, m.Refusal(err)
			}
		}
	}
	return next, nil
}

// setOf returns the set that has a kind of sequence.
func (c *compiled) setOf(e *Engine, per *Sequences) (*set, error) {
	if per == nil {
		per = &c.config.Default
	}
	kind, err := per.complete()
	if err != nil {
		return nil, err
	}
	isKind := func(s *set) bool { return s.Sequences == kind }
	if i := slices.IndexFunc(c.sets, isKind); i >= 0 {
		return c.sets[i], nil
	}
	s := &set{Sequences: kind, engine: e}
	if i := slices.IndexFunc(e.sets, isKind); i >= 0 {
		s = e.sets[i]
	}
	c.sets = append(c.sets, s)
	return s, nil
}

func (c *compiled) compileProgram(alphabet *symbol.Alphabet, s *set) error {
	var specs []count.Spec
	var own []*monitor
	for i, m := range c.monitors {
		if m.set == s {
			specs, own = append(specs, c.config.Monitors[i].Spec), append(own, m)
		}
	}
	program, err := count.Compile(alphabet, c.config.counting(s.Sequences), specs...)
	if err != nil {
		return rules.WithBuckets(err, c.config.Rules, c.config.OneEntry && !s.Joins())
	}
	for i, m := range program.Monitors() {
		own[i].Monitor, own[i].keys = m, m.Keys()
	}
	c.programs = append(c.programs, program)
	return nil
}

// placeKeys lists the keys to read. One that stays keeps its place, under which requests in
// flight have it.
func (c *compiled) placeKeys(old *rules.Set) {
	if old != nil {
		c.keys = slices.Clone(old.Keys())
	}
	for i, key := range c.keys {
		if !slices.ContainsFunc(c.sets, func(s *set) bool { return s.Key == key }) {
			c.keys[i] = rules.KeyRule{}
		}
	}
	for _, s := range c.sets {
		if !s.Key.IsRead() || slices.Contains(c.keys, s.Key) {
			continue
		}
		if free := slices.Index(c.keys, rules.KeyRule{}); free >= 0 {
			c.keys[free] = s.Key
		} else {
			c.keys = append(c.keys, s.Key)
		}
	}
	for len(c.keys) > 0 && !c.keys[len(c.keys)-1].IsSet() {
		c.keys = c.keys[:len(c.keys)-1]
	}
}

// adopt puts what has been compiled in the place of what the engine has.
func (e *Engine) adopt(next *compiled) {
	if next.config.Sample > 0 {
		next.rules.ReadAllNumbers()
	}
	sameRules := e.Rules != nil && rules.Same(e.config.Rules, next.config.Rules)
	before := e.config.Rules
	sameMeaning := func(keys []string) bool { return sameRules || rules.SameFor(next.config.Rules, before, keys) }
	if e.Rules != nil {
		next.rules.Inherit(e.Rules)
	}
	for _, s := range e.sets {
		if !slices.Contains(next.sets, s) {
			s.close()
		}
	}
	e.config, e.sets, e.monitors, e.Rules = next.config, next.sets, next.monitors, next.rules
	for i, s := range e.sets {
		if s.key = slices.Index(next.keys, s.Key); s.program == nil || !sameRules {
			s.startSample()
		}
		s.adopt(next.programs[i], sameMeaning, slices.DeleteFunc(slices.Clone(e.monitors), func(m *monitor) bool { return m.set != s }))
	}
	e.sets[0].follow = e.config.Follow
	e.startContrast()
	e.noteBar()
}

// adopt makes the set count for a program.
func (s *set) adopt(program *count.Program, sameMeaning func(keys []string) bool, monitors []*monitor) {
	e := s.engine
	handover, left := program.Inherit(s.program, e.edition, sameMeaning)
	if s.program == nil {
		s.open(program)
	}
	s.program, s.single = program, program.NewSequence()
	if e.now != -symbol.Never {
		program.Advance(e.now)
		e.unclaimed = program.Restore(append(left, e.unclaimed...), s.since())
	}

	// A monitor that keeps counts also keeps what its sequences have shown.
	places := make([]int, len(monitors))
	for i, m := range monitors {
		places[i] = slices.IndexFunc(s.monitors, func(was *monitor) bool { return was.Name == m.Name && m.Edition() < e.edition })
		if m.edition = m.Edition(); places[i] >= 0 {
			if was := s.monitors[places[i]]; m.complete == was.complete {
				m.signs, m.routes = was.signs, was.routes
			}
		} else {
			e.restoreSigns(m)
		}
	}
	s.monitors = monitors
	for _, q := range s.keyed.open {
		if s.keyed.wake(q); q.state != nil {
			handover.Move(q.state)
		}
		if was := q.progress; len(was) > 0 {
			q.progress = make([]progress, len(places))
			for i, place := range places {
				if place >= 0 {
					q.progress[i] = was[place]
				}
			}
		}
		s.keyed.rest(q)
	}
	s.keyed.spareState = nil // which may be of the old program
}

// open readies a new set. Where requests have come before, their keys are not known, and so
// it cannot tell the sequences that begin from those that go on until those are idle.
func (s *set) open(program *count.Program) {
	e := s.engine
	s.edition, s.keyed = e.edition, newKeyed(s)
	if e.intake.Requests > 0 {
		s.missed(e.sampling.last)
	}
	for began, n := range e.flights {
		program.InFlight(began, n)
	}
}

// missed notes a request that the set has not seen, which ended at a time.
func (s *set) missed(ended symbol.Instant) {
	if s.Key.IsSet() {
		s.keyed.blindUntil = max(s.keyed.blindUntil, ended.Add(s.Idle))
	}
}

// since returns the time from which a sequence that begins is seen whole by a term that is new.
func (s *set) since() symbol.Instant { return max(s.engine.now, s.keyed.blindUntil.Add(1)) }

// close gives back what a set that is no longer needed holds of the alphabet.
func (s *set) close() {
	empty, _ := count.Compile(s.engine.Alphabet, count.Config{}) // which has no monitor to be wrong
	empty.Inherit(s.program, s.engine.edition, nil)
}
