package otlp

import (
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
	"github.com/otelmon/otelmon-go/otelmon/internal/sampling"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
)

// remoteParent is set in a span's flags when its parent is known to be in
// another process: SPAN_FLAGS_CONTEXT_HAS_IS_REMOTE and _IS_REMOTE.
const remoteParent = 0x300

// Traces adds the spans of a batch, with their events. It returns how many it
// left out because they lack a trace id or a span id.
func (c *Converter) Traces(batch ptrace.Traces, lookup Lookup) (invalid int) {
	return c.Spans(batch, func(span ptrace.Span) *Trace { return lookup(trace.TraceID(span.TraceID())) })
}

// Spans is Traces with a lookup that sees the whole span.
func (c *Converter) Spans(batch ptrace.Traces, lookup func(ptrace.Span) *Trace) (invalid int) {
	provenance := rules.ProvenanceOf(&c.span)
	for _, rs := range batch.ResourceSpans().All() {
		c.origin, c.ofResource = c.originOf(rs.Resource()), -1
		provenance.Service, provenance.DropsAnyEvents = sampling.Hash(c.origin.service, ""), !c.origin.isGo
		provenance.Resource = c.origin.attrs
		for _, scope := range rs.ScopeSpans().All() {
			for _, span := range scope.Spans().All() {
				if span.TraceID().IsEmpty() || span.SpanID().IsEmpty() {
					invalid++
				} else if t := lookup(span); t != nil {
					c.addSpan(t, span, rs)
				}
			}
		}
	}
	return invalid
}

func (c *Converter) addSpan(t *Trace, from ptrace.Span, rs ptrace.ResourceSpans) {
	if !t.Begun() {
		t.forest.Detailed = c.set.Allowance.Take()
	}
	s := c.convert(from)
	t.hasSpan, t.forest.Sample.Spanless, t.end = true, false, max(t.end, symbol.Instant(from.EndTimestamp()))
	if t.forest.Clock == 0 || !s.ParentID.IsValid() {
		t.forest.Clock = c.origin.clock
	}
	if s.Entry && c.holdsRecords {
		w := t.wait()
		w.entries = append(w.entries, tree.NewID(s.TraceID, s.SpanID).Span)
	}
	if c.set.AddSpan(&c.read, s); t.forest.Detailed {
		c.addTraits(from, rs.Resource())
	}
	if t.forest.Take(&c.read); t.Timed {
		t.name(c.origin.service, s.Name)
	}
}

// convert returns what rules read of a span, which is valid until the next.
func (c *Converter) convert(from ptrace.Span) *rules.Span {
	s := &c.span
	s.TraceID, s.SpanID, s.ParentID = trace.TraceID(from.TraceID()), trace.SpanID(from.SpanID()), trace.SpanID(from.ParentSpanID())
	s.Name, s.Kind = from.Name(), trace.SpanKind(from.Kind()) // the two enumerations agree
	s.Entry = rules.IsEntry(s.Kind, s.ParentID.IsValid() && from.Flags()&remoteParent != remoteParent)
	s.Start, s.End = time.Unix(0, int64(from.StartTimestamp())), time.Unix(0, int64(from.EndTimestamp()))
	s.Failed = from.Status().Code() == ptrace.StatusCodeError
	s.DroppedAttributes, s.DroppedEvents = int(from.DroppedAttributesCount()), int(from.DroppedEventsCount())
	state := from.TraceState().AsRaw()
	if state != "" {
		state = sampling.Member(state)
	}
	rules.ProvenanceOf(s).State = state

	c.attrs, s.Events, s.Links, s.Resource = c.attrs[:0], s.Events[:0], s.Links[:0], nil
	wanted := &c.wanted.Inner
	if s.Entry {
		wanted, s.Resource = &c.wanted.Entry, c.origin.resource
		for _, link := range from.Links().All() {
			to := trace.SpanContextConfig{TraceID: trace.TraceID(link.TraceID()), SpanID: trace.SpanID(link.SpanID())}
			s.Links = append(s.Links, sdktrace.Link{SpanContext: trace.NewSpanContext(to)})
		}
	}
	if events := from.Events(); events.Len() > 0 {
		mayHavePanicked := s.Kind == trace.SpanKindServer && rules.MayHavePanicked(events.At(events.Len()-1).Name())
		if mayHavePanicked {
			wanted = &c.wanted.Other
		}
		if mayHavePanicked || c.set.ReadsEvents() || c.needs.Calls {
			c.addEvents(events)
		}
	}
	s.Attributes = c.attributes(from.Attributes(), wanted)
	return s
}

func (c *Converter) addEvents(from ptrace.SpanEventSlice) {
	for _, e := range from.All() {
		c.span.Events = append(c.span.Events, sdktrace.Event{
			Name: e.Name(), Time: e.Timestamp().AsTime(),
			Attributes: c.attributes(e.Attributes(), &c.wanted.Other), DroppedAttributeCount: int(e.DroppedAttributesCount()),
		})
	}
}
