package live

import (
	"math/rand/v2"
	"sync"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/count"
	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
	"github.com/otelmon/otelmon-go/otelmon/internal/list"
	"github.com/otelmon/otelmon-go/otelmon/internal/operations"
	"github.com/otelmon/otelmon-go/otelmon/internal/report"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
)

const (
	// requestCost is what a request counts towards Config.Held before it has any
	// symbol. It takes about as much memory as that many spans.
	requestCost = 8
	// A request that grew larger than maxPooled is left to the garbage collector.
	maxPooled = 1024
)

// request is an entry span with its descendants, while they come in. Requests
// are reused, so others refer to one by a handle. Whoever claims a request owns
// it from then on, and must finish or shed it.
type request struct {
	mu         sync.Mutex
	generation uint64
	random     rand.PCG
	requestState
	forest tree.Forest
	// spans lists the request's members of the shards' span tables.
	spans []tree.ID
	// entryViews is set if a middleware has seen the request, and kept for reuse.
	entryViews *entryViews
	// timings has the spans that have ended, if the request is timed.
	timings []operations.Span
	// posted is what the engine gets of a request in an inbox.
	posted engine.Request
}

// requestState is what starts afresh with each use of a request.
type requestState struct {
	claimed bool
	// open counts the spans that have not ended, and the middleware.
	open int
	cost int64

	edition count.Edition
	// lot picks requests at random, and drawn says that it is low enough for the sample.
	lot   float64
	drawn bool

	trace trace.TraceID
	part  engine.Part
	// late is set if these spans belong to a request that has finished.
	late *engine.Late
	// unsampled says that the request has a trace which nobody records.
	unsampled bool
	// sampled says that a backend gets its trace.
	sampled bool
	// timed says that the learner wants the names and times of its spans.
	timed bool
	// pinned says that the trace's keyed sequence is waiting for the request.
	pinned bool

	// What each way in has given. A request may come by several.
	entrySpan  entrySpan
	middleware middleware
	handler    handlerNotes
	// hasEvents says that Emit or a logger gave nodes, which wait for [tree.Forest.Adopt].
	hasEvents bool
	// lent says that the forest came with a [Ticket], and is not for reuse.
	lent bool

	shardPlace
}

// entrySpan is what the span processor knows of a request's entry span, if one is recorded.
type entrySpan struct {
	id tree.ID
	// isServer holds for a consumer span too, whose name is "". A server span has the name
	// that it started with.
	isServer bool
	name     string
	// read says that rules have read the span, so no middleware can join.
	read bool
	// due, unless zero, is the time by the system's clock from which the client may have
	// given up on the answer.
	due symbol.Instant
}

// middleware is the kind of middleware that has seen a request.
type middleware uint8

const (
	noMiddleware middleware = iota
	httpMiddleware
	otherMiddleware // an interceptor, or StartRequest
)

func (r *request) served() bool { return r.middleware != noMiddleware }

// shardPlace is a request's place in its shard, and under home.mu.
type shardPlace struct {
	home   *shard
	link   list.Link[request]
	began  symbol.Instant
	serial uint64 // orders the requests in all inboxes
}

// handle refers to a request until that is claimed.
type handle struct {
	request    *request
	generation uint64
}

// lock returns the request, locked, or nil if it has been claimed.
func (h handle) lock() *request {
	r := h.request
	if r == nil {
		return nil
	}
	r.mu.Lock()
	if r.generation != h.generation {
		r.mu.Unlock()
		return nil
	}
	return r
}

func (r *request) handle() handle { return handle{r, r.generation} }

// claim ends all handles. r.mu is held.
func (r *request) claim() {
	r.claimed = true
	r.generation++
}

func (e *Source) newRequest(p *plan) *request {
	r := e.pool.Get().(*request)
	e.drawLot(r)
	r.open, r.edition, r.timed, r.forest.Detailed = 1, p.edition, e.wantsTrace(r.lot), p.rules.Allowance.Take()
	return r
}

