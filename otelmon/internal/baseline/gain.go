package baseline

import (
	"math"

	"github.com/otelmon/otelmon-go/pfsa"
)

// gain compares an automaton with a first-order chain that was counted from the
// same data, on held-out steps. It leaves out the steps that the chain never
// saw, whose cost would compare two ways of smoothing and not two models.
type gain struct {
	saved float64
	steps int
}

func (g *gain) perStep() float64 { return g.saved / float64(max(1, g.steps)) }

// add takes the held-out pieces and the automaton's bits for their steps.
func (g *gain) add(t *trainer, rest *pfsa.Corpus, held [][]pfsa.Symbol, bits [][]float64) {
	c := countChain(t, rest)
	for i, piece := range held {
		from := boundary
		for at, b := range bits[i] {
			to := boundary
			if at < len(piece) {
				to = piece[at]
			}
			if next := c.find(from, to); next != nil && (!rest.Stream() || at >= settleSteps) {
				g.saved += next.bits - b
				g.steps++
			}
			from = to
		}
		t.worked(len(piece))
	}
}

// chain lists the successors of each symbol, with those of boundary first.
type chain [][]successor

type successor struct {
	symbol pfsa.Symbol
	count  int
	bits   float64
}

func countChain(t *trainer, corpus *pfsa.Corpus) chain {
	c := make(chain, len(corpus.Alphabet())+1)
	for i := range corpus.Sequences() {
		from, symbols := boundary, corpus.Sequence(i)
		if !t.worked(len(symbols) / 8) {
			break
		}
		for _, to := range symbols {
			c.count(from, to)
			from = to
		}
		if !corpus.Stream() {
			c.count(from, boundary)
		}
	}
	for _, row := range c {
		visits := 0
		for _, next := range row {
			visits += next.count
		}
		for i := range row {
			row[i].bits = math.Log2(float64(visits) / float64(row[i].count))
		}
	}
	return c
}

func (c chain) find(from, to pfsa.Symbol) *successor {
	row := c[from-boundary]
	for i := range row {
		if row[i].symbol == to {
			return &row[i]
		}
	}
	return nil
}

func (c chain) count(from, to pfsa.Symbol) {
	if next := c.find(from, to); next != nil {
		next.count++
		return
	}
	c[from-boundary] = append(c[from-boundary], successor{symbol: to, count: 1})
}
