package operations

import (
	"cmp"
	"context"
	"slices"
)

// reading is the memory in which a trace is read.
type reading struct {
	layout
	identified []*operation // by span
	time       int64        // when the first entry began
	visited    []*position  // in the order of their first calls
	queue      []call
	ordered    []call
	order      []uint16
	key        []byte
}

// A call is a span in its position. If it comes from another service, carrier is
// the caller's span for it, and span is −1 if it was not answered.
type call struct {
	span, carrier int32
	at            *position
	unread        bool // it only counts as a call of a pool
}

// read puts the spans of a trace in their positions, and counts there the calls
// that say yes to each question. What lies under a span with no position is left out.
func (w *Watcher) read(ctx context.Context, t *Trace) (err error) {
	w.build(t.Spans)
	w.visited, w.queue, w.identified = w.visited[:0], w.queue[:0], w.identified[:0]
	for i := range t.Spans {
		w.identified = append(w.identified, w.operationOf(&t.Spans[i]))
	}
	for n, i := range w.children(noParent) {
		if n == 0 {
			w.time = cmp.Or(t.Began, t.Spans[i].Start)
		}
		c := call{span: i, carrier: i}
		if w.locate(&c, nil); c.at != nil {
			w.queue = append(w.queue, c)
		}
	}
	for next := 0; next != len(w.queue); next++ { // which grows meanwhile
		span, p := w.queue[next].span, w.queue[next].at
		if span < 0 || w.queue[next].unread {
			continue
		}
		w.readSelf(span, p)
		first := len(w.queue)
		w.readCalls(span, p)
		err = cmp.Or(err, w.readOrder(ctx, p, w.queue[first:]))
	}
	w.spans = nil
	return err
}

func (w *Watcher) readSelf(span int32, p *position) {
	if p.asked[slow] == 0 {
		w.visited = append(w.visited, p)
	}
	self := w.selfTime(span)
	if w.crossing(span) >= 0 { // an entry that is itself a client
		self = 0
	}
	p.timed(slow, self, w.learns(p))
	for k := fails; k < called; k++ {
		p.asked[k]++
	}
	if len(w.children(span)) == 0 {
		p.ladders[idle].climb(1, 1)
	}
	if w.failedItself(span) && w.crossing(span) < 0 {
		p.ladders[fails].climb(1, 1)
	}
}

// place returns the call that a child of a span at p stands for, and its operation.
func (w *Watcher) place(child int32, p *position, previous call) (call, *operation) {
	c := call{span: child, carrier: child}
	if callee := w.crossing(child); callee >= 0 {
		c.span = callee
	} else if parent := w.parent[child]; w.crossing(parent) >= 0 {
		c.carrier = parent
	} else if c.at = w.meantFor(child, p, previous); c.at != nil {
		c.span = -1
		return c, c.at.op
	}
	if w.locate(&c, p); c.at != nil && !c.at.op.pooled() && c.carrier != c.span && c.at.via == nil && w.learns(p) {
		c.at.via = w.identified[c.carrier]
	}
	return c, w.identified[c.span]
}

// meantFor returns the callee that a span with no child failed to reach, or nil.
// Many clients give all their spans one name. It is then the callee that is
// missing and most often comes at this point, or the last one, tried again.
func (w *Watcher) meantFor(child int32, p *position, previous call) (callee *position) {
	via := w.identified[child]
	if via == nil || len(w.children(child)) > 0 || p.child(via) != nil {
		return nil
	}
	if previous.span < 0 && previous.at.via == via {
		return previous.at
	}
	siblings, most := w.children(w.parent[child]), -1
	for _, c := range p.children {
		answered := func(sibling int32) bool {
			span := w.crossing(sibling)
			return span >= 0 && w.identified[span] == c.op
		}
		if c.via != via || !w.spans[child].Failed && slices.ContainsFunc(siblings[:min(len(siblings), orderLength)], answered) {
			continue
		}
		if n := p.op.comesAfter(c, previous.at); n > most {
			callee, most = c, n
		}
	}
	return callee
}

