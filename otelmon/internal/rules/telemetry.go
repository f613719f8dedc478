package rules

import (
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/baggage"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

// Span is a finished span, or a request that a middleware saw. Its slices are
// shared with the SDK and must not be changed.
type Span struct {
	TraceID    trace.TraceID
	SpanID     trace.SpanID
	ParentID   trace.SpanID
	Name       string
	Kind       trace.SpanKind
	Start, End time.Time
	// Failed says that the status is Error.
	Failed bool
	// Entry says that the span begins a request.
	Entry bool

	Attributes []attribute.KeyValue
	Events     []sdktrace.Event
	Links      []sdktrace.Link
	// Resource is set on entry spans.
	Resource *resource.Resource
	// Baggage is set where sequences are keyed by baggage or by a function.
	Baggage baggage.Baggage

	DroppedAttributes, DroppedEvents int

	provenance Provenance
}

// Attribute returns the value of an attribute, which is empty if the span lacks it.
func (s *Span) Attribute(key attribute.Key) attribute.Value { return lookup(s.Attributes, key) }

// Event is a span event, a log record, or a call of Emit or Record. Its slice
// must not be changed or kept.
type Event struct {
	// TraceID and SpanID name the span in which the event happened, if any.
	TraceID    trace.TraceID
	SpanID     trace.SpanID
	Name       string
	Time       time.Time
	Attributes []attribute.KeyValue
	// Severity and Resource are set on log records. The severity is a word such
	// as "info" or "error".
	Severity string
	Resource *resource.Resource
	// Baggage is set where sequences are keyed by baggage or by a function.
	Baggage baggage.Baggage

	DroppedAttributes int
}

// Attribute returns the value of an attribute, which is empty if the event lacks it.
func (e *Event) Attribute(key attribute.Key) attribute.Value { return lookup(e.Attributes, key) }

func lookup(attrs []attribute.KeyValue, key attribute.Key) attribute.Value {
	if v := find(attrs, key); v != nil {
		return *v
	}
	return attribute.Value{}
}

// find returns the value of the last attribute with the key, as OTel lets the
// last one win.
func find(attrs []attribute.KeyValue, key attribute.Key) *attribute.Value {
	for i := len(attrs) - 1; i >= 0; i-- {
		if attrs[i].Key == key {
			return &attrs[i].Value
		}
	}
	return nil
}

// IsEntry is the default choice of entry spans: a span without a local parent,
// and every server or consumer span.
func IsEntry(kind trace.SpanKind, hasLocalParent bool) bool {
	return !hasLocalParent || kind == trace.SpanKindServer || kind == trace.SpanKindConsumer
}
