package tree

import (
	"cmp"
	"encoding/binary"
	"math"

	"github.com/otelmon/otelmon-go/otelmon/internal/sampling"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// Packed is a forest of one trace, for the time that it waits for more. It is one run of bytes,
// so it grows at one place, and the garbage collector has nothing to look at. The zero value
// is empty.
type Packed struct {
	// These are as in [Forest].
	Sample   sampling.Mark
	Clock    uint32
	Detailed bool

	nodes, size int32
	trace       uint64
	bytes       []byte
	// rest has the links and traits, which few traces have.
	rest *Forest
}

// Len is as [Forest.Len].
func (p *Packed) Len() int { return int(p.nodes) }

// Size is as [Forest.Size].
func (p *Packed) Size() int { return int(p.size) }

// Reset empties p. It keeps the memory, unless little of that was used: in time every
// trace would else take as much as the longest.
func (p *Packed) Reset() {
	const small, slack = 1024, 4
	b := p.bytes
	if *p = (Packed{}); cap(b) <= max(small, slack*len(b)) {
		p.bytes = b[:0]
	}
}

// The bits of a packed node's flags.
const (
	isAttached = 1 << iota
	isEntry
	isFailed
	isDroppedAnywhere
)

func flag(set bool, bit byte) byte {
	if set {
		return bit
	}
	return 0
}

var byteOrder = binary.LittleEndian

// Take is [Forest.Append], and empties f.
func (p *Packed) Take(f *Forest) {
	p.Sample.Merge(f.Sample)
	p.Clock, p.Detailed = cmp.Or(p.Clock, f.Clock), p.Detailed || f.Detailed
	p.nodes, p.size = p.nodes+int32(f.Len()), p.size+int32(f.Size())
	if len(f.Links)+len(f.traits) > 0 {
		if p.rest == nil {
			p.rest = new(Forest)
		}
		p.rest.Append(&Forest{Links: f.Links, RootLinks: f.RootLinks, traits: f.traits})
	}

	// Left to itself, append would grow bytes by a quarter at a time.
	const usual, least = 96, 256
	b, keys := p.bytes, f.keys
	if cap(b)-len(b) < usual {
		b = append(make([]byte, 0, max(least, 2*cap(b))), b...)
	}
	for i := range f.nodes {
		n, own := &f.nodes[i], 0
		for own < len(keys) && int(keys[own].node) == i {
			own++
		}
		p.trace, b, keys = n.ID.Trace, f.pack(b, n, keys[:own]), keys[own:]
	}
	p.bytes = b
	f.Reset()
}

func (f *Forest) pack(b []byte, n *Node, keys []nodeKey) []byte {
	b = byteOrder.AppendUint64(b, n.ID.Span)
	b = byteOrder.AppendUint64(b, n.Parent)
	b = byteOrder.AppendUint64(b, uint64(n.Start))
	b = byteOrder.AppendUint64(b, uint64(n.End))
	b = byteOrder.AppendUint32(b, n.Operation)
	flags := flag(n.Attached, isAttached) | flag(n.Entry, isEntry) | flag(n.Failed, isFailed) | flag(n.DroppedAnywhere, isDroppedAnywhere)
	b = append(b, flags, n.Kind, byte(n.Unsure))
	b = binary.AppendUvarint(b, uint64(n.Dropped))

	b = binary.AppendUvarint(b, uint64(n.mid-n.from))
	b = binary.AppendUvarint(b, uint64(n.to-n.from))
	for _, id := range f.symbols[n.from:n.to] {
		b = byteOrder.AppendUint32(b, uint32(id))
	}
	b = binary.AppendUvarint(b, uint64(n.numbers))
	for _, number := range f.numbersOf(n) {
		b = byteOrder.AppendUint64(byteOrder.AppendUint32(b, uint32(number.Name)), math.Float64bits(number.Value))
	}
	b = binary.AppendUvarint(b, uint64(len(keys)))
	for _, k := range keys {
		b = byteOrder.AppendUint64(byteOrder.AppendUint64(byteOrder.AppendUint32(b, uint32(k.rule)), k.key[0]), k.key[1])
	}
	return b
}

// Unpack makes f the forest that p holds.
func (p *Packed) Unpack(f *Forest) {
	f.Reset()
	if p.rest != nil {
		f.Append(p.rest)
	}
	f.Sample, f.Clock, f.Detailed = p.Sample, p.Clock, p.Detailed
	for r := (reader{bytes: p.bytes}); r.at < len(r.bytes); {
		n := f.Next()
		n.ID, n.Parent = ID{p.trace, r.uint64()}, r.uint64()
		n.Start, n.End, n.Operation = symbol.Instant(r.uint64()), symbol.Instant(r.uint64()), r.uint32()
		flags := r.byte()
		n.Attached, n.Entry, n.Failed, n.DroppedAnywhere = flags&isAttached != 0, flags&isEntry != 0, flags&isFailed != 0, flags&isDroppedAnywhere != 0
		n.Kind, n.Unsure, n.Dropped = r.byte(), symbol.Unsure(r.byte()), r.count()

		n.mid, n.to = n.from+int32(r.count()), n.from+int32(r.count())
		for range n.to - n.from {
			f.symbols = append(f.symbols, symbol.ID(r.uint32()))
		}
		for range r.count() {
			f.PutNumber(symbol.NumberID(r.uint32()), math.Float64frombits(r.uint64()))
		}
		for range r.count() {
			f.SetKey(int(r.uint32()), Key{r.uint64(), r.uint64()})
		}
	}
}

type reader struct {
	bytes []byte
	at    int
}

func (r *reader) byte() byte {
	r.at++
	return r.bytes[r.at-1]
}

func (r *reader) uint32() uint32 {
	r.at += 4
	return byteOrder.Uint32(r.bytes[r.at-4:])
}

func (r *reader) uint64() uint64 {
	r.at += 8
	return byteOrder.Uint64(r.bytes[r.at-8:])
}

// count reads what [binary.AppendUvarint] wrote. Unlike binary.Uvarint it checks nothing, and so is inlined.
func (r *reader) count() (n uint32) {
	for shift := 0; ; shift += 7 {
		b := r.byte()
		if n |= uint32(b&0x7f) << shift; b < 0x80 {
			return n
		}
	}
}

// Spans yields the nodes that are spans, repeats too, in the order in which they were added.
func (f *Forest) Spans(yield func(*Node) bool) {
	for i := range f.nodes {
		if n := &f.nodes[i]; !n.isEvent() && !yield(n) {
			return
		}
	}
}
