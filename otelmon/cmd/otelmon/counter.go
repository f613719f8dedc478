package main

import (
	"github.com/otelmon/otelmon-go/otelmon/internal/count"
	"github.com/otelmon/otelmon-go/otelmon/internal/input"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// look is the state of all monitors at one point of the input.
type look struct {
	symbols, sequences int64
	final              bool
	results            []markov.Result
}

// counter runs sequences through the monitors.
type counter struct {
	clocked  bool
	program  *count.Program
	sequence *count.Sequence

	origin             *input.Origin
	now                symbol.Instant // the latest time so far
	symbols, sequences int64
	began, longest     int64 // the symbols before this sequence, and the most in one

	every, nextReport int64 // 0 for no reports along the way
	report            func(look) error
}

func newCounter(src *source, every int64, report func(look) error) *counter {
	p, _ := src.compile() // as before
	return &counter{
		clocked: src.clocked,
		program: p, sequence: p.NewSequence(),
		every: every, nextReport: every, report: report,
	}
}

// at gives all trials one time where no monitor measures durations, so that
// results depend on the sequences alone.
func (c *counter) at(t symbol.Instant) symbol.Instant {
	if !c.clocked {
		return 0
	}
	if t > c.now || c.symbols+c.sequences == 0 {
		c.now = t
		c.program.Advance(t)
	}
	c.sequence.Seen = t
	return t
}

func (c *counter) Begin(origin *input.Origin) {
	c.origin, c.began = origin, c.symbols
	c.sequence.Start(c.at(origin.Start))
	c.sequences++
}

func (c *counter) Steps(steps []symbol.Step) error {
	for _, step := range steps {
		step.At = c.at(step.At)
		if c.sequence.Step(step); step.Symbol == symbol.Gap {
			continue
		}
		if c.symbols++; c.symbols == c.nextReport {
			c.nextReport += c.every
			if err := c.report(c.look()); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *counter) End() error {
	c.longest = max(c.longest, c.symbols-c.began)
	c.sequence.End(c.at(c.origin.End)) // which cuts a stream
	return nil
}

func (c *counter) look() look {
	l := look{symbols: c.symbols, sequences: c.sequences}
	for _, m := range c.program.Monitors() {
		for _, r := range m.Look().Results() {
			l.results = append(l.results, r.Clone())
		}
	}
	return l
}
