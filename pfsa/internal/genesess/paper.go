package genesess

import (
	"errors"
	"math"
	"slices"
)

// ErrTooLarge says that the paper's algorithm, which has no bound of its
// own, passed the limit on states.
var ErrTooLarge = errors.New("too many states")

// MaxHeap is about the most strings in the paper's heap.
const MaxHeap = 1 << 18

// derivative is a symbolic derivative: the frequency of each next symbol.
type derivative map[uint16]float64

func (t Tape) derivative(positions []int32) derivative {
	counts, total := make([]int, t.Width), 0
	d := derivative{}
	for _, p := range positions {
		if s := t.Symbols[p]; t.counted(s) {
			if counts[s]++; counts[s] == 1 {
				d[s] = 0
			}
			total++
		}
	}
	for s := range d {
		d[s] = float64(counts[s]) / float64(total)
	}
	return d
}

// within reports whether two derivatives are within epsilon in the sup norm.
func (d derivative) within(other derivative, epsilon float64) bool {
	for _, pair := range [2][2]derivative{{d, other}, {other, d}} {
		for s, p := range pair[0] {
			if math.Abs(p-pair[1][s]) > epsilon {
				return false
			}
		}
	}
	return true
}

// asWritten runs the three steps of the paper with a fixed epsilon.
func (l *learner) asWritten(t Tape, epsilon float64) (*graph, error) {
	from := t.starts() // the start of a sequence synchronizes exactly
	if t.Stream {
		h, vertex := l.hullVertex(t, epsilon)
		from = h.after(vertex)
	}
	g, err := l.growAsWritten(t, from, epsilon)
	if err != nil {
		return nil, err
	}
	l.countFrom(g, t, firstOfEach(t, from), g.landings(), nil)
	return g.compact(0), nil
}

// hullVertex returns a heap, and a string whose derivative is a vertex of
// its convex hull: the farthest from that of the empty string, and the
// most frequent of several. The heap has the depth log(1/ε) to the base |Σ|.
func (l *learner) hullVertex(t Tape, epsilon float64) (h *heap, vertex int32) {
	depth := math.Ceil(math.Log(1/epsilon) / math.Log(float64(max(t.Width-1, 2))))
	h = l.newHeap(t, MaxHeap, upTo(int(min(depth, 64))+1, 1))
	centre := make([]float64, t.Width)
	h.shares(h.nodes[0], func(s uint16, share float64) { centre[s] = share })
	best, farthest := 0, math.Inf(-1)
	for id, n := range h.nodes {
		distance, seen := 0.0, false // squared, less the constant ‖centre‖²
		h.shares(n, func(s uint16, share float64) { distance, seen = distance+share*(share-2*centre[s]), true })
		if seen && (distance > farthest || distance == farthest && n.count() > h.nodes[best].count()) {
			best, farthest = id, distance
		}
		l.spend(4)
	}
	return h, int32(best)
}

// shares reports the symbolic derivative of a string of a stream's heap.
func (h *heap) shares(n node, report func(symbol uint16, share float64)) {
	children, total := h.continuations(n)
	for _, child := range children {
		report(child.symbol, float64(child.count())/float64(total))
	}
}

// growAsWritten identifies each state with the one string that first led to it.
func (l *learner) growAsWritten(t Tape, from []int32, epsilon float64) (*graph, error) {
	g := newGraph(t.Width, 1)
	identifiers, rows := [][]int32{from}, []derivative{t.derivative(from)}
	for q := int32(0); int(q) < g.states(); q++ {
		after := make([][]int32, t.Width)
		for _, p := range identifiers[q] {
			after[t.Symbols[p]] = append(after[t.Symbols[p]], p+1)
		}
		identifiers[q] = nil
		for symbol := 1; symbol < t.Width; symbol++ {
			if len(after[symbol]) == 0 {
				continue
			}
			d := t.derivative(after[symbol])
			l.spend(2*len(after[symbol]) + t.Width/16 + 16*len(rows))
			if len(d) == 0 {
				continue
			}
			to := slices.IndexFunc(rows, func(row derivative) bool { return d.within(row, epsilon) })
			if to < 0 {
				if g.states() >= l.maxStates {
					return nil, ErrTooLarge
				}
				to = int(g.addState())
				identifiers, rows = append(identifiers, after[symbol]), append(rows, d)
			}
			g.addEdge(edge{q, int32(to), uint16(symbol), len(after[symbol])})
		}
	}
	return g, nil
}

// firstOfEach returns an anchor in state 0 at the start of each recording, and at
// the first of the given positions in it.
func firstOfEach(t Tape, positions []int32) []anchor {
	slices.Sort(positions)
	var anchors []anchor
	starts := append(t.starts(), int32(len(t.Symbols)))
	for i, begin := range starts[:len(starts)-1] {
		anchors = append(anchors, anchor{position: int(begin)})
		if j, _ := slices.BinarySearch(positions, begin); j < len(positions) && positions[j] > begin && positions[j] < starts[i+1] {
			anchors = append(anchors, anchor{position: int(positions[j])})
		}
	}
	return anchors
}

// Synchronizing returns the paper's ε-synchronizing string for a stream.
func Synchronizing(t Tape, epsilon float64) []uint16 {
	h, vertex := newLearner(t, func() error { return nil }).hullVertex(t, epsilon)
	symbols := make([]uint16, h.nodes[vertex].depth)
	for n := h.nodes[vertex]; n.depth > 0; n = h.nodes[n.parent] {
		symbols[n.depth-1] = n.symbol
	}
	return symbols
}
