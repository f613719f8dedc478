// Package tree puts the symbols of spans and events in the order of a sequence.
//
// Spans end children first, overlap, and carry skewed clocks, so the order comes
// from the tree. A span gives its own symbols; then its events and children
// follow by time, each child whole; then come the symbols that asked to be after
// the children. Ties go to events in recorded order, then to spans by id. A span
// or event whose parent is missing is a root, and roots follow by time. A span
// that was added twice counts once, but a server span with the id of a client span,
// as B3 has it, is that span's child.
//
// Fill a [Forest] through package rules, with one trace or request. To group by
// key, [Forest.Append] each part from [Sorter.ByKey] to that key's forest. Then
// read the sequence from [Sorter.Steps].
package tree

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/sampling"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// ID names a span. The zero ID is no span.
type ID struct{ Trace, Span uint64 }

// Entry is the parent of what belongs to a request's entry span before the id of
// that span is known. [Forest.Adopt] replaces it.
var Entry = ID{Span: math.MaxUint64}

// NewID returns the ID of a span.
func NewID(t trace.TraceID, s trace.SpanID) ID { return IDOf(&t, &s) }

// IDOf is NewID without the copies.
func IDOf(t *trace.TraceID, s *trace.SpanID) ID {
	hi, lo := binary.BigEndian.Uint64(t[:8]), binary.BigEndian.Uint64(t[8:])
	return ID{Trace: bits.RotateLeft64(hi*0x9e3779b97f4a7c15, 32) ^ lo, Span: binary.BigEndian.Uint64(s[:])}
}

// Node is a span or an event.
type Node struct {
	// ID has a zero Span for an event.
	ID ID
	// Parent is the id of the parent span in the same trace, or zero.
	Parent     uint64
	Start, End symbol.Instant
	// Attached marks an event that came as part of the span added last.
	Attached bool
	// Entry marks a span that begins a request, and so may have a clock of its own.
	Entry, Failed bool
	// Kind is a [trace.SpanKind].
	Kind uint8
	// Operation is a hash of an entry span's service and name, where several services send.
	Operation uint32
	// Unsure is what the span leaves open about its request.
	Unsure symbol.Unsure
	// Dropped counts the span's events that the SDK dropped: the oldest, or with
	// DroppedAnywhere perhaps the newest.
	DroppedAnywhere bool
	Dropped         uint32

	// The node's symbols are symbols[from:to]; those from mid on come after its children.
	from, mid, to int32
	// Its numbers are numbers[firstNumber:][:numbers].
	firstNumber, numbers int32
}

func (n *Node) isEvent() bool { return n.ID.Span == 0 }

func (n *Node) is(kind trace.SpanKind) bool { return n.Kind == uint8(kind) }

// Forest is a set of spans and events with their symbols. The zero value is
// empty and ready to use. It is not safe for concurrent use.
type Forest struct {
	// Sample is what its spans show of how they were sampled.
	Sample sampling.Mark
	// Stands says that it is a sequence even without a span or a symbol, as a row of a table is.
	Stands bool
	// Links has the other traces that its entry spans link to. RootLinks says that such a
	// span has no parent, so that the trace has no beginning of its own.
	Links     []Key
	RootLinks bool
	// Clock is a hash of the process that stamped its root, or zero for this process.
	Clock uint32

	// Detailed says that its traits are read.
	Detailed bool

	traits  []symbol.Trait
	nodes   []Node
	symbols []symbol.ID
	numbers []symbol.Number
	keys    []nodeKey // by node
}

// Add starts a node. Its symbols follow through Put and PutAfter.
func (f *Forest) Add(n Node) {
	next := f.Next()
	n.from, n.mid, n.to = next.from, next.mid, next.to
	*next = n
}

// Next is Add for a node that the caller fills in, before the next is added.
func (f *Forest) Next() *Node {
	f.nodes = append(f.nodes, Node{})
	n, end := &f.nodes[len(f.nodes)-1], int32(len(f.symbols))
	n.from, n.mid, n.to = end, end, end
	return n
}

// Put gives the last node a symbol that comes before its children. It may not
// follow PutAfter.
func (f *Forest) Put(s symbol.ID) {
	f.PutAfter(s)
	f.nodes[len(f.nodes)-1].mid++
}

// PutAfter gives the last node a symbol that comes after its children.
func (f *Forest) PutAfter(s symbol.ID) {
	f.symbols = append(f.symbols, s)
	f.nodes[len(f.nodes)-1].to++
}

// ClearLast takes back the symbols of the last node.
func (f *Forest) ClearLast() {
	n := &f.nodes[len(f.nodes)-1]
	f.symbols, n.mid, n.to = f.symbols[:n.from], n.from, n.from
}

