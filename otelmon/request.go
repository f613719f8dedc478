package otelmon

import (
	"context"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/propagation"

	"github.com/otelmon/otelmon-go/otelmon/internal/live"
)

// Request is a unit of work begun by [Observer.StartRequest].
type Request struct {
	call   *live.Call
	name   string
	header propagation.TextMapCarrier
}

// StartRequest is [Observer.Middleware] for any other work, such as a message
// from a queue or a job. The name is its route. header may be nil; it is read
// for baggage if a key needs that and ctx has none. Use the returned context for
// [Emit] and for spans, and call [Request.End].
//
// Directly around a server or consumer span, or inside a consumer span or a
// server span of this name, it is that span's request. Anywhere else, as in a
// handler that starts a job, it is a request of its own.
func (o *Observer) StartRequest(ctx context.Context, name string, header propagation.TextMapCarrier) (context.Context, Request) {
	call := o.source.Serve(ctx, name)
	return call, Request{call, name, header}
}

// End finishes the request, with the status error if it failed. Rules read attrs
// as attributes of its entry span. Calls after the first do nothing.
func (r Request) End(failed bool, attrs ...attribute.KeyValue) {
	r.call.Finish(live.Outcome{Name: r.name, Failed: failed}, r.header, attrs)
}
