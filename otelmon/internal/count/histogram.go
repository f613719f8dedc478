package count

import (
	"encoding/binary"
	"math"
	"slices"
	"sync"

	"github.com/otelmon/otelmon-go/otelmon/internal/bounds"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// binKey is a bin of a term's grid, with what is known of its amounts. Keys rise as
// [bounds.Amounts.Bins] do.
type binKey int16

const binKeys = (bounds.MaxBin + 1) << 2

// overrunKey is no bin. It has what the guard of a cap adds for trials that were lost for their size.
const overrunKey = binKey(bounds.Unfinished + 1)

func keyOfBin(bin int, extent bounds.Extent) binKey { return binKey(bin<<2 | int(extent)) }

func (k binKey) bin() int { return int(k >> 2) }

func (k binKey) extent() bounds.Extent { return bounds.Extent(k & 3) }

// histogram counts the amounts of the trials that opened in a span of time. It has only
// the bins in use, at 18 bytes each.
type histogram struct {
	keys []binKey
	bins []binCount
	// shared says that a view has it too, so that it must be copied before it is changed.
	shared bool
}

type binCount struct {
	n   int64
	sum float64
}

// plus changes neither, and may return one of them.
func (a *histogram) plus(b *histogram) *histogram {
	if a == nil {
		return b
	} else if b == nil {
		return a
	}
	return sumOf(series[*histogram]{{counts: a}, {counts: b}})
}

// sumOf returns a new histogram with the amounts of all buckets, and no room to spare.
func sumOf(buckets series[*histogram]) *histogram {
	lowest, highest := binKey(binKeys), binKey(0)
	for _, b := range buckets {
		if keys := b.counts.keys; len(keys) > 0 {
			lowest, highest = min(lowest, keys[0]), max(highest, keys[len(keys)-1])
		}
	}
	room := denseBins.Get().(*[binKeys]binCount)
	defer denseBins.Put(room)
	dense, used := room[min(lowest, highest):highest+1], 0
	for _, b := range buckets {
		for i, key := range b.counts.keys {
			room[key].n += b.counts.bins[i].n
			room[key].sum += b.counts.bins[i].sum
		}
	}
	for i := range dense {
		if dense[i].n != 0 {
			used++
		}
	}
	h := &histogram{keys: make([]binKey, 0, used), bins: make([]binCount, 0, used)}
	for i, c := range dense {
		if c.n != 0 {
			h.keys, h.bins = append(h.keys, lowest+binKey(i)), append(h.bins, c)
		}
	}
	clear(dense)
	return h
}

// denseBins has arrays of zeros.
var denseBins = sync.Pool{New: func() any { return new([binKeys]binCount) }}

// addAmounts adds n amounts that opened at a time, or takes them away if n is negative.
func (r *row) addAmounts(st Stratum, at symbol.Instant, key binKey, n int64, sum float64) {
	s := &r.record(st).amounts
	b := &(*s)[s.at(at, &r.monitor.timeline)]
	if b.counts == nil {
		b.counts = new(histogram)
	} else if b.counts.shared {
		b.counts = &histogram{keys: slices.Clone(b.counts.keys), bins: slices.Clone(b.counts.bins)}
	}
	h := b.counts
	i, ok := slices.BinarySearch(h.keys, key)
	if !ok {
		if n := len(h.bins); n == cap(h.bins) { // a little more room, where append would double it
			h.keys, h.bins = append(make([]binKey, 0, n+n/8+8), h.keys...), append(make([]binCount, 0, n+n/8+8), h.bins...)
		}
		h.keys, h.bins = slices.Insert(h.keys, i, key), slices.Insert(h.bins, i, binCount{})
	}
	if h.bins[i] = (binCount{h.bins[i].n + n, h.bins[i].sum + sum}); h.bins[i].n == 0 {
		h.keys, h.bins = slices.Delete(h.keys, i, i+1), slices.Delete(h.bins, i, i+1)
	}
	r.monitor.changed = true
}

// mergeAmounts adds those of other, which stay as they are.
func (r *record) mergeAmounts(other *record) {
	for _, b := range other.amounts {
		if b.counts != nil && !b.counts.shared {
			b.counts.shared = true
		}
	}
	r.amounts.merge(other.amounts)
}

// bins returns the amounts of the buckets that start in [from, to).
func (r *record) bins(grid bounds.Grid, from, to symbol.Instant) []bounds.Bin {
	first := r.amounts.search(from)
	sum := sumOf(r.amounts[first:max(first, r.amounts.search(to))])
	bins := make([]bounds.Bin, 0, len(sum.keys))
	for i, key := range sum.keys {
		if c := sum.bins[i]; c.n > 0 && key != overrunKey {
			bins = append(bins, bounds.Bin{Low: grid.Edge(key.bin() - 1), High: grid.Edge(key.bin()), N: c.n, Sum: c.sum, Extent: key.extent()})
		}
	}
	return bins
}

// packAmounts writes signed varints: for each bucket how much later it starts than the one
// before, and its number of bins; for each bin how much higher its key is than the one
// before, its count, and the bits of its sum.
func packAmounts(s series[*histogram]) (packed []byte) {
	var last symbol.Instant
	for _, b := range s {
		h, used := b.counts, int64(0)
		for _, c := range h.bins {
			used += min(max(c.n, 0), 1) // a count is negative only after a clock went back
		}
		packed, last = binary.AppendVarint(binary.AppendVarint(packed, int64(b.start-last)), used), b.start
		var lastKey binKey
		for i, key := range h.keys {
			if c := h.bins[i]; c.n > 0 {
				packed = binary.AppendVarint(binary.AppendVarint(packed, int64(key-lastKey)), c.n)
				packed, lastKey = binary.AppendVarint(packed, int64(math.Float64bits(c.sum))), key
			}
		}
	}
	return packed
}

func unpackAmounts(packed []byte) (s series[*histogram], err error) {
	var start symbol.Instant
	for in := (numbers{rest: packed}); in.more(); err = in.err {
		start += symbol.Instant(in.next())
		h, key := new(histogram), 0
		for i := range in.below(min(binKeys, len(in.rest))) {
			rise := in.below(binKeys - key)
			key += rise
			c := binCount{in.next(), math.Float64frombits(uint64(in.next()))}
			if rise == 0 && i > 0 || binKey(key).extent() > bounds.Unfinished && binKey(key) != overrunKey || c.n <= 0 || !(c.sum >= 0) {
				in.fail()
				break
			}
			h.keys, h.bins = append(h.keys, binKey(key)), append(h.bins, c)
		}
		s = append(s, bucket[*histogram]{start, h})
	}
	return s, err
}
