package bounds

import (
	"math"

	"gonum.org/v1/gonum/stat"
)

// Check reports whether the method can serve the expression. It reads no counts.
func Check(p *Problem) error {
	_, err := newModel(p)
	return err
}

// Partners lists the pairs of terms for which Compute reads Problem.Pairs. It
// reads no counts, and lists no grouped term.
func Partners(p *Problem) [][2]int {
	if p.Method != Anytime || p.Stream || p.AssumeMarkov {
		return nil
	}
	m, err := newModel(p)
	if err != nil {
		return nil
	}
	var pairs [][2]int
	for _, b := range m.blocks() {
		for i, x := range b {
			for _, y := range b[i+1:] {
				pairs = append(pairs, [2]int{m.leaves[x.leaf].term, m.leaves[y.leaf].term})
			}
		}
	}
	return pairs
}

// Compute returns the estimate and interval. A problem that does not pass
// [Check] has no estimate and an infinite interval.
func Compute(p *Problem) Result {
	m, err := newModel(p)
	if err != nil {
		return Result{Estimate: math.NaN(), Lower: everything.lo, Upper: everything.hi}
	}
	observed := m.observed()
	estimate, interval := observed[m.root], everything
	switch p.Method {
	case Anytime:
		interval = m.anytime()
	case Hoeffding:
		estimate, interval = m.hoeffding(estimate)
	case Bayes:
		estimate, interval = m.bayes()
	case Credible:
		estimate, interval = m.credible()
	}
	if math.IsNaN(estimate) || math.IsInf(estimate, 0) {
		estimate = math.NaN()
	} else {
		interval = interval.hull(point(estimate))
	}
	// Adding zero turns -0 into 0.
	return Result{Estimate: estimate + 0, Lower: interval.lo + 0, Upper: interval.hi + 0, Worst: m.worst(observed)}
}

// MoreTrials estimates by what factor the traffic must grow before the
// interval leaves threshold behind, if the estimate stays where it is. It is
// NaN where that cannot be told, and 1 if the interval is already clear of it.
func MoreTrials(r Result, threshold float64) float64 {
	reach := r.Upper - r.Estimate
	if threshold < r.Estimate {
		reach = r.Estimate - r.Lower
	}
	ratio := reach / math.Abs(threshold-r.Estimate)
	if math.IsInf(ratio*ratio, 0) {
		return math.NaN()
	}
	return max(1, ratio*ratio)
}

// MoreTrialsOfRate is MoreTrials for a single probability. Near 0 and 1 its interval narrows
// faster than by the root of the trials: they grow as the Kullback–Leibler divergence falls.
func MoreTrialsOfRate(r Result, threshold float64) float64 {
	edge := r.Upper
	if threshold < r.Estimate {
		edge = r.Lower
	}
	from := func(p float64) float64 {
		return stat.KullbackLeibler([]float64{r.Estimate, 1 - r.Estimate}, []float64{p, 1 - p})
	}
	if ratio := from(edge) / from(threshold); ratio > 0 && !math.IsInf(ratio, 0) {
		return max(1, ratio)
	}
	return MoreTrials(r, threshold)
}
