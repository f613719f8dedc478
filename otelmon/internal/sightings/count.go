package sightings

import "math/bits"

// Keys stands for the keys that a request has, by one bit each. Zero is none.
type Keys uint64

// KeyOf returns the Keys that has one key.
func KeyOf(key [2]uint64) Keys { return 1 << ((key[0] + key[1]) * 0x9e3779b97f4a7c15 >> 58) }

func (k Keys) size() int { return bits.OnesCount64(uint64(k)) }

// Count counts the different sequences in which a text has come. A request counts only if it
// shares no key with one that has counted, so a text that holds a key counts once, however often
// that key comes. Requests without keys count only until the text has come with one, as they
// may be that key's too. Keys that share a bit only lower the count. The zero value has seen nothing.
//
// Requests with many keys would use up the bits, so they are counted apart, and are enough
// only if no key is in all of them.
type Count struct {
	counted, inAllBatches Keys
	last                  uint32
	n, batches            uint8
}

// mostKeys is how many a request may have and not be a batch. fullAt bits leave too few to count with.
const mostKeys, fullAt = 2, 56

// Add notes that the text came in the sequence with a serial number. It counts a sequence
// without keys again if the text has come in another in between.
func (c *Count) Add(sequence uint32, keys Keys) {
	if c.weight() > 0 && c.last == sequence || c.Enough() {
		return
	}
	if c.last = sequence; c.counted.size() > fullAt { // it has been worn down
		c.counted, c.n = 0, 0
	}
	switch {
	case keys == 0:
		if c.counted == 0 && c.batches == 0 {
			c.n++
		}
	case keys.size() > mostKeys:
		if c.batches == 0 {
			c.inAllBatches = keys
		}
		c.batches, c.inAllBatches = min(c.batches+1, Enough), c.inAllBatches&keys
	case c.counted == 0:
		c.n, c.counted = 1, keys
	case c.counted&keys == 0:
		c.n, c.counted = c.n+1, c.counted|keys
	}
}

// Enough reports whether the text may be shown.
func (c *Count) Enough() bool { return c.n >= Enough || c.batches >= Enough && c.inAllBatches == 0 }

func (c *Count) weight() uint8 { return max(c.n, c.batches) }

func (c *Count) wear() { c.n, c.batches = max(c.n, 1)-1, max(c.batches, 1)-1 }
