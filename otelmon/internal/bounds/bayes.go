package bounds

import (
	"cmp"
	"math"
	"slices"
)

// bayes is the Bayesian monitor of Karimi's "Monitoring Markov Chains": the
// exact posterior mean of a polynomial, with negative powers too, and
// Chebyshev's interval, mean ± √(variance/δ).
func (m *model) bayes() (float64, span) {
	polys, weights := m.polynomials(true), m.posterior()
	exists := true
	estimate, interval := m.piecewise(polys, func(id int, delta float64) (float64, span) {
		mean, interval := m.chebyshev(polys[id], weights, delta)
		exists = exists && !math.IsNaN(mean)
		for _, ended := range m.endings(polys[id], weights) {
			_, other := m.chebyshev(polys[id], ended, delta)
			interval = interval.hull(other)
		}
		return mean, interval
	})
	if !exists {
		return math.NaN(), everything
	}
	return estimate, interval
}

func (m *model) chebyshev(p polynomial, weights []float64, delta float64) (float64, span) {
	mean, variance := m.moments(p, weights)
	radius := math.Sqrt(variance / delta)
	if math.IsNaN(mean+radius) || math.IsInf(mean+radius, 0) {
		return math.NaN(), everything
	}
	return mean, span{mean - radius, mean + radius}
}

// moments returns the mean and variance of a polynomial under Dirichlet rows,
// or NaN if one of them does not exist. With (a)ₖ = Γ(a+k)/Γ(a),
//
//	E Π pᵢ^dᵢ = Π (aᵢ)_dᵢ / (Σaᵢ)_Σdᵢ  for each row.
//
// E f² - (E f)² would lose all its digits at large counts, so the variance is
// summed from covariances, each found as a small relative excess.
func (m *model) moments(p polynomial, weights []float64) (mean, variance float64) {
	totals := make([]float64, len(m.rows))
	means, degrees := make([]float64, len(p)), make([][]factor, len(p))
	for i, x := range p {
		degrees[i] = m.degrees(x)
		for _, f := range x.factors {
			if weights[f.atom]+2*float64(f.power) <= 0 {
				return math.NaN(), math.NaN()
			}
			r := m.atoms[f.atom].row
			totals[r] = m.rows[r].total(weights)
		}
		means[i] = x.coefficient * math.Exp(logRising(x.factors, weights)-logRising(degrees[i], totals))
		mean += means[i]
	}
	for i, x := range p {
		for j, y := range p {
			inAtoms, inRows := logExcess(x.factors, y.factors, weights), logExcess(degrees[i], degrees[j], totals)
			rounding := 1e-15 * (math.Abs(inAtoms) + math.Abs(inRows))
			variance += means[i]*means[j]*math.Expm1(inAtoms-inRows) + math.Abs(means[i]*means[j])*rounding
		}
	}
	return mean, max(0, variance)
}

// logRising returns the logarithm of Π (a)_power over factors.
func logRising(factors []factor, weights []float64) float64 {
	sum := 0.0
	for _, f := range factors {
		for i := range f.power {
			sum += math.Log(weights[f.atom] + float64(i))
		}
		for i := range -f.power {
			sum -= math.Log(weights[f.atom] - float64(i+1))
		}
	}
	return sum
}

// logExcess returns the logarithm of Π (a)_(d+e) / ((a)_d (a)_e) over the atoms
// that have the power d in x and e in y.
func logExcess(x, y []factor, weights []float64) float64 {
	sum := 0.0
	for _, f := range x {
		at := slices.IndexFunc(y, func(g factor) bool { return g.atom == f.atom })
		if at < 0 {
			continue
		}
		a, d := weights[f.atom], float64(f.power)
		for i := range y[at].power {
			sum += math.Log1p(d / (a + float64(i)))
		}
		for i := range -y[at].power {
			sum -= math.Log1p(d / (a - float64(i+1)))
		}
	}
	return sum
}

// endings returns the posteriors in which each row's open trials all end in the
// atom that lowers the polynomial most, and in the one that raises it most.
func (m *model) endings(p polynomial, weights []float64) [][]float64 {
	slopes := map[int]float64{}
	var open []int
	for _, x := range p {
		value := x.coefficient
		for _, f := range x.factors {
			value *= math.Pow(weights[f.atom]/m.rows[m.atoms[f.atom].row].total(weights), float64(f.power))
		}
		for _, f := range x.factors {
			slopes[f.atom] += value * float64(f.power) / weights[f.atom]
			if r := m.atoms[f.atom].row; m.rows[r].open > 0 && !slices.Contains(open, r) {
				open = append(open, r)
			}
		}
	}
	if len(open) == 0 {
		return nil
	}
	low, high := slices.Clone(weights), slices.Clone(weights)
	bySlope := func(a, b int) int { return cmp.Compare(slopes[a], slopes[b]) }
	for _, r := range open {
		low[slices.MinFunc(m.rows[r].atoms, bySlope)] += m.rows[r].open
		high[slices.MaxFunc(m.rows[r].atoms, bySlope)] += m.rows[r].open
	}
	return [][]float64{low, high}
}
