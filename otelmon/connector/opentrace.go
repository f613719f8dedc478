package connector

import (
	"sync"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/list"
	"github.com/otelmon/otelmon-go/otelmon/internal/live"
	"github.com/otelmon/otelmon-go/otelmon/internal/otlp"
)

// openTrace is what has arrived of a trace whose wait is not over. There may be millions, so it
// is small, and has few pointers.
type openTrace struct {
	otlp.Trace
	// id is invalid for a log record outside any trace, which waits by itself.
	id          trace.TraceID
	fingerprint uint64
	hasRoot     bool
	// A trace has no ticket while it has only log records that may give nothing.
	ticket live.Ticket

	size        int           // as counted in held
	first, last time.Duration // arrivals, since the assembler began

	link list.Link[openTrace]
}

var spareTraces = sync.Pool{New: func() any { return new(openTrace) }}

func newOpenTrace(id trace.TraceID, fingerprint uint64, at time.Duration) *openTrace {
	t := spareTraces.Get().(*openTrace)
	t.id, t.fingerprint, t.first = id, fingerprint, at
	return t
}

// recycle keeps t for another trace.
func (t *openTrace) recycle() {
	t.Reset()
	*t = openTrace{Trace: t.Trace}
	spareTraces.Put(t)
}
