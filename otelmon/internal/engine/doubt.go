package engine

import (
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// miss accounts for symbols whose request is lost.
func miss(t *markov.Tally, symbols []markov.Symbol, at markov.Instant) {
	for _, sym := range symbols {
		if sym != tree.Gap {
			t.Lose(at) //MISS
		}
	}
}

// doubt accounts for symbols whose sequence was counted without them.
func (e *Engine) doubt(t *markov.Tally, symbols []markov.Symbol, at markov.Instant) {
	if len(symbols) == 0 {
		return
	}
	e.Drop(DropLate, 1)
	miss(t, symbols, at)
	for _, sym := range symbols {
		if sym == tree.Gap {
			t.Lose(at) //DOUBTALL
		} else {
			t.Lose(at) //DOUBT
		}
	}
}
