package engine

import (
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// miss accounts for symbols whose request is lost.
func miss(t *markov.Tally, symbols []markov.Symbol, at markov.Instant) {
	for _, sym := range symbols {
		if sym != tree.Gap {
			t.Miss(sym, at)
		}
	}
}

// doubt accounts for symbols whose sequence was counted without them. last says
// that they belong after all its others.
func (e *Engine) doubt(t *markov.Tally, symbols []markov.Symbol, at markov.Instant, last bool) {
	if len(symbols) == 0 {
		return
	}
	e.Drop(DropLate, 1)
	for _, sym := range symbols {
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
func (e *Engine) missAll(trace uint64, f *tree.Forest) {
	if len(f.Symbols()) > 0 {
		e.Drop(DropLate, 1)
		e.missIn(trace, f)
	}
}

// missIn is miss for a forest, in the shard of a trace.
func (e *Engine) missIn(trace uint64, f *tree.Forest) {
	now := e.clock()
	s := e.shardOf(trace)
	s.mu.Lock()
	miss(s.tallies[traced], f.Symbols(), now)
	s.mu.Unlock()
}
