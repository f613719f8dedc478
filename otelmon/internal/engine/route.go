package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
)

// told is what a handler has said about its request.
type told struct {
	route  string
	failed bool
}

// amend adds it to the entry span of a request that no middleware saw.
func (t *told) amend(span *rules.Span) {
	span.Failed = span.Failed || t.failed
	if t.route != "" {
		span.Attributes = append(slices.Clip(span.Attributes), rules.HTTPRoute.String(t.route))
	}
}

// SetRoute gives the request in ctx its route.
func (e *Engine) SetRoute(ctx context.Context, pattern string) {
	if r := e.requestIn(ctx).lock(); r != nil {
		r.told.route = cmp.Or(pathOf(pattern), pattern)
		r.mu.Unlock()
	}
}

// SetFailed makes the request in ctx an error.
func (e *Engine) SetFailed(ctx context.Context) {
	if r := e.requestIn(ctx).lock(); r != nil {
		r.told.failed = true
		r.mu.Unlock()
	}
}

func (e *Engine) requestIn(ctx context.Context) handle {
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

// addRoute gives the middleware's view its route, and the name that goes with it.
func (h *halves) addRoute(r *request) {
	route := cmp.Or(r.told.route, pathOf(h.pattern))
	if route == "" {
		return
	}
	h.served.Attributes = append(h.served.Attributes, rules.HTTPRoute.String(route))
	if !r.http {
		return
	}
	if method, path, _ := strings.Cut(h.pattern, " "); method == h.served.Name && path == route {
		h.served.Name = h.pattern // which spares an allocation
	} else {
		h.served.Name += " " + route
	}
}

// router is chi's record of the routing so far. Its key in the context is private,
// but chi itself looks it up through the call.
type router interface{ RoutePattern() string }

func (c *Call) noteRouter(value any) {
	if found, ok := value.(router); ok && c.router.Load() == nil {
		c.router.Store(new(found))
	}
}

// RoutePattern returns the pattern of a chi router that the call is inside, or "".
func (c *Call) RoutePattern() string {
	if r := c.router.Load(); r != nil {
		return (*r).RoutePattern()
	}
	return ""
}

// Stop ends the call's duration, if its outcome is known only later.
func (c *Call) Stop() {
	if !c.stopped {
		c.stopped, c.elapsed = true, time.Duration(c.engine.clock()-c.began)
	}
}

// Wants reports whether a rule may read an attribute of the call.
func (c *Call) Wants(attribute string) bool { return c.engine.rules.Wants(attribute) }

// WantsDetails is [rules.Set.WantsDetails].
func (c *Call) WantsDetails() bool { return c.engine.rules.WantsDetails() }
