package engine

import (
	"math/rand/v2"
	"sync"

	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

const (
	// requestCost is what a request counts towards Limits.Held before it has any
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
	requestState
	forest tree.Forest
	// spans lists the request's members of the shards' span tables.
	spans []tree.ID
	// halves is set if a middleware has seen the request, and kept for reuse.
	halves *halves
}

type requestState struct {
	claimed bool
	// open counts the spans that have not ended, and the middleware.
	open int
	cost int64

	// served says that a middleware has seen the request, and http of which kind.
	served, http bool
	// entryID and trace name the entry span, if one is recorded.
	entryID  tree.ID
	trace    trace.TraceID
	isServer bool
	// name is that of a server span as it started, and "" for a consumer span.
	name string
	told told
	// entryRead says that rules have read the entry span, so no middleware can join.
	entryRead bool
	// unsampled says that the request has a trace which nobody records.
	unsampled bool
	// late says that these spans belong to a request that has finished, and
	// atEnd that they are children of its entry, so that all else came before them.
	late, atEnd bool
	// hasEvents says that nodes may wait for [tree.Forest.Adopt].
	hasEvents bool
	// whole says that the request is a sequence, whatever keys it has.
	whole bool
	// lent says that the forest is not for reuse: see Engine.redeem.
	lent bool
	// pinned says that the trace's keyed sequence is waiting for the request.
	pinned bool

	// Under home.mu.
	home         *shard
	prev, next   *request
	began, ended markov.Instant
	serial       uint64 // orders the requests in all inboxes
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

func (e *Engine) newRequest() *request {
	r := e.pool.Get().(*request)
	r.open = 1
	return r
}

// launch puts a new request without a span in flight. If there is no room, it
// returns the zero handle.
func (e *Engine) launch(r *request, now markov.Instant) handle {
	h := r.handle()
	s := &e.shards[rand.N(len(e.shards))]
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
func (e *Engine) recycle(r *request) {
	if r.home != nil {
		r.home.held.Add(-r.cost)
	}
	if r.forest.Size()+len(r.spans) > maxPooled {
		// A context may hold a handle for long.
		r.forest, r.spans, r.halves = tree.Forest{}, nil, nil
		return
	}
	if r.served {
		r.halves.reset()
	}
	if r.lent {
		r.forest = tree.Forest{}
	}
	r.requestState = requestState{}
	r.forest.Reset()
	r.spans = r.spans[:0]
	e.pool.Put(r)
}

// settle unlocks r after a change that added grown items to it. It finishes the
// request if nothing of it is open, and sheds it if it has passed a limit.
func (e *Engine) settle(r *request, grown int) {
	why := reasons
	if r.open > 0 {
		r.cost += int64(grown)
		if held := r.home.held.Add(int64(grown)); r.cost-requestCost > int64(e.cfg.Limits.Length) {
			why = DropLength
		} else if held > e.budget {
			why = DropMemory
		} else {
			r.mu.Unlock()
			return
		}
	}
	r.claim()
	r.mu.Unlock()
	if why == reasons {
		e.finish(r)
	} else {
		e.shed(r, why)
	}
}

// add puts f in the request of h, and closes that many of its open parts. If the
// request is gone, it reports false.
func (e *Engine) add(h handle, f *tree.Forest, closed int, unsampled bool) bool {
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

// finish counts a claimed request, or passes it on to its key.
func (e *Engine) finish(r *request) {
	if r.served {
		r.halves.addEntry(e.rules, r)
	} else if r.hasEvents && r.entryID != (tree.ID{}) {
		r.forest.Adopt(r.entryID)
	}
	e.classify(r)
	if r.forest.Size() > e.cfg.Limits.Length {
		e.shed(r, DropLength)
		return
	}
	if e.cfg.Stream || e.keyed && !r.whole {
		e.post(r)
		return
	}

	s := e.leave(r)
	t := s.tallies[traced]
	t.Finish(r.began)
	if r.late {
		e.late(t, &r.forest, r.began, r.atEnd && !e.needs.After)
	} else {
		s.feeder.whole(&s.buffers, r)
	}
	s.mu.Unlock()
	e.recycle(r)
}

// classify decides whether r lacks spans because it was not sampled, or just has
// none. An HTTP middleware outside the tracer's cannot see which, and neither can
// it be told before the first span.
func (e *Engine) classify(r *request) {
	switch {
	case len(r.spans) > 0:
		r.unsampled = false
	case r.unsampled:
		note(&e.sawUnsampled)
	default:
		r.unsampled = r.http && (e.sawOutside.Load() || !e.sawSpan())
	}
}

// post leaves a claimed request in its shard's inbox. It stays in flight.
func (e *Engine) post(r *request) {
	cost := int64(requestCost + r.forest.Size())
	held := r.home.held.Add(cost - r.cost)
	r.cost, r.ended, r.serial = cost, e.clock(), e.serial.Add(1)

	s := e.leave(r)
	s.inbox = append(s.inbox, message{request: r})
	waiting := len(s.inbox)
	s.mu.Unlock()
	if waiting%256 == 0 && (waiting >= 4096 || held > e.budget/2) {
		e.hurry()
	}
}

// shed gives up a claimed request. It stands as a lost trial of every term, and
// as one more for each that its symbols could have opened.
func (e *Engine) shed(r *request, why Reason) {
	e.Drop(why, 1)
	s := e.leave(r)
	t := s.tallies[traced]
	t.Finish(r.began)
	s.lose(r.began)
	e.missRequest(t, &r.forest, r.began)
	if r.pinned {
		s.inbox = append(s.inbox, message{trace: r.trace, pins: -1})
	}
	s.mu.Unlock()
	e.recycle(r)
}

// leave takes a claimed request out of the shards, and returns its home, locked.
func (e *Engine) leave(r *request) *shard {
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
	home.unlink(r)
	return home
}

// removeStrays takes r's spans out of the shards other than its home.
func (e *Engine) removeStrays(r *request) {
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
func (e *Engine) getScratch() *tree.Forest { return e.scratch.Get().(*tree.Forest) }

func (e *Engine) putScratch(f *tree.Forest) {
	if f.Size() <= maxPooled {
		f.Reset()
		e.scratch.Put(f)
	}
}
