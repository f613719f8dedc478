package engine

import (
	"math/rand/v2"

	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// miss accounts for a forest whose sequence is lost whole.
func miss(t *markov.Tally, f *tree.Forest, at markov.Instant) {
	t.LoseEvents(f.Dropped(), at)
	for _, sym := range f.Symbols() {
		if sym != tree.Gap {
			t.Miss(sym, at)
		}
	}
}

// missRequest accounts for all or part of a request that is shed. With keys or a
// stream, sequences that are counted lack its symbols.
func (e *Engine) missRequest(t *markov.Tally, f *tree.Forest, at markov.Instant) {
	if e.keyed && !e.closed.Load() {
		doubt(t, f, at, false)
	} else {
		miss(t, f, at)
	}
}

// late accounts for a forest that came after its request had been counted.
func (e *Engine) late(t *markov.Tally, f *tree.Forest, at markov.Instant, last bool) {
	if len(f.Symbols()) > 0 {
		e.Drop(DropLate, 1)
	}
	doubt(t, f, at, last)
}

// doubt accounts for symbols whose sequence was counted without them. last says
// that they belong after all its others.
func doubt(t *markov.Tally, f *tree.Forest, at markov.Instant, last bool) {
	t.LoseEvents(f.Dropped(), at)
	for _, sym := range f.Symbols() {
		switch {
		case sym == tree.Gap:
			t.Lose(at)
			t.DoubtAll(at)
		case last:
			t.DoubtLast(sym, at)
		default:
			t.Doubt(sym, at)
		}
	}
}

// missAll accounts for what came after its request had been shed.
func (e *Engine) missAll(f *tree.Forest) {
	if len(f.Symbols()) > 0 {
		e.Drop(DropLate, 1)
		e.inAnyTally(f, e.missRequest)
	}
}

func (e *Engine) inAnyTally(f *tree.Forest, account func(*markov.Tally, *tree.Forest, markov.Instant)) {
	now := e.clock()
	s := &e.shards[rand.N(len(e.shards))]
	s.mu.Lock()
	account(s.tallies[traced], f, now)
	s.mu.Unlock()
}
