package live

import (
	"context"
	"encoding/binary"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/baggage"
	"go.opentelemetry.io/otel/propagation"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
	"github.com/otelmon/otelmon-go/otelmon/internal/wire"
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
	source *Source
	// outer is the call of another middleware around this one, of any source.
	outer *Call
	// span is the span in the context when the call began.
	span trace.SpanID
	// nested says that outer holds the same request.
	nested   bool
	http     bool
	finished bool // under the request's lock
	began    symbol.Instant
	start    time.Time
	// elapsed is the time that the call took, once stopped.
	elapsed time.Duration
	stopped bool
	router  atomic.Pointer[wire.ChiRecord]
}

type callKey struct{}

// Value implements [context.Context].
func (c *Call) Value(key any) any {
	if _, ok := key.(callKey); ok {
		return c
	}
	value := c.Context.Value(key)
	c.noteRouter(value)
	return value
}

func callIn(ctx context.Context) *Call {
	c, _ := ctx.Value(callKey{}).(*Call)
	return c
}

func (e *Source) callIn(ctx context.Context) *Call {
	c := callIn(ctx)
	for c != nil && c.source != e {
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

// ServeHTTP begins a request for an HTTP middleware. Inside a server span that no
// middleware has seen, or inside another such call, it is the same request. c is a
// zero Call, which the caller must Finish.
func (e *Source) ServeHTTP(ctx context.Context, c *Call) { e.serve(ctx, c, true, "") }

// Serve begins a request of any other kind. Inside a consumer span, or a server
// span of this name, that no middleware has seen, it is the same request. The
// caller must call Finish.
func (e *Source) Serve(ctx context.Context, name string) *Call {
	c := new(Call)
	e.serve(ctx, c, false, name)
	return c
}

func (e *Source) serve(ctx context.Context, c *Call, http bool, name string) {
	span := trace.SpanFromContext(ctx)
	current := span.SpanContext()
	c.Context, c.source, c.outer, c.span, c.http = ctx, e, callIn(ctx), current.SpanID(), http
	if c.start = e.timestamp(ctx); e.cfg.Now == nil {
		c.began = e.at(c.start) // which spares a look at the clock
	} else {
		c.began = e.clock()
	}
	e.sawServed.Note()
	if http && c.outer != nil && c.nest(e.callIn(ctx), isUnsampled(span)) {
		return
	}
	if current.IsValid() && !current.IsRemote() && e.sawSpan() && c.joinSpan(current, name) {
		return
	}

	r := e.newRequest(e.plan.Load())
	r.serve(http)
	r.trace, r.unsampled, r.sampled = current.TraceID(), isUnsampled(span), current.IsSampled()
	c.handle = e.launch(r, c.began)
}

// isUnsampled reports whether a tracer of this process has chosen not to record span.
func isUnsampled(span trace.Span) bool {
	if _, recorded := span.(sdktrace.ReadOnlySpan); recorded {
		return false
	}
	own := span.SpanContext()
	return own.IsValid() && !own.IsRemote() && !own.IsSampled()
}

// nest makes c a second view of the request of outer, if that has not returned.
// The request then waits for c, which may outlive it under a timeout.
func (c *Call) nest(outer *Call, unsampled bool) bool {
	if outer == nil || !outer.http {
		return false
	}
	if r := outer.lock(); r != nil {
		if c.nested = !r.entryViews.returned; c.nested {
			r.open++
			r.unsampled = r.unsampled || unsampled
		}
		r.mu.Unlock()
	} else {
		c.nested = outer.request == nil // it was refused, and is counted as lost
	}
	if c.nested {
		c.handle, c.span = outer.handle, outer.span
	}
	return c.nested
}

func (c *Call) joinSpan(current trace.SpanContext, name string) bool {
	var m member
	c.source.lookup(tree.NewID(current.TraceID(), current.SpanID()), &m)
	r := m.lock()
	if r == nil {
		return false
	}
	defer r.mu.Unlock()
	if !r.entrySpan.isServer || r.served() || r.entrySpan.read || !c.http && r.entrySpan.name != "" && r.entrySpan.name != name {
		return false
	}
	r.serve(c.http)
	r.open++
	c.handle, c.span = m.handle, trace.SpanID{}
	return true
}

// timestamp returns the time for ordering something among the spans in ctx,
// which go by the system's clock.
func (e *Source) timestamp(ctx context.Context) time.Time {
	if e.cfg.Now == nil || trace.SpanFromContext(ctx).IsRecording() {
		return time.Now()
	}
	return e.cfg.Now()
}

// Outcome is what a middleware knows when its handler has returned.
type Outcome struct {
	// Name is what a tracer would call the span, without the route.
	Name   string
	Failed bool
	// Pattern is the router's, if known. The innermost call that knows it gives it.
	Pattern string
}

// Finish ends the call. The request goes on until its spans have ended. header, if not
// nil, has the baggage of a request whose context lacks it. attrs are copied.
func (c *Call) Finish(o Outcome, header propagation.TextMapCarrier, attrs []attribute.KeyValue) {
	e := c.source
	var bag baggage.Baggage
	if e.Rules().ReadsBaggage() {
		if bag = baggage.FromContext(c.Context); bag.Len() == 0 && header != nil {
			bag = baggage.FromContext(propagation.Baggage{}.Extract(context.Background(), header))
		}
	}
	r := c.lock()
	if r == nil {
		return
	}
	if c.finished {
		r.mu.Unlock()
		return
	}
	c.finished = true
	h := r.entryViews
	if h.baggage.Len() == 0 {
		h.baggage = bag
	}
	if h.pattern == "" {
		h.pattern = o.Pattern
	}
	if !h.returned {
		h.served.Failed = h.served.Failed || o.Failed
	}
	if !c.nested {
		c.Stop()
		h.served.Name, h.returned, h.start, h.elapsed = o.Name, true, c.start, c.elapsed
		h.served.Attributes = append(h.served.Attributes, attrs...)
	}
	r.open--
	e.settle(r, 0)
}

// entryViews holds the two views of a served request's entry: the middleware's, and
// the span's if one is recorded. Either may come first.
type entryViews struct {
	span rules.Span

	served   rules.Served
	pattern  string
	returned bool
	start    time.Time
	elapsed  time.Duration
	baggage  baggage.Baggage

	merged []attribute.KeyValue
}

func (r *request) serve(http bool) {
	if r.middleware = otherMiddleware; http {
		r.middleware = httpMiddleware
	}
	if r.entryViews == nil {
		r.entryViews = new(entryViews)
	}
}

func (h *entryViews) reset() {
	clear(h.served.Attributes)
	clear(h.merged)
	*h = entryViews{served: rules.Served{Attributes: h.served.Attributes[:0]}, merged: h.merged[:0]}
}

// addEntry reads the entry of a claimed request. The middleware's duration and
// attributes win over the span's, so that they are the same whether or not the
// request is sampled. It has failed if either says so.
func (h *entryViews) addEntry(set *rules.Set, r *request) {
	h.served.Failed = h.served.Failed || r.handler.failed
	h.addRoute(r)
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
	span.Failed = span.Failed || h.served.Failed
	span.End = span.Start.Add(h.elapsed)
	if span.Baggage.Len() == 0 {
		span.Baggage = h.baggage
	}
	if set.AddServed(&r.forest, span, &h.served); r.forest.Detailed {
		set.AddAttributeTraits(&r.forest, h.served.Attributes)
	}
	r.forest.Adopt(tree.NewID(span.TraceID, span.SpanID))
}
