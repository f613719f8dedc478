package operations

import "slices"

// Unnamed is the name of a service's pool: the operation that stands for the
// spans that have no position under their own names, as when those hold ids.
const Unnamed = "(unnamed)"

func (o *operation) pooled() bool { return o.Operation == Unnamed }

// recentNames is how many other names a pool reads before it reads one again. A
// real name that is on its way through the gate is then too small a part of the
// pool to pass for a change of it.
const recentNames = 64

// recent has the hashes of the names that a pool read last, with their traces.
type recent struct {
	names  [recentNames]uint64
	traces [recentNames]int64
	next   int
}

// repeats reports whether a name was lately read in another trace, and else notes it.
func (r *recent) repeats(name uint64, trace int64) bool {
	if i := slices.Index(r.names[:], name); i >= 0 {
		return r.traces[i] != trace
	}
	r.names[r.next], r.traces[r.next], r.next = name, trace, (r.next+1)%recentNames
	return false
}

// locate gives a call its position under a caller, or as an entry: its own, or
// else that of the pool, or none.
func (w *Watcher) locate(c *call, parent *position) {
	if c.at = w.positionOf(w.identified[c.span], parent); c.at != nil {
		return
	}
	s := &w.spans[c.span]
	if c.at = w.positionOf(w.operationOf(&Span{Service: s.Service, Name: Unnamed}), parent); c.at != nil {
		c.unread = c.at.recent.repeats(w.gate.hash(nameOf(s)), w.counts.Traces)
	}
}

// mixed reports whether p is a pool of requests, whose kinds cannot be told apart.
func (p *position) mixed() bool { return p.op.pooled() && (p.parent == nil || p.parent.router) }

// judges reports whether a rise is tested of an answer about p's calls. Which
// calls are made is the mix of requests at a router or a pool of requests. That a
// pool is called at all counts as a new call, and an id is called while it has its time.
func (p *position) judges(s subject) bool {
	if s.kind == called && s.level == 0 && (s.at.op.pooled() || s.at.passing()) {
		return false
	}
	return !s.kind.ofCalls() || !p.mixed() && (!p.router || s.kind == idle)
}
