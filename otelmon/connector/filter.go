package connector

// filter is a Bloom filter of fingerprints. Each sets one bit in every word of
// one block, so a look-up reads one cache line. The nil filter is empty.
type filter [][8]uint64

func newFilter(bytes int) filter { return make(filter, max(1, bytes/64)) }

// locate returns the block of a fingerprint, and six bits for each of its words.
func (f filter) locate(fingerprint uint64) (*[8]uint64, uint64) {
	return &f[fingerprint>>shardBits%uint64(len(f))], fingerprint >> 16
}

func (f filter) add(fingerprint uint64) {
	block, bits := f.locate(fingerprint)
	for i := range block {
		block[i] |= 1 << (bits >> (6 * i) & 63)
	}
}

func (f filter) has(fingerprint uint64) bool {
	if f == nil {
		return false
	}
	block, bits := f.locate(fingerprint)
	for i, word := range block {
		if word&(1<<(bits>>(6*i)&63)) == 0 {
			return false
		}
	}
	return true
}
