package tree

import (
	"math"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// Values of Sorter.parent besides a node's index.
const (
	root     = -1
	repeated = -2
)

// Sorter is the working memory for ordering forests. The zero value is ready to
// use. It is not safe for concurrent use.
type Sorter struct {
	// Repeats counts the spans that were left out as copies of another.
	Repeats int
	// Measures goes with the last steps, and is valid as long.
	Measures symbol.Measures

	index  []int32 // a hash table of spans by id: a node's place plus one
	parent []int32
	// The children of node i are order[first[i+1]:first[i+2]], in sequence order.
	order, first []int32
	queue        []int32
	stack        []frame
	steps        []symbol.Step
	keys         []Key
	part         Forest
}

type frame struct {
	node, next int32
	// lossy holds until the span's first surviving event.
	lossy bool
}

// Steps returns the symbols of f in sequence order. A symbol has the time at which its
// span started or its event happened; one that comes after the children has the span's
// end. Times are raised where needed so that they never decrease.
//
// The slice is valid until the next call. It takes O(n log n) time for n nodes, at any depth.
func (s *Sorter) Steps(f *Forest) []symbol.Step {
	s.steps, s.Measures = s.steps[:0], symbol.Measures{Numbers: s.Measures.Numbers[:0]}
	if len(f.nodes) == 1 && f.nodes[0].Dropped == 0 {
		n := &f.nodes[0]
		s.Measures.Start, s.Measures.End = n.Start, max(n.Start, n.End)
		s.putOwn(f, n)
		s.putAfter(f, n)
		return s.steps
	}

	s.link(f)
	if f.Len() > 0 {
		s.Measures.Start, s.Measures.End = f.Start(), f.End()
	}
	for _, i := range s.children(root) {
		s.walk(f, i)
	}
	return s.steps
}

// walk adds the steps of the tree under top.
func (s *Sorter) walk(f *Forest, top int32) {
	s.enter(f, top)
	for len(s.stack) > 0 {
		fr := &s.stack[len(s.stack)-1]
		n := &f.nodes[fr.node]
		if fr.lossy {
			// The dropped events could lie between any of the children
			// that come before the first surviving event.
			s.put([]symbol.ID{symbol.Gap}, n.Start)
		}
		if fr.next == s.first[fr.node+2] {
			s.putAfter(f, n)
			s.stack = s.stack[:len(s.stack)-1]
			continue
		}
		child := s.order[fr.next]
		fr.next++
		fr.lossy = fr.lossy && !f.nodes[child].Attached
		s.enter(f, child)
	}
}

func (s *Sorter) enter(f *Forest, i int32) {
	n := &f.nodes[i]
	s.putOwn(f, n)
	if n.Dropped > 0 {
		s.put([]symbol.ID{symbol.Gap}, n.Start)
		gap := &s.steps[len(s.steps)-1]
		gap.Dropped += min(n.Dropped, math.MaxUint32-gap.Dropped)
	}
	if s.first[i+1] < s.first[i+2] || n.mid < n.to {
		s.stack = append(s.stack, frame{node: i, next: s.first[i+1], lossy: n.Dropped > 0})
	}
}

func (s *Sorter) putOwn(f *Forest, n *Node) {
	from := len(s.steps)
	s.put(f.symbols[n.from:n.mid], n.Start)
	s.putNumbers(f, n, from, false)
}

func (s *Sorter) putAfter(f *Forest, n *Node) {
	from := len(s.steps)
	s.put(f.symbols[n.mid:n.to], n.End)
	s.putNumbers(f, n, from, true)
}

func (s *Sorter) put(symbols []symbol.ID, at symbol.Instant) {
	steps := s.steps
	if n := len(steps); n > 0 {
		at = max(at, steps[n-1].At)
	}
	for _, sym := range symbols {
		if sym != symbol.Gap || len(steps) == 0 || steps[len(steps)-1].Symbol != symbol.Gap {
			steps = append(steps, symbol.Step{Symbol: sym, At: at})
		}
	}
	s.steps = steps
}
