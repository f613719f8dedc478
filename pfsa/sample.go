package pfsa

import (
	"math/rand/v2"
)

// Sample draws n symbols of a stream, from its stationary distribution on; or
// one sequence without its [End], cut off after n symbols.
func (a *Automaton) Sample(src rand.Source, n int) []Symbol {
	random, q := rand.New(src), 0
	if a.stream {
		share := a.stationary()
		q = draw(random, len(share), func(i int) float64 { return share[i] })
	}
	var symbols []Symbol
	for len(symbols) < n {
		out := a.out(q)
		arc := out[draw(random, len(out), func(i int) float64 { return out[i].Probability })]
		if arc.Symbol == End {
			break
		}
		symbols, q = append(symbols, arc.Symbol), arc.To
	}
	return symbols
}

// draw returns an index below n, each with its probability.
func draw(random *rand.Rand, n int, probability func(int) float64) int {
	u := random.Float64()
	for i := range n - 1 {
		if u -= probability(i); u < 0 {
			return i
		}
	}
	return n - 1
}
