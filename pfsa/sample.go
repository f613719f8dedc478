package pfsa

import "math/rand/v2"

// Sample makes up data that follows the automaton: n symbols from a random point of a
// stream, or one sequence without its [End], cut off after n symbols.
func (a *Automaton) Sample(src rand.Source, n int) []Symbol {
	var symbols []Symbol
	for walk := a.walk(src); len(symbols) < n; {
		arc := walk()
		if arc.Symbol == End {
			break
		}
		symbols = append(symbols, arc.Symbol)
	}
	return symbols
}

// walk returns a function that takes one random step after another.
func (a *Automaton) walk(src rand.Source) func() *Arc {
	random, q := rand.New(src), 0
	if a.stream {
		share := a.stationary()
		q = draw(random, len(share), func(i int) float64 { return share[i] })
	}
	return func() *Arc {
		out := a.out(q)
		arc := &out[draw(random, len(out), func(i int) float64 { return out[i].Probability })]
		q = arc.To
		return arc
	}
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
