package otelmon

import (
	"context"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/propagation"

	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
)

// Request is a unit of work begun by [Observer.StartRequest].
type Request struct {
	call   *engine.Call
	name   string
	header propagation.TextMapCarrier
}

// StartRequest is [Observer.Middleware] for any other work, such as a message
// from a queue or a job. The name is its route. header may be nil; it is read
// for baggage if a key needs that and ctx has none. Use the returned context for
// [Emit] and for spans, and call [Request.End].
//
// Directly inside or around a server or consumer span, or inside another
// request of this observer, it is that same request.
func (o *Observer) StartRequest(ctx context.Context, name string, header propagation.TextMapCarrier) (context.Context, Request) {
	call := o.engine.Serve(ctx)
	return call, Request{call, name, header}
}

// End finishes the request, with the status error if it failed. Rules read attrs
// as attributes of its entry span. Calls after the first do nothing.
func (r Request) End(failed bool, attrs ...attribute.KeyValue) {
	r.call.Finish(engine.Outcome{Name: r.name, Failed: failed, Routed: true}, r.header, attrs)
}
