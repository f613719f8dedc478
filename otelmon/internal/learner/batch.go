package learner

import (
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// Sizes are in symbols, of four bytes. An item takes as much as itemSize.
const (
	itemSize  = 6
	batchSize = 1 << 17
	// A batch that is shed shrinks by half, up to maxShrink times.
	maxShrink = 7
	inboxSize = 1 << 18
)

// Batch collects sequences for [Learner.Submit]. The zero value is ready. It is
// not safe for concurrent use.
//
// It holds half a megabyte at most, plus one sequence. Whether a sequence is
// taken depends only on what came before it. Taking those that still fit would
// favour short ones.
type Batch struct {
	symbols []symbol.ID
	items   []item
	shed    int64
	shrink  int
}

type item struct {
	end   int32 // in symbols
	gap   bool  // no sequence, but a mark that symbols are missing
	trace [16]byte
}

// Add copies a finished sequence without its Start and End, or the next piece of
// a stream. It does not allocate once the batch has grown to its usual size.
func (b *Batch) Add(symbols []symbol.ID, trace [16]byte) {
	if b.size() >= batchSize>>b.shrink {
		b.shed++
		b.Gap()
		return
	}
	b.symbols = append(roomFor(len(symbols), b.symbols, batchSize), symbols...)
	b.items = append(roomFor(1, b.items, batchSize/itemSize), item{end: int32(len(b.symbols)), trace: trace})
}

// roomFor grows a queue towards its limit in few steps. Requests wait for each, and append would
// take dozens.
func roomFor[T any](n int, queue []T, limit int) []T {
	if len(queue)+n <= cap(queue) {
		return queue
	}
	return slices.Grow(queue, n+max(0, min(3*len(queue), limit-len(queue))))
}

// Gap notes that symbols of a stream are missing here. For sequences it means
// nothing.
func (b *Batch) Gap() {
	if n := len(b.items); n == 0 || !b.items[n-1].gap {
		b.items = append(b.items, item{end: int32(len(b.symbols)), gap: true})
	}
}

func (b *Batch) size() int { return len(b.symbols) + itemSize*len(b.items) }

func (b *Batch) sequences() int64 { return countSequences(b.items) }

func countSequences(items []item) (n int64) {
	for i := range items {
		if !items[i].gap {
			n++
		}
	}
	return n
}

func (b *Batch) piece(i int) []symbol.ID {
	if i == 0 {
		return b.symbols[:b.items[0].end]
	}
	return b.symbols[b.items[i-1].end:b.items[i].end]
}

func (b *Batch) append(other *Batch) {
	offset := int32(len(b.symbols))
	b.symbols = append(roomFor(len(other.symbols), b.symbols, inboxSize), other.symbols...)
	b.items = roomFor(len(other.items), b.items, inboxSize/itemSize)
	for _, it := range other.items {
		it.end += offset
		b.items = append(b.items, it)
	}
}

// adapt moves shedding onto the request path, where it saves the copy, and
// spreads it evenly over the batches of many shards.
func (b *Batch) adapt(taken bool) {
	if taken {
		b.shrink = max(0, b.shrink-1)
	} else {
		b.shrink = min(maxShrink, b.shrink+1)
	}
}

func (b *Batch) reset() { b.symbols, b.items, b.shed = b.symbols[:0], b.items[:0], 0 }
