package live

import (
	"math/rand/v2"
	"sync/atomic"

	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
	"github.com/otelmon/otelmon-go/otelmon/internal/report"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
)

// Arrival is a moment at which requests or traces begin that the caller assembles itself, such
// as that of a batch. They may be very many, so they share it, and cost the source no memory.
type Arrival struct {
	// anchor holds back the watermark. It is claimed, so nothing gives it up.
	anchor request
	// holders counts the tickets that are out, and the caller until Done.
	holders atomic.Int64
}

// Ticket stands for one request or trace of an [Arrival]. It is in flight until it is passed to
// Deliver or Lose, which the caller must do once, within Config.Age and before Close.
type Ticket struct {
	arrival *Arrival
	home    *shard
}

// Began returns the time of the ticket's arrival.
func (t Ticket) Began() symbol.Instant { return t.arrival.anchor.began }

// Arrive returns an arrival at this moment.
func (e *Source) Arrive() *Arrival {
	a, s := new(Arrival), &e.shards[rand.N(len(e.shards))]
	a.holders.Store(1)
	r := &a.anchor
	r.claimed, r.edition, r.home = true, e.plan.Load().edition, s
	s.mu.Lock()
	defer s.mu.Unlock()
	r.began = e.clock()
	s.unfinished.PushBack(r, &r.link)
	return a
}

// Hold begins a request or trace.
func (a *Arrival) Hold() Ticket {
	a.holders.Add(1)
	// Where order matters, a tick must not see the anchor gone before it has the request. Else they
	// are spread, so that no batch is counted wholly after those that followed it.
	s := a.anchor.home
	if e := s.source; !e.plan.Load().joins {
		s = &e.shards[rand.N(len(e.shards))]
	}
	s.mu.Lock()
	s.flights.add(a.anchor.began, 1)
	s.mu.Unlock()
	return Ticket{a, s}
}

// Done says that Hold will not be called again.
func (a *Arrival) Done() {
	if s := a.anchor.home; a.holders.Add(-1) == 0 {
		s.mu.Lock()
		a.anchor.link.Remove()
		s.mu.Unlock()
	}
}

// Hold begins a request or trace that arrives by itself.
func (e *Source) Hold() Ticket {
	a := e.Arrive()
	defer a.Done()
	return a.Hold()
}

// Deliver counts f as the whole of the ticket's request. It keeps nothing of f. If counting
// has fallen behind, it waits for that.
func (e *Source) Deliver(t Ticket, f *tree.Forest, id trace.TraceID) {
	r := e.redeem(t, f)
	r.trace, r.sampled = id, true
	behind := e.finish(r)
	if t.arrival.Done(); behind {
		e.Tick()
	}
}

// DeliverLate accounts for spans and events whose request was delivered without them. It
// keeps late, and nothing of f.
func (e *Source) DeliverLate(t Ticket, f *tree.Forest, id trace.TraceID, late *engine.Late) {
	r := e.redeem(t, f)
	r.trace, r.late = id, late
	e.finish(r)
	t.arrival.Done()
}

// Lose gives up the ticket's request, of which f is what has come.
func (e *Source) Lose(t Ticket, f *tree.Forest, why report.Reason) {
	e.shed(e.redeem(t, f), why)
	t.arrival.Done()
}

// LoseRest accounts for more of a request that has been lost, and counted as dropped.
func (e *Source) LoseRest(f *tree.Forest) { e.miss(f, engine.Usual) }

// redeem returns a claimed request that takes the ticket's place in flight, and lends it f.
func (e *Source) redeem(t Ticket, f *tree.Forest) *request {
	r, anchor := e.pool.Get().(*request), &t.arrival.anchor
	r.claimed, r.edition, r.home, r.began = true, anchor.edition, t.home, anchor.began
	e.drawLot(r)
	r.lent, r.forest = true, *f
	return r
}
