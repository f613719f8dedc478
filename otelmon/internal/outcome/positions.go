package outcome

import (
	"iter"
	"math/bits"

	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

// set is a set of positions. A position is a place in the pattern, with its
// repeats written out, that reads one symbol.
type set [(MaxPositions + 63) / 64]uint64

func (s *set) add(position int) { s[position/64] |= 1 << (position % 64) }

func (s set) union(t set) set {
	for i := range s {
		s[i] |= t[i]
	}
	return s
}

func (s set) intersect(t set) set {
	for i := range s {
		s[i] &= t[i]
	}
	return s
}

func (s set) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(64*i + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

// size returns the number of positions in p, or MaxPositions+1 if it has more.
func size(p *syntax.Pattern) int {
	if len(p.Parts) == 0 {
		return 1
	}
	n := 0
	for _, part := range p.Parts {
		n += size(part)
	}
	if p.Kind == syntax.Repeat {
		n *= copies(p)
	}
	return min(n, MaxPositions+1)
}

// copies returns how often a repeat is written out.
func copies(p *syntax.Pattern) int { return max(p.Min, p.Max, 1) }

// positions is the position (Glushkov) automaton of a pattern.
type positions struct {
	reads  []*syntax.Pattern // what each position reads
	follow []set             // the positions that can come after each
}

// fragment describes part of a pattern by the positions with which it can
// begin and finish, and whether it matches the empty word.
type fragment struct {
	first, last set
	empty       bool
}

func (g *positions) build(p *syntax.Pattern) fragment {
	var f fragment
	switch p.Kind {
	case syntax.OneOf, syntax.NoneOf:
		f.first.add(len(g.reads))
		f.last = f.first
		g.reads, g.follow = append(g.reads, p), append(g.follow, set{})
	case syntax.Alternate:
		for _, part := range p.Parts {
			h := g.build(part)
			f = fragment{f.first.union(h.first), f.last.union(h.last), f.empty || h.empty}
		}
	case syntax.Concat:
		f.empty = true
		for _, part := range p.Parts {
			f = g.concat(f, g.build(part))
		}
	case syntax.Repeat:
		f.empty = true
		for i := range copies(p) {
			h := g.build(p.Parts[0])
			if p.Max == syntax.Unbounded && i == copies(p)-1 {
				g.link(h.last, h.first)
			}
			h.empty = h.empty || i >= p.Min
			f = g.concat(f, h)
		}
	}
	return f
}

func (g *positions) concat(a, b fragment) fragment {
	g.link(a.last, b.first)
	f := fragment{a.first, b.last, a.empty && b.empty}
	if a.empty {
		f.first = f.first.union(b.first)
	}
	if b.empty {
		f.last = f.last.union(a.last)
	}
	return f
}

func (g *positions) link(from, to set) {
	for i := range from.all() {
		g.follow[i] = g.follow[i].union(to)
	}
}
