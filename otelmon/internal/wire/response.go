// Package wire works out what the client of an HTTP or RPC request saw, which is
// not always what the handler said, and describes the request as otelhttp does.
package wire

import (
	"context"
	"errors"
	"net/http"
	"os"
	"reflect"
	"strconv"
	"sync"
	"time"
)

// Answer is how a request ended for its client.
type Answer struct {
	Code   int
	Failed bool
	// Bytes is the size of the body that the handler wrote.
	Bytes int64
}

// Response watches the answer to one HTTP request.
type Response struct {
	w           http.ResponseWriter
	ctx         context.Context
	deadline    *Deadline // that of an RPC client
	timeout     *Deadline // the server's WriteTimeout
	grpc, http1 bool

	mu       sync.Mutex
	answer   Answer
	buffered bool // something was written after the last flush
	// writeBy is the connection's write deadline, or zero. Unless exact, it is
	// the server's WriteTimeout, which others may have moved unseen.
	writeBy time.Time
	exact   bool
	// waiting is called when a late answer comes.
	waiting func()
}

// Watch returns the writer for the handler of r. It has all the abilities of w.
func (s *Response) Watch(w http.ResponseWriter, r *http.Request) http.ResponseWriter {
	s.w, s.ctx, s.writeBy = w, r.Context(), writeDeadline(r.Context())
	s.http1 = r.ProtoMajor == 1
	if !s.writeBy.IsZero() {
		s.timeout = WatchDeadline(s.ctx, s.writeBy)
	}
	s.watchRPC(r)
	return withAbilities(writer{s})
}

// writeDeadline returns when the WriteTimeout of the server of ctx passes for a
// request that begins now, or the zero time if there is none.
func writeDeadline(ctx context.Context) time.Time {
	if server, ok := ctx.Value(http.ServerContextKey).(*http.Server); ok && server.WriteTimeout > 0 {
		return time.Now().Add(server.WriteTimeout)
	}
	return time.Time{}
}

// sent notes a write. The first code counts, but for the informational ones.
func (s *Response) sent(code int, bytes int64, err error) {
	if code < http.StatusOK && code != http.StatusSwitchingProtocols {
		return
	}
	s.mu.Lock()
	a := &s.answer
	switch {
	case errors.Is(err, http.ErrHandlerTimeout):
		a.Code = http.StatusServiceUnavailable
	case a.Code == 0:
		a.Code, s.buffered = code, true
	}
	a.Failed = a.Failed || a.Code >= http.StatusInternalServerError || errors.Is(err, os.ErrDeadlineExceeded) && !s.left()
	a.Bytes += bytes
	s.buffered = s.buffered || bytes > 0
	waiting := s.waiting
	s.mu.Unlock()
	if waiting != nil {
		waiting()
	}
}

func (s *Response) flushed() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.late() && s.buffered {
		// The server cancels the context when a write fails.
		if s.ctx.Err() == nil {
			s.writeBy = time.Time{}
		} else {
			s.answer.Failed = true
		}
	}
	s.buffered = false
}

func (s *Response) setWriteBy(at time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.writeBy, s.exact = at, true
}

// late reports whether the write deadline has passed for a client that waited. s.mu is held.
func (s *Response) late() bool {
	return !s.writeBy.IsZero() && time.Now().After(s.writeBy) && !s.left()
}

// left reports whether the client left well before the WriteTimeout. s.mu is held.
func (s *Response) left() bool { return !s.exact && s.timeout.leftEarly() }

func (s *Response) current() Answer {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.answer
}

// End returns the answer once the handler has returned or panicked. If it is not
// final, a handler around this one may yet change it: call [Response.Await].
func (s *Response) End(returned bool) (a Answer, final bool) {
	failed := s.rpcFailed() || !returned || s.missedWriteDeadline()
	if s.timeout != nil {
		s.timeout.stop()
	}
	expired := errors.Is(s.ctx.Err(), context.DeadlineExceeded)
	final = true
	switch code := s.current().Code; {
	case code == 0 && expired:
		// Whoever set the deadline answers, as http.TimeoutHandler does.
		s.sent(http.StatusServiceUnavailable, 0, nil)
	case code == 0 && !returned:
		s.sent(http.StatusInternalServerError, 0, nil)
	case code == 0:
		final = failed || !answersLater(s.w)
	case expired && !failed:
		final = s.askTimeoutHandler()
	}
	a = s.current()
	a.Failed = a.Failed || failed
	if a.Code == 0 {
		a.Code = http.StatusOK
	}
	return a, final
}

// patience is how long Await waits for an answer that takes microseconds.
const patience = time.Second

// Await calls done once with the final answer, from any goroutine.
func (s *Response) Await(done func(Answer)) {
	finish := sync.OnceFunc(func() {
		a := s.current()
		if a.Code == 0 {
			a.Code = http.StatusOK
		}
		done(a)
	})
	base := innermost(s.w)
	timer := time.AfterFunc(patience, func() {
		if isTimeoutWriter(base) { // which is safe to write to at any time
			_, err := base.Write(nil)
			s.sent(http.StatusOK, 0, err)
		}
		finish()
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiting = func() { timer.Stop(); finish() }
}

// askTimeoutHandler finds out whether an [http.TimeoutHandler] around the handler
// has given up on it, and reports whether that is settled. Only a write tells, and
// the deadline that has passed may be another's.
func (s *Response) askTimeoutHandler() (final bool) {
	gaveUp := func() bool {
		_, err := s.w.Write(nil)
		s.sent(http.StatusOK, 0, err)
		return s.current().Failed
	}
	if s.current().Failed || gaveUp() || !isTimeoutWriter(innermost(s.w)) {
		return true
	}
	time.Sleep(time.Millisecond) // the same deadline has only just woken it
	return gaveUp()
}

// missedWriteDeadline reports whether the rest of the answer is too late to be sent.
func (s *Response) missedWriteDeadline() bool {
	s.mu.Lock()
	late, exact, buffered, a := s.late(), s.exact, s.buffered, s.answer
	s.mu.Unlock()
	switch _, flushes := innermost(s.w).(http.Flusher); {
	case !late:
		return false
	case a.Code == 0:
		return true
	case !buffered:
		// The end of the body is still to be sent, unless HTTP/1 has sent its length.
		return !s.http1 || s.w.Header().Get("Content-Length") != strconv.FormatInt(a.Bytes, 10)
	case exact || !flushes:
		return true
	}
	// Only the connection knows whether an outer handler has moved the deadline.
	if _, err := s.w.Write(nil); errors.Is(err, http.ErrHijacked) {
		return false
	}
	return http.NewResponseController(s.w).Flush() != nil || s.ctx.Err() != nil
}

type wrapper interface{ Unwrap() http.ResponseWriter }

func innermost(w http.ResponseWriter) http.ResponseWriter {
	for {
		outer, ok := w.(wrapper)
		if !ok {
			return w
		}
		w = outer.Unwrap()
	}
}

func isTimeoutWriter(w http.ResponseWriter) bool {
	return w != nil && reflect.TypeOf(w).String() == "*http.timeoutWriter"
}

// answersLater recognises echo's writer. echo writes a handler's error after all
// middleware has returned, through the writer that the handler had.
func answersLater(w http.ResponseWriter) bool {
	for {
		if _, ok := w.(interface {
			Before(func())
			After(func())
		}); ok {
			return true
		}
		outer, ok := w.(wrapper)
		if !ok {
			return false
		}
		w = outer.Unwrap()
	}
}
