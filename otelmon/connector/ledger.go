package connector

// ledger finds the extents of traces by their fingerprints. It is written for every trace, and
// seldom has one that is asked for. A map of this size would wait for memory each time; here
// the entries follow each other, and a small table of buckets knows most absent ones.
// The zero value is empty, and cannot be added to.
type ledger struct {
	entries []ledgerEntry
	buckets []bucket
}

type ledgerEntry struct {
	fingerprint uint64
	extent
	previous uint32 // in its bucket, as a place plus one
}

type bucket struct {
	bits uint64 // a Bloom filter of its entries
	last uint32 // a place plus one
}

// newLedger returns a ledger that is quick with up to so many entries.
func newLedger(entries int) ledger {
	const perBucket = 8
	return ledger{buckets: make([]bucket, 1+entries/perBucket)}
}

func (l *ledger) locate(fingerprint uint64) (_ *bucket, bits uint64) {
	return &l.buckets[uint32(fingerprint>>shardBits)%uint32(len(l.buckets))], 1<<(fingerprint>>58) | 1<<(fingerprint>>52&63) | 1<<(fingerprint>>46&63)
}

// add hides any earlier entry of the fingerprint.
func (l *ledger) add(fingerprint uint64, e extent) {
	b, bits := l.locate(fingerprint)
	l.entries = append(l.entries, ledgerEntry{fingerprint, e, b.last})
	b.bits, b.last = b.bits|bits, uint32(len(l.entries))
}

func (l *ledger) find(fingerprint uint64) (extent, bool) {
	if len(l.entries) == 0 {
		return extent{}, false
	}
	if b, bits := l.locate(fingerprint); b.bits&bits == bits {
		for at := b.last; at > 0; at = l.entries[at-1].previous {
			if e := &l.entries[at-1]; e.fingerprint == fingerprint {
				return e.extent, true
			}
		}
	}
	return extent{}, false
}
