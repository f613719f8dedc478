package main

import (
	"github.com/otelmon/otelmon-go/otelmon/internal/input"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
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
	tally    *markov.Tally
	ledger   *markov.Ledger
	sequence *markov.Sequence

	origin             *input.Origin
	now                markov.Instant // the latest time so far
	symbols, sequences int64
	began, longest     int64 // the symbols before this sequence, and the most in one

	every, nextReport int64 // 0 for no reports along the way
	report            func(look) error
}

func newCounter(src *source, every int64, report func(look) error) *counter {
	p := src.program
	return &counter{
		clocked: src.clocked,
		tally:   p.NewTally(), ledger: p.NewLedger(), sequence: p.NewSequence(),
		every: every, nextReport: every, report: report,
	}
}

// at gives all trials one time where no monitor measures durations, so that
// results depend on the sequences alone.
func (c *counter) at(t markov.Instant) markov.Instant {
	if !c.clocked {
		return 0
	}
	if t > c.now || c.symbols+c.sequences == 0 {
		c.now = t
	}
	return t
}

func (c *counter) Begin(origin *input.Origin) {
	c.origin, c.began = origin, c.symbols
	c.sequence.Start(c.tally, c.at(origin.Start))
	c.sequences++
}

func (c *counter) Steps(steps []tree.Step) error {
	for _, step := range steps {
		if step.Feed(c.sequence, c.tally, c.at(step.At)); step.Symbol == tree.Gap {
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
	c.sequence.End(c.tally, c.at(c.origin.End)) // which cuts a stream
	return nil
}

func (c *counter) look() look {
	c.ledger.Absorb(c.tally)
	return look{symbols: c.symbols, sequences: c.sequences, results: c.ledger.Results(c.now)}
}
