package wire

import (
	"cmp"
	"context"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

// BlamesServer reports whether a gRPC code is an error of the server, as otelgrpc
// has it.
func BlamesServer(code uint32) bool {
	const unknown, deadlineExceeded, unimplemented, internal, unavailable, dataLoss = 2, 4, 12, 13, 14, 15
	switch code {
	case unknown, deadlineExceeded, unimplemented, internal, unavailable, dataLoss:
		return true
	default:
		return false
	}
}

// Deadline tells a client whose deadline passed from one that left earlier. Both cancel
// the call, and as the server's copy of the deadline is later by the request's way there,
// the context's error does not say which.
type Deadline struct {
	ctx    context.Context
	at     time.Time
	budget time.Duration
	// spare is how long before the deadline the call was cancelled.
	spare atomic.Int64
	stop  func() bool
}

// jitter is by how much a request commonly takes longer to arrive than its cancellation.
const jitter = 25 * time.Millisecond

// WatchDeadline watches the context of a call that must be answered by at.
func WatchDeadline(ctx context.Context, at time.Time) *Deadline {
	d := &Deadline{ctx: ctx, at: at, budget: time.Until(at)}
	d.stop = context.AfterFunc(ctx, func() { d.spare.Store(int64(time.Until(at))) })
	return d
}

// leftEarly reports whether the client left in the first half of its time. A later
// cancellation may be the deadline's own, on a server that was slow to begin the call.
func (d *Deadline) leftEarly() bool {
	return d != nil && time.Duration(d.spare.Load()) > max(0, d.budget/2)
}

// Missed ends the watch, and reports whether the client has given up at its deadline. A
// nil Deadline is never missed.
func (d *Deadline) Missed() bool {
	if d == nil {
		return false
	}
	d.stop()
	rest := time.Until(d.at)
	if d.ctx.Err() == nil {
		return rest < 0
	}
	return !d.leftEarly() && rest <= max(0, min(max(jitter, d.budget/10), d.budget/2))
}

// Due returns the time from which the client of a request that begins in ctx may not get its
// answer, or the zero time. It is for those who cannot watch the answer itself.
func Due(ctx context.Context) time.Time {
	due := writeDeadline(ctx)
	if at, ok := ctx.Deadline(); ok {
		if at = at.Add(-min(jitter, time.Until(at)/10)); due.IsZero() || at.Before(due) {
			return at
		}
	}
	return due
}

// watchRPC prepares for a call in the gRPC or Connect protocol.
func (s *Response) watchRPC(r *http.Request) {
	var timeout string
	if s.grpc = strings.HasPrefix(first(r.Header, "Content-Type"), "application/grpc"); s.grpc {
		if t := first(r.Header, "Grpc-Timeout"); t != "" {
			timeout = t[:len(t)-1] + grpcUnits[t[len(t)-1]]
		}
	} else if t := first(r.Header, "Connect-Timeout-Ms"); t != "" {
		timeout = t + "ms"
	}
	if timeout == "" {
		return
	}
	if d, err := time.ParseDuration(timeout); err == nil && d > 0 {
		s.deadline = WatchDeadline(s.ctx, time.Now().Add(d))
	}
}

var grpcUnits = map[byte]string{'H': "h", 'M': "m", 'S': "s", 'm': "ms", 'u': "us", 'n': "ns"}

// rpcFailed reports whether a call has failed in a way that its HTTP code hides.
func (s *Response) rpcFailed() bool {
	if missed := s.deadline.Missed(); missed || !s.grpc {
		return missed
	}
	const status = "Grpc-Status"
	h := s.w.Header()
	code, err := strconv.ParseUint(cmp.Or(first(h, status), first(h, http.TrailerPrefix+status)), 10, 32)
	return err == nil && BlamesServer(uint32(code))
}

// first is [http.Header.Get] for a key that is canonical already.
func first(h http.Header, key string) string {
	if values := h[key]; len(values) > 0 {
		return values[0]
	}
	return ""
}
