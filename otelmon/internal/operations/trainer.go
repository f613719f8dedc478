package operations

import (
	"context"
	"math"
	"slices"
	"time"
)

// heldSpans bounds what a [Trainer] holds back.
const heldSpans = 1 << 18

// A Trainer learns a model from a recording of normal traces, in bounded memory.
type Trainer struct {
	w *Watcher
	// The first traces are held back until their names are known, as a short
	// recording cannot spare the first sightings of each.
	held  []Trace
	spans int
}

// NewTrainer returns a trainer. Pause, if not nil, is that of a [Config].
func NewTrainer(pause func()) *Trainer {
	w := NewWatcher(nil, Config{Growth: time.Duration(math.MaxInt64), Pause: pause})
	w.SetJudging(false)
	return &Trainer{w: w}
}

// Add takes the next trace. It may keep the texts of its spans, but not their slice.
func (t *Trainer) Add(ctx context.Context, trace *Trace) error {
	if t.spans >= heldSpans {
		return t.w.Add(ctx, trace)
	}
	t.held = append(t.held, Trace{trace.ID, slices.Clone(trace.Spans), trace.Began, trace.Keys})
	if t.spans += len(trace.Spans); t.spans < heldSpans {
		return nil
	}
	return t.release(ctx)
}

// admitLasting admits the names that pass the gate and come over at least half of
// the held traces. One that only has its time, as an id does, goes through the pool
// first, as its successors will.
func (t *Trainer) admitLasting() {
	var names gate
	first := map[uint64]int{}
	for i := range t.held {
		names.begin(&t.held[i])
		for j := range t.held[i].Spans {
			name := nameOf(&t.held[i].Spans[j])
			if t.w.byName[name] != nil {
				continue
			}
			hash := names.hash(name)
			if _, seen := first[hash]; !seen {
				first[hash] = i
			}
			if names.passes(hash) && 2*(i+1-first[hash]) >= len(t.held) && len(t.w.byName) < maxOperations {
				t.w.addOperation(name)
			}
		}
	}
}

func (t *Trainer) release(ctx context.Context) error {
	t.admitLasting()
	for i := range t.held {
		if err := t.w.Add(ctx, &t.held[i]); err != nil {
			return err
		}
	}
	t.held = nil
	return nil
}

// Model returns the finished model, whose positions learn no more.
func (t *Trainer) Model(ctx context.Context) (*Model, error) {
	if err := t.release(ctx); err != nil {
		return nil, err
	}
	for _, p := range t.w.positions {
		t.w.takeIn(p)
		p.grown = p.traces >= fewestTraces
	}
	return t.w.Model(ctx)
}