// LastIsBare reports whether the last node has neither a symbol nor a number.
func (f *Forest) LastIsBare() bool {
	n := &f.nodes[len(f.nodes)-1]
	return n.from == n.to && n.numbers == 0
}

// DropIfBare removes the last node if it has no symbol, number or key.
func (f *Forest) DropIfBare() {
	if f.LastIsBare() && (len(f.keys) == 0 || int(f.keys[len(f.keys)-1].node) < len(f.nodes)-1) {
		f.nodes = f.nodes[:len(f.nodes)-1]
	}
}

// Append adds all of other.
func (f *Forest) Append(other *Forest) {
	f.Detailed = f.Detailed || other.Detailed
	for _, t := range other.traits {
		f.PutTrait(t)
	}
	f.AppendWithoutTraits(other)
}

// AppendWithoutTraits adds the rest of other.
func (f *Forest) AppendWithoutTraits(other *Forest) {
	f.Sample.Merge(other.Sample)
	f.Links, f.RootLinks, f.Clock = append(f.Links, other.Links...), f.RootLinks || other.RootLinks, cmp.Or(f.Clock, other.Clock)
	f.nodes, f.symbols = slices.Grow(f.nodes, len(other.nodes)), slices.Grow(f.symbols, len(other.symbols))
	for _, k := range other.keys {
		k.node += int32(len(f.nodes))
		f.keys = append(f.keys, k)
	}
	for i := range other.nodes {
		f.copyNode(other, i)
	}
}

// CopyNodes makes into a forest of some of f's nodes, without their keys.
func (f *Forest) CopyNodes(from, to int, into *Forest) {
	for into.Reset(); from < to; from++ {
		into.copyNode(f, from)
	}
}

func (f *Forest) copyNode(other *Forest, i int) {
	n := other.nodes[i]
	shift := int32(len(f.symbols)) - n.from
	f.symbols = append(f.symbols, other.symbols[n.from:n.to]...)
	n.from, n.mid, n.to = n.from+shift, n.mid+shift, n.to+shift
	if n.numbers > 0 {
		f.numbers = append(f.numbers, other.numbersOf(&n)...)
		n.firstNumber = int32(len(f.numbers)) - n.numbers
	}
	f.nodes = append(f.nodes, n)
}

// Adopt makes the nodes whose parent is [Entry] children of id, and puts all
// nodes in its trace: under a middleware, spans may have begun traces of their own.
func (f *Forest) Adopt(id ID) {
	for i := range f.nodes {
		n := &f.nodes[i]
		n.ID.Trace = id.Trace
		if n.Parent == Entry.Span {
			n.Parent = id.Span
		}
	}
}

// Len returns the number of nodes.
func (f *Forest) Len() int { return len(f.nodes) }

// Size returns the number of nodes, symbols and numbers, which measures memory.
func (f *Forest) Size() int { return len(f.nodes) + len(f.symbols) + len(f.numbers) + len(f.Links) }

// Symbols returns the symbols in no useful order. The slice is the forest's own.
func (f *Forest) Symbols() []symbol.ID { return f.symbols }

// Dropped returns how many events the SDK dropped.
func (f *Forest) Dropped() (n int64) {
	for i := range f.nodes {
		n += int64(f.nodes[i].Dropped)
	}
	return n
}

// Start returns the earliest time of a node. The forest may not be empty.
func (f *Forest) Start() symbol.Instant {
	start := f.nodes[0].Start
	for i := range f.nodes {
		start = min(start, f.nodes[i].Start)
	}
	return start
}

// End returns the latest time of a node, or 0 if there is none.
func (f *Forest) End() (end symbol.Instant) {
	for i := range f.nodes {
		if n := &f.nodes[i]; i == 0 || max(n.Start, n.End) > end {
			end = max(n.Start, n.End)
		}
	}
	return end
}

// Shift adds to the times of all nodes.
func (f *Forest) Shift(by symbol.Instant) {
	for i := range f.nodes {
		n := &f.nodes[i]
		n.Start, n.End = n.Start+by, max(n.Start, n.End)+by
	}
}

// Reset empties the forest and keeps its memory.
func (f *Forest) Reset() {
	if f.Detailed = false; len(f.traits) > 0 {
		clear(f.traits)
		f.traits = f.traits[:0]
	}
	f.Sample, f.Stands, f.Links, f.RootLinks, f.Clock = sampling.Mark{}, false, f.Links[:0], false, 0
	f.nodes, f.symbols, f.numbers, f.keys = f.nodes[:0], f.symbols[:0], f.numbers[:0], f.keys[:0]
}
