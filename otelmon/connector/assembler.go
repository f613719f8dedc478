package connector

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/live"
	"github.com/otelmon/otelmon-go/otelmon/internal/operations"
	"github.com/otelmon/otelmon-go/otelmon/internal/otlp"
	"github.com/otelmon/otelmon-go/otelmon/internal/report"
)

const (
	// shardBits are the lowest bits of a fingerprint, which choose its shard.
	shardBits = 4
	shards    = 1 << shardBits
	// sweepChunk is how many traces of a shard are due before it gets a goroutine of its own.
	sweepChunk = 64
)

// assembler gathers spans and log records into traces, and hands each trace to the
// engine when nothing has arrived of it for the wait. Until then the trace holds a
// ticket, which makes it an open trial of every term. It is safe for concurrent use.
//
// All that arrives is counted with its trace, or known as a repeat, or widens the
// intervals. In particular the rest of a trace that has been counted or shed is
// never taken for a trace of its own; see [history].
type assembler struct {
	cfg    *Config
	source *live.Source
	salt   uint64 // of fingerprints; never zero
	// recovered is when the connector started, if traffic was missed before.
	recovered time.Time
	began     time.Time
	// converters has an *otlp.Converter for each goroutine that reads batches or closes traces.
	converters sync.Pool

	// running is read-locked by consumers, so that shutdown can wait for them.
	running sync.RWMutex
	closed  bool

	shards  [shards]shard
	held    atomic.Int64 // towards limits::held
	opened  atomic.Int64 // traces, ever
	invalid atomic.Int64 // spans without ids
}

func newAssembler(cfg *Config, e *live.Source) *assembler {
	a := &assembler{cfg: cfg, source: e, salt: rand.Uint64() | 1, began: time.Now()}
	first := otlp.NewConverter(e.Rules(), e.Config().Rules)
	a.converters.New = func() any { return first.Clone() }
	for i := range a.shards {
		s := &a.shards[i]
		s.assembler, s.open, s.summarizer = a, map[uint64]*openTrace{}, e.NewSummarizer()
		s.history = newHistory(cfg.Traces.Remember.Std(), cfg.Limits.Remembered/shards)
	}
	return a
}

// fingerprint stands for a trace. Among ten million, a new trace shares one with a chance
// of 10^-12, and would then count as part of the other.
func (a *assembler) fingerprint(id trace.TraceID) uint64 {
	var salted [8 + len(id)]byte
	binary.LittleEndian.PutUint64(salted[:], a.salt)
	copy(salted[8:], id[:])
	return xxhash.Sum64(salted[:])
}

// hasRoom reports whether a new trace may open. The last eighth of the limit is
// for the open traces to grow, so that overload refuses some whole traces and does
// not spoil them all.
func (a *assembler) hasRoom() bool {
	return a.held.Load() < int64(a.cfg.Limits.Held-a.cfg.Limits.Held/8)
}

// ticketOf returns the ticket of a trace that is closing.
func (a *assembler) ticketOf(t *openTrace) live.Ticket {
	if t.ticket == (live.Ticket{}) {
		t.ticket = a.source.Hold()
	}
	return t.ticket
}

// sweep delivers the traces whose wait is over.
func (a *assembler) sweep() { a.sweepAt(time.Now()) }

func (a *assembler) sweepAt(now time.Time) {
	var wg sync.WaitGroup
	for i := range a.shards {
		if s := &a.shards[i]; a.deliver(s, now, sweepChunk) {
			wg.Go(func() { a.deliver(s, now, math.MaxInt) }) // under load, one core may not keep up
		}
	}
	wg.Wait()
}

// deliver counts up to so many traces whose wait is over, each outside the shard's lock. It
// reports whether more may be due.
func (a *assembler) deliver(s *shard, now time.Time, most int) (more bool) {
	converter := a.converters.Get().(*otlp.Converter)
	defer a.converters.Put(converter)
	s.expire(now)
	for range most {
		t, f := s.takeDue(now, converter)
		if t == nil {
			return false
		}
		a.source.Deliver(t.ticket, f, t.id)
		if t.Timed {
			a.source.Learner().AddTrace(&operations.Trace{ID: t.id, Spans: converter.Timings(&t.Trace), Keys: f.KeyBits()})
		}
		t.recycle()
	}
	return true
}

// shutdown refuses further batches, and loses the traces whose wait is not over,
// as more of them could have come anywhere in their order.
func (a *assembler) shutdown() {
	a.running.Lock()
	defer a.running.Unlock()
	a.closed = true
	a.sweep()
	converter := a.converters.Get().(*otlp.Converter)
	for i := range a.shards {
		a.shards[i].shedAll(report.DropShutdown, converter)
	}
}

// counts are the figures of the connector's own telemetry.
type counts struct {
	spans, records        [outcomes]int64
	open, held, forgotten int64
}

func (a *assembler) snapshot() counts {
	c := counts{held: a.held.Load()}
	c.spans[invalid] = a.invalid.Load()
	for i := range a.shards {
		s := &a.shards[i]
		s.mu.Lock()
		for o := range outcomes {
			c.spans[o] += s.spans[o]
			c.records[o] += s.records[o]
		}
		c.open += int64(s.rooted.Len() + s.rootless.Len())
		c.forgotten += s.history.forgotten
		s.mu.Unlock()
	}
	return c
}
