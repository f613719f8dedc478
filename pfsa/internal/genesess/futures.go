package genesess

import (
	"math"
	"slices"
)

const (
	// There are about futureSize futures, of up to futureDepth symbols. Common ones
	// go on to longDepth, which tells apart the turns of a loop of fixed length.
	futureSize, futureDepth, longDepth = 4096, 5, 32
	// futureStrength is the weight of the prior at each node of a test.
	futureStrength = 2.0

	// poolLimit is the number of futures that a state keeps.
	poolLimit = 1 << 14
	// nodeCost is what the test pays for each longer future that it looks at.
	nodeCost = 1.0
	// hopeless is the evidence of a difference at which the test stops early.
	hopeless = 30.0
)

// futures compares sets of positions by what follows them: by their symbolic
// derivatives, and those of their extensions.
type futures struct {
	nodes []node
	leaf  []int32   // by position
	prior []float64 // by node: its part of futureStrength

	// The sample under test.
	counts   []int32   // by node
	present  []int32   // the nodes with a count, parents before children
	alone    []float64 // by node: the log-likelihood of its children under the prior
	together []float64 // by node: scratch for compare
	apart    []float64 // likewise
}

// pool counts, by node, the futures of the positions that belong to one state.
type pool []uint16

// newFutures takes a future as common if it follows one position in longShare.
func (l *learner) newFutures(t Tape, longShare int) *futures {
	short := upTo(futureDepth, max(8, len(t.Symbols)/futureSize))
	long := upTo(longDepth, max(8, len(t.Symbols)/longShare))
	h := l.newHeap(t, futureSize, func(n node) bool { return short(n) || long(n) })
	n := len(h.nodes)
	f := &futures{
		nodes: h.nodes, leaf: h.leaves(), prior: make([]float64, n), counts: make([]int32, n),
		alone: make([]float64, n), together: make([]float64, n), apart: make([]float64, n),
	}
	for id, child := range h.nodes {
		f.prior[id] = futureStrength * float64(child.count()) / float64(h.nodes[child.parent].count())
	}
	return f
}

func (f *futures) add(p pool, position int32) {
	if p[0] < poolLimit {
		p[0]++
		for id := f.leaf[position]; id != 0; id = f.nodes[id].parent {
			p[id]++
		}
	}
}

// load makes at most limit of the positions, evenly spread, the sample under test.
func (f *futures) load(positions []int32, limit int) {
	for _, id := range f.present {
		f.counts[id], f.alone[id] = 0, 0
	}
	n := min(len(positions), limit)
	f.present, f.counts[0] = append(f.present[:0], 0), int32(n)
	for i := range n {
		for id := f.leaf[positions[i*len(positions)/n]]; id != 0; id = f.nodes[id].parent {
			if f.counts[id]++; f.counts[id] == 1 {
				f.present = append(f.present, id)
			}
		}
	}
	slices.Sort(f.present)
	for _, id := range f.present {
		if f.branches(id) {
			f.alone[id] -= logRising(futureStrength, int(f.counts[id]))
		}
		if id != 0 {
			f.alone[f.nodes[id].parent] += logRising(f.prior[id], int(f.counts[id]))
		}
	}
}

func (f *futures) branches(id int32) bool { return f.nodes[id].first < f.nodes[id].last }

// compare weighs the sample against a state's pool. At each node, the log Bayes
// factor B says how much better the pool predicts the sample's next symbols than
// the prior does. Likeness is the sum of B over all nodes. Difference is the
// largest sum of −B over a subtree, less nodeCost a node, so that the many
// futures on which two states agree cannot hide the few on which they do not.
func (f *futures) compare(p pool) (likeness, difference float64, work int) {
	for i, id := range f.present {
		if parent := f.nodes[id].parent; id != 0 && p[parent] > 0 {
			if parent != 0 && f.alone[0]-f.together[0] > hopeless {
				return f.together[0] - f.alone[0], math.Inf(1), 8 * i
			}
			f.together[parent] += logRising(f.prior[id]+float64(p[id]), int(f.counts[id]))
		}
		f.together[id], f.apart[id] = f.alone[id], 0
		if p[id] > 0 && f.branches(id) {
			f.together[id] = -logRising(futureStrength+float64(p[id]), int(f.counts[id]))
		}
	}
	for _, id := range slices.Backward(f.present) {
		factor := f.together[id] - f.alone[id]
		likeness += factor
		difference = f.apart[id] - factor
		if id != 0 {
			f.apart[f.nodes[id].parent] += max(0, difference-nodeCost)
		}
	}
	return likeness, difference, 10 * len(f.present)
}
