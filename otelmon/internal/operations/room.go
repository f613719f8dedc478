package operations

import (
	"cmp"
	"maps"
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/internal/sightings"
)

const (
	// Room is made at most once in roomEvery traces, until one part in roomParts
	// of each table is free.
	roomEvery, roomParts = 256, 8
	// An operation gives way only to one that is so many times as busy.
	busier = 2
	// An entry is forgotten after so long without a request. A monthly job stays.
	forgetAfter = 35 * day
)

// A use counts the traces that something came in. Traces go by serial number.
type use struct{ first, latest, traces int64 }

func (u *use) note(trace int64) {
	if u.latest != trace {
		u.latest, u.traces = trace, u.traces+1
	}
}

// rate is its share of all traces since its first. That sinks for an id that has
// had its time, and not for a job that runs every night.
func (u *use) rate(now int64) float64 { return float64(u.traces) / float64(now-u.first+1) }

// A share is a position's part of the chance of false drift. The next position
// to have it goes on after the traces that it has paid for, so the parts add up
// however often positions are replaced.
type share struct {
	index int
	spent int64
}

// room is what is needed to give the places of quiet operations to busier ones.
type room struct {
	// waiting has those that found no place. Each wears down another in its slot.
	waiting [1024]struct {
		hash uint64
		use
	}
	demand float64 // the rate of the busiest that has waited long enough
	made   int64   // the trace at which room was last made
	aged   int64   // when idle operations were last looked for, by the clock
	shares []share // of the positions that have gone
}

// wait notes that an operation, or a position of it, found no place.
func (r *room) wait(hash uint64, trace int64) {
	slot := &r.waiting[hash*0x9e3779b97f4a7c15>>32%uint64(len(r.waiting))]
	if slot.hash != hash {
		if slot.traces--; slot.traces > 0 {
			return
		}
		slot.hash, slot.use = hash, use{first: trace}
	}
	if slot.note(trace); slot.traces >= sightings.Enough {
		r.demand, slot.use = max(r.demand, slot.rate(trace)), use{first: trace}
	}
}

// makeRoom forgets the quietest operations, with all that lies under them, if a
// busier one is waiting. It is called between traces.
func (w *Watcher) makeRoom() {
	now := w.counts.Traces
	if w.room.demand == 0 || now-w.room.made < roomEvery || !w.learns(nil) {
		return
	}
	quiet := slices.DeleteFunc(slices.Clone(w.operations), func(op *operation) bool {
		return op.vacant || busier*op.use.rate(now) > w.room.demand
	})
	w.room.demand, w.room.made = 0, now
	slices.SortStableFunc(quiet, func(a, b *operation) int { return cmp.Compare(a.use.rate(now), b.use.rate(now)) })
	places := map[*operation][]*position{}
	for _, p := range w.positions {
		places[p.op] = append(places[p.op], p)
	}
	positions := len(w.positions)
	for _, op := range quiet {
		if len(w.byName) <= maxOperations-maxOperations/roomParts && positions <= maxPositions-maxPositions/roomParts {
			break
		}
		op.vacant = true
		delete(w.byName, op.Name)
		delete(w.entries, op)
		for _, p := range places[op] {
			positions -= p.remove()
		}
	}
	w.dropPositions()
	w.dropOperations()
	w.changes++
}

// forgetIdle forgets, once an hour, the entries that no request has reached for long,
// and the operations that are then in no place. One that comes back is new, which is
// no drift. A callee keeps its place while its caller does, as a new call would be drift.
func (w *Watcher) forgetIdle() {
	if w.clock-w.room.aged < periodLength || !w.learns(nil) {
		return
	}
	w.room.aged = w.clock
	w.changes++ // a saved model has the idle times
	idle := func(op *operation) bool { return !op.vacant && w.clock-op.seen > forgetAfter }
	if !slices.ContainsFunc(w.operations, idle) {
		return
	}
	placed := map[*operation]bool{}
	for _, p := range w.positions { // callers come first
		switch {
		case p.gone:
		case idle(p.op) && p.parent == nil:
			p.remove()
			delete(w.entries, p.op)
		case idle(p.op) && p.parent.router && p.parent.ways() > fewestWays:
			p.remove()
		default:
			placed[p.op], placed[p.via] = true, true
		}
	}
	for _, op := range w.operations {
		if idle(op) && !placed[op] {
			op.vacant = true
			delete(w.byName, op.Name)
		}
	}
	w.dropPositions()
	w.dropOperations()
}

// remove marks p and all under it as gone, and returns how many were not yet.
func (p *position) remove() int {
	if p.gone {
		return 0
	}
	p.gone = true
	n := 1
	for _, c := range p.children {
		n += c.remove()
	}
	return n
}

func isGone(p *position) bool { return p.gone }

func (w *Watcher) dropPositions() {
	for _, p := range w.positions {
		if p.gone {
			w.room.shares = append(w.room.shares, share{p.share.index, p.share.spent + slices.Max(p.judged[:])})
		} else if slices.ContainsFunc(p.children, isGone) {
			// The orders of the period name the callees, so it ends here.
			if w.learns(p) && !p.pending() {
				w.takeIn(p)
			}
			p.endPeriod(w.clock, false)
			p.dropCallees()
		}
		if p.via != nil && p.via.vacant {
			p.via = nil
		}
	}
	w.positions = slices.DeleteFunc(w.positions, isGone)
	for i, p := range w.positions {
		p.index = i
	}
}

// dropCallees makes the reference expect what it will see without the callees
// that are gone: their calls are new ones, and others come last in their stead.
func (p *position) dropCallees() {
	var calls, lasts float64
	for _, c := range p.children {
		if c.gone && !c.op.pooled() {
			calls, lasts = calls+c.ladders[called][0].rate(), lasts+c.ladders[last][0].Yes
		}
	}
	p.children = slices.DeleteFunc(p.children, isGone)
	p.ladders[unlisted][0].raise(calls)
	for _, c := range p.children {
		q := &c.ladders[last][0]
		q.raise(lasts / max(1, q.Of))
	}
}

// raise adds to the rate of the reference.
func (q *question) raise(rate float64) {
	for _, c := range []*count{&q.count, &q.High} {
		c.Yes = min(c.Of, c.Yes+rate*c.Of)
	}
	q.rise = nil
}

// dropOperations takes the vacant operations out of the orders of the others.
func (w *Watcher) dropOperations() {
	vacant := func(index uint16) bool { return w.operations[index].vacant }
	w.orderRoom = maxOrderCalls
	for i, op := range w.operations {
		if op.vacant {
			w.operations[i] = &operation{index: i, vacant: true}
			continue
		}
		maps.DeleteFunc(op.concurrent, func(index uint16, _ bool) bool { return vacant(index) })
		orders := map[string]int{}
		for order, n := range op.orders {
			calls := op.arrange(slices.DeleteFunc(decodeOrder(order), vacant))
			if orders[string(encodeOrder(nil, calls))] += n; len(calls) < len(order)/2 {
				op.automaton, op.arcs, op.learnedFrom = nil, nil, 0
			}
		}
		op.orders = orders
		for order := range orders {
			w.orderRoom -= len(order) / 2
		}
	}
}
