package otelmon_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/otelmon/otelmon-go/otelmon"
)

func TestMiddlewareSymbols(t *testing.T) {
	var r *rig
	mux := http.NewServeMux()
	mux.HandleFunc("GET /cart/{id}", func(_ http.ResponseWriter, req *http.Request) {
		otelmon.Emit(req.Context(), "viewed", str("item", req.PathValue("id")))
		r.Advance(2 * time.Second)
		otelmon.Emit(req.Context(), "left")
	})
	mux.HandleFunc("/fail/", func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusEarlyHints)
		w.WriteHeader(http.StatusBadGateway)
	})
	mux.HandleFunc("/sent", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "fine")
		w.WriteHeader(http.StatusInternalServerError)
	})
	rules := append(list(otelmon.Entry(), otelmon.Attr("http.response.status_code").As("code"), otelmon.Attr("item")), names...)
	for request, want := range map[string]string{
		"GET /cart/7":      `route="/cart/{id}" status=ok duration=over-1s code=200 "GET /cart/{id}" item=7 viewed left`,
		"GET /fail/secret": `route="/fail/" status=error duration=upto-100ms code=502 "GET /fail/"`,
		"BREW /sent":       `route="/sent" status=ok duration=upto-100ms code=200 "HTTP /sent"`,
		"GET /users/42":    `route=unknown status=ok duration=upto-100ms code=404 GET`,
		"CONNECT /fail":    `route=unknown status=ok duration=upto-100ms code=307 CONNECT`,
	} {
		r = newRig(t, rules, list(exactly(want)))
		method, target, _ := strings.Cut(request, " ")
		r.Middleware(mux).ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(method, target, nil))
		r.want(exactly(want), once)
	}
}

func TestMiddlewareRecordsAPanicAndPassesItOn(t *testing.T) {
	expr := exactly(`route="/" status=error .`)
	r := newRig(t, list(otelmon.Entry()), list(expr))
	mux := http.NewServeMux()
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusOK)
		panic(http.ErrAbortHandler)
	})
	defer func() {
		if err, _ := recover().(error); !errors.Is(err, http.ErrAbortHandler) {
			t.Errorf("recovered %v", err)
		}
		r.want(expr, once)
	}()
	get(r.Middleware(mux), "/")
}

func TestMiddlewareKeepsFlushAndHijack(t *testing.T) {
	r := newRig(t, list(otelmon.Entry()), nil)
	read := make(chan struct{})
	mux := http.NewServeMux()
	mux.HandleFunc("/flush", func(w http.ResponseWriter, _ *http.Request) {
		if err := http.NewResponseController(w).SetWriteDeadline(time.Time{}); err != nil {
			t.Error(err)
		}
		fmt.Fprintln(w, "flush")
		w.(http.Flusher).Flush()
		<-read
	})
	mux.HandleFunc("/hijack", func(w http.ResponseWriter, _ *http.Request) {
		conn, _, err := w.(http.Hijacker).Hijack()
		if err != nil {
			t.Error(err)
			return
		}
		fmt.Fprint(conn, "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\nhijack\n")
		_ = conn.Close()
	})
	s := httptest.NewServer(r.Middleware(mux))
	defer s.Close()
	defer close(read)
	for _, name := range list("flush", "hijack") {
		resp, err := s.Client().Get(s.URL + "/" + name)
		if err != nil {
			t.Fatal(err)
		}
		if line, err := bufio.NewReader(resp.Body).ReadString('\n'); line != name+"\n" {
			t.Errorf("got %q, %v", line, err)
		}
		_ = resp.Body.Close()
	}

	get(r.Middleware(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if _, ok := w.(http.Hijacker); ok {
			t.Error("a writer that cannot hijack now claims to")
		}
	})), "/")
}

func TestMiddlewareTwiceCountsOnceAndFindsTheRoute(t *testing.T) {
	expr := exactly(`route="/cart" outer inner`)
	r := newRig(t, list(otelmon.Route(), otelmon.EventName()), list(expr))
	second := newRig(t, list(otelmon.Route(), otelmon.EventName()), list(exactly(`route="/cart" inner`)))
	mux := http.NewServeMux()
	mux.HandleFunc("GET /cart", func(_ http.ResponseWriter, req *http.Request) { otelmon.Emit(req.Context(), "inner") })
	inner := r.Middleware(second.Middleware(mux))
	get(r.Middleware(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		otelmon.Emit(req.Context(), "outer")
		req = req.WithContext(context.WithoutCancel(req.Context()))
		inner.ServeHTTP(w, req)
		if req.Pattern != "GET /cart" {
			t.Errorf("the handler around the middleware sees the pattern %q", req.Pattern)
		}
	})), "/cart")
	r.want(expr, once)
	second.want(exactly(`route="/cart" inner`), once)
}

