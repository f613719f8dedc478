package live

import (
	"context"
	"encoding/binary"

	"go.opentelemetry.io/otel/baggage"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/report"
	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
	"github.com/otelmon/otelmon-go/otelmon/internal/wire"
)

// starting is a span on its way into a request.
type starting struct {
	plan     *plan
	id       tree.ID
	trace    trace.TraceID
	isServer bool   // or a consumer
	name     string // as in an entrySpan, like due
	due      symbol.Instant
	atEnd    bool // as for lateness
	member        // all but its handle and entry
}

// role is how a span joins a request.
type role uint8

const (
	descendant role = iota
	entry
	underEntry // a child of the middleware's entry, whatever parent it names
)

// StartSpan gives a span its request. isEntry, if not nil, decides for a span
// with a local parent whether it begins a request of its own.
func (e *Source) StartSpan(ctx context.Context, span sdktrace.ReadWriteSpan, isEntry func(sdktrace.ReadOnlySpan) bool) {
	if e.closed.Load() {
		return
	}
	if !e.sawSpan() {
		e.provider.Store(new(span.TracerProvider()))
	}
	own, parent, kind := span.SpanContext(), span.Parent(), span.SpanKind()
	var st starting
	st.plan = e.plan.Load()
	st.trace, st.isServer = own.TraceID(), rules.IsEntry(kind, true)
	spanID := own.SpanID()
	st.id, st.parent, st.kind = tree.IDOf(&st.trace, &spanID), parent.SpanID(), uint8(kind)
	if st.plan.rules.ReadsBaggage() {
		st.baggage = baggage.FromContext(ctx)
	}
	if kind == trace.SpanKindServer {
		if st.name = span.Name(); st.plan.needs.Failed {
			st.due = symbol.At(wire.Due(ctx))
		}
	}
	local := st.parent.IsValid() && !parent.IsRemote()

	var call *Call
	if e.sawServed.Seen() {
		call = e.callIn(ctx)
	}
	if call != nil && call.isDirectChild(ctx, parent) && st.isServer && e.join(call.handle, &st, entry) {
		return
	}
	begins := rules.IsEntry(kind, local)
	if local && isEntry != nil {
		begins = e.ask(isEntry, span, begins)
	}

	switch {
	case call != nil && call.isDirectChild(ctx, parent) && !st.isServer && (!local || !begins):
		e.joinCall(call, &st)
	case begins:
		e.begin(&st, false)
	default:
		if !e.join(handle{}, &st, descendant) {
			e.startOrphan(ctx, span, &st, call)
		}
	}
}

// ask calls the user's function, with a fallback for its panic.
func (e *Source) ask(isEntry func(sdktrace.ReadOnlySpan) bool, span sdktrace.ReadOnlySpan, fallback bool) (answer bool) {
	defer func() {
		if recover() != nil {
			e.Dropped.Add(report.DropPanic, 1)
			answer = fallback
		}
	}()
	return isEntry(span)
}

// startOrphan places a span whose local parent is in no unfinished request.
func (e *Source) startOrphan(ctx context.Context, span sdktrace.ReadWriteSpan, st *starting, call *Call) {
	parent := trace.SpanFromContext(ctx)
	_, recorded := parent.(sdktrace.ReadOnlySpan)
	switch {
	case !recorded || parent.TracerProvider() != span.TracerProvider():
		// The parent never came here.
		if call == nil {
			e.begin(st, false)
		} else {
			e.joinCall(call, st)
		}
	case !parent.IsRecording():
		st.atEnd = wasEntry(parent, call)
		e.begin(st, true)
	default:
		// The parent's request was shed, and EndSpan accounts for this span.
	}
}

// joinCall makes the span a child of a middleware's entry, or late.
func (e *Source) joinCall(call *Call, st *starting) {
	if !e.join(call.handle, st, underEntry) {
		st.atEnd = true
		e.begin(st, true)
	}
}

// wasEntry reports whether a span of a finished request is sure to have been its
// entry. Inside a middleware, a local root that is no server span was not.
func wasEntry(span trace.Span, call *Call) bool {
	ended, ok := span.(sdktrace.ReadOnlySpan)
	if !ok {
		return false
	}
	parent := ended.Parent()
	return (!parent.IsValid() || parent.IsRemote()) && (call == nil || rules.IsEntry(ended.SpanKind(), true))
}

// begin starts a request with the span at its top.
func (e *Source) begin(st *starting, late bool) {
	r := e.newRequest(st.plan)
	r.trace = st.trace
	r.spans = append(r.spans, st.id)
	st.handle, st.entry = r.handle(), !late
	if late {
		r.late = e.lateness(st.atEnd)
	} else {
		r.entrySpan = entrySpan{id: st.id, isServer: st.isServer, name: st.name, due: st.due}
	}
	now := e.roughly(st.plan)

	s := e.shardOf(st.id.Trace)
	s.mu.Lock()
	admitted := s.admit(r, now)
	if admitted {
		s.spans.put(st.id, &st.member)
	}
	s.mu.Unlock()
	if !admitted {
		e.recycle(r)
	}
}

// join adds the span to the request of h, or a descendant to its parent's. It fails
// if that has finished, or if it has an entry span and this would be another.
func (e *Source) join(h handle, st *starting, as role) bool {
	s := e.shardOf(st.id.Trace)
	s.mu.Lock()
	if as == descendant {
		h = s.spans.get(tree.ID{Trace: st.id.Trace, Span: binary.BigEndian.Uint64(st.parent[:])}).handle
	}
	r := h.lock()
	if r == nil {
		s.mu.Unlock()
		return false
	}
	if as == entry {
		if r.entrySpan.id != (tree.ID{}) {
			r.mu.Unlock()
			s.mu.Unlock()
			return false
		}
		r.entrySpan.id, r.entrySpan.isServer = st.id, true
		if r.middleware == httpMiddleware {
			e.sawOutside.Note()
		}
	}
	if !r.pinned && (as == entry || !r.trace.IsValid()) {
		r.trace = st.trace
	}
	r.open++
	r.spans = append(r.spans, st.id)
	st.handle, st.entry = h, as == entry
	if as == underEntry {
		r.forest.Sample.Loose = r.forest.Sample.Loose || !st.parent.IsValid()
		st.parent = entrySpanID
	}
	s.spans.put(st.id, &st.member)
	s.pin(r)
	s.mu.Unlock()
	e.settle(r, 1)
	return true
}

// pin tells the sequence of r's trace to wait for r. s.mu is held.
func (s *shard) pin(r *request) {
	if s.source.plan.Load().joinsTraces && !r.pinned && r.trace.IsValid() {
		r.pinned = true
		s.pins = append(s.pins, pin{r.trace, 1})
	}
}
