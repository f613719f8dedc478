package otelmon

import (
	"context"
	"net/http"
	"slices"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/propagation"

	"github.com/otelmon/otelmon-go/otelmon/internal/live"
	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
	"github.com/otelmon/otelmon-go/otelmon/internal/wire"
)

// Middleware makes a request of each call of next, whatever the sampling, and
// lets its handlers use [Emit]. It acts as the entry span, with a name such as
// "GET /cart/{id}" and the attributes that otelhttp writes. The ResponseWriter
// keeps all its abilities.
//
// A request is an error if its client saw one: a status code from 500 on, a gRPC
// code that blames the server, a panic, which is passed on, or an answer that came
// too late for the server's WriteTimeout, an [http.TimeoutHandler] or the deadline
// of an RPC. A client that leaves is no error.
//
// The route is that of [SetRoute], or else the pattern that the router leaves in
// the request, never the raw path. A handler in between that copies the request,
// as otelhttp and most authentication do, hides the pattern. So wrap both the
// router and the outermost handler.
//
// However often it is applied, inside or outside otelhttp, with the observer as a
// span processor or not, a request counts once.
func (o *Observer) Middleware(next http.Handler) http.Handler {
	routes := new(wire.ChiRoutes)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		x := new(exchange)
		o.source.ServeHTTP(r.Context(), &x.call)
		x.request = *r.WithContext(&x.call)
		inner := &x.request
		if r.Body != nil && r.Body != http.NoBody && x.call.Wants(string(wire.RequestSize)) {
			x.body = &wire.Body{ReadCloser: r.Body}
			inner.Body = x.body
		}
		returned := false
		defer func() {
			// The handlers around this one and the server look for these.
			if inner.Pattern != r.Pattern {
				r.Pattern = inner.Pattern
			}
			if inner.MultipartForm != r.MultipartForm {
				r.MultipartForm = inner.MultipartForm
			}
			x.end(r, routes, returned)
		}()
		next.ServeHTTP(x.response.Watch(w, r), inner)
		returned = true
	})
}

// SetRoute gives the request in ctx its route, from any depth, for a router that
// leaves no pattern in the request. Give a pattern such as "/cart/:id", never the
// raw path, and before the handler runs, which may time out or panic. The last
// call counts, and an empty pattern is ignored. Like [Emit], it writes nothing to
// a trace, and does nothing outside a request.
func SetRoute(ctx context.Context, pattern string) {
	if pattern != "" {
		observing(ctx, func(e *live.Source) { e.SetRoute(ctx, pattern) })
	}
}

// SetFailed makes the request in ctx an error, for a failure that its status code
// hides, as in a stream that has begun or in GraphQL. Like [Emit], it writes
// nothing to a trace, and does nothing outside a request.
func SetFailed(ctx context.Context) {
	observing(ctx, func(e *live.Source) { e.SetFailed(ctx) })
}

// exchange is one pass of a request through the middleware, in one allocation.
type exchange struct {
	call     live.Call
	request  http.Request // the handler's
	response wire.Response
	body     *wire.Body // nil unless a rule reads its size

	method, pattern string
}

func (x *exchange) end(r *http.Request, routes *wire.ChiRoutes, returned bool) {
	x.call.Stop()
	x.method, x.pattern = wire.Method(r), routes.Pattern(r, r.Pattern, x.call.ChiRecord())
	var room [16]attribute.KeyValue
	attrs := append(room[:0], rules.HTTPMethod.String(x.method))
	if x.call.WantsDetails() {
		attrs = wire.AppendRequest(attrs, r, x.call.Wants)
	}
	if x.body != nil && x.body.Bytes.Load() > 0 {
		attrs = append(attrs, wire.RequestSize.Int64(x.body.Bytes.Load()))
	}
	answer, final := x.response.End(returned)
	if final {
		x.finish(answer, r.Header, attrs)
		return
	}
	header, kept := http.Header{"Baggage": slices.Clone(r.Header["Baggage"])}, append([]attribute.KeyValue(nil), attrs...)
	x.response.Await(func(answer wire.Answer) { x.finish(answer, header, kept) })
}

func (x *exchange) finish(answer wire.Answer, header http.Header, attrs []attribute.KeyValue) {
	attrs = append(attrs, rules.HTTPStatusCode.Int(answer.Code))
	if answer.Bytes > 0 && x.call.Wants(string(wire.ResponseSize)) {
		attrs = append(attrs, wire.ResponseSize.Int64(answer.Bytes))
	}
	outcome := live.Outcome{Name: x.method, Failed: answer.Failed}
	if x.method == wire.OtherMethod {
		outcome.Name = "HTTP"
	}
	// For a CONNECT request that it redirects, the mux leaves the raw path as the pattern.
	if x.method != http.MethodConnect || answer.Code/100 != 3 {
		outcome.Pattern = x.pattern
	}
	x.call.Finish(outcome, propagation.HeaderCarrier(header), attrs)
}
