package engine

import (
	"context"
	"encoding/binary"
	"math/rand/v2"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/baggage"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// entrySpanID is [tree.Entry] as the id of a parent.
var entrySpanID = spanID(tree.Entry.Span)

func spanID(n uint64) (id trace.SpanID) {
	binary.BigEndian.PutUint64(id[:], n)
	return id
}

// Call is a middleware's hold on a request, and the context for its handler.
type Call struct {
	context.Context
	handle
	engine *Engine
	// outer is the call of another middleware around this one, of any engine.
	outer *Call
	// span is the span in the context when the call began.
	span trace.SpanID
	// nested says that outer holds the same request.
	nested bool
	began  markov.Instant
	start  time.Time
}

type callKey struct{}

// Value implements [context.Context].
func (c *Call) Value(key any) any {
	if _, ok := key.(callKey); ok {
		return c
	}
	return c.Context.Value(key)
}

func callIn(ctx context.Context) *Call {
	c, _ := ctx.Value(callKey{}).(*Call)
	return c
}

func (e *Engine) callIn(ctx context.Context) *Call {
	c := callIn(ctx)
	for c != nil && c.engine != e {
		c = c.outer
	}
	return c
}

// isDirectChild reports whether no span lies between the call and a span that
// starts in ctx with this parent.
func (c *Call) isDirectChild(ctx context.Context, parent trace.SpanContext) bool {
	// A tracing middleware puts the caller's span in the context, as remote.
	current := trace.SpanContextFromContext(ctx)
	return current.SpanID() == c.span && (parent.IsValid() || !current.IsValid()) || current.IsRemote()
}

// Serve begins a request for a middleware. If ctx is inside a server span that no
// middleware has seen, or inside another call, it is the same request. The
// caller must call Finish.
func (e *Engine) Serve(ctx context.Context) *Call {
	current := trace.SpanContextFromContext(ctx)
	c := &Call{Context: ctx, engine: e, outer: callIn(ctx), span: current.SpanID(), began: e.clock()}
	c.start = e.timestamp(ctx)
	if !e.sawServed.Load() {
		e.sawServed.Store(true)
	}
	if c.outer != nil && c.nest(e.callIn(ctx)) {
		return c
	}
	if current.IsValid() && !current.IsRemote() && e.sawSpan() && c.joinSpan(current) {
		return c
	}

	r := e.newRequest()
	r.serve()
	r.trace = current.TraceID()
	c.handle = e.launch(r, c.began)
	return c
}

// nest makes c a second view of the request of outer, if that has not returned.
func (c *Call) nest(outer *Call) bool {
	if outer == nil {
		return false
	}
	if r := outer.lock(); r != nil {
		c.nested = !r.halves.returned
		r.mu.Unlock()
	} else {
		c.nested = outer.request == nil // it was refused, and is counted as lost
	}
	if c.nested {
		c.handle, c.span = outer.handle, outer.span
	}
	return c.nested
}

func (c *Call) joinSpan(current trace.SpanContext) bool {
	m, _ := c.engine.lookup(tree.NewID(current.TraceID(), current.SpanID()))
	r := m.lock()
	if r == nil {
		return false
	}
	defer r.mu.Unlock()
	if !r.isServer || r.served || r.entryRead {
		return false
	}
	r.serve()
	r.open++
	c.handle, c.span = m.handle, trace.SpanID{}
	return true
}

// timestamp returns the time for ordering something among the spans in ctx,
// which go by the system's clock.
func (e *Engine) timestamp(ctx context.Context) time.Time {
	if e.cfg.Now == nil || trace.SpanFromContext(ctx).IsRecording() {
		return time.Now()
	}
	return e.cfg.Now()
}

// Outcome is what a middleware knows when its handler has returned.
type Outcome struct {
	// Name is what a tracer would call the span.
	Name   string
	Failed bool
	// Routed says that the name and attributes tell the route. The innermost call
	// that knows it gives them.
	Routed bool
}

// Finish ends the call. The request goes on until its spans have ended. header, if not
// nil, has the baggage of a request whose context lacks it. attrs are copied.
func (c *Call) Finish(o Outcome, header propagation.TextMapCarrier, attrs []attribute.KeyValue) {
	e := c.engine
	elapsed := time.Duration(e.clock() - c.began)
	var bag baggage.Baggage
	if e.cfg.Key.ReadsBaggage() {
		if bag = baggage.FromContext(c.Context); bag.Len() == 0 && header != nil {
			bag = baggage.FromContext(propagation.Baggage{}.Extract(context.Background(), header))
		}
	}
	r := c.lock()
	if r == nil {
		return
	}
	h := r.halves
	if h.returned {
		r.mu.Unlock()
		return
	}
	if h.baggage.Len() == 0 {
		h.baggage = bag
	}
	h.merge(o, attrs)
	if c.nested {
		r.mu.Unlock()
		return
	}
	h.returned, h.start, h.elapsed = true, c.start, elapsed
	r.open--
	e.settle(r, 0)
}

// halves holds the two views of a served request's entry: the middleware's, and
// the span's if one is recorded. Either may come first.
type halves struct {
	span rules.Span

	served   rules.Served
	routed   bool
	failed   bool
	returned bool
	start    time.Time
	elapsed  time.Duration
	baggage  baggage.Baggage

	merged []attribute.KeyValue
}

func (r *request) serve() {
	r.served = true
	if r.halves == nil {
		r.halves = new(halves)
	}
}

func (h *halves) reset() {
	clear(h.served.Attributes)
	clear(h.merged)
	*h = halves{served: rules.Served{Attributes: h.served.Attributes[:0]}, merged: h.merged[:0]}
}

// merge takes in the outcome of one call, from the innermost outwards.
func (h *halves) merge(o Outcome, attrs []attribute.KeyValue) {
	h.failed = h.failed || o.Failed
	if !h.routed {
		h.served.Name, h.routed = o.Name, o.Routed
		h.served.Attributes = append(h.served.Attributes[:0], attrs...)
	}
}

// addEntry reads the entry of a claimed request. The middleware's status,
// duration and attributes win over the span's, so that they are the same whether
// or not the request is sampled.
func (h *halves) addEntry(set *rules.Set, r *request) {
	span := &h.span
	if !span.Entry {
		*span = rules.Span{
			TraceID: r.trace, SpanID: spanID(rand.Uint64()>>1 + 1), Name: h.served.Name,
			Kind: trace.SpanKindServer, Entry: true, Start: h.start, Attributes: h.served.Attributes,
		}
	} else {
		h.merged = append(append(h.merged, span.Attributes...), h.served.Attributes...)
		span.Attributes = h.merged
	}
	span.Failed = span.Failed || h.failed
	span.End = span.Start.Add(h.elapsed)
	if span.Baggage.Len() == 0 {
		span.Baggage = h.baggage
	}
	set.AddServed(&r.forest, span, &h.served)
	r.forest.Adopt(tree.NewID(span.TraceID, span.SpanID))
}