// readCalls queues the calls of a span, and counts them.
//
// For the reference, a call is new only the first time. The list only grows, so
// that overstates how often later calls will be. A call of a pool is always new,
// as any may come under its own name the next time.
func (w *Watcher) readCalls(span int32, p *position) {
	first, listed, novel, previous := len(w.queue), true, false, call{}
	for _, i := range w.children(span) {
		c, op := w.place(i, p, previous)
		named := c.at != nil && !c.at.op.pooled()
		if !named || !c.at.listed() {
			listed, novel = false, novel || !named || !c.at.introduced
			p.next[unlisted] = cmp.Or(op, p.next[unlisted])
		}
		if c.at == nil {
			continue
		}
		c.at.inCaller++
		if w.queue = append(w.queue, c); named {
			previous = c
		}
		w.readCrossing(c, w.learns(p))
	}
	if q := &p.ladders[unlisted][0]; !listed {
		if q.excess++; novel {
			q.yes++
		}
	}
	for _, call := range w.queue[first:] {
		if c := call.at; c.inCaller > 0 {
			level := callLevel(c.inCaller)
			if w.learns(p) {
				c.ladders[called].extend(level, len(callLevels))
			}
			c.ladders[called].climb(level, level)
			c.asked[last], c.asked[follows] = c.asked[last]+1, c.asked[follows]+1
			c.largest[called], c.inCaller = max(c.largest[called], float32(c.inCaller)), 0
		}
	}
}

func (w *Watcher) readCrossing(c call, learns bool) {
	if c.span == c.carrier || c.unread {
		return
	}
	if c.at.asked[unanswered]++; c.span < 0 || w.failedItself(c.carrier) {
		c.at.ladders[unanswered].climb(1, 1)
	}
	if c.span >= 0 {
		c.at.timed(reach, w.selfTime(c.carrier), learns)
	}
}

// readOrder follows the calls of a span through its operation's automaton.
// Those of a pool have no order.
func (w *Watcher) readOrder(ctx context.Context, p *position, calls []call) error {
	op := p.op
	w.ordered = slices.DeleteFunc(append(w.ordered[:0], calls...), func(c call) bool { return c.at.op.pooled() })
	if calls = w.ordered[:min(len(w.ordered), orderLength)]; w.learns(p) {
		w.findConcurrent(op, calls)
	}
	w.order = w.order[:0]
	listed := true
	for _, c := range calls {
		w.order, listed = append(w.order, uint16(c.at.op.index)), listed && c.at.listed()
	}
	w.key = encodeOrder(w.key[:0], op.arrange(w.order))
	if n := len(w.order); n > 0 && n < orderLength {
		p.child(w.operations[w.order[n-1]]).ladders[last].climb(1, 1)
	}
	seen, growing := op.orders[string(w.key)] > 0, w.learns(p) && len(op.orders) < maxOrders && w.orderRoom >= orderLength
	if growing && !p.noteOrder(w.key) && !seen {
		// An automaton that is yet to be learned could refuse any step of an order
		// that it has not seen.
		p.ladders[opens][0].yes++
		for _, c := range p.children {
			if slices.Contains(w.order, uint16(c.op.index)) {
				c.ladders[follows][0].yes++
			}
		}
	}
	if seen || !listed || growing && !w.judging {
		return nil
	}
	return w.followOrder(ctx, p, !growing)
}

// followOrder notes where the order in hand leaves the automaton. If that is
// final, the answer is also one for the reference.
func (w *Watcher) followOrder(ctx context.Context, p *position, final bool) error {
	op := p.op
	if op.learnedFrom == 0 {
		if err := op.learn(ctx, w.learnOptions()); err != nil {
			return err
		}
	}
	at := op.departure(w.order)
	if at < 0 {
		return nil
	}
	var next *operation
	if at < len(w.order) {
		next = w.operations[w.order[at]]
	}
	q := &p.ladders[opens][0]
	if at == 0 {
		p.next[opens] = next
	} else {
		before := p.child(w.operations[w.order[at-1]])
		q, before.next[follows] = &before.ladders[follows][0], next
	}
	if q.excess++; final {
		q.yes++
	}
	return nil
}

// findConcurrent notes the callees that begin before another has ended.
func (w *Watcher) findConcurrent(op *operation, calls []call) {
	var open *call // the earlier one that ends last
	for i := range calls {
		c, s := &calls[i], &w.spans[calls[i].carrier]
		if open != nil && s.Start < w.spans[open.carrier].End && c.at != open.at {
			op.runsBeside(c.at.op)
			op.runsBeside(open.at.op)
		}
		if open == nil || s.End > w.spans[open.carrier].End {
			open = c
		}
	}
}

// noteOrder counts an order for the period, and reports whether it had come in it before.
func (p *position) noteOrder(order []byte) bool {
	if n := p.freshOrders[string(order)]; n != nil {
		*n++
		return true
	}
	if p.freshOrders == nil {
		p.freshOrders = map[string]*int{}
	}
	if len(p.freshOrders) < maxFreshOrders {
		p.freshOrders[string(order)] = new(1)
	}
	return false
}