func (e *Source) drawLot(r *request) {
	r.lot = float64(r.random.Uint64()>>11|1) / (1 << 53) // never 0 or 1
	r.drawn = r.lot < e.engine.Bar()
}

// launch puts a new request without a span in flight. If there is no room, it
// returns the zero handle.
func (e *Source) launch(r *request, now symbol.Instant) handle {
	h := r.handle()
	s := &e.shards[r.random.Uint64()&uint64(len(e.shards)-1)]
	s.mu.Lock()
	admitted := s.admit(r, now)
	s.mu.Unlock()
	if !admitted {
		e.recycle(r)
		return handle{}
	}
	return h
}

// recycle ends the life of a claimed request, or of one that was never admitted.
func (e *Source) recycle(r *request) {
	if r.home != nil {
		r.home.held.Add(-r.cost)
	}
	if r.forest.Size()+len(r.spans) > maxPooled {
		// A context may hold a handle for long.
		r.forest, r.spans, r.entryViews, r.timings = tree.Forest{}, nil, nil, nil
		return
	}
	if r.served() {
		r.entryViews.reset()
	}
	if r.lent {
		r.forest = tree.Forest{}
	}
	r.requestState = requestState{}
	r.forest.Reset()
	clear(r.timings)
	r.spans, r.timings = r.spans[:0], r.timings[:0]
	e.pool.Put(r)
}

// settle unlocks r after a change that added grown items to it. It finishes the
// request if nothing of it is open, and sheds it if it has passed a limit.
func (e *Source) settle(r *request, grown int) {
	why := report.Reasons
	if r.open > 0 {
		r.cost += int64(grown)
		if held := r.home.held.Add(int64(grown)); r.cost-requestCost > int64(e.cfg.Limits.Length) {
			why = report.DropLength
		} else if held > e.budget {
			why = report.DropMemory
		} else {
			r.mu.Unlock()
			return
		}
	}
	r.claim()
	r.mu.Unlock()
	if why == report.Reasons {
		e.finish(r)
	} else {
		e.shed(r, why)
	}
}

// add puts f in the request of h, and closes that many of its open parts. If the
// request is gone, it reports false.
func (e *Source) add(h handle, f *tree.Forest, closed int, unsampled bool) bool {
	r := h.lock()
	if r == nil {
		return false
	}
	r.forest.Append(f)
	r.open -= closed
	r.hasEvents = r.hasEvents || closed == 0
	r.unsampled = r.unsampled || unsampled
	e.settle(r, f.Size())
	return true
}

// finish leaves a claimed request for the next tick, and reports whether that is overdue.
func (e *Source) finish(r *request) (behind bool) {
	p := e.plan.Load()
	if r.served() {
		r.entryViews.addEntry(p.rules, r)
	} else if r.hasEvents && r.entrySpan.id != (tree.ID{}) {
		r.forest.Adopt(r.entrySpan.id)
	}
	e.classify(r)
	if r.forest.Size() > e.cfg.Limits.Length {
		e.shed(r, report.DropLength)
		return false
	}
	if r.timed {
		e.teach(r)
	}
	ended := e.roughly(p)
	if p.joins || r.late != nil {
		return e.post(r, ended)
	}

	s := e.leave(r)
	s.slowest = max(s.slowest, time.Duration(ended-r.began))
	size := s.size()
	if size < full {
		s.keep(r, p)
	} else {
		s.lose(r, report.DropMemory)
	}
	manyDrawn := r.drawn && len(s.drawn) == manyDrawn
	s.mu.Unlock()
	e.recycle(r)
	if size >= crowded || manyDrawn {
		e.hurry()
	}
	return size >= crowded
}

// classify decides whether r lacks spans because it was not sampled, or just has
// none. An HTTP middleware outside the tracer's cannot see which, and neither can
// it be told before the first span.
func (e *Source) classify(r *request) {
	switch {
	case len(r.spans) > 0:
		r.unsampled = false
	case r.unsampled:
		e.sawUnsampled.Note()
	default:
		r.unsampled = r.middleware == httpMiddleware && (e.sawOutside.Seen() || !e.sawSpan())
	}
}

