package engine

import (
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// feeder steps sequences through the symbols of forests. It is not safe for
// concurrent use.
type feeder struct {
	engine   *Engine
	sorter   tree.Sorter
	sequence *markov.Sequence
	// symbols are those of the last call of feed, for the learner.
	symbols []markov.Symbol
}

func (e *Engine) newFeeder() feeder {
	return feeder{engine: e, sequence: e.program.NewSequence()}
}

// whole counts a request as a sequence of its own.
func (fd *feeder) whole(b *buffers, r *request) {
	c := b.classOf(r)
	t, s, at := b.tallies[c], fd.sequence, r.began
	symbols, plain := []markov.Symbol(nil), !fd.engine.timed
	if plain {
		symbols, plain = fd.sorter.Symbols(&r.forest)
	}
	complete := true
	switch {
	case !plain:
		var shift markov.Instant
		if r.forest.Len() > 0 {
			shift = at - r.forest.Start()
		}
		s.Start(t, at)
		at, complete = fd.feed(t, s, &r.forest, at, shift)
		s.End(t, at)
		symbols = fd.symbols
	case !b.repeats[c].add(symbols, at):
		feedAt(s, t, symbols, at)
	}
	if complete && b.batch != nil {
		b.batch.Add(symbols, r.trace)
	}
}

// feedAt counts a whole sequence that has no gap, at one time.
func feedAt(s *markov.Sequence, t *markov.Tally, symbols []markov.Symbol, at markov.Instant) {
	s.Start(t, at)
	for _, sym := range symbols {
		s.Step(t, sym, at)
	}
	s.End(t, at)
}

// feed steps s through f, no earlier than at, and returns the time of the last
// step and whether there was no gap. Only `within` needs the times of single
// symbols; shift takes those to the engine's clock.
func (fd *feeder) feed(t *markov.Tally, s *markov.Sequence, f *tree.Forest, at, shift markov.Instant) (markov.Instant, bool) {
	fd.symbols = fd.symbols[:0]
	complete := true
	for _, step := range fd.sorter.Steps(f) {
		if fd.engine.timed {
			at = max(at, step.At+shift)
		}
		step.Feed(s, t, at)
		if step.Symbol == tree.Gap {
			complete = false
		} else {
			fd.symbols = append(fd.symbols, step.Symbol)
		}
	}
	if !complete {
		fd.engine.Drop(DropIncomplete, 1)
	}
	return at, complete
}
