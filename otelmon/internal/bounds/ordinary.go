package bounds

import (
	"math"
	"slices"
)

// Ordinary returns the estimate and an interval of about z standard errors around it, from
// the settled trials. It promises nothing. Each term is moved to the ends of its Wilson score
// interval, and the changes of the expression add up as independent errors do.
func Ordinary(p *Problem, z float64) Result {
	unknown := Result{Estimate: math.NaN(), Lower: everything.lo, Upper: everything.hi}
	m, err := newModel(p)
	if err != nil {
		return unknown
	}
	observed := m.observed()
	estimate := observed[m.root]
	if math.IsNaN(estimate) {
		return unknown
	}
	var down, up float64
	values := slices.Clone(observed)
	users := slices.DeleteFunc(m.under(m.root, nil), func(id int) bool { return m.nodes[id].op == Prob })
	for _, l := range m.leaves {
		s, n := float64(l.counts.Successes), float64(l.counts.Successes+l.counts.Failures)
		moved := point(estimate)
		for _, side := range [2]float64{-1, 1} {
			values[l.node] = (s + z*z/2 + side*z*math.Sqrt(s*(n-s)/max(n, 1)+z*z/4)) / (n + z*z)
			if l.Amounts != nil && n == 0 {
				values[l.node] = max(0, side*math.MaxFloat64)
			} else if l.Amounts != nil {
				values[l.node] = l.Amounts.ordinary(l.counts, side*z)
			}
			for _, id := range users {
				values[id] = m.evaluate(id, values)
			}
			if !math.IsNaN(values[m.root]) {
				moved = moved.hull(point(values[m.root]))
			}
		}
		values[l.node] = observed[l.node]
		down, up = math.Hypot(down, estimate-moved.lo), math.Hypot(up, moved.hi-estimate)
	}
	return Result{Estimate: estimate, Lower: estimate - down, Upper: estimate + up}
}