func TestMiddlewareAdoptsSpansWithoutAServerSpan(t *testing.T) {
	expr := exactly("job lookup query second")
	r := newRig(t, names, list(expr))
	ctx, request := r.StartRequest(background, "job", nil)
	r.span(ctx, "lookup", func(ctx context.Context) { r.span(ctx, "query", nil) })
	_, second := r.tracer.Start(ctx, "second")
	request.End(false)
	request.End(true)
	r.want(expr, "0/0 open 1 lost 0")
	second.End()
	r.want(expr, once)
}

func TestTimeoutIsAnErrorOfItsRoute(t *testing.T) {
	expr := exactly(`route="/pay" status=error code=503`)
	for _, outside := range list(false, true) {
		for _, writes := range list(false, true) {
			r := newRig(t, list(otelmon.Route(), otelmon.Status(), otelmon.Attr("http.response.status_code").As("code")), list(expr))
			entered, answered, done := make(chan struct{}), make(chan struct{}), make(chan struct{})
			mux := http.NewServeMux()
			mux.HandleFunc("/pay", func(w http.ResponseWriter, _ *http.Request) {
				close(entered)
				if <-answered; writes {
					_, _ = io.WriteString(w, "too late")
				}
			})
			timeout := http.TimeoutHandler(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
				defer close(done)
				r.Middleware(mux).ServeHTTP(w, req)
			}), time.Millisecond, "")
			var h http.Handler = http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) { timeout.ServeHTTP(w, req); <-entered })
			if outside {
				h = r.Middleware(h)
			}
			get(h, "/pay")
			close(answered)
			<-done
			r.want(expr, once)
		}
	}
}

func TestJobStartedByAHandlerIsARequestOfItsOwn(t *testing.T) {
	for _, middleware := range list(false, true) {
		upload, resize := exactly(`route="/upload" status=ok`), exactly("route=resize status=error")
		r := newRig(t, list(otelmon.Route(), otelmon.Status()), list(upload, resize))
		var job otelmon.Request
		mux := http.NewServeMux()
		mux.HandleFunc("/upload", func(_ http.ResponseWriter, req *http.Request) { _, job = r.StartRequest(req.Context(), "resize", nil) })
		if middleware {
			get(r.Middleware(mux), "/upload")
		} else {
			r.span(background, "/upload", func(ctx context.Context) {
				mux.ServeHTTP(httptest.NewRecorder(), httptest.NewRequestWithContext(ctx, http.MethodGet, "/upload", nil))
			}, server)
		}
		job.End(true)
		r.want(upload, "1/2 open 0 lost 0")
		r.want(resize, "1/2 open 0 lost 0")
	}
}

func TestSetRouteAndSetFailed(t *testing.T) {
	expr := exactly(`route="/cart/:id" status=error`)
	for _, way := range list("middleware", "twice", "spans") {
		r := newRig(t, list(otelmon.Route(), otelmon.Status().OnEntry()), list(expr))
		work := func(ctx context.Context) {
			otelmon.SetRoute(ctx, "/cart/*")
			r.span(ctx, "deep", func(ctx context.Context) {
				otelmon.SetRoute(ctx, "GET /cart/:id")
				otelmon.SetRoute(ctx, "")
				otelmon.SetFailed(ctx)
			})
		}
		mux := http.NewServeMux()
		mux.HandleFunc("/", func(_ http.ResponseWriter, req *http.Request) { work(req.Context()) })
		switch way {
		case "middleware":
			get(r.Middleware(mux), "/cart/7")
		case "twice":
			get(r.Middleware(r.Middleware(mux)), "/cart/7")
		default:
			r.span(background, "GET", work, server)
		}
		otelmon.SetRoute(background, "/outside")
		r.want(expr, once)
	}
}
