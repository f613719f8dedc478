package bounds

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Limits on the work for one draw of the matrix, of which a result takes hundreds.
const (
	maxDrawSweeps = 500
	maxDrawEdges  = 2_000_000
	maxDrawDense  = 400 // places, for elimination
)

// drawSolver solves a walk for one draw of the matrix after another.
type drawSolver struct {
	*walk
	starts []int32
	// tolerance is how much may stay unknown at a start, relative to the rarer
	// of success and failure.
	tolerance    float64
	sweeps       int
	fates, gains []fate
}

func newDrawSolver(w *walk) *drawSolver {
	n := len(w.steps)
	s := &drawSolver{walk: w, fates: make([]fate, n), gains: make([]fate, n)}
	for _, l := range w.leaves() {
		s.starts = append(s.starts, l.start)
	}
	weight := 1.0
	for _, r := range w.model.chain.rows {
		weight += r.total + floats.Sum(r.priors)
	}
	// About a hundredth of the least spread that so much evidence leaves.
	s.tolerance = 0.01 / math.Sqrt(weight)
	s.sweeps = min(maxDrawSweeps, max(1, maxDrawEdges/(w.edges+n)))
	if n <= maxDrawDense {
		s.sweeps = min(s.sweeps, n*n*n/10/(w.edges+n))
	}
	return s
}

// solve returns fates that are good until the next call. Where the work runs
// out, what is not accounted for is unknown, which only widens an interval.
func (s *drawSolver) solve() []fate {
	if s.extrapolate() || len(s.steps) > maxDrawDense {
		return s.fates
	}
	s.sweeps = 0 // the other draws would fare no better
	return s.eliminate()
}

// extrapolate sweeps upwards from zero, and reports whether it met the tolerance.
//
// What a sweep gains at a place is a weighted sum of the last sweep's gains. So
// if at least some share of the gain was success at every place, that holds for
// all later sweeps, and for the whole of what is still to come. These shares
// agree as soon as trials have forgotten where they began, however long they
// last. Every trial must end, as it does in a draw: each row has "anything else".
func (s *drawSolver) extrapolate() (done bool) {
	clear(s.fates)
	clear(s.gains)
	var least fate
	for sweep := 0; sweep < s.sweeps && !done; sweep++ {
		least = s.gain(sweep == 0)
		done = !slices.ContainsFunc(s.starts, func(i int32) bool {
			f := s.fates[i]
			left := 1 - f.total()
			f.add(least, left)
			return left*(1-least.total()) > 1e-12+s.tolerance*min(f.accept, f.reject)
		})
	}
	for i := range s.fates {
		f := &s.fates[i]
		f.add(least, max(0, 1-f.total()))
		f.unknown = max(f.unknown, 1-f.accept-f.reject)
	}
	return done
}

// gain makes one sweep, and returns each fate's least share of the gain at any place.
func (s *drawSolver) gain(first bool) fate {
	least := fate{1, 1, 1}
	for i := len(s.steps) - 1; i >= 0; i-- {
		var g fate
		step := &s.steps[i]
		if first {
			g = step.exits()
		}
		for j, to := range step.to {
			if to >= 0 {
				g.add(s.gains[to], step.row.share[j])
			}
		}
		s.gains[i] = g
		s.fates[i].add(g, 1)
		if total := g.total(); total > 0 {
			least = fate{min(least.accept, g.accept/total), min(least.reject, g.reject/total), min(least.unknown, g.unknown/total)}
		}
	}
	if least == (fate{1, 1, 1}) {
		return fate{} // nothing was gained
	}
	return least
}