// post leaves a claimed request in its shard's inbox, and reports whether a tick is overdue.
func (e *Source) post(r *request, ended symbol.Instant) (behind bool) {
	if r.lent {
		lent := r.forest
		r.forest = tree.Forest{}
		r.forest.Append(&lent)
	}
	if e.plan.Load().timed && e.cfg.Now != nil && len(r.spans) > 0 {
		restamp(&r.forest, r.began)
	}
	r.posted = r.describe(ended)
	cost := int64(requestCost + r.forest.Size())
	held := r.home.held.Add(cost - r.cost)
	r.cost, r.serial = cost, e.serial.Add(1)

	s := e.leave(r)
	s.slowest = max(s.slowest, time.Duration(ended-r.began))
	s.inbox = append(s.inbox, r)
	waiting := len(s.inbox)
	s.mu.Unlock()
	if behind = waiting%256 == 0 && (waiting >= 4096 || held > e.budget/2); behind {
		e.hurry()
	}
	return behind
}

func (r *request) describe(ended symbol.Instant) engine.Request {
	return engine.Request{
		Forest: &r.forest, Origin: r.origin(), Began: r.began, Ended: ended,
		Unsampled: r.unsampled, Part: r.part, Late: r.late, Edition: r.edition, Lot: r.lot,
	}
}

// shed gives up a claimed request.
func (e *Source) shed(r *request, why report.Reason) {
	s := e.leave(r)
	s.lose(r, why)
	s.mu.Unlock()
	e.recycle(r)
}

// lose makes a request that has left stand as a lost trial of every term, and as one more
// for each that its symbols could have opened. s.mu is held.
func (s *shard) lose(r *request, why report.Reason) {
	s.source.Dropped.Add(why, 1)
	s.lost.add(r.began, 1)
	s.miss(&r.forest, r.began, r.part, why == report.DropAge || why == report.DropLength)
	if r.pinned {
		s.pins = append(s.pins, pin{r.trace, -1})
	}
}

// missAll accounts for what came after its request had been shed.
func (e *Source) missAll(f *tree.Forest) {
	if len(f.Symbols())+len(f.Numbers()) > 0 {
		e.Dropped.Add(report.DropLate, 1)
		e.miss(f, engine.Usual)
	}
}

func (e *Source) miss(f *tree.Forest, part engine.Part) {
	now := e.clock()
	s := &e.shards[rand.N(len(e.shards))]
	s.mu.Lock()
	s.miss(f, now, part, false)
	s.mu.Unlock()
}

// lateness describes what comes after its request has finished. atEnd says that it belongs
// to the entry span, so that all else came before it.
func (e *Source) lateness(atEnd bool) *engine.Late {
	if atEnd && !e.plan.Load().needs.After {
		return &lateAtEnd
	}
	return &lateAnywhere
}

var lateAnywhere, lateAtEnd = engine.Late{}, engine.Late{Last: true}

// leave takes a claimed request out of the shards, and returns its home, locked.
func (e *Source) leave(r *request) *shard {
	home := r.home
	home.mu.Lock()
	strays := false
	for _, id := range r.spans {
		if e.shardOf(id.Trace) == home {
			home.spans.remove(id)
		} else {
			strays = true
		}
	}
	if strays {
		home.mu.Unlock()
		e.removeStrays(r)
		home.mu.Lock()
	}
	r.link.Remove()
	home.flights.add(r.began, -1)
	return home
}

// removeStrays takes r's spans out of the shards other than its home.
func (e *Source) removeStrays(r *request) {
	for _, id := range r.spans {
		if s := e.shardOf(id.Trace); s != r.home {
			s.mu.Lock()
			s.spans.remove(id)
			s.mu.Unlock()
		}
	}
}

// getScratch returns a forest for rules to read one span or event into, outside
// all locks.
func (e *Source) getScratch() *tree.Forest { return e.scratch.Get().(*tree.Forest) }

func (e *Source) putScratch(f *tree.Forest) {
	if f.Size() <= maxPooled {
		f.Reset()
		e.scratch.Put(f)
	}
}
