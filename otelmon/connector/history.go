package connector

import (
	"hash/maphash"
	"math"
	"slices"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// fate is what became of a trace.
type fate uint8

const (
	unknown fate = iota
	delivered
	lost
	// faded says that the trace has probably been seen, but that its fate and spans
	// were forgotten for lack of room.
	faded
)

// past is what is remembered of a trace.
type past struct {
	fate    fate
	spans   []uint64 // their keys, sorted
	summary engine.Summary
}

// spanKey tells the spans of a trace apart. With B3 a server span has the id of its client
// span, and is no repeat of that.
func spanKey(id uint64, kind trace.SpanKind) uint64 {
	if kind == trace.SpanKindServer {
		return ^id
	}
	return id
}

func (p *past) has(span uint64) bool {
	_, found := slices.BinarySearch(p.spans, span)
	return found
}

// entryCost is the memory of a generation's trace or stray, in span ids.
const entryCost = 4

// history remembers, by fingerprint, the traces that are no longer open, so that a late
// span is not taken for a new trace, nor a repeated one for a late one.
// It recalls a trace for
// at least its period after that was last added or recalled, at any load, in
// bounded memory. It is not safe for concurrent use.
//
// Traces are kept exactly, in two generations. A generation that must make room
// before its time leaves its traces in a Bloom filter, which never misses one. As
// overload fills the filter, it takes more and more new traces for faded ones.
// Those widen the intervals, and are picked by a hash under a random seed, so they
// cannot bias a result.
type history struct {
	period time.Duration
	limit  int // of one generation, in span ids
	seed   maphash.Seed

	young, old generation
	// filters are the young and the old one. They have no bits until overload.
	filters [2]timedFilter
	// forgotten counts the traces that were left to a filter.
	forgotten int64
}

// lifetime tells when something was first and last written to.
type lifetime struct{ first, last time.Time }

func (l *lifetime) touch(at time.Time) {
	if l.first.IsZero() {
		l.first = at
	}
	if at.After(l.last) {
		l.last = at
	}
}

// generation has next to no pointers, so the garbage collector skips it.
type generation struct {
	lifetime
	traces ledger
	// chunks hold the span ids. One growing slice would be copied again and again.
	chunks [][]uint64
	ids    int
	// strays are the spans that came when their trace was not open.
	strays map[uint64]struct{}
}

// extent is a trace's part of generation.chunks.
type extent struct {
	// The span ids are at [from, mid), and the summary's groups from there up to to. Then
	// come its holes, if any, and when it began.
	chunk, from, mid, to uint32
	holes                uint16
	fate                 fate
	keyless              bool
}

// chunkLength is the least number of span ids in a chunk.
const chunkLength = 1024

type timedFilter struct {
	lifetime
	filter
}

func newHistory(period time.Duration, limit int) *history {
	return &history{period: period, limit: limit / 2, seed: maphash.MakeSeed()}
}

// add remembers a trace. It keeps nothing of p.
func (h *history) add(fingerprint uint64, p past, now time.Time) {
	g := h.writable(now)
	last, size := len(g.chunks)-1, len(p.spans)+len(p.summary.Groups)
	to, holes := size, p.summary.Holes[:min(len(p.summary.Holes), math.MaxUint16)]
	if len(holes) > 0 {
		size += len(holes) + 1
	}
	if last < 0 || len(g.chunks[last])+size > cap(g.chunks[last]) {
		g.chunks = append(g.chunks, make([]uint64, 0, max(chunkLength, size)))
		last++
	}
	from := len(g.chunks[last])
	g.chunks[last] = append(g.chunks[last], p.spans...)
	for _, id := range p.summary.Groups {
		g.chunks[last] = append(g.chunks[last], uint64(id))
	}
	if len(holes) > 0 {
		g.chunks[last] = append(append(g.chunks[last], holes...), uint64(p.summary.Began))
	}
	g.ids += size
	g.traces.add(fingerprint, extent{uint32(last), uint32(from), uint32(from + len(p.spans)), uint32(from + to), uint16(len(holes)), p.fate, p.summary.Keyless})
}

// addSpan remembers a span of a trace that is not open. It reports whether that
// span surely has been added before, or else may have been.
func (h *history) addSpan(fingerprint, span uint64, now time.Time) (surely, maybe bool) {
	key := maphash.Comparable(h.seed, [2]uint64{fingerprint, span})
	_, inYoung := h.young.strays[key]
	_, inOld := h.old.strays[key]
	surely, maybe = inYoung || inOld, h.hasFaded(key)
	h.writable(now).strays[key] = struct{}{}
	return surely, maybe
}

func (h *history) hasFaded(key uint64) bool { return h.filters[0].has(key) || h.filters[1].has(key) }

// recall returns what is known of a trace, and keeps that for another period. The
// spans are never changed.
func (h *history) recall(fingerprint uint64, now time.Time) past {
	if p := h.young.find(fingerprint); p.fate != unknown {
		h.young.touch(now)
		return p
	}
	p := h.old.find(fingerprint)
	if p.fate == unknown && h.hasFaded(fingerprint) {
		p.fate = faded
	}
	if p.fate != unknown {
		h.add(fingerprint, p, now)
	}
	return p
}

func (g *generation) find(fingerprint uint64) past {
	e, ok := g.traces.find(fingerprint)
	if !ok {
		return past{}
	}
	p := past{e.fate, g.chunks[e.chunk][e.from:e.mid], engine.Summary{Keyless: e.keyless}}
	for _, id := range g.chunks[e.chunk][e.mid:e.to] {
		p.summary.Groups = append(p.summary.Groups, symbol.ID(id))
	}
	if rest := g.chunks[e.chunk][e.to:]; e.holes > 0 {
		p.summary.Holes, p.summary.Began = rest[:e.holes], symbol.Instant(rest[e.holes])
	}
	return p
}

func (g *generation) size() int { return g.ids + entryCost*(len(g.traces.entries)+len(g.strays)) }

// writable returns the young generation, with room.
func (h *history) writable(now time.Time) *generation {
	if h.young.strays == nil || h.young.size() >= h.limit || now.Sub(h.young.first) > h.period {
		h.expire(now)
		h.fade(&h.old, now)
		h.old, h.young = h.young, generation{traces: newLedger(h.limit / (entryCost + 1)), strays: map[uint64]struct{}{}}
	}
	h.young.touch(now)
	return &h.young
}

// fade leaves the traces and strays of g in the young filter.
func (h *history) fade(g *generation, now time.Time) {
	if g.size() == 0 {
		return
	}
	young := &h.filters[0]
	if young.filter == nil || now.Sub(young.first) > h.period && h.filters[1].filter == nil {
		h.filters[1], *young = *young, timedFilter{filter: newFilter(filterBytes * h.limit)}
	}
	young.touch(g.last)
	for _, e := range g.traces.entries {
		young.add(e.fingerprint)
	}
	for key := range g.strays {
		young.add(key)
	}
	h.forgotten += int64(len(g.traces.entries))
}

// filterBytes is the size of a filter for each span id that a generation holds.
const filterBytes = 4

// expire frees all that has been remembered for long enough.
func (h *history) expire(now time.Time) {
	for _, g := range []*generation{&h.young, &h.old} {
		if now.Sub(g.last) > h.period {
			*g = generation{}
		}
	}
	for i := range h.filters {
		if now.Sub(h.filters[i].last) > h.period {
			h.filters[i] = timedFilter{}
		}
	}
}
