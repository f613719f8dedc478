package engine

import (
	"cmp"
	"container/heap"
	"container/list"
	"slices"

	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// message is an entry of a shard's inbox: a finished request, or a change in the
// number of unfinished requests of a trace.
type message struct {
	request *request
	trace   trace.TraceID
	pins    int
}

// streamKey is the key of everything in a stream.
var streamKey = tree.Key{1}

// keyedSequences holds the sequences that are longer than a request. It belongs
// to the tick.
//
// A request waits in its key's sequence as a piece, until all requests that
// began before it have finished, or for Config.ReorderWait. Then it is fed, together with the pieces that
// overlap it in time, since one may be a descendant of another. Where the key is
// the trace, any later piece may be a descendant, so all wait for the idle time.
// A waiting piece is still in flight.
type keyedSequences struct {
	engine *Engine
	buffers
	tally  *markov.Tally
	feeder feeder

	received []*request
	pins     map[trace.TraceID]int
	open     map[tree.Key]*sequence
	byUse    list.List // of *sequence, the longest idle first
	waiting  []*sequence
	timers   timers
	// kept counts the symbols that open sequences keep for the learner.
	kept int

	merged tree.Forest
	sorter tree.Sorter
}

func newKeyedSequences(e *Engine) *keyedSequences {
	k := &keyedSequences{
		engine: e, buffers: e.newBuffers(), feeder: e.newFeeder(),
		pins: map[trace.TraceID]int{}, open: map[tree.Key]*sequence{},
	}
	k.tally = k.tallies[traced]
	return k
}

func (k *keyedSequences) receive(m message) {
	if m.request != nil {
		k.received = append(k.received, m.request)
		if !m.request.pinned {
			return
		}
		m = message{trace: m.request.trace, pins: -1}
	}
	if k.pins[m.trace] += m.pins; k.pins[m.trace] == 0 {
		delete(k.pins, m.trace)
	}
}

// advance takes in what was received, feeds what no longer has to wait, and
// closes what is idle. Every request that began before watermark has finished.
func (k *keyedSequences) advance(now, watermark markov.Instant, last bool) {
	slices.SortFunc(k.received, func(a, b *request) int { return cmp.Compare(a.serial, b.serial) })
	for _, r := range k.received {
		k.sorter.ByKey(&r.forest, func(key tree.Key, part *tree.Forest) { k.place(r, key, part) })
		k.tally.Finish(r.began)
		k.engine.recycle(r)
	}
	clear(k.received)
	k.received = k.received[:0]

	overdue := now - markov.Instant(k.engine.cfg.ReorderWait)
	k.waiting = slices.DeleteFunc(k.waiting, func(s *sequence) bool {
		k.release(s, max(watermark, overdue), overdue)
		s.listed = len(s.pieces) > 0
		return !s.listed
	})
	k.expire(watermark)
	if k.engine.cfg.Key.Trace {
		watermark = now + 1 // pins tell which requests matter
	}
	k.closeIdle(watermark)
	for last && k.byUse.Len() > 0 {
		k.abandon(k.oldest(), DropShutdown)
	}
}

// place puts part of r in the sequence of key.
func (k *keyedSequences) place(r *request, key tree.Key, part *tree.Forest) {
	e := k.engine
	switch {
	case e.cfg.Stream:
		key = streamKey
	case e.cfg.Key.Trace:
		key = tree.TraceKey(r.trace)
	}
	s := k.open[key]
	switch {
	case s != nil:
		k.byUse.MoveToBack(s.use)
	case r.late && !e.cfg.Stream:
		// The sequence of its request has ended, or it has no key.
		e.late(k.tally, part, r.began, false)
		return
	case key != tree.Key{}:
		s = k.begin(key, r)
	default:
		k.placeKeyless(r, part)
		return
	}
	if r.unsampled && !e.cfg.Key.Trace {
		k.untraced++
		k.tallies[untraced].DoubtAll(r.began) // for the monitors that need spans
	}
	s.last = max(s.last, r.ended)
	k.hold(s, r, part)
}

func (k *keyedSequences) placeKeyless(r *request, part *tree.Forest) {
	switch symbols := part.Symbols(); {
	case k.engine.cfg.Key.Trace && r.served:
		// Without a tracer, a request is all that there is of its trace.
		k.feeder.whole(&k.buffers, r)
	case slices.Contains(symbols, tree.Gap):
		k.engine.late(k.tally, part, r.began, false) // the key may be what is missing
	case len(symbols) > 0:
		k.engine.Drop(DropNoKey, 1)
	}
}

func (k *keyedSequences) begin(key tree.Key, r *request) *sequence {
	if len(k.open) >= k.engine.cfg.Limits.Sequences {
		s := k.oldest()
		k.abandon(s, DropSequences)
		// If the key comes back, it begins anew, which may add a trial.
		k.tally.DoubtAll(s.last)
	}
	s := &sequence{key: key, trace: r.trace, tally: k.tally, timer: -1}
	if k.engine.cfg.Key.Trace {
		s.tally = k.tallies[k.classOf(r)] // a trace is sampled whole, or not at all
	}
	s.use = k.byUse.PushBack(s)
	k.open[key] = s
	return s
}

func (k *keyedSequences) oldest() *sequence { return k.byUse.Front().Value.(*sequence) }

func (k *keyedSequences) closeIdle(watermark markov.Instant) {
	if k.engine.cfg.Stream {
		return
	}
	for k.byUse.Len() > 0 {
		s := k.oldest()
		if s.last+markov.Instant(k.engine.cfg.Idle) >= watermark {
			return
		}
		if k.pins[s.trace] > 0 {
			s.last = watermark - 1
			k.byUse.MoveToBack(s.use)
			continue
		}
		k.release(s, forever, forever)
		k.end(s)
		k.remove(s)
	}
}

// abandon closes s without an END.
func (k *keyedSequences) abandon(s *sequence, why Reason) {
	if k.engine.cfg.Key.Trace {
		// More of the trace could have come anywhere in its order.
		k.lose(s, why)
	} else {
		k.release(s, forever, forever)
		s.state.Abandon(s.tally)
		k.engine.Drop(why, 1)
	}
	k.remove(s)
}

func (k *keyedSequences) remove(s *sequence) {
	k.forgetSymbols(s)
	k.byUse.Remove(s.use)
	delete(k.open, s.key)
	if s.timer >= 0 {
		heap.Remove(&k.timers, s.timer)
	}
}
