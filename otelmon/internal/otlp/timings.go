package otlp

import (
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/operations"
)

// spanName is all that a timing needs beside what the forest has of every span.
type spanName struct{ service, name string }

// name notes the name of the span added last. One more than the limit shows that there are too many.
func (t *Trace) name(service, name string) {
	const usual = 8
	if t.names == nil {
		t.names = make([]spanName, 0, usual)
	}
	if len(t.names) <= operations.MaxSpans {
		t.names = append(t.names, spanName{service, name})
	}
}

// Timings returns the names and times of the spans of a timed trace, which is the one that c
// has finished last. They are valid as long as its forest.
func (c *Converter) Timings(t *Trace) []operations.Span {
	c.timings = c.timings[:0]
	for n := range c.finished.Spans {
		if len(c.timings) == len(t.names) {
			break
		}
		name, kind := t.names[len(c.timings)], trace.SpanKind(n.Kind)
		c.timings = append(c.timings, operations.Span{
			Service: name.service, Name: name.name, ID: n.ID.Span, Parent: n.Parent, Start: int64(n.Start), End: int64(n.End),
			Client: kind == trace.SpanKindClient || kind == trace.SpanKindProducer, Failed: n.Failed,
		})
	}
	return c.timings
}
