package live

import (
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
	"github.com/otelmon/otelmon-go/otelmon/internal/report"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
)

// Ticket stands for a request or trace that the caller assembles itself. It is in
// flight until it is passed to Deliver or Lose, or outlives Config.Age.
type Ticket struct {
	handle
	Began symbol.Instant
}

// Hold begins a request or trace that the caller assembles itself.
func (e *Source) Hold() Ticket {
	now := e.clock()
	return Ticket{e.launch(e.newRequest(e.plan.Load()), now), now}
}

// Deliver counts f as the whole of the ticket's request. It keeps nothing of f. If counting
// has fallen behind, it waits for that.
func (e *Source) Deliver(t Ticket, f *tree.Forest, id trace.TraceID) {
	if r := e.redeem(t, f); r != nil {
		if r.trace, r.sampled, r.forest.Detailed = id, true, f.Detailed; e.finish(r) {
			e.Tick()
		}
	}
}

// DeliverLate accounts for spans and events whose request was delivered without them. It
// keeps late, and nothing of f.
func (e *Source) DeliverLate(f *tree.Forest, id trace.TraceID, late *engine.Late) {
	if r := e.redeem(e.Hold(), f); r != nil {
		r.trace, r.late = id, late
		e.finish(r)
	}
}

// Lose gives up the ticket's request, of which f is what has come.
func (e *Source) Lose(t Ticket, f *tree.Forest, why report.Reason) {
	if r := e.redeem(t, f); r != nil {
		e.shed(r, why)
	}
}

// LoseRest accounts for more of a request that has been lost, and counted as dropped.
func (e *Source) LoseRest(f *tree.Forest) { e.miss(f, engine.Usual) }

// redeem claims the ticket's request and lends it f. If the request has been shed,
// it accounts for f and returns nil.
//
// Many tickets are out at once, so none may keep the memory of an earlier one.
func (e *Source) redeem(t Ticket, f *tree.Forest) *request {
	r := t.lock()
	if r == nil {
		e.missAll(f)
		return nil
	}
	r.claim()
	r.mu.Unlock()
	detailed := r.forest.Detailed
	r.lent, r.forest = true, *f
	r.forest.Detailed = detailed
	return r
}
