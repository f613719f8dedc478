package connector

import (
	"sync"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
	"github.com/otelmon/otelmon-go/otelmon/internal/otlp"
)

// openTrace is what has arrived of a trace whose wait is not over.
type openTrace struct {
	otlp.Trace
	spans []uint64 // their ids, with repeats
	// peak is the greatest size for which the memory of Trace has been used.
	peak int
	traceState
}

type traceState struct {
	// id is invalid for a log record outside any trace, which waits by itself.
	id      trace.TraceID
	hasRoot bool
	// A trace has no ticket while it has only log records that may give nothing.
	ticketed bool
	ticket   engine.Ticket

	size        int       // as counted in held
	first, last time.Time // arrivals

	queue      *queue
	prev, next *openTrace
}

var spareTraces = sync.Pool{New: func() any { return new(openTrace) }}

func newOpenTrace(id trace.TraceID, now time.Time) *openTrace {
	t := spareTraces.Get().(*openTrace)
	t.id, t.first = id, now
	return t
}

// recycle keeps t for another trace, unless its last one used little of its memory.
// In time every open trace would else take as much as the longest.
func (t *openTrace) recycle() {
	const small, slack = 32, 4
	if t.peak = max(t.peak, t.size); t.peak <= max(small, slack*t.size) {
		t.Reset()
		t.spans, t.traceState = t.spans[:0], traceState{}
		spareTraces.Put(t)
	}
}

// queue is a list of open traces. Unlike a container/list, it allocates nothing.
type queue struct {
	front, back *openTrace
	len         int
}

// moveToBack takes t from any queue that it is in.
func (q *queue) moveToBack(t *openTrace) {
	if t.queue != nil {
		t.queue.remove(t)
	}
	if t.queue, t.prev = q, q.back; q.back == nil {
		q.front = t
	} else {
		q.back.next = t
	}
	q.back = t
	q.len++
}

func (q *queue) remove(t *openTrace) {
	if t.prev == nil {
		q.front = t.next
	} else {
		t.prev.next = t.next
	}
	if t.next == nil {
		q.back = t.prev
	} else {
		t.next.prev = t.prev
	}
	t.queue, t.prev, t.next = nil, nil, nil
	q.len--
}
