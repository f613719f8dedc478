package live

import (
	"sync"
	"sync/atomic"

	"go.opentelemetry.io/otel/baggage"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/count"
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
	symbols []symbol.ID // of its latest steps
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
}

// set copies from, field by field: a wide copy of what was just written in narrow
// pieces makes the processor wait.
func (m *member) set(from *member) {
	m.request, m.generation, m.parent = from.request, from.generation, from.parent
	m.baggage, m.kind, m.entry = from.baggage, from.kind, from.entry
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

// keep leaves a request that is a sequence for the next tick. s.mu is held.
func (s *shard) keep(r *request, p *plan) {
	if r.drawn {
		s.keepDrawn(r)
	}
	// Equal requests count as one, unless they have more to say than their symbols and numbers.
	// Numbers that nothing sums were read for the sample.
	bulk, summed := !p.timed && !r.forest.Detailed, p.sums && len(r.forest.Numbers()) > 0
	if bulk && !summed {
		if symbols, ok := s.sorter.Symbols(&r.forest); ok && s.addAgain(symbols, r, count.AllMonitors) != nil {
			s.teach(symbols, r)
			return
		}
	}
	steps, m := s.sorter.Steps(&r.forest), &s.sorter.Measures
	var whole bool
	s.symbols, whole = appendSymbols(s.symbols[:0], steps)
	if whole = whole && !m.Alone(); whole {
		s.teach(s.symbols, r)
	}
	switch {
	case !bulk || !whole || len(steps) == 0 && summed:
		s.add(steps, s.symbols, m, r, count.AllMonitors)
	case summed:
		s.addNumbers(s.addInBulk(steps, s.symbols, m, r, count.WithoutSums), m, r)
	default:
		s.addInBulk(steps, s.symbols, m, r, count.AllMonitors)
	}
}

func (s *shard) teach(symbols []symbol.ID, r *request) {
	if s.source.learner != nil {
		s.lessons.Add(symbols, r.trace)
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
