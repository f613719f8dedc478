package genesess

import "slices"

// heap is the paper's derivative heap: a tree of the tape's frequent strings.
// The symbolic derivative of a string is the share of each of its children.
type heap struct {
	tape      Tape
	nodes     []node  // breadth first; nodes[0] is the empty string
	positions []int32 // where the strings begin, sorted by what follows
}

type node struct {
	parent      int32
	first, last int32 // the children are nodes[first:last]
	lo, hi      int32 // the occurrences are positions[lo:hi]
	depth       int32
	symbol      uint16 // the last of the string
}

func (n node) count() int { return int(n.hi - n.lo) }

// newHeap extends the strings that extend accepts, the short and the frequent
// first, until the heap has about size strings. None passes a Stop.
func (l *learner) newHeap(t Tape, size int, extend func(node) bool) *heap {
	h := &heap{tape: t, positions: make([]int32, len(t.Symbols))}
	for i := range h.positions {
		h.positions[i] = int32(i)
	}
	h.nodes = []node{{hi: int32(len(t.Symbols))}}
	counts, scratch := make([]int32, t.Width), make([]int32, len(t.Symbols))
	for begin, level := 0, 0; begin < len(h.nodes); level++ {
		var open []int32
		for i, n := range h.nodes[begin:] {
			if level == 0 || n.symbol != Stop && extend(n) {
				open = append(open, int32(begin+i))
			}
		}
		slices.SortStableFunc(open, func(a, b int32) int { return h.nodes[b].count() - h.nodes[a].count() })
		begin = len(h.nodes)
		for _, id := range open {
			if len(h.nodes) < size {
				h.extend(id, counts, scratch)
				l.spend(h.nodes[id].count())
			}
		}
	}
	return h
}

// extend gives a node its children, by a counting sort of its occurrences on
// the next symbol. It takes and leaves counts all zero.
func (h *heap) extend(id int32, counts, scratch []int32) {
	n := h.nodes[id]
	next, occurrences := h.tape.Symbols[n.depth:], scratch[:n.count()]
	copy(occurrences, h.positions[n.lo:n.hi])
	var seen []uint16
	for _, p := range occurrences {
		if counts[next[p]]++; counts[next[p]] == 1 {
			seen = append(seen, next[p])
		}
	}
	slices.Sort(seen)
	h.nodes[id].first, h.nodes[id].last = int32(len(h.nodes)), int32(len(h.nodes)+len(seen))
	lo := n.lo
	for _, s := range seen {
		h.nodes = append(h.nodes, node{parent: id, lo: lo, hi: lo + counts[s], depth: n.depth + 1, symbol: s})
		counts[s], lo = lo, lo+counts[s]
	}
	if len(seen) == 2 {
		splitInTwo(h.positions, occurrences, next, seen[1], n.lo, counts[seen[1]])
	} else {
		for _, p := range occurrences {
			h.positions[counts[next[p]]] = p
			counts[next[p]]++
		}
	}
	for _, s := range seen {
		counts[s] = 0
	}
}

// splitInTwo writes the occurrences before symbol from second on, and the others
// from first on. Two cursors stay in registers, and need no branch.
func splitInTwo(sorted, occurrences []int32, next []uint16, symbol uint16, first, second int32) {
	for _, p := range occurrences {
		var is int32
		if next[p] == symbol {
			is = 1
		}
		sorted[first+is*(second-first)] = p
		first, second = first+1-is, second+is
	}
}

// after returns the position just past each occurrence of a node's string.
func (h *heap) after(id int32) []int32 {
	n := h.nodes[id]
	after := slices.Clone(h.positions[n.lo:n.hi])
	for i := range after {
		after[i] += n.depth
	}
	return after
}

// leaves returns, for each position, the longest string of the heap that
// begins there.
func (h *heap) leaves() []int32 {
	leaves := make([]int32, len(h.positions))
	for id, n := range h.nodes {
		if n.first == n.last {
			for _, p := range h.positions[n.lo:n.hi] {
				leaves[p] = int32(id)
			}
		}
	}
	return leaves
}

// continuations returns the children of a node but for
// Stop, and the sum of their counts.
func (h *heap) continuations(n node) (children []node, total int) {
	children, total = h.nodes[n.first:n.last], n.count()
	if len(children) > 0 && children[0].symbol == Stop {
		return children[1:], total - children[0].count()
	}
	return children, total
}

// upTo accepts the strings shorter than depth that occur at least support times.
func upTo(depth, support int) func(node) bool {
	return func(n node) bool { return int(n.depth) < depth && n.count() >= support }
}
