// Package compact keeps values that are seldom used in a few bytes.
//
// A type lists its fields once, in a method that takes a [Codec], and that list serves both to
// pack and to unpack them. What is packed never leaves the process.
package compact

import (
	"encoding/binary"
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// Packed is the fields of a value: numbers as varints, and pointers beside them.
type Packed struct {
	numbers  string
	pointers []any
}

// Codec packs or unpacks one value at a time. The zero value is ready to use.
type Codec struct {
	unpacks  bool
	base     symbol.Instant
	numbers  []byte
	pointers []any
	from     Packed
}

// Pack returns the fields that a function lists. Times near base take the least room.
func (c *Codec) Pack(base symbol.Instant, fields func(*Codec)) Packed {
	*c = Codec{base: base, numbers: c.numbers[:0], pointers: c.pointers[:0]}
	fields(c)
	p := Packed{numbers: string(c.numbers)}
	if len(c.pointers) > 0 {
		p.pointers = slices.Clone(c.pointers)
		clear(c.pointers)
	}
	return p
}

// Unpack sets the fields that a function lists, given the base with which they were packed.
func (c *Codec) Unpack(p Packed, base symbol.Instant, fields func(*Codec)) {
	c.unpacks, c.base, c.from = true, base, p
	fields(c)
	c.from = Packed{}
}

// Unpacks reports whether fields are being set, and not read.
func (c *Codec) Unpacks() bool { return c.unpacks }

// Int lists a whole number.
func Int[T ~int | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32](c *Codec, n *T) {
	if !c.unpacks {
		c.numbers = binary.AppendVarint(c.numbers, int64(*n))
		return
	}
	rest := c.from.numbers
	value, length := binary.Varint([]byte(rest[:min(len(rest), binary.MaxVarintLen64)]))
	*n, c.from.numbers = T(value), rest[length:]
}

// Trace lists a trace id, which takes little room if it is zero.
func (c *Codec) Trace(id *[16]byte) {
	set := *id != [16]byte{}
	switch c.Flags(&set); {
	case !set:
		*id = [16]byte{}
	case c.unpacks:
		c.from.numbers = c.from.numbers[copy(id[:], c.from.numbers):]
	default:
		c.numbers = append(c.numbers, id[:]...)
	}
}

// Flags lists up to 63 booleans.
func (c *Codec) Flags(flags ...*bool) {
	var bits int64
	for i, flag := range flags {
		if *flag {
			bits |= 1 << i
		}
	}
	Int(c, &bits)
	for i, flag := range flags {
		*flag = bits>>i&1 != 0
	}
}

// Times lists up to 31 instants. The base itself and the ends of time take two bits each.
func (c *Codec) Times(times ...*symbol.Instant) {
	usual := [...]symbol.Instant{c.base, symbol.Never, -symbol.Never}
	const other = len(usual)
	var kinds int64
	for i, t := range times {
		kinds |= int64(slices.Index(usual[:], *t)&other) << (2 * i)
	}
	Int(c, &kinds)
	for i, t := range times {
		if kind := int(kinds>>(2*i)) & other; kind != other {
			*t = usual[kind]
			continue
		}
		distance := *t - c.base
		Int(c, &distance)
		*t = c.base + distance
	}
}

// Pointer lists a pointer or an interface value.
func Pointer[T comparable](c *Codec, p *T) {
	var none T
	set := *p != none
	switch c.Flags(&set); {
	case !set:
		*p = none
	case c.unpacks:
		*p, c.from.pointers = c.from.pointers[0].(T), c.from.pointers[1:]
	default:
		c.pointers = append(c.pointers, *p)
	}
}

// Slice lists the length of a slice, whose memory unpacking uses again. The caller lists the elements.
func Slice[T any](c *Codec, s *[]T) []T {
	n := len(*s)
	if Int(c, &n); c.unpacks {
		*s = slices.Grow((*s)[:0], n)[:n]
	}
	return *s
}

// Symbols lists a slice of symbols.
func (c *Codec) Symbols(s *[]symbol.ID) {
	for i := range Slice(c, s) {
		c.Symbol(&(*s)[i])
	}
}

// Symbol lists one. The stand-ins at the top of the range are as short as the first ids.
func (c *Codec) Symbol(id *symbol.ID) {
	n := int32(*id)
	Int(c, &n)
	*id = symbol.ID(n)
}
