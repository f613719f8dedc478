package connector

import (
	"sync"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/list"
	"github.com/otelmon/otelmon-go/otelmon/internal/live"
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
	ticket   live.Ticket

	size        int       // as counted in held
	first, last time.Time // arrivals

	link list.Link[openTrace]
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
