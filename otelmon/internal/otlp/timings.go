package otlp

import (
	"encoding/binary"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelmon/otelmon-go/otelmon/internal/operations"
)

// time adds a span to Timings. One more than the limit shows that there are too many.
func (t *Trace) time(span ptrace.Span, resource pcommon.Resource) {
	if len(t.Timings) > operations.MaxSpans {
		return
	}
	id, parent, kind := span.SpanID(), span.ParentSpanID(), span.Kind()
	s := operations.Span{
		Name: span.Name(), ID: binary.BigEndian.Uint64(id[:]), Parent: binary.BigEndian.Uint64(parent[:]),
		Start: int64(span.StartTimestamp()), End: int64(span.EndTimestamp()),
		Client: kind == ptrace.SpanKindClient || kind == ptrace.SpanKindProducer,
		Failed: span.Status().Code() == ptrace.StatusCodeError,
	}
	if service, ok := resource.Attributes().Get(operations.ServiceKey); ok {
		s.Service = service.Str()
	}
	t.Timings = append(t.Timings, s)
}
