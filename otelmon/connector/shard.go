package connector

import (
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
	"github.com/otelmon/otelmon-go/otelmon/internal/list"
	"github.com/otelmon/otelmon-go/otelmon/internal/live"
	"github.com/otelmon/otelmon-go/otelmon/internal/report"
)

// traceCost is what an open trace counts towards limits::held besides its spans,
// events and symbols. It takes about as much memory as that many.
const traceCost = 10

// shard has a share of the traces, both open and remembered.
type shard struct {
	assembler *assembler

	mu   sync.Mutex
	open map[trace.TraceID]*openTrace
	// Each queue has one wait, so its order of last arrival is that of deadlines.
	rooted, rootless list.List[openTrace]
	history          *history
	summarizer       *engine.Summarizer
	summary          engine.Summary // of the trace that is being delivered
	spans, records   [outcomes]int64
}

// settle restarts the wait of a trace that has grown, or sheds it at a limit. s.mu
// is held.
func (s *shard) settle(t *openTrace, now time.Time, arrival *live.Arrival) {
	a, size := s.assembler, t.Size()
	grown := size - t.size
	if !t.link.Listed() {
		grown += traceCost
		a.opened.Add(1)
		if t.id.IsValid() {
			s.open[t.id] = t
		}
	}
	if !t.ticketed && t.Begun() {
		t.ticket, t.ticketed = arrival.Hold(), true
	}
	t.size, t.last = size, now
	if t.hasRoot || !t.id.IsValid() {
		s.rooted.PushBack(t, &t.link)
	} else {
		s.rootless.PushBack(t, &t.link)
	}

	switch held, limits := a.held.Add(int64(grown)), &a.cfg.Limits; {
	case size > limits.Length:
		s.shed(t, now, report.DropLength)
	case now.Sub(t.first) > limits.Age.Std():
		s.shed(t, now, report.DropAge)
	case held > int64(limits.Held):
		s.shed(t, now, report.DropMemory)
	}
}

// retire moves t from the open traces to the history. s.mu is held.
func (s *shard) retire(t *openTrace, now time.Time, f fate) {
	t.link.Remove()
	delete(s.open, t.id)
	s.assembler.held.Add(-int64(traceCost + t.size))

	slices.Sort(t.spans)
	distinct := slices.Compact(t.spans)
	s.spans[repeated] += int64(len(t.spans) - len(distinct))
	if f == lost {
		s.spans[shed] += int64(len(distinct))
	} else {
		s.spans[accepted] += int64(len(distinct))
	}
	if t.id.IsValid() && f != unknown {
		s.history.add(s.assembler.fingerprint(t.id), past{f, distinct, s.summary}, now)
	}
}

// shed gives up an open trace. s.mu is held.
func (s *shard) shed(t *openTrace, now time.Time, why report.Reason) {
	a := s.assembler
	s.summary.Groups, s.summary.Holes = s.summary.Groups[:0], s.summary.Holes[:0]
	s.retire(t, now, lost)
	if f := a.finisher.Finish(&t.Trace); f.Len() > 0 {
		a.source.Lose(a.ticketOf(t), f, why)
	}
	t.recycle()
}

func (s *shard) shedAll(why report.Reason) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	for _, q := range []*list.List[openTrace]{&s.rootless, &s.rooted} {
		for q.Front() != nil {
			s.shed(q.Front(), now, why)
		}
	}
}

// takeDue retires as many traces whose wait is over as fit in due.
func (s *shard) takeDue(now time.Time, due []*openTrace) []*openTrace {
	s.mu.Lock()
	defer s.mu.Unlock()
	a := s.assembler
	s.history.expire(now)
	take := func(q *list.List[openTrace], wait time.Duration) {
		for t := q.Front(); t != nil && len(due) < cap(due) && now.Sub(t.last) >= wait; t = q.Front() {
			if f := a.finisher.Finish(&t.Trace); f.Len() == 0 {
				s.retire(t, now, unknown) // nothing is counted, so its spans will not be late
			} else if a.mayBeCut(t, f) {
				s.shed(t, now, report.DropShutdown)
				continue
			} else {
				s.summarizer.Summarize(f, &s.summary)
				t.ticket, t.ticketed = a.ticketOf(t), true
				s.summary.Began = t.ticket.Began()
				s.retire(t, now, delivered)
			}
			due = append(due, t)
		}
	}
	take(&s.rootless, a.cfg.Traces.RootWait.Std())
	take(&s.rooted, a.cfg.Traces.Wait.Std())
	return due
}
