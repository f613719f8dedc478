package learner

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/baseline"
	"github.com/otelmon/otelmon-go/otelmon/internal/operations"
	"github.com/otelmon/otelmon-go/otelmon/internal/sightings"
)

const (
	// queuedSpans may wait for the worker, and as many be in its hands.
	queuedSpans = 1 << 15
	// sliceSpans are about a millisecond of work.
	sliceSpans = 1 << 10
	// The share of traces that is read is halved once fewRefused have found no room, and again at
	// each doubling of that. It rises once in adaptEvery.
	fewRefused = 64
	adaptEvery = time.Second
	// The reference for operations is copied for others once in describeEvery.
	describeEvery = 5 * time.Second
)

// TraceShare returns the share of traces whose names and times the learner has time for. Pick
// them at random, as they begin.
func (l *Learner) TraceShare() float64 {
	if !l.config.Operations {
		return 0
	}
	return 1 - math.Float64frombits(l.skipped.Load())
}

func (l *Learner) setTraceShare(share float64) {
	const least = 1.0 / (1 << 16)
	l.skipped.Store(math.Float64bits(1 - min(1, max(least, share))))
}

// AddTrace copies the spans of a finished trace that was picked for [Learner.TraceShare].
// It keeps their texts for a moment. It never waits for the worker, and does not
// allocate once the queue has grown to its usual size.
func (l *Learner) AddTrace(t *operations.Trace) {
	if !l.config.Operations || len(t.Spans) == 0 || len(t.Spans) > operations.MaxSpans {
		return
	}
	l.mu.Lock()
	q := l.traces
	first := len(q.ends) == 0
	if !l.closed && len(q.spans) < queuedSpans {
		q.spans = append(roomFor(len(t.Spans), q.spans, queuedSpans), t.Spans...)
		q.ends = append(roomFor(1, q.ends, queuedSpans), traceEnd{t.ID, t.Began, t.Keys, len(q.spans)})
	} else if q.refused++; q.refused&(q.refused-1) == 0 && q.refused >= fewRefused {
		l.setTraceShare(l.TraceShare() / 2) // at once, as reading a trace costs its request
	}
	l.mu.Unlock()
	if first {
		l.nudge()
	}
}

type traceQueue struct {
	spans   []operations.Span
	ends    []traceEnd
	refused int // traces that found no room
}

type traceEnd struct {
	id    [16]byte
	began int64
	keys  sightings.Keys
	spans int
}

// traced is the worker's part that learns operations.
type traced struct {
	w       *worker
	watcher *operations.Watcher // nil if operations are off
	queue   *traceQueue
	next    int
	trace   operations.Trace // that is being read

	refused bool // since the share was adapted
	adapted time.Time

	// The warm-up, as for sequences:
	since            time.Time
	typical, judging bool

	model     *operations.Model // the reference, as last described
	graph     operations.Graph
	changes   int64
	described time.Time
	pause     func()
}

func (t *traced) start(w *worker) {
	t.w, t.queue = w, new(traceQueue)
	if m := w.config.Model; w.config.Operations && m != nil && m.Stage != baseline.Warming && m.Operations.Size() > 0 {
		t.model, t.graph, t.typical, t.judging = m.Operations, m.Operations.Graph(), true, true
	}
	t.restart()
}

// restart goes back to the reference as it was last described.
func (t *traced) restart() {
	c := t.w.config
	if !c.Operations {
		return
	}
	t.changes, t.watcher = 0, operations.NewWatcher(t.model, operations.Config{
		FalseDrift: c.falseDrift(), Tolerance: cmp.Or(c.Tolerance, baseline.DefaultTolerance),
		Growth: max(1, c.Growth), Pause: func() { t.pause() },
	})
	t.watcher.SetJudging(t.judging)
}

// accept forgets all traces so far, and takes what follows as typical.
func (t *traced) accept() {
	t.model, t.graph, t.since, t.typical, t.judging = nil, nil, t.w.now, true, false
	t.restart()
}

func (t *traced) drifts() bool { return t.watcher != nil && t.watcher.Drift() }

func (t *traced) waiting() bool { return t.next < len(t.queue.ends) }

// refill swaps the queue, if that is used up, for the one that has been filling.
func (t *traced) refill() {
	if t.watcher == nil || t.waiting() {
		return
	}
	clear(t.queue.spans)
	*t.queue = traceQueue{spans: t.queue.spans[:0], ends: t.queue.ends[:0]}
	t.w.mu.Lock()
	t.queue, t.w.traces, t.next = t.w.traces, t.queue, 0
	t.w.mu.Unlock()
	t.refused = t.refused || t.queue.refused > 0
	t.adapt()
}

// adapt asks for more traces if all have found room.
func (t *traced) adapt() {
	switch {
	case len(t.w.waiting) > 0:
		t.w.setTraceShare(1)
	case time.Since(t.adapted) < adaptEvery:
		return
	case !t.refused:
		t.w.setTraceShare(1.25 * t.w.TraceShare())
	}
	t.refused, t.adapted = false, time.Now()
}

// warmUp forgets the first half of the warm-up, and begins to judge after the second.
func (t *traced) warmUp() {
	if t.judging {
		return
	}
	if t.since.IsZero() {
		t.since = t.w.now
	}
	half := t.w.config.Warmup / 2
	if !t.typical && t.w.now.Sub(t.since) >= half {
		t.accept()
	}
	t.judging = t.typical && t.w.now.Sub(t.since) >= half
	t.watcher.SetJudging(t.judging)
}

func (t *traced) readSlice(ctx context.Context) {
	if !t.waiting() {
		return
	}
	t.warmUp()
	t.pause = func() { t.w.rest(ctx) }
	for spans := 0; spans < sliceSpans && t.waiting(); {
		from, end := 0, t.queue.ends[t.next]
		if t.next > 0 {
			from = t.queue.ends[t.next-1].spans
		}
		t.next, spans = t.next+1, spans+end.spans-from
		drifted := t.drifts()
		t.trace = operations.Trace{ID: end.id, Began: end.began, Keys: end.keys, Spans: t.queue.spans[from:end.spans]}
		t.check(ctx, t.watcher.Add(ctx, &t.trace))
		if t.drifts() != drifted {
			t.w.noteDrift()
		}
	}
	t.w.stale = true
}

func (t *traced) check(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		t.w.fail(fmt.Errorf("learning the order of an operation's calls: %w", err))
	}
}

// describe copies the reference if it has changed, now and then or at once.
func (t *traced) describe(ctx context.Context, atOnce bool) {
	if t.watcher == nil || t.watcher.Changes() == t.changes || !atOnce && time.Since(t.described) < describeEvery {
		return
	}
	t.pause = func() { t.w.rest(ctx) }
	model, err := t.watcher.Model(ctx)
	t.changes, t.described = t.watcher.Changes(), time.Now()
	if t.check(ctx, err); err == nil {
		t.model, t.graph, t.w.stale = model, model.Graph(), true
	}
}

// report adds what is known of operations to a snapshot.
func (t *traced) report(s *snapshot) {
	if t.watcher == nil {
		return
	}
	s.Suspects, s.Graph = t.watcher.Suspects(), t.graph
	s.Watching = s.Watching || t.judging && (t.model != nil || t.watcher.Changes() > 0)
	if s.model != nil && s.model.Operations != t.model {
		s.model = s.model.WithOperations(t.model)
	}
}
