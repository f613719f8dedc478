package engine

import (
	"math/rand/v2"

	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
)

// Ticket stands for a request or trace that the caller assembles itself. It is in
// flight until it is passed to Deliver or Lose, or outlives Limits.Age.
type Ticket struct{ handle }

// Hold begins a request or trace that the caller assembles itself.
func (e *Engine) Hold() Ticket { return Ticket{e.launch(e.newRequest(), e.clock())} }

// Deliver counts f as the whole of the ticket's request. It keeps nothing of f.
func (e *Engine) Deliver(t Ticket, f *tree.Forest, id trace.TraceID) {
	if r := e.redeem(t, f); r != nil {
		r.trace = id
		e.finish(r)
	}
}

// DeliverLate accounts for spans and events whose request was delivered without
// them. With a key they join their sequence; else they widen the intervals.
func (e *Engine) DeliverLate(f *tree.Forest, id trace.TraceID) {
	if r := e.redeem(e.Hold(), f); r != nil {
		r.trace, r.late = id, true
		e.finish(r)
	}
}

// Lose gives up the ticket's request, of which f is what has come.
func (e *Engine) Lose(t Ticket, f *tree.Forest, why Reason) {
	if r := e.redeem(t, f); r != nil {
		e.shed(r, why)
	}
}

// redeem claims the ticket's request and puts f in it. If the request has been
// shed, it accounts for f and returns nil.
func (e *Engine) redeem(t Ticket, f *tree.Forest) *request {
	r := t.lock()
	if r == nil {
		e.missAll(rand.Uint64(), f)
		return nil
	}
	r.claim()
	r.mu.Unlock()
	r.forest.Append(f)
	return r
}
