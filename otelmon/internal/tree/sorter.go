package tree

import (
	"math"
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// Step is a symbol of a sequence, or a [Gap]. A symbol has the time at which its
// span started or its event happened; one that comes after the children has the
// span's end. Times that cannot be true are moved to the earliest that can, and
// all are raised where needed so that they never decrease.
type Step struct {
	Symbol markov.Symbol
	// Dropped is how many events the SDK dropped in this gap and the following ones.
	Dropped uint32
	At      markov.Instant
	Clock   Clock
}

// Feed gives the step to a sequence, at a time.
func (step Step) Feed(s *markov.Sequence, t *markov.Tally, at markov.Instant) {
	if step.Symbol != Gap {
		s.Step(t, step.Symbol, at)
		return
	}
	s.Gap(t, at)
	t.LoseEvents(int64(step.Dropped), at)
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

	index  []int32 // a hash table of spans by id: a node's place plus one
	parent []int32
	// callers has the client span of each server span that shares its id.
	callers map[int32]int32
	// The children of node i are order[first[i+1]:first[i+2]], in sequence order.
	order, first []int32
	queue        []int32
	stack        []frame
	steps        []Step
	symbols      []markov.Symbol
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

// Steps returns the symbols of f in sequence order. The slice is valid until the
// next call. It takes O(n log n) time for n nodes, at any depth.
func (s *Sorter) Steps(f *Forest) []Step {
	s.steps = s.steps[:0]
	if len(f.nodes) == 1 && f.nodes[0].Dropped == 0 {
		n := &f.nodes[0]
		s.put(f.symbols[n.from:n.mid], n.Start, skew{})
		s.put(f.symbols[n.mid:n.to], n.End, skew{})
		return s.steps
	}

	s.link(f)
	for _, i := range s.children(root) {
		s.walk(f, i)
	}
	return s.steps
}

// Symbols is Steps without the times. It fails if there is a gap.
func (s *Sorter) Symbols(f *Forest) (symbols []markov.Symbol, ok bool) {
	if len(f.nodes) == 1 {
		return f.symbols, f.nodes[0].Dropped == 0 && !slices.Contains(f.symbols, Gap)
	}
	symbols, ok = s.symbols[:0], true
	for _, step := range s.Steps(f) {
		symbols, ok = append(symbols, step.Symbol), ok && step.Symbol != Gap
	}
	s.symbols = symbols
	return symbols, ok
}

// walk adds the steps of the tree under top.
func (s *Sorter) walk(f *Forest, top int32) {
	s.enter(f, top, skew{})
	for len(s.stack) > 0 {
		fr := &s.stack[len(s.stack)-1]
		n := &f.nodes[fr.node]
		if fr.lossy {
			// The dropped events could lie between any of these children.
			s.put([]markov.Symbol{Gap}, n.Start, fr.skew)
		}
		if fr.next == s.first[fr.node+2] {
			s.put(f.symbols[n.mid:n.to], n.End, fr.skew)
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
	s.put(f.symbols[n.from:n.mid], n.Start, by)
	fr := frame{node: i, next: s.first[i+1], lossy: n.Dropped > 0, skew: by}
	if fr.lossy {
		s.put([]markov.Symbol{Gap}, n.Start, by)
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

func (s *Sorter) put(symbols []markov.Symbol, at markov.Instant, by skew) {
	steps := s.steps
	at += by.shift
	if n := len(steps); n > 0 {
		at = max(at, steps[n-1].At)
	}
	for _, sym := range symbols {
		if sym != Gap || len(steps) == 0 || steps[len(steps)-1].Symbol != Gap {
			steps = append(steps, Step{Symbol: sym, At: at, Clock: by.Clock})
		}
	}
	s.steps = steps
}
