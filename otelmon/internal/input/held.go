package input

import (
	"cmp"
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// row is what a table's row gives.
type row struct {
	line    int
	at      int64 // see timeColumn
	count   int64
	keys    []int32     // by key rule, as keyColumn numbers them
	symbols []symbol.ID // by column, or noSymbol
	amounts []float64   // of the columns of numbers, or noAmount
}

// heldRows keeps rows until the end of their file, where they are put in order.
type heldRows struct {
	lines    blocks[uint32]
	times    blocks[int64]
	counts   blocks[int64] // empty without a column of counts
	keys     blocks[int32]
	symbols  blocks[symbol.ID]
	amounts  blocks[float64]
	keyRules int
	// unsorted says that some row is older than the one before.
	unsorted bool
}

// blocks is a list that copies nothing as it grows.
type blocks[T any] struct {
	list []*[blockLength]T
	n    int
}

const blockLength = 4096

func (b *blocks[T]) add(value T) {
	if b.n%blockLength == 0 {
		b.list = append(b.list, new([blockLength]T))
	}
	b.list[uint(b.n)/blockLength][uint(b.n)%blockLength] = value
	b.n++
}

func (b *blocks[T]) at(i int) T { return b.list[uint(i)/blockLength][uint(i)%blockLength] }

func (h *heldRows) add(r *row, counted bool) {
	h.unsorted = h.unsorted || h.times.n > 0 && r.at < h.times.at(h.times.n-1)
	h.lines.add(uint32(r.line))
	if h.times.add(r.at); counted {
		h.counts.add(r.count)
	}
	h.keyRules = len(r.keys)
	for _, key := range r.keys {
		h.keys.add(key)
	}
	for _, id := range r.symbols {
		h.symbols.add(id)
	}
	for _, x := range r.amounts {
		h.amounts.add(x)
	}
}

// load puts row i in r.
func (h *heldRows) load(i int, r *row) {
	if r.line, r.at = int(h.lines.at(i)), h.times.at(i); h.counts.n > 0 {
		r.count = h.counts.at(i)
	}
	for j := range r.keys {
		r.keys[j] = h.keys.at(i*len(r.keys) + j)
	}
	for j := range r.symbols {
		r.symbols[j] = h.symbols.at(i*len(r.symbols) + j)
	}
	for j := range r.amounts {
		r.amounts[j] = h.amounts.at(i*len(r.amounts) + j)
	}
}

// firstKey returns the number of the first key of row i, or 0.
func (h *heldRows) firstKey(i int) int32 {
	if h.keyRules == 0 {
		return 0
	}
	return h.keys.at(i * h.keyRules)
}

// trend counts how the time goes from one row to the next.
type trend struct{ rises, falls, ties int }

func (t *trend) add(from, to int64) {
	switch {
	case to > from:
		t.rises++
	case to < from:
		t.falls++
	default:
		t.ties++
	}
}

// tiesAreReversed reports whether some rows of a key have the same time, and the
// newest come first. The rows of each key tell that, or else all rows. A few may
// be out of order, as in a log.
func (h *heldRows) tiesAreReversed(keys int) bool {
	if !h.unsorted {
		return false
	}
	var all, inKey trend
	previous := make([]int32, keys) // row of each key, plus one
	for i := range h.lines.n {
		at, key := h.times.at(i), h.firstKey(i)
		if i > 0 {
			all.add(h.times.at(i-1), at)
		}
		if previous[key] > 0 {
			inKey.add(h.times.at(int(previous[key]-1)), at)
		}
		previous[key] = int32(i + 1)
	}
	if inKey.rises+inKey.falls > 0 {
		all = inKey
	}
	return inKey.ties > 0 && all.falls > 10*all.rises
}

// order returns the rows in runs, each by time. There is a run for each value of
// the first key, of which there are that many, or one run if that is 1.
func (h *heldRows) order(runs int, reverse bool) [][]int32 {
	runOf := func(i int) int32 { return min(h.firstKey(i), int32(runs-1)) }
	sizes := make([]int32, runs)
	for i := range h.lines.n {
		sizes[runOf(i)]++
	}
	order, room := make([][]int32, runs), make([]int32, h.lines.n)
	for run, size := range sizes {
		order[run], room = room[:0:size], room[size:]
	}
	for i := range h.lines.n {
		run := &order[runOf(i)]
		*run = append(*run, int32(i))
	}
	sign := int32(1)
	if reverse {
		sign = -1
	}
	for i := 0; i < len(order) && h.unsorted; i++ {
		slices.SortFunc(order[i], func(a, b int32) int {
			if c := cmp.Compare(h.times.at(int(a)), h.times.at(int(b))); c != 0 {
				return c
			}
			return int(sign * (a - b))
		})
	}
	return order
}
