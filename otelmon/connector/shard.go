package connector

import (
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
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
	rooted, rootless queue
	history          *history
	spans, records   [outcomes]int64
}

// settle restarts the wait of a trace that has grown, or sheds it at a limit. s.mu
// is held.
func (s *shard) settle(t *openTrace, now time.Time) {
	a, size := s.assembler, t.Size()
	grown := size - t.size
	if t.queue == nil {
		grown += traceCost
		if t.id.IsValid() {
			s.open[t.id] = t
		}
	}
	if !t.ticketed && t.Begun() {
		t.ticket, t.ticketed = a.engine.Hold(), true
	}
	t.size, t.last = size, now
	if t.hasRoot || !t.id.IsValid() {
		s.rooted.moveToBack(t)
	} else {
		s.rootless.moveToBack(t)
	}

	switch held, limits := a.held.Add(int64(grown)), &a.cfg.Limits; {
	case size > limits.Length:
		s.shed(t, now, engine.DropLength)
	case now.Sub(t.first) > limits.Age:
		s.shed(t, now, engine.DropAge)
	case held > int64(limits.Held):
		s.shed(t, now, engine.DropMemory)
	}
}

// retire moves t from the open traces to the history. s.mu is held.
func (s *shard) retire(t *openTrace, now time.Time, f fate) {
	t.queue.remove(t)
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
		s.history.add(s.assembler.fingerprint(t.id), past{f, distinct}, now)
	}
}

// shed gives up an open trace. s.mu is held.
func (s *shard) shed(t *openTrace, now time.Time, why engine.Reason) {
	a := s.assembler
	s.retire(t, now, lost)
	if f := a.finisher.Finish(&t.Trace); f.Len() > 0 {
		a.engine.Lose(a.ticketOf(t), f, why)
	}
	t.recycle()
}

func (s *shard) shedAll(why engine.Reason) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	for _, q := range []*queue{&s.rootless, &s.rooted} {
		for q.front != nil {
			s.shed(q.front, now, why)
		}
	}
}

// takeDue retires as many traces whose wait is over as fit in due.
func (s *shard) takeDue(now time.Time, due []*openTrace) []*openTrace {
	s.mu.Lock()
	defer s.mu.Unlock()
	a := s.assembler
	s.history.expire(now)
	take := func(q *queue, wait time.Duration) {
		for t := q.front; t != nil && len(due) < cap(due) && now.Sub(t.last) >= wait; t = q.front {
			s.retire(t, now, a.fateOf(t))
			due = append(due, t)
		}
	}
	take(&s.rootless, a.cfg.Traces.RootWait)
	take(&s.rooted, a.cfg.Traces.Wait)
	return due
}
