package bounds

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// How many times the posterior is drawn: enough to put drawsPerTail beyond each
// end of the interval, as far as the limits allow.
const (
	drawsPerTail = 50
	usualDraws   = 2000
	fewestDraws  = 200
	drawBudget   = 4e6 // gamma variates, or their worth in other work
)

// credible returns the posterior median and the quantiles at δ/2 and 1-δ/2.
//
// Open trials add a share of each row that may go to any symbol, so a draw gives
// an interval. The lower quantile is that of the lower ends, and likewise above.
// The generator has a fixed seed: equal counts give equal results.
func (m *model) credible() (float64, span) {
	if n := m.nodes[m.root]; n.op == Prob && !m.allWalks {
		if median, interval, ok := m.betaQuantiles(&m.leaves[n.leaf]); ok {
			return median, interval
		}
	}
	random := rand.NewPCG(1, 2)
	draw, cost := m.rowSampler(random)
	if m.allWalks {
		draw, cost = m.walkSampler(random)
	}
	wanted := max(usualDraws, 2*drawsPerTail/m.Delta)
	count := int(min(wanted, max(fewestDraws, drawBudget/(cost+float64(len(m.nodes))))))
	lows, highs, middles := make([]float64, count), make([]float64, count), make([]float64, 0, count)
	values, points := make([]span, len(m.nodes)), make([]float64, len(m.nodes))
	for i := range count {
		draw(values, points)
		m.encloseAll(values)
		lows[i], highs[i] = values[m.root].lo, values[m.root].hi
		for id := range m.nodes {
			if m.nodes[id].op != Prob {
				points[id] = m.evaluate(id, points)
			}
		}
		if !math.IsNaN(points[m.root]) {
			middles = append(middles, points[m.root])
		}
	}
	median, interval := math.NaN(), m.ranges()[m.root]
	if len(middles) > 0 {
		median = smallest(middles, len(middles)/2)
	}
	// On average the k-th smallest of n draws has k/(n+1) of the posterior below it.
	if k := int(m.Delta / 2 * float64(count+1)); k > 0 {
		interval = point(smallest(lows, k-1)).hull(point(smallest(highs, count-k))).within(interval)
	}
	return median, interval
}

// smallest returns the value that sorting would put at index k. It reorders values.
func smallest(values []float64, k int) float64 {
	for len(values) > 16 {
		pivot := values[len(values)/2]
		i, j := 0, len(values)-1
		for i <= j {
			for values[i] < pivot {
				i++
			}
			for values[j] > pivot {
				j--
			}
			if i <= j {
				values[i], values[j] = values[j], values[i]
				i, j = i+1, j-1
			}
		}
		switch {
		case k <= j:
			values = values[:j+1]
		case k >= i:
			values, k = values[i:], k-i
		default:
			return pivot
		}
	}
	slices.Sort(values)
	return values[k]
}

// betaQuantiles gives the quantiles of a single step exactly, where the
// incomplete beta function is accurate.
func (m *model) betaQuantiles(l *leaf) (median float64, interval span, ok bool) {
	var a, b float64
	row := &m.rows[0]
	for i, weight := range m.posterior() {
		if slices.Contains(l.atoms, i) {
			a += weight
		} else {
			b += weight
		}
	}
	if len(m.rows) > 1 || min(a, b) < 0.1 || a+b+row.open > 1e7 {
		return 0, span{}, false
	}
	lo := distuv.Beta{Alpha: a, Beta: b + row.open}.Quantile(m.Delta / 2)
	hi := 1 - distuv.Beta{Alpha: b, Beta: a + row.open}.Quantile(m.Delta/2)
	return distuv.Beta{Alpha: a, Beta: b}.Quantile(0.5), point(lo).hull(point(hi)), true
}

// sampler draws the posterior once, and sets each leaf's interval and its value
// without the open trials.
type sampler func(values []span, points []float64)

func gamma(shape float64, random rand.Source) float64 {
	if shape <= 0 {
		return 0
	}
	// A tiny shape can underflow to zero, and leave a row with nothing to share out.
	return max(distuv.Gamma{Alpha: shape, Beta: 1, Src: random}.Rand(), 1e-300)
}

func (m *model) rowSampler(random rand.Source) (sampler, float64) {
	weights, drawn := m.posterior(), make([]float64, len(m.atoms))
	return func(values []span, points []float64) {
		for a, weight := range weights {
			drawn[a] = gamma(weight, random)
		}
		for r := range m.rows {
			row := &m.rows[r]
			total, open := row.total(drawn), gamma(row.open, random)
			for _, i := range row.leaves {
				l, sum := &m.leaves[i], 0.0
				for _, a := range l.atoms {
					sum += drawn[a]
				}
				values[l.node] = span{sum / (total + open), (sum + open) / (total + open)}
				points[l.node] = sum / total
			}
		}
	}, float64(len(m.atoms))
}

// walkSampler draws whole rows. The prior's "anything else" stands for a symbol
// never seen, whose row is unknown.
func (m *model) walkSampler(random rand.Source) (sampler, float64) {
	cost, solvers := 0.0, make([]*drawSolver, len(m.walks))
	for i, w := range m.walks {
		cost += 10 * float64(w.edges)
		solvers[i] = newDrawSolver(w)
	}
	return func(values []span, points []float64) {
		for _, r := range m.chain.rows {
			for i := range r.next {
				r.share[i] = gamma(r.counts[i]+r.priors[i], random)
			}
			r.restShare, r.openShare = gamma(m.Prior.other(), random), gamma(r.open, random)
			r.normalize()
		}
		for _, s := range solvers {
			fates := s.solve()
			for _, l := range s.leaves() {
				f := fates[l.start]
				values[l.node], points[l.node] = span{f.accept, f.accept + f.unknown}.within(unit), f.estimate()
			}
		}
	}, cost
}
