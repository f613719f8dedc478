package otelmon_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/otelmon/otelmon-go/otelmon"
)

// opaque hides the abilities of a writer, as a plain wrapper does.
type opaque struct{ http.ResponseWriter }

// unwrapping gives them through a ResponseController alone.
type unwrapping struct{ http.ResponseWriter }

func (u unwrapping) Unwrap() http.ResponseWriter { return u.ResponseWriter }

func around(before func(http.ResponseWriter, *http.Request) (http.ResponseWriter, *http.Request)) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { next.ServeHTTP(before(w, r)) })
	}
}

func TestAClientThatLeftMissesNoDeadline(t *testing.T) {
	const expr, limit = "P(status=error)", time.Second
	r := newRig(t, list(otelmon.Status()), list(expr))
	ctx, leave := context.WithCancel(background)
	defer leave()
	s := httptest.NewUnstartedServer(r.Middleware(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		leave()
		time.Sleep(limit)
		_, _ = io.WriteString(w, strings.Repeat("x", 1<<16))
	})))
	s.Config.WriteTimeout = limit
	s.Start()
	req, _ := http.NewRequestWithContext(ctx, http.MethodGet, s.URL, nil)
	if resp, err := s.Client().Do(req); err == nil {
		t.Errorf("got %s, %v", resp.Status, resp.Body.Close())
	}
	s.Close()
	r.want(expr, "0/1 open 0 lost 0")
}

func TestALateAnswerCountsAsItsClientSawIt(t *testing.T) {
	const limit = time.Second
	type (
		writer = http.ResponseWriter
		step   = func(writer, *http.Request)
	)
	var (
		wait     = func(writer, *http.Request) { time.Sleep(limit + 50*time.Millisecond) }
		expire   = func(_ writer, r *http.Request) { <-r.Context().Done() }
		header   = func(w writer, _ *http.Request) { w.WriteHeader(http.StatusOK) }
		write    = func(w writer, _ *http.Request) { _, _ = io.WriteString(w, "text") }
		writeBig = func(w writer, _ *http.Request) { _, _ = io.WriteString(w, strings.Repeat("x", 1<<16)) }
		length   = func(w writer, _ *http.Request) { w.Header().Set("Content-Length", "4") }
		flush    = func(w writer, _ *http.Request) { _ = http.NewResponseController(w).Flush() }
		extend   = func(w writer, _ *http.Request) { _ = http.NewResponseController(w).SetWriteDeadline(time.Time{}) }
		shorten  = func(w writer, _ *http.Request) { _ = http.NewResponseController(w).SetWriteDeadline(time.Now()) }

		timeout  = func(h http.Handler) http.Handler { return http.TimeoutHandler(h, 10*time.Millisecond, "") }
		extends  = around(func(w writer, r *http.Request) (writer, *http.Request) { extend(w, r); return w, r })
		unwraps  = around(func(w writer, r *http.Request) (writer, *http.Request) { return unwrapping{w}, r })
		hides    = around(func(w writer, r *http.Request) (writer, *http.Request) { return opaque{w}, r })
		deadline = around(func(w writer, r *http.Request) (writer, *http.Request) {
			ctx, cancel := context.WithTimeout(r.Context(), time.Millisecond)
			t.Cleanup(cancel)
			return w, r.WithContext(ctx)
		})
	)
	pause := func(writer, *http.Request) { time.Sleep(100 * time.Millisecond) }
	var all sync.WaitGroup
	defer all.Wait()
	for name, c := range map[string]struct {
		outer func(http.Handler) http.Handler
		steps []step
		fails bool
	}{
		"in time":                         {nil, list(write), false},
		"writes late":                     {nil, list(wait, write), true},
		"writes much late":                {nil, list(wait, writeBig), true},
		"writes early, returns late":      {nil, list(write, wait), true},
		"writes nothing":                  {nil, list(wait), true},
		"flushes late":                    {nil, list(wait, write, flush), true},
		"never ends the body":             {nil, list(write, flush, wait), true},
		"has sent all":                    {nil, list(length, write, flush, wait), false},
		"extends its deadline":            {nil, list(extend, wait, write), false},
		"shortens its deadline":           {nil, list(shorten, pause, write), true},
		"extended outside":                {extends, list(wait, write), false},
		"extended outside, and streams":   {extends, list(wait, write, flush), false},
		"extended past the middleware":    {unwraps, list(extend, wait, write), false},
		"writes late to a plain wrapper":  {hides, list(wait, write), true},
		"timed out after it had begun":    {timeout, list(write, expire), true},
		"timed out, and then a header":    {timeout, list(expire, header), true},
		"timed out behind a wrapper":      {func(h http.Handler) http.Handler { return timeout(hides(h)) }, list(write, expire, pause), true},
		"answers after a plain deadline":  {deadline, list(expire, write), false},
		"the same under a longer timeout": {func(h http.Handler) http.Handler { return http.TimeoutHandler(deadline(h), time.Minute, "") }, list(expire, write), false},
	} {
		for _, protocol := range list("HTTP/1.1", "HTTP/2") {
			all.Go(func() {
				t.Run(name+", "+protocol, func(t *testing.T) {
					fails := c.fails || name == "has sent all" && protocol == "HTTP/2" // which must still end its stream
					const expr = "P(status=error)"
					r := newRig(t, list(otelmon.Status()), list(expr), otelmon.WithoutLearning())
					returned := make(chan struct{})
					h := r.Middleware(http.HandlerFunc(func(w writer, req *http.Request) {
						defer close(returned)
						for _, s := range c.steps {
							s(w, req)
						}
					}))
					if c.outer != nil {
						h = c.outer(h)
					}
					s := httptest.NewUnstartedServer(h)
					s.Config.WriteTimeout, s.Config.Protocols = limit, new(http.Protocols)
					s.Config.Protocols.SetHTTP1(protocol != "HTTP/2")
					s.Config.Protocols.SetUnencryptedHTTP2(protocol == "HTTP/2")
					s.Start()
					defer s.Close()
					s.Client().Transport.(*http.Transport).Protocols = s.Config.Protocols

					resp, err := s.Client().Get(s.URL)
					if err == nil {
						_, err = io.Copy(io.Discard, resp.Body)
						_ = resp.Body.Close()
					}
					if failed := err != nil || resp.StatusCode != http.StatusOK; failed != fails {
						t.Fatalf("the client got %v, %v", resp, err)
					}
					<-returned
					for n := 0; r.counts(expr).Pending > 0 && n < 500; n++ {
						time.Sleep(10 * time.Millisecond)
					}
					r.want(expr, map[bool]string{true: once, false: "0/1 open 0 lost 0"}[fails])
				})
			})
		}
	}
}
