package tree

import (
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// Callers remembers the operations whose callers have been seen, so that the lack of one is
// a loss. Any other caller may belong to a system that sends its spans elsewhere. The zero
// value is empty. It is safe for concurrent use, and has room for a few thousand.
type Callers struct{ operations [1 << 12]atomic.Uint32 }

// has reports whether the operation is there. With add, it puts it there if there is room.
func (c *Callers) has(operation uint32, add bool) bool {
	const probes = 8
	for i := range uint32(probes) {
		place := &c.operations[(operation>>20+i)%uint32(len(c.operations))]
		switch place.Load() {
		case 0:
			return add && place.CompareAndSwap(0, operation)
		case operation:
			return true
		}
	}
	return false
}

// FindHoles marks a child of each span that a whole trace is known to lack: the missing parent
// of a span that begins no request, or of an entry span whose callers are known to come.
func (s *Sorter) FindHoles(f *Forest, callers *Callers) {
	s.index = zeroed(s.index, 2<<bits.Len(uint(len(f.nodes))))
	for i := range f.nodes {
		if n := &f.nodes[i]; !n.isEvent() {
			*s.place(f, n.ID) = int32(i) + 1
		}
	}
	var missing map[ID]bool
	for i := range f.nodes {
		n := &f.nodes[i]
		if n.isEvent() || n.Parent == 0 {
			continue
		}
		parent := ID{n.ID.Trace, n.Parent}
		switch found := *s.place(f, parent) != 0; {
		case n.Entry && found:
			callers.has(n.Operation, true)
		case found || missing[parent]:
		case !n.Entry:
			if missing == nil {
				missing = map[ID]bool{}
			}
			missing[parent] = true
			n.Unsure |= symbol.MissingSpan
		case callers.has(n.Operation, false):
			n.Unsure |= symbol.UnsureStart
		}
	}
}

// Holes appends the ids of the spans that [Sorter.FindHoles] found missing.
func (f *Forest) Holes(ids []uint64) []uint64 {
	for i := range f.nodes {
		if n := &f.nodes[i]; n.Unsure&symbol.MissingSpan != 0 && !n.Entry {
			ids = append(ids, n.Parent)
		}
	}
	return ids
}

// Fills returns how many of some holes f fills with an entry span, above which no other
// hole can be.
func (f *Forest) Fills(holes []uint64) (filled int64) {
	for i := range f.nodes {
		if n := &f.nodes[i]; n.Entry && !n.isEvent() && slices.Contains(holes, n.ID.Span) {
			filled++
		}
	}
	return filled
}
