package genesess

import "slices"

// contextSupport is how often a string must occur to be a context.
const contextSupport = 16

// contexts returns the cheapest graph that only remembers the last few symbols.
// Each of its states is a string that synchronizes it, so it needs no tests, and
// copes where there are too many states, or too alike, for growth to place.
func (l *learner) contexts(t Tape) *graph {
	h := l.newHeap(t, heapSize, upTo(heapDepth, contextSupport))
	var frequent []int32 // a string comes after its prefixes
	for id, n := range h.nodes {
		if id == 0 || n.symbol != Stop && n.count() >= contextSupport {
			frequent = append(frequent, int32(id))
		}
	}
	slices.SortStableFunc(frequent, func(a, b int32) int { return h.nodes[b].count() - h.nodes[a].count() })
	c := choice{learner: l}
	for depth, last := int32(0), []int32(nil); ; depth++ {
		strings := slices.DeleteFunc(slices.Clone(frequent), func(id int32) bool { return h.nodes[id].depth > depth })
		strings = strings[:min(len(strings), l.maxStates)]
		if slices.Sort(strings); slices.Equal(strings, last) {
			return c.best
		}
		c.offer(l.suffixGraph(h, strings))
		last = strings
	}
}

// suffixGraph counts the graph whose state is the longest of the strings with
// which the tape so far ends. It finds that as Aho and Corasick's matcher does.
// The strings are nodes of the heap, in order.
func (l *learner) suffixGraph(h *heap, strings []int32) *graph {
	longer := map[[2]int32]int32{}         // by state and symbol
	shorter := make([]int32, len(strings)) // the longest proper suffix
	next := func(q int32, symbol uint16) int32 {
		for ; ; q = shorter[q] {
			if to, ok := longer[[2]int32{q, int32(symbol)}]; ok || q == 0 {
				return to
			}
		}
	}
	for q, id := range strings[1:] {
		parent, _ := slices.BinarySearch(strings, h.nodes[id].parent)
		if parent != 0 {
			shorter[q+1] = next(shorter[parent], h.nodes[id].symbol)
		}
		longer[[2]int32{int32(parent), int32(h.nodes[id].symbol)}] = int32(q + 1)
	}
	g, state := newGraph(h.tape.Width, len(strings)), int32(0)
	for _, symbol := range h.tape.Symbols {
		if !h.tape.counted(symbol) {
			state = 0
			continue
		}
		id := g.find(state, symbol)
		if id == 0 {
			id = g.addEdge(edge{from: state, to: next(state, symbol), symbol: symbol})
			l.spend(32)
		}
		g.count(id, 1)
		state = g.edges[id].to
		l.spend(1)
	}
	return g.compact(0)
}
