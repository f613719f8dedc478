package live

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
	"github.com/otelmon/otelmon-go/otelmon/internal/wire"
)

// handlerNotes is what a handler has said about its request.
type handlerNotes struct {
	route  string
	failed bool
}

// amend adds that, and whether it is overdue, to the entry span of a request that no
// middleware saw.
func (r *request) amend(span *rules.Span) {
	span.Failed = span.Failed || r.handler.failed
	if r.handler.route != "" {
		span.Attributes = append(slices.Clip(span.Attributes), rules.HTTPRoute.String(r.handler.route))
	}
	rules.ProvenanceOf(span).Overdue = r.entrySpan.due != 0 && symbol.At(time.Now()) > r.entrySpan.due
}

// SetRoute gives the request in ctx its route.
func (e *Source) SetRoute(ctx context.Context, pattern string) {
	if r := e.requestIn(ctx).lock(); r != nil {
		r.handler.route = cmp.Or(pathOf(pattern), pattern)
		if due := symbol.At(wire.Due(ctx)); !r.served() && due != 0 && (r.entrySpan.due == 0 || due < r.entrySpan.due) {
			r.entrySpan.due = due // an RPC framework has put its client's deadline in ctx by now
		}
		r.mu.Unlock()
	}
}

// SetFailed makes the request in ctx an error.
func (e *Source) SetFailed(ctx context.Context) {
	if r := e.requestIn(ctx).lock(); r != nil {
		r.handler.failed = true
		r.mu.Unlock()
	}
}

func (e *Source) requestIn(ctx context.Context) handle {
	if call := e.callIn(ctx); call != nil {
		return call.handle
	}
	var m member
	current := trace.SpanContextFromContext(ctx)
	e.lookup(tree.NewID(current.TraceID(), current.SpanID()), &m)
	return m.handle
}

// pathOf returns the path of a pattern, which is "[method ][host]/path".
func pathOf(pattern string) string {
	if at := strings.IndexByte(pattern, '/'); at >= 0 {
		return pattern[at:]
	}
	return ""
}

// route returns that of a request that a middleware saw, or "".
func (r *request) route() string { return cmp.Or(r.handler.route, pathOf(r.entryViews.pattern)) }

// addRoute gives the middleware's view its route, and the name that goes with it.
func (h *entryViews) addRoute(r *request) {
	route := r.route()
	if route == "" {
		return
	}
	h.served.Attributes = append(h.served.Attributes, rules.HTTPRoute.String(route))
	if r.middleware != httpMiddleware {
		return
	}
	if method, path, _ := strings.Cut(h.pattern, " "); method == h.served.Name && path == route {
		h.served.Name = h.pattern // which spares an allocation
	} else {
		h.served.Name += " " + route
	}
}

// noteRouter keeps chi's record of the routing. Its key in the context is private, but chi
// itself looks it up through the call.
func (c *Call) noteRouter(value any) {
	if found, ok := value.(wire.ChiRecord); ok && c.router.Load() == nil {
		c.router.Store(new(found))
	}
}

// ChiRecord returns that of a chi router that the call is inside, or nil.
func (c *Call) ChiRecord() wire.ChiRecord {
	if r := c.router.Load(); r != nil {
		return *r
	}
	return nil
}

// Stop ends the call's duration, if its outcome is known only later.
func (c *Call) Stop() {
	if !c.stopped {
		c.stopped, c.elapsed = true, time.Duration(c.source.clock()-c.began)
	}
}

// Wants reports whether a rule may read an attribute of the call.
func (c *Call) Wants(attribute string) bool { return c.source.Rules().Wants(attribute) }

// WantsDetails is [rules.Set.WantsDetails].
func (c *Call) WantsDetails() bool { return c.source.Rules().WantsDetails() }
