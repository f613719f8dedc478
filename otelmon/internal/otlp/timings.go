package otlp

import (
	"encoding/binary"
	"sync"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelmon/otelmon-go/otelmon/internal/operations"
)

// Only some traces are timed, so the memory for that goes from one of them to the next.
type timingsRoom [16]operations.Span

var spareTimings = sync.Pool{New: func() any { return new(timingsRoom) }}

func (t *Trace) dropTimings() {
	if cap(t.Timings) == len(timingsRoom{}) {
		clear(t.Timings)
		spareTimings.Put((*timingsRoom)(t.Timings[:cap(t.Timings)]))
	}
}

// time adds a span to Timings. One more than the limit shows that there are too many.
func (t *Trace) time(span ptrace.Span, service string) {
	if len(t.Timings) > operations.MaxSpans {
		return
	}
	if t.Timings == nil {
		t.Timings = spareTimings.Get().(*timingsRoom)[:0]
	}
	id, parent, kind := span.SpanID(), span.ParentSpanID(), span.Kind()
	t.Timings = append(t.Timings, operations.Span{
		Service: service, Name: span.Name(), ID: binary.BigEndian.Uint64(id[:]), Parent: binary.BigEndian.Uint64(parent[:]),
		Start: int64(span.StartTimestamp()), End: int64(span.EndTimestamp()),
		Client: kind == ptrace.SpanKindClient || kind == ptrace.SpanKindProducer,
		Failed: span.Status().Code() == ptrace.StatusCodeError,
	})
}
