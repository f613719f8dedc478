package bounds

import (
	"math"
	"sort"
)

// The q-quantile is the least x with P(amount ≤ x) ≥ q. So it is at most an edge where that
// probability is shown to exceed q, and above an edge where it is shown to fall short.

// rank returns the place of the quantile among n amounts in rising order, from 1.
func rank(level, n float64) float64 { return max(1, math.Ceil(level*n*(1-1e-15))) }

// quantile returns the mean of the bin that has the quantile of the settled amounts, or NaN.
func (a *Amounts) quantile(level float64) float64 {
	var n, below float64
	for _, b := range a.Bins {
		if b.Extent != Unfinished {
			n += float64(b.N)
		}
	}
	for _, b := range a.Bins {
		if b.Extent == Unfinished {
			continue
		}
		if below += float64(b.N); below >= rank(level, n) {
			x := span{b.Low, b.High}.clamp(b.least() / float64(b.N))
			if a.Whole {
				return math.Round(x)
			}
			return x
		}
	}
	return math.NaN()
}

// edgeShare returns the part of δ that an edge of [QuantileGrid] has. Under drift the quantile
// moves, so any edge may be the one that matters. Most goes to those from a quarter of a
// millisecond to a million.
func edgeShare(edge float64) float64 {
	const lowest, highest = -12, 20
	switch {
	case edge == 0:
		return 0.02
	case edge >= 1.0/(1<<-lowest) && edge < 1<<highest:
		return 0.9 / ((highest - lowest) * gridSteps)
	}
	return 0.08 / (MaxBin - (highest-lowest)*gridSteps)
}

// boundQuantile returns rejected edges on both sides. Each side has half of delta.
func (a *Amounts) boundQuantile(n, effect float64, bets []rung, delta float64) span {
	// rejects reports whether it is shown that the share of amounts up to an edge is below the
	// level (side +1), or above it (side -1), where s of them are.
	rejects := func(edge, s, side float64) bool {
		e := evidence{side: side, s: span{0, n}.clamp(s) / effect, n: n / effect, bets: bets}
		return e.tangent(side*a.Level).height >= math.Log(2/(delta*edgeShare(edge)))
	}
	// over[i] amounts are surely above the low end of bin i, and under[i] at most its high end.
	bins := a.Bins
	over, under := make([]float64, len(bins)+1), make([]float64, len(bins))
	exact := 0.0
	for i := range bins {
		if j := len(bins) - 1 - i; bins[j].High > 0 {
			over[j] = over[j+1] + float64(bins[j].N)
		}
		if bins[i].Extent == Exact {
			exact += float64(bins[i].N)
		}
		under[i] = exact
	}

	bounds, doubted := span{0, math.Inf(1)}, float64(a.Doubted)
	zeros := sort.Search(len(bins), func(i int) bool { return bins[i].High > 0 })
	// Each search ends beside an edge that it has tested and rejected, or at the end of the range.
	if i := zeros + sort.Search(len(bins)-zeros, func(i int) bool { return !rejects(bins[zeros+i].Low, n-over[zeros+i]+doubted, 1) }); i > zeros {
		if bounds.lo = bins[i-1].Low; a.Whole {
			bounds.lo = math.Floor(bounds.lo) + 1
		}
	}
	if i := sort.Search(len(bins), func(i int) bool { return rejects(bins[i].High, under[i]-doubted, -1) }); i < len(bins) {
		if bounds.hi = bins[i].High; a.Whole {
			bounds.hi = math.Floor(bounds.hi)
		}
	}
	return bounds
}

// sides returns the largest amount within the goal's limit, and the next.
func (a *Amounts) sides() (below, above float64) {
	if a.Whole && a.Goal.Limit < 1<<53 {
		return math.Floor(a.Goal.Limit), math.Floor(a.Goal.Limit) + 1
	}
	return a.Goal.Limit, math.Nextafter(a.Goal.Limit, math.Inf(1))
}

// clip makes a quantile's interval agree with the count at its goal, which alone gives the
// verdict. A violation has half of delta, as it has for a probability, and so comes as soon.
// The opposite has a quarter.
func (m *model) clip(l *leaf, grid span, delta float64) span {
	a := l.Amounts
	forAbove, forBelow := delta/2, delta/4
	if a.Goal.Above {
		forAbove, forBelow = forBelow, forAbove
	}
	below, above := a.sides()
	if _, most := m.weigh(l, 1, -math.Log(forAbove), 0, 1); most < a.Level {
		return grid.within(span{above, math.Inf(1)})
	}
	if _, least := m.weigh(l, -1, -math.Log(forBelow), 0, 1); math.Abs(least) > a.Level {
		return grid.within(span{0, below})
	}
	return grid.hull(span{below, above})
}
