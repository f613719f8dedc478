package operations

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/bursts"
	"github.com/otelmon/otelmon-go/pfsa"
)

// Config holds the settings of a [Watcher].
type Config struct {
	// FalseDrift is the chance of ever reporting drift on normal traffic.
	FalseDrift float64
	// Tolerance is the factor by which the odds of any answer may change.
	Tolerance float64
	// Growth is how long a position goes on learning after it is first seen. With
	// 0 nothing is learned.
	Growth time.Duration
	// Record keeps what is needed to name suspects without drift. Growth must be 0.
	Record bool
	// Pause is called now and then while an automaton is learned, and may sleep.
	Pause func()
}

const (
	// A change must last for persistence to be drift, so that a stall is none
	// however many requests it catches. If the reference is shorter than
	// persistences times that, it is so much less.
	persistence  = int64(10 * time.Second)
	persistences = 30
	// An alarm ends when its question has not been asked for so long.
	abandoned = int64(time.Hour)
)

// A Watcher takes traces in the order of their arrival, learns from them and
// judges them. Its memory is bounded. It is not safe for concurrent use.
type Watcher struct {
	config  Config
	judging bool

	operations []*operation
	byName     map[Name]*operation
	gate       *gate
	positions  []*position
	entries    map[*operation]*position
	orderRoom  int
	room       room
	// neighbours tells how much requests that follow each other are alike. A rare
	// answer cannot show that, so it is taken from the calls that are optional, in
	// the periods in which their caller made no new one.
	neighbours bursts.Runs
	// allNeighbours is the same of all periods: the sum of those of the entries.
	allNeighbours bursts.Runs
	arrivals      arrivals

	// The clock adds up the time between traces, in nanoseconds, leaving out long gaps.
	clock, latest int64
	covered       int64 // by the reference
	swept         int64
	changes       int64   // to the reference
	traces        float64 // in the reference

	alarmed map[*test]int64 // when each was last asked
	counts  Counts
	reading
}

// Counts are totals since a watcher was made.
type Counts struct {
	// Traces were added, and Judged of them began at an entry with a reference.
	Traces, Judged int64
	// Alarms is how often drift came on.
	Alarms int64
}

// NewWatcher returns a watcher that starts from a model, or from nothing if that
// is nil. It judges from the first trace.
func NewWatcher(m *Model, config Config) *Watcher {
	w := &Watcher{
		config: config, judging: true, gate: new(gate), orderRoom: maxOrderCalls,
		byName: map[Name]*operation{}, entries: map[*operation]*position{}, alarmed: map[*test]int64{},
	}
	if m != nil {
		w.restore(m)
	}
	return w
}

// SetJudging says whether traces are tested. If not, all are taken as normal.
func (w *Watcher) SetJudging(on bool) { w.judging = on }

// Drift reports whether some operation differs from the reference.
func (w *Watcher) Drift() bool { return len(w.alarmed) > 0 }

// Counts returns the totals so far.
func (w *Watcher) Counts() Counts { return w.counts }

// Changes returns a number that rises whenever [Watcher.Model] would give another.
func (w *Watcher) Changes() int64 { return w.changes }

// Add takes the next trace, and keeps none of its memory. It fails only if an
// automaton cannot be learned, as when the context is done.
func (w *Watcher) Add(ctx context.Context, t *Trace) error {
	if len(t.Spans) == 0 || len(t.Spans) > MaxSpans {
		return nil
	}
	w.forgetIdle()
	w.makeRoom()
	w.counts.Traces++
	w.gate.begin(t)
	drifted := w.Drift()
	err := w.read(ctx, t)
	w.advance(w.time)
	if slices.ContainsFunc(w.visited, func(p *position) bool { return p.traces > 0 }) {
		w.counts.Judged++
	}
	if len(w.queue) > 0 && w.learns(w.queue[0].at) {
		w.arrivals.follow(w.queue[0].at)
	}
	for _, p := range w.visited {
		w.answer(p, &t.ID)
	}
	for _, c := range w.queue {
		c.at.visit, c.at.introduced = visit{}, true
	}
	for _, p := range w.visited {
		if w.learns(p) && p.due(w.clock) && !p.pending() {
			w.takeIn(p)
		}
	}
	if w.Drift() != drifted {
		// The change began before it was noticed, and must not become normal. Nor
		// does the time that it lasts count as seen.
		if !drifted {
			w.counts.Alarms++
		}
		for _, p := range w.positions {
			p.endPeriod(w.clock, false)
		}
	}
	return err
}

