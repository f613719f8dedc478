package connector

import (
	"encoding/binary"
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
	// sweepChunk is how many traces a sweep takes before it lets consumers in.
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
	// converters read batches. finisher is only for the methods that need no
	// working memory, and so is shared.
	converters sync.Pool
	finisher   *otlp.Converter

	// running is read-locked by consumers, so that shutdown can wait for them.
	running sync.RWMutex
	closed  bool

	shards  [shards]shard
	held    atomic.Int64 // towards limits::held
	opened  atomic.Int64 // traces, ever
	invalid atomic.Int64 // spans without ids
}

func newAssembler(cfg *Config, e *live.Source) *assembler {
	newConverter := func() *otlp.Converter { return otlp.NewConverter(e.Rules(), e.Config().Rules) }
	a := &assembler{cfg: cfg, source: e, salt: rand.Uint64() | 1, finisher: newConverter()}
	a.converters.New = func() any { return newConverter() }
	for i := range a.shards {
		s := &a.shards[i]
		s.assembler, s.open, s.summarizer = a, map[trace.TraceID]*openTrace{}, e.NewSummarizer()
		s.history = newHistory(cfg.Traces.Remember.Std(), cfg.Limits.Remembered/shards)
	}
	return a
}

// fingerprint stands for a trace in a history. Among ten million, a new trace shares
// one with a chance of 10^-12, and would then count as late.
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
	if t.ticketed {
		return t.ticket
	}
	return a.source.Hold()
}

// sweep delivers the traces whose wait is over.
func (a *assembler) sweep() { a.sweepAt(time.Now()) }

func (a *assembler) sweepAt(now time.Time) {
	var wg sync.WaitGroup
	for i := range a.shards {
		if s := &a.shards[i]; a.deliverSome(s, now) {
			wg.Go(func() { // under load, one core may not keep up
				for more := true; more; {
					more = a.deliverSome(s, now)
				}
			})
		}
	}
	wg.Wait()
}

// deliverSome counts a chunk of traces outside the shard's lock, and reports whether
// more may be due.
func (a *assembler) deliverSome(s *shard, now time.Time) bool {
	due := s.takeDue(now, make([]*openTrace, 0, sweepChunk))
	for _, t := range due {
		f := a.finisher.Finish(&t.Trace)
		if f.Len() > 0 {
			a.source.Deliver(a.ticketOf(t), f, t.id)
		}
		if t.Timed {
			a.source.Learner().AddTrace(&operations.Trace{ID: t.id, Spans: t.Timings, Keys: f.KeyBits()})
		}
		t.recycle()
	}
	return len(due) == sweepChunk
}

// shutdown refuses further batches, and loses the traces whose wait is not over,
// as more of them could have come anywhere in their order.
func (a *assembler) shutdown() {
	a.running.Lock()
	defer a.running.Unlock()
	a.closed = true
	a.sweep()
	for i := range a.shards {
		a.shards[i].shedAll(report.DropShutdown)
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
