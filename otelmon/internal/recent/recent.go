// Package recent keeps a fair, bounded sample of the latest sequences.
//
// Each sequence draws a lot between 0 and 1 as it begins, so how it goes has no say. A period
// keeps the sequences whose lots are below its bar, and lowers the bar when it is full. The
// sample is those of the last two periods that are below both bars: each sequence that began
// in that time had the same chance.
package recent

import (
	"container/heap"
	"iter"
	"maps"
	"math"
	"math/rand/v2"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

const (
	// room is the weight that a period holds for each sequence that it may have, and one sequence
	// may take up to a part in longest of the whole.
	room, longest = 32, 16
	// A period that is not full ends at this age.
	oldest = 24 * time.Hour
	// rise is the factor by which the bar goes up from one period to the next.
	rise = 4
)

// Reservoir holds sequences of items. The zero value keeps nothing.
type Reservoir[T any] struct {
	size         int
	shortest     time.Duration
	newer, older *period[T]
}

type period[T any] struct {
	began   symbol.Instant
	bar     float64
	entries entries[T]
	weight  int
	lost    int64
}

// Entry is a sequence in a reservoir.
type Entry[T any] struct {
	Items []T
	Lot   float64
	// Rest is nil unless the sequence was too long to keep. It counts the symbols that were left out.
	Rest map[symbol.ID]int64

	weight int
	period *period[T] // nil once it has been let go
}

// New returns a reservoir whose periods keep up to size sequences, and last for at least shortest.
func New[T any](size int, shortest time.Duration) Reservoir[T] {
	r := Reservoir[T]{size: size, shortest: shortest}
	if size > 0 {
		r.newer = &period[T]{began: -symbol.Never, bar: 1}
	}
	return r
}

// Advance begins a new period if it is time for one.
func (r *Reservoir[T]) Advance(now symbol.Instant) {
	switch p := r.newer; {
	case p == nil:
	case p.began == -symbol.Never:
		p.began = now
	case now < p.began: // the clock was set back
		r.Close()
		r.newer, r.older = &period[T]{began: now, bar: p.bar}, nil
	case now >= p.began.Add(max(oldest, r.shortest)), p.bar < 1 && now >= p.began.Add(r.shortest):
		r.older.close()
		r.newer, r.older = &period[T]{began: now, bar: min(1, rise*p.bar)}, p
	}
}

// Close lets all entries go, also those that open sequences still point to.
func (r *Reservoir[T]) Close() {
	r.newer.close()
	r.older.close()
}

func (p *period[T]) close() {
	for p != nil && len(p.entries) > 0 {
		*p.entries.Pop().(*Entry[T]) = Entry[T]{}
	}
}

// Bar returns what the lot of a sequence that begins now must be below.
func (r *Reservoir[T]) Bar() float64 {
	if r.newer == nil {
		return 0
	}
	return r.newer.bar
}

func (r *Reservoir[T]) periodOf(t symbol.Instant) *period[T] {
	switch {
	case r.older == nil || t >= r.newer.began:
		return r.newer
	case t >= r.older.began:
		return r.older
	}
	return nil
}

// Begin returns the entry for a sequence, or nil if its lot is too high.
func (r *Reservoir[T]) Begin(began symbol.Instant, lot float64) *Entry[T] {
	p := r.periodOf(began)
	if p == nil || lot >= p.bar {
		return nil
	}
	e := &Entry[T]{Lot: lot, period: p}
	heap.Push(&p.entries, e)
	return e
}

// Has reports whether an entry, which may be nil, is that of a sequence for the period of a time.
// One that outlasts its period begins another entry, with the same lot.
func (r *Reservoir[T]) Has(e *Entry[T], at symbol.Instant) bool {
	return e != nil && e.period != nil && e.period == r.periodOf(at)
}

// Append adds an item to an entry that the reservoir has, so many times. weight measures its
// memory. If there is no room for it, only its symbols are counted.
func (r *Reservoir[T]) Append(e *Entry[T], weight int, symbols []symbol.ID, times int64, item func() T) {
	p := e.period
	if e.Rest == nil && float64(e.weight)+float64(weight)*float64(times) <= float64(r.size*room/longest) {
		e.Items, weight = append(e.Items, item()), weight*int(times)
	} else {
		if weight = -len(e.Rest); e.Rest == nil {
			e.Rest = map[symbol.ID]int64{}
		}
		for _, id := range symbols {
			e.Rest[id] += times
		}
		weight += len(e.Rest)
	}
	e.weight, p.weight = e.weight+weight, p.weight+weight
	for len(p.entries) > r.size || p.weight > r.size*room {
		out := heap.Pop(&p.entries).(*Entry[T])
		p.bar, p.weight = out.Lot, p.weight-out.weight
		*out = Entry[T]{}
	}
}

// Lose notes n requests that were shed, and so drew no lot.
func (r *Reservoir[T]) Lose(began symbol.Instant, n int64) {
	if p := r.periodOf(began); p != nil {
		p.lost += n
	}
}

// Sample is a copy of what a reservoir has. The items are shared with it, and never change.
type Sample[T any] struct {
	Entries []Entry[T]
	// Each sequence that began from Since on is among them with the chance Share.
	Since symbol.Instant
	Share float64
	// Lost is that share of the shed requests, rounded up.
	Lost int64
}

// Sample returns the sequences of the last two periods.
func (r *Reservoir[T]) Sample() Sample[T] {
	s, lost := Sample[T]{Share: r.Bar()}, int64(0)
	if r.older != nil {
		s.Share = min(s.Share, r.older.bar)
	}
	for _, p := range []*period[T]{r.newer, r.older} {
		if p == nil {
			continue
		}
		s.Since, lost = p.began, lost+p.lost
		for _, e := range p.entries {
			if e.Lot < s.Share {
				s.Entries = append(s.Entries, Entry[T]{Items: e.Items, Lot: e.Lot, Rest: maps.Clone(e.Rest)})
			}
		}
	}
	s.Lost = int64(math.Ceil(s.Share * float64(lost)))
	return s
}

// Lots yields the lots of n sequences, the lowest first.
func Lots(random *rand.Rand, n int64) iter.Seq[float64] {
	return func(yield func(float64) bool) {
		for lot := 0.0; n > 0; n-- {
			if lot -= (1 - lot) * math.Expm1(-random.ExpFloat64()/float64(n)); !yield(lot) {
				return
			}
		}
	}
}

// entries is a heap with the highest lot on top.
type entries[T any] []*Entry[T]

func (h entries[T]) Len() int           { return len(h) }
func (h entries[T]) Less(i, j int) bool { return h[i].Lot > h[j].Lot }
func (h entries[T]) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *entries[T]) Push(e any)        { *h = append(*h, e.(*Entry[T])) }

func (h *entries[T]) Pop() any {
	last := len(*h) - 1
	e := (*h)[last]
	(*h)[last], *h = nil, (*h)[:last]
	return e
}
