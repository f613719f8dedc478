package engine

import (
	"math"
	"sync"
	"sync/atomic"

	"go.opentelemetry.io/otel/baggage"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/learner"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

const forever = markov.Instant(math.MaxInt64)

// A class keeps apart the requests that had no recorded span, since they lack
// the symbols that only spans give.
type class int

const (
	traced class = iota
	untraced
	classes
)

// buffers is what the request path writes and a tick takes away.
type buffers struct {
	tallies  [classes]*markov.Tally
	repeats  [classes]*repeats
	untraced int64
	batch    *learner.Batch // nil if nothing is learned
	inbox    []message
}

func (e *Engine) newBuffers() buffers {
	b := buffers{tallies: [classes]*markov.Tally{e.program.NewTally(), e.program.NewTally()}}
	b.repeats = [classes]*repeats{new(repeats), new(repeats)}
	if e.learner != nil {
		b.batch = new(learner.Batch)
	}
	return b
}

// classOf returns the class of the sequence that r begins.
func (b *buffers) classOf(r *request) class {
	if !r.unsampled {
		return traced
	}
	b.untraced++
	return untraced
}

// shard holds a share of the unfinished requests and of their spans.
type shard struct {
	mu sync.Mutex
	buffers
	feeder feeder
	// spans has every span of an unfinished request, ended ones too.
	spans spanTable
	// The unfinished requests, oldest first.
	head, tail *request
	// held is the sum of request.cost over the requests at home here, and of
	// what keyed sequences have taken over from them.
	held atomic.Int64

	engine *Engine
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

func (e *Engine) shardOf(trace uint64) *shard {
	return &e.shards[(trace*0x9e3779b97f4a7c15>>32)&uint64(len(e.shards)-1)]
}

// lookup copies a span's member to m, and reports whether it has one.
func (e *Engine) lookup(id tree.ID, m *member) bool {
	s := e.shardOf(id.Trace)
	s.mu.Lock()
	m.set(s.spans.get(id))
	s.mu.Unlock()
	return m.request != nil
}

func (s *shard) init(e *Engine) {
	s.engine, s.buffers, s.feeder = e, e.newBuffers(), e.newFeeder()
	s.spans.grow()
}

// admit puts a new request in flight, if there is room. s.mu is held.
func (s *shard) admit(r *request, now markov.Instant) bool {
	if s.engine.closed.Load() {
		return false
	}
	if s.held.Load()+requestCost > s.engine.budget {
		s.engine.Drop(DropMemory, 1)
		s.lose(now)
		return false
	}
	s.held.Add(requestCost)
	r.home, r.began, r.cost = s, now, requestCost
	r.prev, r.next = s.tail, nil
	if s.tail == nil {
		s.head = r
	} else {
		s.tail.next = r
	}
	s.tail = r
	s.tallies[traced].Begin(now)
	s.pin(r)
	return true
}

// unlink takes r out of the list of requests. s.mu is held.
func (s *shard) unlink(r *request) {
	if r.prev == nil {
		s.head = r.next
	} else {
		r.prev.next = r.next
	}
	if r.next == nil {
		s.tail = r.prev
	} else {
		r.next.prev = r.prev
	}
	r.prev, r.next = nil, nil
}

// lose accounts for a request that is not counted. Where it would have been part
// of a longer sequence, that one may have ended wrongly without it. s.mu is held.
func (s *shard) lose(at markov.Instant) {
	s.tallies[traced].Lose(at)
	if s.engine.keyed && !s.engine.closed.Load() {
		s.tallies[traced].DoubtAll(at)
	}
}

// swap exchanges the shard's buffers for empty ones, and returns when its oldest
// unfinished request began.
func (s *shard) swap(b *buffers) markov.Instant {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.buffers, *b = *b, s.buffers
	if s.head == nil {
		return forever
	}
	return s.head.began
}

// giveUp sheds the requests that began before a time.
func (s *shard) giveUp(before markov.Instant, why Reason) {
	for {
		r := s.claimOldest(before)
		if r == nil {
			return
		}
		s.engine.shed(r, why)
	}
}

func (s *shard) claimOldest(before markov.Instant) *request {
	s.mu.Lock()
	defer s.mu.Unlock()
	for r := s.head; r != nil && r.began < before; r = r.next {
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
