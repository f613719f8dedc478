package engine

import (
	"github.com/otelmon/otelmon-go/otelmon/internal/learner"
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
func (fd *feeder) whole(t *markov.Tally, batch *learner.Batch, r *request) {
	var shift markov.Instant
	if fd.engine.timed && r.forest.Len() > 0 {
		shift = r.began - r.forest.Start()
	}
	fd.sequence.Start(t, r.began)
	at, complete := fd.feed(t, fd.sequence, &r.forest, r.began, shift)
	fd.sequence.End(t, at)
	if complete && batch != nil {
		batch.Add(fd.symbols, r.trace)
	}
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
		if step.Symbol == tree.Gap {
			step.Feed(s, t, at)
			complete = false
			continue
		}
		s.Step(t, step.Symbol, at)
		fd.symbols = append(fd.symbols, step.Symbol)
	}
	if !complete {
		fd.engine.Drop(DropIncomplete, 1)
	}
	return at, complete
}
