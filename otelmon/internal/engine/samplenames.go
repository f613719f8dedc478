package engine

import (
	"strings"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
)

// A monitor's symbols have their places for good, but those of a question had none promised.
// One may have been read as an overflow until it got its place, or had an earlier place and id.

// renaming makes the symbols of a sample fit for a question.
type renaming struct {
	// earlier has the present ids of named symbols, by those that they had.
	earlier map[symbol.ID]symbol.ID
	// hiding has the overflow symbols, each with the time until which it may stand for a named one.
	hiding map[symbol.ID]symbol.Instant
}

func (s *Sample) renamingFor(e *Engine) renaming {
	first := map[symbol.ID]symbol.Instant{}
	for _, kept := range s.entries {
		for _, r := range kept.Items {
			for _, id := range r.Forest.Symbols() {
				if at, seen := first[id]; !seen || r.Began < at {
					first[id] = r.Began
				}
			}
		}
	}
	n, named := renaming{map[symbol.ID]symbol.ID{}, map[symbol.ID]symbol.Instant{}}, map[string]symbol.ID{}
	for _, id := range e.sets[0].program.Named() {
		text := e.Alphabet.Text(id)
		placed, seen := first[id]
		if named[text] = id; !seen {
			placed = symbol.Never
		}
		if overflow, ok := e.Alphabet.Find(text[:strings.IndexByte(text, '=')+1] + symbol.Overflow); ok && overflow != id {
			n.hiding[overflow] = max(n.hiding[overflow], placed)
		}
	}
	for id := range first {
		if text, known := s.alphabet.Lookup(id); known && named[text] != symbol.Start && named[text] != id {
			n.earlier[id] = named[text]
		}
	}
	return n
}

// forest returns that of a request, with a gap for each symbol that may hide a named one.
func (n renaming) forest(r *Request) *tree.Forest {
	if len(n.earlier)+len(n.hiding) == 0 {
		return r.Forest
	}
	f := &tree.Forest{Stands: r.Forest.Stands}
	f.Append(r.Forest)
	for i, id := range f.Symbols() {
		if present, ok := n.earlier[id]; ok {
			f.Symbols()[i] = present
		} else if until, ok := n.hiding[id]; ok && r.Began < until {
			f.Symbols()[i] = symbol.Gap
		}
	}
	return f
}
