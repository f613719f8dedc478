package tree

import (
	"cmp"
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// Step is a symbol of a sequence, or a [Gap]. A symbol has the time at which its
// span started or its event happened; one that comes after the children has the
// span's end. Times are raised where needed so that they never decrease.
type Step struct {
	Symbol markov.Symbol
	At     markov.Instant
}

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

	spans  []int32 // spans by id
	order  []int32 // nodes by parent, then in sequence order
	parent []int32
	first  []int32 // for each node, where its children begin in order
	stack  []frame
	steps  []Step
	keys   []Key
	part   Forest
}

type frame struct {
	node, next int32
	// lossy holds until the span's first surviving event.
	lossy bool
}

// Steps returns the symbols of f in sequence order. The slice is valid until the
// next call. It takes O(n log n) time for n nodes, at any depth.
func (s *Sorter) Steps(f *Forest) []Step {
	s.steps = s.steps[:0]
	if len(f.nodes) == 1 && !f.nodes[0].Lossy {
		n := &f.nodes[0]
		s.put(f.symbols[n.from:n.mid], n.Start)
		s.put(f.symbols[n.mid:n.to], n.End)
		return s.steps
	}

	s.link(f)
	s.sortSiblings(f)
	for _, i := range s.order {
		if s.parent[i] != root {
			break
		}
		s.walk(f, i)
	}
	return s.steps
}

// link finds each node's parent, marks repeats, and breaks cycles of parents.
func (s *Sorter) link(f *Forest) {
	s.spans = s.spans[:0]
	s.parent = zeroed(s.parent, len(f.nodes))
	for i := range f.nodes {
		if !f.nodes[i].isEvent() {
			s.spans = append(s.spans, int32(i))
		}
	}
	slices.SortFunc(s.spans, func(a, b int32) int {
		if c := compareIDs(f.nodes[a].ID, f.nodes[b].ID); c != 0 {
			return c
		}
		return int(a - b)
	})
	for i := 1; i < len(s.spans); i++ {
		if f.nodes[s.spans[i]].ID == f.nodes[s.spans[i-1]].ID {
			s.parent[s.spans[i]] = repeated
			s.Repeats++
		}
	}

	owner := int32(root)
	for i := range f.nodes {
		n := &f.nodes[i]
		if !n.isEvent() {
			owner = int32(i)
		}
		switch {
		case s.parent[i] == repeated:
		case !n.Attached:
			s.parent[i] = s.find(f, ID{n.ID.Trace, n.Parent})
		case s.parent[owner] == repeated:
			s.parent[i] = repeated
		default:
			s.parent[i] = owner
		}
	}
	s.breakCycles(f)
}

func (s *Sorter) find(f *Forest, id ID) int32 {
	at, ok := slices.BinarySearchFunc(s.spans, id, func(i int32, id ID) int { return compareIDs(f.nodes[i].ID, id) })
	if !ok {
		return root
	}
	return s.spans[at]
}

// breakCycles makes a root of the earliest span of each cycle, which only broken
// telemetry has.
func (s *Sorter) breakCycles(f *Forest) {
	s.first = zeroed(s.first, len(f.nodes))
	reachedFrom := s.first
	for _, start := range s.spans {
		i := start
		for i >= 0 && reachedFrom[i] == 0 {
			reachedFrom[i] = start + 1
			i = s.parent[i]
		}
		if i < 0 || reachedFrom[i] != start+1 {
			continue
		}
		earliest := i
		for j := s.parent[i]; j != i; j = s.parent[j] {
			if compareSiblings(f, j, earliest) < 0 {
				earliest = j
			}
		}
		s.parent[earliest] = root
	}
}

func (s *Sorter) sortSiblings(f *Forest) {
	s.order = s.order[:0]
	for i, p := range s.parent {
		if p != repeated {
			s.order = append(s.order, int32(i))
		}
	}
	slices.SortFunc(s.order, func(a, b int32) int {
		if s.parent[a] != s.parent[b] {
			return int(s.parent[a] - s.parent[b])
		}
		return compareSiblings(f, a, b)
	})
	clear(s.first)
	for at := len(s.order) - 1; at >= 0; at-- {
		if p := s.parent[s.order[at]]; p != root {
			s.first[p] = int32(at)
		}
	}
}

func compareSiblings(f *Forest, a, b int32) int {
	x, y := &f.nodes[a], &f.nodes[b]
	switch {
	case x.Start != y.Start:
		return cmp.Compare(x.Start, y.Start)
	case x.isEvent() && y.isEvent():
		return int(a - b)
	default: // an event has the span id zero, so it comes first
		return compareIDs(x.ID, y.ID)
	}
}

func compareIDs(a, b ID) int {
	if a.Span != b.Span {
		return cmp.Compare(a.Span, b.Span)
	}
	return cmp.Compare(a.Trace, b.Trace)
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
			s.put([]markov.Symbol{Gap}, n.Start)
		}
		if int(fr.next) == len(s.order) || s.parent[s.order[fr.next]] != fr.node {
			s.put(f.symbols[n.mid:n.to], n.End)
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
	s.put(f.symbols[n.from:n.mid], n.Start)
	s.stack = append(s.stack, frame{node: i, next: s.first[i], lossy: n.Lossy})
}

func (s *Sorter) put(symbols []markov.Symbol, at markov.Instant) {
	for _, sym := range symbols {
		if n := len(s.steps); n > 0 {
			if sym == Gap && s.steps[n-1].Symbol == Gap {
				continue
			}
			at = max(at, s.steps[n-1].At)
		}
		s.steps = append(s.steps, Step{sym, at})
	}
}

func zeroed[T any](s []T, n int) []T {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}
