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
	// callers has the client span of each server span that shares its id.
	callers map[int32]int32
	// The children of node i are order[first[i+1]:first[i+2]], in sequence order.
	order, first []int32
	queue        []int32
	stack        []frame
	steps        []symbol.Step
	symbols      []symbol.ID
	path         []ancestor
	keys         []Key
	part         Forest
}

type frame struct {
	node, next int32
	// events counts the span's surviving events that are still to come, if some
	// were dropped. lossy holds before the first, and perhaps after the last.
	events int32
	lossy  bool
	skew   skew
}

// Steps returns the symbols of f in sequence order. A symbol has the time at which its
// span started or its event happened; one that comes after the children has the span's
// end. Times that cannot be true are moved to the earliest that can, and all are raised
// where needed so that they never decrease.
//
// The slice is valid until the next call. It takes O(n log n) time for n nodes, at any depth.
func (s *Sorter) Steps(f *Forest) []symbol.Step {
	s.steps, s.Measures = s.steps[:0], symbol.Measures{Numbers: s.Measures.Numbers[:0]}
	if len(f.nodes) == 1 && f.nodes[0].Dropped == 0 && f.nodes[0].Unsure == 0 {
		n := &f.nodes[0]
		s.Measures.Start, s.Measures.End = n.Start, max(n.Start, n.End)
		s.putOwn(f, n, skew{})
		s.putAfter(f, n, skew{})
		return s.steps
	}

	s.link(f)
	if f.Len() > 0 {
		s.Measures.Start = f.nodes[s.children(root)[0]].Start // a descendant may be on another clock
		s.Measures.End = s.Measures.Start
	}
	s.putUnsure(f)
	for _, i := range s.children(root) {
		s.walk(f, i)
	}
	return s.steps
}

// putUnsure begins the steps with what the spans leave open.
func (s *Sorter) putUnsure(f *Forest) {
	var step symbol.Step
	for _, i := range s.order {
		unsure := f.nodes[i].Unsure
		if step.Unsure |= unsure; unsure&symbol.UnsureTrial != 0 {
			step.Dropped++
		}
	}
	if step.Unsure != 0 {
		step.Symbol, step.At = symbol.Gap, s.Measures.Start
		s.steps = append(s.steps, step)
	}
}

// walk adds the steps of the tree under top.
func (s *Sorter) walk(f *Forest, top int32) {
	s.enter(f, top, skew{})
	for len(s.stack) > 0 {
		fr := &s.stack[len(s.stack)-1]
		n := &f.nodes[fr.node]
		if fr.lossy {
			// The dropped events could lie between any of these children.
			s.put([]symbol.ID{symbol.Gap}, n.Start, fr.skew)
		}
		if fr.next == s.first[fr.node+2] {
			s.putAfter(f, n, fr.skew)
			s.stack = s.stack[:len(s.stack)-1]
			continue
		}
		child := s.order[fr.next]
		fr.next++
		if n.Dropped > 0 && f.nodes[child].Attached {
			fr.events--
			fr.lossy = fr.events == 0 && n.DroppedAnywhere
		}
		s.enter(f, child, skewOf(&f.nodes[child], n, fr.skew))
	}
}

func (s *Sorter) enter(f *Forest, i int32, by skew) {
	n := &f.nodes[i]
	s.Measures.End = max(s.Measures.End, max(n.Start, n.End)+by.shift)
	s.putOwn(f, n, by)
	fr := frame{node: i, next: s.first[i+1], lossy: n.Dropped > 0, skew: by}
	if fr.lossy {
		s.put([]symbol.ID{symbol.Gap}, n.Start, by)
		gap := &s.steps[len(s.steps)-1]
		gap.Dropped += min(n.Dropped, math.MaxUint32-gap.Dropped)
		for _, child := range s.children(i) {
			if f.nodes[child].Attached {
				fr.events++
			}
		}
	}
	if s.first[i+1] < s.first[i+2] || n.mid < n.to {
		s.stack = append(s.stack, fr)
	}
}

func (s *Sorter) putOwn(f *Forest, n *Node, by skew) {
	from := len(s.steps)
	s.put(f.symbols[n.from:n.mid], n.Start, by)
	s.putNumbers(f, n, from, false)
}

func (s *Sorter) putAfter(f *Forest, n *Node, by skew) {
	from := len(s.steps)
	s.put(f.symbols[n.mid:n.to], n.End, by)
	s.putNumbers(f, n, from, true)
}

func (s *Sorter) put(symbols []symbol.ID, at symbol.Instant, by skew) {
	steps := s.steps
	at += by.shift
	if n := len(steps); n > 0 {
		at = max(at, steps[n-1].At)
	}
	for _, sym := range symbols {
		if n := len(steps); sym != symbol.Gap || n == 0 || steps[n-1].Symbol != symbol.Gap || steps[n-1].Unsure != 0 {
			steps = append(steps, symbol.Step{Symbol: sym, At: at, Slack: float32(by.slack), Clock: by.clock})
		}
	}
	s.steps = steps
}
