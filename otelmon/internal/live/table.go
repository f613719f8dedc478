package live

import (
	"math/bits"
	"math/rand/v2"

	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
)

// spanTable finds a span's member. It is a hash table with linear probing. Every
// span is put, got twice and deleted, and span ids are random already, so a Go
// map's hashing would be a fifth of a span's cost. Call grow before its first use.
type spanTable struct {
	slots []spanSlot // the length is a power of two, and at most half are used
	used  int
	shift uint8
}

// spanSlot is free while its member has no request.
type spanSlot struct {
	hash uint64
	member
}

// mix is odd, so that no two ids of one trace have the same hash, and random, so
// that a caller cannot choose ids that collide.
var mix = rand.Uint64() | 1

func hashOf(id tree.ID) uint64 { return (id.Trace*mix ^ id.Span) * 0x9e3779b97f4a7c15 }

// place returns the slot that has the hash, or the free one where it belongs.
func (t *spanTable) place(hash uint64) int {
	i := int(hash >> (t.shift & 63))
	for t.slots[i].request != nil && t.slots[i].hash != hash {
		i = (i + 1) & (len(t.slots) - 1)
	}
	return i
}

// get returns the span's member, which has no request if the span is unknown. The
// pointer is good until the next change.
func (t *spanTable) get(id tree.ID) *member {
	return &t.slots[t.place(hashOf(id))].member
}

// put adds a span. m has a request.
func (t *spanTable) put(id tree.ID, m *member) {
	if 2*t.used >= len(t.slots) {
		t.grow()
	}
	hash := hashOf(id)
	slot := &t.slots[t.place(hash)]
	if slot.request == nil {
		t.used++
	}
	slot.hash = hash
	slot.set(m)
}

func (t *spanTable) grow() {
	old := t.slots
	t.slots = make([]spanSlot, max(16, 2*len(old)))
	t.shift = uint8(64 - bits.TrailingZeros(uint(len(t.slots))))
	for _, slot := range old {
		if slot.request != nil {
			t.slots[t.place(slot.hash)] = slot
		}
	}
}

// remove deletes a span, and moves up the slots that had to pass it.
func (t *spanTable) remove(id tree.ID) {
	free := t.place(hashOf(id))
	if t.slots[free].request == nil {
		return
	}
	mask := len(t.slots) - 1
	for i := (free + 1) & mask; t.slots[i].request != nil; i = (i + 1) & mask {
		if home := int(t.slots[i].hash >> (t.shift & 63)); (i-home)&mask >= (i-free)&mask {
			t.slots[free], free = t.slots[i], i
		}
	}
	t.slots[free] = spanSlot{}
	t.used--
}
