package study

import (
	"math"

	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// Range is the least and the greatest of some widths.
type Range struct{ Least, Greatest float64 }

// Widths returns the width of the anytime interval, as a multiple of the normal
// interval for one look (±1.96σ), for one term, a difference and a ratio. The
// terms have na and nb independent trials. The ranges are over all pairs of the
// rates 0.01%, 0.1%, 1%, 10% and 50% that give at least 100 successes.
func Widths(na, nb int) (ranges [3]Range, err error) {
	for i := range ranges {
		ranges[i].Least = math.Inf(1)
	}
	oneIn := []int{10_000, 1000, 100, 10, 2}
	for _, a := range oneIn {
		for _, b := range oneIn {
			if na/a < 100 || nb/b < 100 {
				continue
			}
			w, err := newWorld(markov.Config{}, markov.Spec{Expr: single}, markov.Spec{Expr: difference}, markov.Spec{Expr: ratio})
			if err != nil {
				return ranges, err
			}
			p, va := w.regular("a", na, a)
			q, vb := w.regular("b", nb, b)
			variances := [3]float64{va, va + vb, (va + vb*p*p/(q*q)) / (q * q)}
			for i, r := range w.results() {
				width := (r.Upper - r.Lower) / (2 * 1.96 * math.Sqrt(variances[i]))
				ranges[i] = Range{min(ranges[i].Least, width), max(ranges[i].Greatest, width)}
			}
		}
	}
	return ranges, nil
}

// regular tosses a coin n times with exactly the expected number of successes,
// and returns their rate and its variance.
func (w *world) regular(coin string, n, oneIn int) (rate, variance float64) {
	for i := range n {
		if i%oneIn == 0 {
			w.observe(coin, "yes")
		} else {
			w.observe(coin, "no")
		}
	}
	rate = 1 / float64(oneIn)
	return rate, rate * (1 - rate) / float64(n)
}
