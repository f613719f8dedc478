package otelmon

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/felixge/httpsnoop"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/propagation"

	"github.com/otelmon/otelmon-go/otelmon/internal/live"
	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
)

// Middleware makes a request of each call of next, whatever the sampling, and
// lets its handlers use [Emit]. It acts as the entry span, with the name
// "GET /cart/{id}" and the attributes http.request.method, http.route and
// http.response.status_code. A status code from 500 on is an error, and so is a
// panic, which is passed on. The ResponseWriter keeps all its abilities.
//
// It can be inside or outside otelhttp, with the observer as a span processor or
// not, and a request counts once.
//
// The route is the pattern that an [http.ServeMux] leaves in the request, never
// the raw path. A handler in between that copies the request, as otelhttp does,
// hides the pattern, and then only a recorded span can tell it. So wrap the mux
// itself. Wrapping both the mux and the outermost handler also counts once.
func (o *Observer) Middleware(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		call := o.source.ServeHTTP(r.Context())
		inner := r.WithContext(call)
		status := new(responseStatus)
		returned := false
		defer func() {
			// The handlers around this one and the server look for these.
			if inner.Pattern != r.Pattern {
				r.Pattern = inner.Pattern
			}
			if inner.MultipartForm != r.MultipartForm {
				r.MultipartForm = inner.MultipartForm
			}
			o.finishHTTP(call, inner, status.final(call, returned), returned)
		}()
		next.ServeHTTP(status.watch(w), inner)
		returned = true
	})
}

func (o *Observer) finishHTTP(call *live.Call, r *http.Request, code int, returned bool) {
	method := knownMethod(r.Method)
	attrs := []attribute.KeyValue{rules.HTTPMethod.String(method), rules.HTTPStatusCode.Int(code)}
	outcome := live.Outcome{Name: method, Failed: code >= http.StatusInternalServerError || !returned}
	if method == otherMethod {
		outcome.Name = "HTTP"
	}
	// A pattern is "[method ][host]/path". For a CONNECT request that it
	// redirects, the mux leaves the raw path in its place.
	if at := strings.IndexByte(r.Pattern, '/'); at >= 0 && (method != http.MethodConnect || code/100 != 3) {
		outcome.Route = r.Pattern[at:]
		if r.Pattern[:at] == outcome.Name+" " {
			outcome.Name = r.Pattern
		} else {
			outcome.Name += " " + r.Pattern[at:]
		}
	}
	call.Finish(outcome, propagation.HeaderCarrier(r.Header), attrs)
}

const otherMethod = "_OTHER"

// knownMethod keeps a client from inventing values.
func knownMethod(method string) string {
	switch method {
	case http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch,
		http.MethodDelete, http.MethodConnect, http.MethodOptions, http.MethodTrace:
		return method
	default:
		return otherMethod
	}
}

// responseStatus is the status code that a handler has sent, or zero.
type responseStatus struct{ code atomic.Int32 }

// sent notes a code. The first counts, but for the informational ones.
func (s *responseStatus) sent(code int) {
	if s.code.Load() == 0 && (code >= http.StatusOK || code == http.StatusSwitchingProtocols) {
		s.code.Store(int32(code))
	}
}

// final returns the code that the client gets. A handler that has sent nothing by
// its deadline has been answered for, as [http.TimeoutHandler] does.
func (s *responseStatus) final(ctx context.Context, returned bool) int {
	switch code := int(s.code.Load()); {
	case code != 0:
		return code
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return http.StatusServiceUnavailable
	case returned:
		return http.StatusOK
	default:
		return http.StatusInternalServerError
	}
}

func (s *responseStatus) watch(w http.ResponseWriter) http.ResponseWriter {
	return httpsnoop.Wrap(w, httpsnoop.Hooks{
		WriteHeader: func(next httpsnoop.WriteHeaderFunc) httpsnoop.WriteHeaderFunc {
			return func(code int) { next(code); s.sent(code) }
		},
		Write: func(next httpsnoop.WriteFunc) httpsnoop.WriteFunc {
			return func(b []byte) (int, error) {
				n, err := next(b)
				if s.sent(http.StatusOK); errors.Is(err, http.ErrHandlerTimeout) {
					s.code.Store(http.StatusServiceUnavailable)
				}
				return n, err
			}
		},
		ReadFrom: func(next httpsnoop.ReadFromFunc) httpsnoop.ReadFromFunc {
			return func(src io.Reader) (int64, error) {
				n, err := next(src)
				if n > 0 {
					s.sent(http.StatusOK)
				}
				return n, err
			}
		},
		Flush: func(next httpsnoop.FlushFunc) httpsnoop.FlushFunc {
			return func() { s.sent(http.StatusOK); next() }
		},
	})
}
