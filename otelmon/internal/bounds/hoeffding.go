package bounds

import (
	"maps"
	"math"
	"slices"
)

// hoeffding is the frequentist monitor of Karimi's "Monitoring Markov Chains".
//
// For a polynomial it builds a variable whose mean is the polynomial's value,
// from a few visits to each row: summands may share a visit, and factors may
// not. The counts hold n disjoint sets of such visits, so by Hoeffding's
// inequality their average is within range·√(ln(2/δ)/2n) of the value. The
// estimate is that average, averaged again over all shuffles of the visits,
// which keeps the bound because the exponential is convex.
func (m *model) hoeffding(observed float64) (float64, span) {
	if m.allWalks {
		return observed, m.hoeffdingWalks()
	}
	polys := m.polynomials(false)
	counts := make([]float64, len(m.atoms))
	for i, a := range m.atoms {
		counts[i] = a.count
	}
	variables := m.variables(polys)
	return m.piecewise(polys, func(id int, delta float64) (float64, span) {
		v := variables[id]
		n, open := math.Inf(1), 0.0
		for _, r := range slices.Sorted(maps.Keys(v.visits)) {
			visits := v.visits[r]
			settled := m.rows[r].total(counts)
			if settled < visits {
				return math.NaN(), everything
			}
			n = min(n, math.Floor(settled/visits))
			open += visits * m.rows[r].open / (settled + m.rows[r].open)
		}
		estimate := m.unbiased(polys[id], counts)
		// The share open of all sets of visits has an open one, and any value.
		open = min(open, 1)
		centre := point((1 - open) * estimate).add(v.values.mul(point(open)))
		radius := point(v.values.width() * math.Sqrt(math.Log(2/delta)/(2*n)))
		return estimate, centre.add(radius.hull(radius.neg()))
	})
}

// hoeffdingWalks serves outcomes that are no polynomials, with the inequality
// at each place of their walks.
func (m *model) hoeffdingWalks() span {
	values := make([]span, len(m.nodes))
	for _, w := range m.walks {
		w.confine(values, m.Delta/float64(len(m.walks)), func(s sample, height float64, _ *int) float64 {
			return max(0, s.mean-math.Sqrt(height/(2*s.n)))
		})
	}
	m.encloseAll(values)
	return values[m.root]
}

// variable describes the unbiased variable of a node.
type variable struct {
	visits map[int]float64 // by row
	values span
}

func (m *model) variables(polys []polynomial) []variable {
	all := make([]variable, len(m.nodes))
	for r, row := range m.rows {
		for _, i := range row.leaves {
			all[m.leaves[i].node] = variable{map[int]float64{r: 1}, unit}
		}
	}
	for id, n := range m.nodes {
		switch p := polys[id]; {
		case p == nil || n.op == Prob:
		case len(p) == 0:
		case len(p) == 1 && len(p[0].factors) == 0:
			all[id].values = point(p[0].coefficient)
		default:
			all[id] = all[n.args[0]].join(n.op, all[n.args[len(n.args)-1]])
			if n.chance {
				all[id].values = all[id].values.within(unit)
			}
		}
	}
	return all
}

func (a variable) join(op Op, b variable) variable {
	visits := maps.Clone(a.visits)
	if visits == nil {
		visits = map[int]float64{}
	}
	for r, v := range b.visits {
		if op == Mul {
			visits[r] += v
		} else {
			visits[r] = max(visits[r], v)
		}
	}
	return variable{visits, apply(op, a.values, b.values)}
}

// unbiased returns the polynomial with each power replaced by a falling
// factorial: p² becomes s(s-1)/(n(n-1)).
func (m *model) unbiased(p polynomial, counts []float64) float64 {
	sum := 0.0
	for _, x := range p {
		product, row, left := x.coefficient, -1, 0.0
		for _, f := range x.factors {
			if r := m.atoms[f.atom].row; r != row {
				row, left = r, m.rows[r].total(counts)
			}
			for i := range f.power {
				product *= max(0, counts[f.atom]-float64(i)) / left
				left--
			}
		}
		sum += product
	}
	return sum
}
