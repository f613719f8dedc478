package bounds

import (
	"math"
	"slices"
)

// reachBudget limits the edges visited for one end of a walk's intervals.
const reachBudget = 10_000_000

// confine sets the intervals of the walk's leaves.
//
// Let V be the true probability of success from each place. V at a place is
// the mean of V at the next, so each visit to the place's row is one sample of
// a fixed variable, and one bound on a mean for each place covers V however
// many symbols can follow. The evidence behind a lower bound rises with the
// samples, so it stays true when lower bounds of V stand in for them: starting
// from zero, every sweep gives true lower bounds. The upper bounds are one minus
// the lower bounds on failing.
func (w *walk) confine(values []span, delta float64, lower meanBound) {
	leaves := w.leaves()
	share := 1 / float64(len(w.places))
	if w.outcome.wild() || slices.ContainsFunc(leaves, func(l leaf) bool { return l.ranging }) {
		share = newcomerShare(max(1, len(w.model.Chain.Rows))) / float64(len(w.outcome.Next))
	}
	height := math.Log(2 / (delta * share))
	succeed, fail := w.atLeast(Accept, height, lower), w.atLeast(Reject, height, lower)
	for _, l := range leaves {
		values[l.node] = point(succeed[l.start]).hull(point(1 - fail[l.start]))
	}
}

// atLeast returns for each place a lower bound on the probability of goal.
func (w *walk) atLeast(goal int32, height float64, lower meanBound) []float64 {
	// The targets below zero have their values in front of those of the places.
	const offset = -unknown
	values := make([]float64, len(w.steps)+int(offset))
	values[goal+offset] = 1
	rungs := make([]int, len(w.steps))
	for budget := reachBudget; budget > 0; budget -= w.edges + 30*len(w.steps) {
		done := true
		for i := len(w.steps) - 1; i >= 0; i-- {
			s := &w.steps[i]
			if s.row.total == 0 {
				continue
			}
			var sample sample
			sample.n = s.row.total + s.row.open // an open trial counts as zero
			for j, to := range s.to {
				sample.mean += s.row.counts[j] * values[to+offset]
			}
			sample.mean /= sample.n
			sample.variance = s.row.open * sample.mean * sample.mean
			for j, to := range s.to {
				d := values[to+offset] - sample.mean
				sample.variance += s.row.counts[j] * d * d
			}
			sample.variance /= sample.n
			bound, at := lower(sample, height, &rungs[i]), &values[int32(i)+offset]
			// Stop once sweeps gain next to nothing beside the sampling error.
			done = done && bound-*at <= 1e-3*(sample.mean-bound)
			*at = max(*at, bound)
		}
		if done {
			break
		}
	}
	return values[offset:]
}

// sample sums up n values that are not negative.
type sample struct{ n, mean, variance float64 }

// meanBound returns a lower bound on the true mean that is wrong with
// probability at most e^-height. It may keep a hint for the next call in *rung.
type meanBound func(s sample, height float64, rung *int) float64

// lowerBound returns a value below which the true mean v is rejected, by the
// best single bet of the ladder. It starts at *rung, and leaves the best there.
func (s sample) lowerBound(height float64, rung *int) float64 {
	if s.mean <= 0 {
		return 0
	}
	best := s.margin(height, *rung)
	for _, step := range [2]int{1, -1} {
		for k := *rung + step; k >= 0 && k < len(ladder); k += step {
			margin := s.margin(height, k)
			if margin >= best && best < s.mean {
				break
			}
			best, *rung = margin, k
		}
	}
	return s.mean - best
}

// margin returns how far below the sample's mean one bet rejects v. The bet is
// the martingale Π (1 + λy), with y = x/v - 1 and λ = 1 - e^-rate, which falls
// as v rises. For y ≥ -1, log(1 + λy) ≥ λy - (rate - λ)y², so it is enough to
// solve a quadratic in the margin.
func (s sample) margin(height float64, k int) float64 {
	r := &ladder[k]
	stake, penalty := -r.down, r.rate+r.down
	need := (height - r.logWeight) / s.n
	a, b := stake+penalty+need, (stake+2*need)*s.mean
	c := penalty*s.variance + need*s.mean*s.mean
	if b*b <= 4*a*c {
		return s.mean
	}
	return min(s.mean, 2*c/(b+math.Sqrt(b*b-4*a*c)))
}
