package connector

import (
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
	"github.com/otelmon/otelmon-go/otelmon/internal/list"
	"github.com/otelmon/otelmon-go/otelmon/internal/otlp"
	"github.com/otelmon/otelmon-go/otelmon/internal/report"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
)

// traceCost is what an open trace counts towards limits::held besides its spans,
// events and symbols. It takes about as much memory as that many.
const traceCost = 10

// shard has a share of the traces, both open and remembered.
type shard struct {
	assembler *assembler

	mu   sync.Mutex
	open map[uint64]*openTrace // by fingerprint
	// Each queue has one wait, so its order of last arrival is that of deadlines.
	rooted, rootless list.List[openTrace]
	history          *history
	summarizer       *engine.Summarizer
	summary          engine.Summary // of the trace that is being closed, as are keys
	keys             []uint64
	spans, records   [outcomes]int64
}

// retire moves t, whose forest is f, from the open traces to the history. s.mu is held.
func (s *shard) retire(t *openTrace, f *tree.Forest, now time.Time, end fate) {
	t.link.Remove()
	s.assembler.held.Add(-int64(traceCost + t.size))

	s.keys = s.keys[:0]
	for n := range f.Spans {
		s.keys = append(s.keys, spanKey(n.ID.Span, trace.SpanKind(n.Kind)))
	}
	slices.Sort(s.keys)
	distinct := slices.Compact(s.keys)
	s.spans[repeated] += int64(len(s.keys) - len(distinct))
	if end == lost {
		s.spans[shed] += int64(len(distinct))
	} else {
		s.spans[accepted] += int64(len(distinct))
	}
	if !t.id.IsValid() {
		return
	}
	if delete(s.open, t.fingerprint); end != unknown {
		s.history.add(t.fingerprint, past{end, distinct, s.summary}, now)
	}
}

// shed gives up an open trace, whose forest is f. s.mu is held.
func (s *shard) shed(t *openTrace, f *tree.Forest, now time.Time, why report.Reason) {
	a := s.assembler
	s.summary.Groups, s.summary.Holes = s.summary.Groups[:0], s.summary.Holes[:0]
	if s.retire(t, f, now, lost); f.Len() > 0 {
		a.source.Lose(a.ticketOf(t), f, why)
	}
	t.recycle()
}

func (s *shard) shedAll(why report.Reason, converter *otlp.Converter) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	for _, q := range []*list.List[openTrace]{&s.rootless, &s.rooted} {
		for t := q.Front(); t != nil; t = q.Front() {
			s.shed(t, converter.Finish(&t.Trace), now, why)
		}
	}
}

func (s *shard) expire(now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.history.expire(now)
}

// due returns a trace whose wait is over, or nil. s.mu is held.
func (s *shard) due(now time.Time) *openTrace {
	at, waits := now.Sub(s.assembler.began), &s.assembler.cfg.Traces
	if t := s.rootless.Front(); t != nil && at-t.last >= waits.RootWait.Std() {
		return t
	}
	if t := s.rooted.Front(); t != nil && at-t.last >= waits.Wait.Std() {
		return t
	}
	return nil
}

// takeDue retires the next trace that is to be delivered, if any, and returns it with its ticket,
// and with its forest, which is the converter's.
func (s *shard) takeDue(now time.Time, converter *otlp.Converter) (*openTrace, *tree.Forest) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for t := s.due(now); t != nil; t = s.due(now) {
		switch f := converter.Finish(&t.Trace); {
		case f.Len() == 0:
			s.retire(t, f, now, unknown) // nothing is counted, so its spans will not be late
			t.recycle()
		case s.assembler.mayBeCut(t, f):
			s.shed(t, f, now, report.DropShutdown)
		default:
			s.summarizer.Summarize(f, &s.summary)
			s.summary.Began = s.assembler.ticketOf(t).Began()
			s.retire(t, f, now, delivered)
			return t, f
		}
	}
	return nil, nil
}