// advance moves the clock. Traces come a little out of order, and a recording
// may jump, or follow a later one.
func (w *Watcher) advance(to int64) {
	switch step := to - w.latest; {
	case w.latest == 0 || step < -periodLength:
		w.latest = to
	case step > 0:
		w.clock, w.latest = w.clock+min(step, periodLength), to
	}
	if w.clock-w.swept < int64(time.Minute) {
		return
	}
	w.swept = w.clock
	for t, asked := range w.alarmed {
		if w.clock-asked > abandoned {
			t.end()
			delete(w.alarmed, t)
		}
	}
}

func (w *Watcher) learns(p *position) bool {
	return w.config.Growth > 0 && !w.Drift() && (p == nil || !p.grown)
}

func (w *Watcher) takeIn(p *position) {
	w.orderRoom = p.op.takeIn(p.freshOrders, w.orderRoom)
	calls, novel := p.freshRuns, p.ladders[unlisted][0].fresh.Yes > 0
	if p.parent == nil {
		w.traces += p.freshTraces
	}
	p.endPeriod(w.clock, true)
	p.entry().neighbours.Add(calls)
	w.allNeighbours.Add(calls)
	// Names that come and go, as ids do, say nothing of the requests of other entries.
	// Nor does a change that is not undone.
	if !novel && p.turnover.Of == 0 && calls.Changes >= 2 {
		w.neighbours.Add(calls)
	}
	p.grown = time.Duration(p.age) >= w.config.Growth && p.traces >= grownTraces
	w.covered = w.clock
	w.changes++
}

// operationOf returns the operation of a span, or nil while its name is not kept.
func (w *Watcher) operationOf(s *Span) *operation {
	op := w.byName[Name{s.Service, s.Name}]
	if op == nil {
		op = w.admit(nameOf(s))
	}
	if op != nil {
		op.use.note(w.counts.Traces)
		op.seen = w.clock
	}
	return op
}

// admit returns the operation with a name, which is made if it may be kept and has a place.
func (w *Watcher) admit(name Name) *operation {
	if op := w.byName[name]; op != nil {
		return op
	}
	hash := w.gate.hash(name)
	if !w.gate.passes(hash) {
		return nil
	}
	if len(w.byName) == maxOperations {
		w.room.wait(hash, w.counts.Traces)
		return nil
	}
	return w.addOperation(name)
}

func (w *Watcher) addOperation(name Name) *operation {
	index := len(w.operations)
	if len(w.byName) < index {
		index = slices.IndexFunc(w.operations, func(op *operation) bool { return op.vacant })
	} else {
		w.operations = append(w.operations, nil)
	}
	return w.setOperation(index, Name{strings.Clone(name.Service), strings.Clone(name.Operation)})
}

func (w *Watcher) setOperation(index int, name Name) *operation {
	op := &operation{Name: name, index: index, orders: map[string]int{}, use: use{first: w.counts.Traces}, seen: w.clock}
	w.operations[index], w.byName[name] = op, op
	return op
}

// positionOf returns where an operation stands under a caller, or as an entry. It
// is nil if the place is new, and cannot be learned.
func (w *Watcher) positionOf(op *operation, parent *position) *position {
	var p *position
	if parent == nil {
		p = w.entries[op]
	} else {
		p = parent.child(op)
	}
	if p != nil || op == nil {
		return p
	}
	if !w.learns(nil) || parent != nil && (parent.depth == maxDepth || parent.grown && !parent.router) {
		return nil
	}
	if len(w.positions) == maxPositions {
		place := uint64(op.index+1) << 32
		if parent != nil {
			place += uint64(parent.index + 1)
		}
		w.room.wait(place, w.counts.Traces)
		return nil
	}
	p = w.addPosition(op, parent)
	if parent != nil && !slices.ContainsFunc(parent.children, func(c *position) bool { return c.op.pooled() }) {
		// It was not called before, not even as part of a pool.
		p.ladders[called][0].trail = bursts.AfterNoes(parent.traces + parent.freshTraces)
	}
	return p
}

func (w *Watcher) addPosition(op *operation, parent *position) *position {
	p := newPosition(len(w.positions), op, parent, w.clock)
	if n := len(w.room.shares); n > 0 {
		p.share, w.room.shares = w.room.shares[n-1], w.room.shares[:n-1]
	}
	if w.positions = append(w.positions, p); parent == nil {
		w.entries[op] = p
	}
	return p
}

func (w *Watcher) learnOptions() []pfsa.Option {
	if w.config.Pause == nil {
		return nil
	}
	return []pfsa.Option{pfsa.WithPause(w.config.Pause)}
}
