package otelmon

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/live"
)

// Emit adds an event to the request in ctx, as an event of its entry span. Rules
// read its name and attributes; nothing is written to a trace or a log.
//
// The request is one that [Observer.Middleware] or [Observer.StartRequest] began,
// or one of recorded spans. Outside any, Emit does nothing: see [Observer.Emit].
// It is safe for concurrent use.
func Emit(ctx context.Context, name string, attrs ...attribute.KeyValue) {
	observing(ctx, func(e *live.Source) { e.Emit(ctx, name, attrs) })
}

// observing yields each engine that has the request in ctx.
func observing(ctx context.Context, yield func(*live.Source)) {
	live.Serving(ctx, yield)
	if span := trace.SpanFromContext(ctx); span.SpanContext().IsValid() {
		for _, e := range running.list() {
			if e.Follows(ctx, span) {
				yield(e)
			}
		}
	}
}

// Emit is the package's [Emit] for this observer alone. It also works outside a
// request: the event then joins its key's sequence or the stream, or else is a
// sequence by itself.
func (o *Observer) Emit(ctx context.Context, name string, attrs ...attribute.KeyValue) {
	o.source.Emit(ctx, name, attrs)
}

// Record counts one whole sequence, for facts that are known only later, such as
// a decision with its true label. Each attribute is an event, so the symbols
// come in the order given. It belongs to no request or key; under [WithStream]
// the symbols continue the stream.
func (o *Observer) Record(attrs ...attribute.KeyValue) { o.source.Record(attrs) }

// running lets Emit find the observer of a span, since a span processor cannot
// put anything in a context.
var running registry

type registry struct {
	mu      sync.Mutex
	sources atomic.Pointer[[]*live.Source]
}

func (r *registry) list() []*live.Source {
	if list := r.sources.Load(); list != nil {
		return *list
	}
	return nil
}

func (r *registry) add(e *live.Source) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sources.Store(new(append(slices.Clone(r.list()), e)))
}

func (r *registry) remove(e *live.Source) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sources.Store(new(slices.DeleteFunc(slices.Clone(r.list()), func(x *live.Source) bool { return x == e })))
}
