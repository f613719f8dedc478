package genesess

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

const (
	// A window has two halves, each of which can be about halfStrings strings.
	halfStrings = 40
	// There must be leastEach windows for each string.
	leastEach = 8
	// A fit takes fitSteps steps of Adam (Kingma and Ba, 2015), with these settings.
	fitSteps, fitRate, fitMomentum, fitMemory = 400, 0.25, 0.9, 0.95
	// No soft edge falls below e^leastLog meanwhile, so that any can still grow.
	leastLog = -6.0
)

// windows has the frequency of each string of a fixed, short length in a stream.
//
// Where states are much alike, short strings differ from noise so faintly that a batch
// of symbols cannot tell soft edges which way to move. The frequencies add up that
// signal over the whole tape, and a step on them costs no more than a batch.
//
// A half is numbered as a node of the tree of strings, in which node i has the
// children i·symbols+1 and on. The first half is read forward and the second backward.
type windows struct {
	symbols       int       // that are counted
	inner, leaves int       // nodes
	shares        []float64 // by the leaf of the first half · leaves + that of the second
}

// newWindows returns nil if there are too few to show more than noise.
func (l *learner) newWindows(t Tape) *windows {
	w, half := &windows{symbols: t.Width - 1, leaves: 1}, 0
	for ; half < 2 || w.symbols > 1 && w.leaves*w.symbols <= halfStrings; half++ {
		w.inner, w.leaves = w.inner+w.leaves, w.leaves*w.symbols
	}
	counts, code, length := make([]float64, w.leaves*w.leaves), uint32(0), 0
	for _, symbol := range t.Symbols {
		if length++; symbol == Stop {
			length = 0
		} else if code = (code*uint32(w.symbols) + uint32(symbol) - 1) % uint32(len(counts)); length >= 2*half {
			counts[code]++
		}
		l.spend(1)
	}
	total := floats.Sum(counts)
	if total < float64(leastEach*len(counts)) {
		return nil
	}
	w.shares = make([]float64, len(counts))
	for code, n := range counts {
		first, second := code/w.leaves, 0
		for rest, i := code%w.leaves, 0; i < half; rest, i = rest/w.symbols, i+1 {
			second = second*w.symbols + rest%w.symbols
		}
		w.shares[first*w.leaves+second] = n / total
	}
	return w
}

// fit moves the soft edges toward those that make the windows likeliest.
func (s *soft) fit(w *windows) {
	gamma := s.gamma[1:]
	slopes, mean, square := make([]softMatrix, w.symbols), make([]softMatrix, w.symbols), make([]softMatrix, w.symbols)
	nodes := w.nodes(s.beliefs[0])
	for step := range fitSteps {
		w.slopes(slopes, gamma, nodes)
		rate := fitRate * math.Sqrt(1-math.Pow(fitMemory, float64(step+1)))
		for q := range softStates {
			visits, total := 0.0, 0.0
			for symbol := range gamma {
				visits += dot(&slopes[symbol][q], &gamma[symbol][q])
			}
			for symbol := range gamma {
				m, v, row := &mean[symbol][q], &square[symbol][q], &gamma[symbol][q]
				for to := range row {
					// Expectation–maximisation would let the edge grow by this share.
					d := slopes[symbol][q][to]/visits - 1
					m[to], v[to] = m[to]+(1-fitMomentum)*(d-m[to]), v[to]+(1-fitMemory)*(d*d-v[to])
					row[to] = max(math.Exp(leastLog), row[to]) * math.Exp(rate*m[to]/(math.Sqrt(v[to])+1e-12))
					total += row[to]
				}
			}
			for symbol := range gamma {
				floats.Scale(1/total, gamma[symbol][q][:])
			}
		}
		// Windows begin in the stationary distribution, which this follows.
		for _, child := range nodes[1 : 1+w.symbols] {
			floats.Add(nodes[0].reach[:], child.reach[:])
		}
		floats.Scale(0.5, nodes[0].reach[:])
		s.spend(80*len(nodes) + 4*len(w.shares) + 800*w.symbols)
	}
}

// A halfString has, by state, the probability of reading the string and being there,
// and that of the reversed string coming next. Each has the slope of the likelihood by it.
type halfString struct{ reach, ahead, reachSlope, aheadSlope softRow }

// nodes returns the tree of half strings, for windows that begin with a belief.
func (w *windows) nodes(belief softRow) []halfString {
	nodes := make([]halfString, w.inner+w.leaves)
	nodes[0].reach = belief
	floats.AddConst(1, nodes[0].ahead[:])
	return nodes
}

// slopes sets those of the windows' mean log-likelihood, by soft edge. A window's
// probability is the product of its first half's reach and its second half's ahead.
func (w *windows) slopes(slopes, gamma []softMatrix, nodes []halfString) {
	clear(slopes)
	for i := 1; i < len(nodes); i++ {
		parent, g := &nodes[(i-1)/w.symbols], &gamma[(i-1)%w.symbols]
		nodes[i] = halfString{reach: g.after(&parent.reach), ahead: g.before(&parent.ahead)}
	}
	leaves := nodes[w.inner:]
	for i := range leaves {
		first := &leaves[i]
		for j, share := range w.shares[i*w.leaves:][:w.leaves] {
			second := &leaves[j]
			weight := share / dot(&first.reach, &second.ahead)
			first.reachSlope.addScaled(weight, &second.ahead)
			second.aheadSlope.addScaled(weight, &first.reach)
		}
	}
	for i := len(nodes) - 1; i > 0; i-- {
		n, parent, symbol := &nodes[i], &nodes[(i-1)/w.symbols], (i-1)%w.symbols
		for q := range softStates {
			row, slope := &gamma[symbol][q], &slopes[symbol][q]
			parent.reachSlope[q] += dot(row, &n.reachSlope)
			parent.aheadSlope.addScaled(n.aheadSlope[q], row)
			slope.addScaled(parent.reach[q], &n.reachSlope)
			slope.addScaled(n.aheadSlope[q], &parent.ahead)
		}
	}
}
