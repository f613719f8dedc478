package engine

import (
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

// redeem claims the ticket's request and gives it f. If the request has been shed,
// it accounts for f and returns nil.
//
// Many tickets are out at once, so none may keep the memory of an earlier one.
// Unless the request will wait in an inbox, it uses f itself.
func (e *Engine) redeem(t Ticket, f *tree.Forest) *request {
	r := t.lock()
	if r == nil {
		e.missAll(f)
		return nil
	}
	r.claim()
	r.mu.Unlock()
	if r.lent = true; e.keyed {
		r.forest.Append(f)
	} else {
		r.forest = *f
	}
	return r
}
