package tree

import (
	"slices"

	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// Symbols is a quicker [Sorter.Steps] for those who need no times, and for the usual forest of one
// process: no span is there twice, nothing is missing, and each span has ended after its children
// and before its next sibling. It fails for any other. The slice is valid until the next call.
func (s *Sorter) Symbols(f *Forest) (_ []symbol.ID, ok bool) {
	if len(f.symbols) == 0 || slices.Contains(f.symbols, symbol.Gap) {
		return nil, false
	}
	if n := &f.nodes[0]; len(f.nodes) == 1 {
		return f.symbols, n.Dropped == 0 && n.Unsure == 0
	}

	// From the end, a parent comes before its children, and those come latest first. So the
	// sequence is filled from its end: a span's own symbols once it has no more children.
	out := slices.Grow(s.symbols[:0], len(f.symbols))[:len(f.symbols)]
	s.symbols = out
	path, free := s.path[:0], len(out)
	put := func(from, to int32) {
		for ; to > from; to-- {
			free--
			out[free] = f.symbols[to-1]
		}
	}
	for i := len(f.nodes) - 1; i >= 0; i-- {
		n := &f.nodes[i]
		if n.isEvent() || n.Dropped != 0 || n.Unsure != 0 {
			return nil, false
		}
		for len(path) > 0 && (f.nodes[path[len(path)-1].node].ID != ID{n.ID.Trace, n.Parent}) {
			done := &f.nodes[path[len(path)-1].node]
			put(done.from, done.mid)
			path = path[:len(path)-1]
		}
		if i < len(f.nodes)-1 {
			// A server span may share its id with a client span, which is then its parent.
			if len(path) == 0 || n.is(trace.SpanKindServer) || n.Start >= path[len(path)-1].before {
				return nil, false
			}
			path[len(path)-1].before = n.Start
		}
		put(n.mid, n.to)
		path = append(path, ancestor{int32(i), symbol.Never})
	}
	for _, a := range slices.Backward(path) {
		put(f.nodes[a.node].from, f.nodes[a.node].mid)
	}
	s.path = path
	return out, true
}

// ancestor is a span whose children are being read, with the start of the one that was read last.
type ancestor struct {
	node   int32
	before symbol.Instant
}
