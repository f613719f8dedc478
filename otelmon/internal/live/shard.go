package live

import (
	"sync"
	"sync/atomic"

	"go.opentelemetry.io/otel/baggage"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/list"
	"github.com/otelmon/otelmon-go/otelmon/internal/report"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
)

// shard holds a share of the unfinished requests and of their spans.
type shard struct {
	mu sync.Mutex
	*buffers
	sorter  tree.Sorter
	symbols []symbol.ID // for the learner
	// spans has every span of an unfinished request, ended ones too.
	spans spanTable
	// unfinished has the requests in flight, oldest first.
	unfinished list.List[request]
	// held is the sum of request.cost over the requests at home here, and a
	// share of what waits in the engine.
	held atomic.Int64

	source *Source
	_      [64]byte // keeps neighbours off this cache line
}

// member is a span's place in a request, and what was known as it started.
type member struct {
	handle
	parent  trace.SpanID
	baggage baggage.Baggage
	kind    uint8 // a trace.SpanKind
	entry   bool
	drawn   bool // as its request is
}

// set copies from, field by field: a wide copy of what was just written in narrow
// pieces makes the processor wait.
func (m *member) set(from *member) {
	m.request, m.generation, m.parent = from.request, from.generation, from.parent
	m.baggage, m.kind, m.entry, m.drawn = from.baggage, from.kind, from.entry, from.drawn
}

func (e *Source) shardOf(trace uint64) *shard {
	return &e.shards[(trace*0x9e3779b97f4a7c15>>32)&uint64(len(e.shards)-1)]
}

// lookup copies a span's member to m, and reports whether it has one.
func (e *Source) lookup(id tree.ID, m *member) bool {
	s := e.shardOf(id.Trace)
	s.mu.Lock()
	m.set(s.spans.get(id))
	s.mu.Unlock()
	return m.request != nil
}

func (s *shard) init(e *Source) {
	s.source, s.buffers = e, new(buffers)
	s.spans.grow()
}

// admit puts a new request in flight, if there is room. s.mu is held.
func (s *shard) admit(r *request, now symbol.Instant) bool {
	if s.source.closed.Load() {
		return false
	}
	if s.held.Load()+requestCost > s.source.budget {
		s.source.Dropped.Add(report.DropMemory, 1)
		s.lost.add(now, 1)
		return false
	}
	s.held.Add(requestCost)
	r.home, r.began, r.cost = s, now, requestCost
	s.unfinished.PushBack(r, &r.link)
	s.flights.add(now, 1)
	s.pin(r)
	return true
}

// keep puts a request that is a sequence in order, for the next tick. s.mu is held.
func (s *shard) keep(r *request, p *plan) {
	steps := s.sorter.Steps(&r.forest)
	alone := s.sorter.Measures.Alone()
	if !p.sums && !alone { // they were read for the sample
		s.sorter.Measures.Numbers = s.sorter.Measures.Numbers[:0]
	}
	s.add(steps, &s.sorter.Measures, r, p.timed)
	if s.source.learner != nil && !alone {
		var complete bool
		if s.symbols, complete = appendSymbols(s.symbols[:0], steps); complete {
			s.lessons.Add(s.symbols, r.trace)
		}
	}
}

// swap exchanges the shard's buffers for empty ones, and returns when its oldest
// unfinished request began.
func (s *shard) swap(b **buffers) symbol.Instant {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.buffers, *b = *b, s.buffers
	if r := s.unfinished.Front(); r != nil {
		return r.began
	}
	return symbol.Never
}

// giveUp sheds the requests that began before a time.
func (s *shard) giveUp(before symbol.Instant, why report.Reason) {
	for {
		r := s.claimOldest(before)
		if r == nil {
			return
		}
		s.source.shed(r, why)
	}
}

func (s *shard) claimOldest(before symbol.Instant) *request {
	s.mu.Lock()
	defer s.mu.Unlock()
	for r := s.unfinished.Front(); r != nil && r.began < before; r = r.link.Next() {
		r.mu.Lock()
		claimed := !r.claimed
		if claimed {
			r.claim()
		}
		r.mu.Unlock()
		if claimed {
			return r
		}
	}
	return nil
}
