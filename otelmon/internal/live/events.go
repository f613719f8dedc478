package live

import (
	"context"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/baggage"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
	"github.com/otelmon/otelmon-go/otelmon/internal/report"
	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
)

// Serving yields the sources whose middleware is around ctx, each once.
func Serving(ctx context.Context, yield func(*Source)) {
	for c := callIn(ctx); c != nil; c = c.outer {
		if c.source.callIn(ctx) == c {
			yield(c.source)
		}
	}
}

// Follows reports whether this source processes the span in ctx, with no
// middleware of its own around it.
func (e *Source) Follows(ctx context.Context, span trace.Span) bool {
	provider := e.provider.Load()
	if provider == nil || e.callIn(ctx) != nil {
		return false
	}
	if _, recorded := span.(sdktrace.ReadOnlySpan); recorded && span.TracerProvider() == *provider {
		return true
	}
	own := span.SpanContext()
	return e.lookup(tree.NewID(own.TraceID(), own.SpanID()), new(member))
}

// Emit adds an event to the entry span of the request in ctx. Outside a request
// it joins its key's sequence or the stream, or else is a sequence by itself,
// unless it is in a trace whose other parts cannot be seen.
func (e *Source) Emit(ctx context.Context, name string, attrs []attribute.KeyValue) {
	if e.closed.Load() || !e.Rules().ReadsEvents() {
		return
	}
	current := trace.SpanContextFromContext(ctx)
	event := rules.Event{TraceID: current.TraceID(), SpanID: current.SpanID(), Name: name, Time: e.timestamp(ctx), Attributes: attrs}
	e.addEvent(ctx, &event, true)
}

// Log adds a log record to the span that it names, or else as Emit does.
func (e *Source) Log(ctx context.Context, event *rules.Event) {
	if e.closed.Load() {
		return
	}
	if event.Time.IsZero() {
		event.Time = e.timestamp(ctx)
	}
	e.addEvent(ctx, event, false)
}

func (e *Source) addEvent(ctx context.Context, event *rules.Event, toEntry bool) {
	p := e.plan.Load()
	if p.rules.ReadsBaggage() {
		event.Baggage = baggage.FromContext(ctx)
	}
	id := tree.NewID(event.TraceID, event.SpanID)
	var m member
	inSpan := false
	if event.SpanID.IsValid() && e.sawSpan() {
		inSpan = e.lookup(id, &m)
	}
	call := e.callIn(ctx)
	if call != nil && (!inSpan || event.SpanID == call.span) {
		m, inSpan = member{handle: call.handle}, false
	}
	parent := id
	if toEntry || !inSpan {
		parent.Span = tree.Entry.Span
	}

	f := e.getScratch()
	defer e.putScratch(f)
	p.rules.AddEvent(f, parent, event, rules.Scene{
		Entry: m.request != nil && (parent.Span == tree.Entry.Span || m.entry),
		Alone: call == nil && !event.SpanID.IsValid(),
	})
	span := trace.SpanFromContext(ctx)
	if f.Len() == 0 || e.add(m.handle, f, 0, !inSpan && isUnsampled(span)) {
		return
	}

	_, recorded := span.(sdktrace.ReadOnlySpan)
	recorded = recorded && e.sawSpan()
	switch late := call != nil || recorded; {
	case call != nil && call.request == nil, !p.joins && recorded && span.IsRecording():
		e.missAll(f) // its request was shed
	case p.joins || late || !event.SpanID.IsValid():
		if r := e.admitWhole(f); r != nil {
			if r.trace, r.sampled = event.TraceID, span.SpanContext().IsSampled(); late {
				r.late = e.lateness(toEntry || !recorded || wasEntry(span, call))
			} else if event.SpanID.IsValid() {
				r.part, r.unsampled = engine.Fragment, true
			}
			e.finish(r)
		}
	default:
		e.Dropped.Add(report.DropNoRequest, 1)
	}
}

// Record counts a whole sequence, with the attributes as its events in order.
// In a stream they are consecutive symbols.
func (e *Source) Record(attrs []attribute.KeyValue) {
	if e.closed.Load() {
		return
	}
	f := e.readAll(attrs)
	f.Stands = true
	defer e.putScratch(f)
	if r := e.admitWhole(f); r != nil {
		r.part = engine.Complete
		e.finish(r)
	}
}

// RecordUnknown loses each trial that a symbol of these attributes could open.
func (e *Source) RecordUnknown(attrs []attribute.KeyValue) {
	if e.closed.Load() {
		return
	}
	f := e.readAll(attrs)
	defer e.putScratch(f)
	e.miss(f, engine.Complete)
}

// readAll returns a scratch forest with an event for each attribute.
func (e *Source) readAll(attrs []attribute.KeyValue) *tree.Forest {
	f := e.getScratch()
	event := rules.Event{Time: e.timestamp(context.Background())}
	for i := range attrs {
		event.Attributes = attrs[i : i+1]
		e.Rules().AddEvent(f, tree.ID{}, &event, rules.Scene{Entry: true})
	}
	return f
}

// admitWhole returns a claimed request that begins now, and lends it f. If there is no room,
// it accounts for f and returns nil.
func (e *Source) admitWhole(f *tree.Forest) *request {
	r := e.launch(e.newRequest(e.plan.Load()), e.clock()).lock()
	if r == nil {
		e.missAll(f)
		return nil
	}
	r.claim()
	r.mu.Unlock()
	detailed := r.forest.Detailed
	r.lent, r.forest = true, *f
	r.forest.Detailed = detailed
	return r
}
