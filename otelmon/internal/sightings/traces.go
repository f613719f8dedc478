package sightings

import "slices"

// Traces counts the different traces in which texts come, however their requests
// interleave. As in a [Gate], memory is fixed, and texts wear each other down.
// The zero value is ready.
type Traces struct {
	slots [1 << slotBits]struct {
		hash   uint64
		n      uint8
		traces [Enough - 1]uint16
	}
}

// Passes notes that the text with a hash came in the trace with a hash, and
// reports whether it has now come in enough.
func (t *Traces) Passes(hash uint64, trace uint16) bool {
	first, second := slotsOf(hash)
	slot, other := &t.slots[first], &t.slots[second]
	if slot.hash != hash && (other.hash == hash || other.n < slot.n) {
		slot = other
	}
	if slot.hash != hash {
		if slot.n > 1 {
			slot.n--
			return false
		}
		slot.hash, slot.n = hash, 0
	}
	if slot.n < Enough && !slices.Contains(slot.traces[:slot.n], trace) {
		if slot.n < Enough-1 {
			slot.traces[slot.n] = trace
		}
		slot.n++
	}
	return slot.n == Enough
}
