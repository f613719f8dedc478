package bounds

import (
	"cmp"
	"math"
	"slices"
)

// Limits on a polynomial. A part of an expression that exceeds them is bounded
// piece by piece.
const (
	maxMonomials = 256
	maxPower     = 1024
)

// polynomial is a sum of monomials in the probabilities of atoms. Nil stands
// for something that is no polynomial, and an empty one for zero.
type polynomial []monomial

type monomial struct {
	coefficient float64
	factors     []factor // in order of atoms, so those of a row are adjacent
}

type factor struct{ atom, power int }

// polynomials returns the polynomial of each node. With negative set, powers
// may be negative, so that dividing by a monomial gives a polynomial.
func (m *model) polynomials(negative bool) []polynomial {
	all := make([]polynomial, len(m.nodes))
	for id, n := range m.nodes {
		switch {
		case n.op == Number:
			all[id] = polynomial{{coefficient: n.value}}.tidy()
		case n.op == Prob:
			p := polynomial{}
			for _, a := range m.leaves[n.leaf].atoms {
				p = append(p, monomial{1, []factor{{a, 1}}})
			}
			all[id] = p
		case n.op != Abs && !m.isExtreme(id):
			all[id] = combine(n.op, all[n.args[0]], all[n.args[len(n.args)-1]], negative)
		}
	}
	return all
}

func combine(op Op, a, b polynomial, negative bool) polynomial {
	minusOne := polynomial{{coefficient: -1}}
	switch {
	case a == nil || b == nil:
		return nil
	case op == Add:
		return append(append(polynomial{}, a...), b...).tidy()
	case op == Sub:
		return combine(Add, a, b.times(minusOne), negative)
	case op == Neg:
		return a.times(minusOne)
	case op == Mul:
		return a.times(b)
	case len(b) != 1 || !negative && len(b[0].factors) > 0:
		return nil
	}
	inverse := monomial{1 / b[0].coefficient, slices.Clone(b[0].factors)}
	for i := range inverse.factors {
		inverse.factors[i].power *= -1
	}
	return a.times(polynomial{inverse})
}

func (p polynomial) times(q polynomial) polynomial {
	if len(p)*len(q) > 4*maxMonomials {
		return nil
	}
	product := make(polynomial, 0, len(p)*len(q))
	for _, a := range p {
		for _, b := range q {
			product = append(product, monomial{a.coefficient * b.coefficient, multiply(a.factors, b.factors)})
		}
	}
	return product.tidy()
}

func multiply(a, b []factor) []factor {
	all := slices.Concat(a, b)
	slices.SortFunc(all, compareFactors)
	merged := all[:0]
	for _, f := range all {
		if last := len(merged) - 1; last >= 0 && merged[last].atom == f.atom {
			merged[last].power += f.power
		} else {
			merged = append(merged, f)
		}
	}
	return slices.DeleteFunc(merged, func(f factor) bool { return f.power == 0 })
}

func compareFactors(a, b factor) int { return cmp.Or(a.atom-b.atom, a.power-b.power) }

// tidy adds up like monomials, in place. It returns nil past the limits.
func (p polynomial) tidy() polynomial {
	slices.SortStableFunc(p, func(a, b monomial) int { return slices.CompareFunc(a.factors, b.factors, compareFactors) })
	merged := p[:0]
	for _, x := range p {
		if last := len(merged) - 1; last >= 0 && slices.Equal(merged[last].factors, x.factors) {
			merged[last].coefficient += x.coefficient
		} else {
			merged = append(merged, x)
		}
	}
	merged = slices.DeleteFunc(merged, func(x monomial) bool { return x.coefficient == 0 })
	if len(merged) > maxMonomials || slices.ContainsFunc(merged, monomial.excessive) {
		return nil
	}
	return merged
}

func (x monomial) excessive() bool {
	return !(math.Abs(x.coefficient) < 1e100) ||
		slices.ContainsFunc(x.factors, func(f factor) bool { return max(f.power, -f.power) > maxPower })
}

// degrees returns a monomial's total power in each row, as factors whose atom
// is the number of a row.
func (m *model) degrees(x monomial) []factor {
	byRow := slices.Clone(x.factors)
	for i, f := range byRow {
		byRow[i].atom = m.atoms[f.atom].row
	}
	return multiply(byRow, nil)
}

// piecewise splits δ evenly over the largest parts of the expression that are
// polynomials, bounds each with piece, and joins them by interval arithmetic.
func (m *model) piecewise(polys []polynomial, piece func(id int, delta float64) (float64, span)) (float64, span) {
	order := m.under(m.root, func(id int) bool { return polys[id] != nil })
	uncertain := func(id int) bool {
		return slices.ContainsFunc(polys[id], func(x monomial) bool { return len(x.factors) > 0 })
	}
	pieces := 0
	for _, id := range order {
		if uncertain(id) {
			pieces++
		}
	}
	estimates, values := make([]float64, len(m.nodes)), m.ranges()
	for _, id := range order {
		switch p := polys[id]; {
		case p == nil:
			estimates[id], values[id] = m.evaluate(id, estimates), m.enclose(id, values)
		case uncertain(id):
			estimate, interval := piece(id, m.Delta/float64(pieces))
			estimates[id], values[id] = values[id].clamp(estimate), interval.within(values[id])
		case len(p) == 1:
			estimates[id], values[id] = p[0].coefficient, point(p[0].coefficient)
		default:
			values[id] = point(0)
		}
	}
	return estimates[m.root], values[m.root]
}
