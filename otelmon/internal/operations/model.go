package operations

import (
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/otelmon/otelmon-go/pfsa"
)

// Model is a reference for operations, in the form in which it is saved. It is
// immutable and safe for concurrent use.
type Model struct{ stored }

type stored struct {
	// Covered is the time that the reference has seen, in nanoseconds.
	Covered    int64                 `json:"covered"`
	Neighbours spread                `json:"neighbours,omitzero"`
	Operations list[storedOperation] `json:"operations"`
	// Positions has each caller before its callees.
	Positions list[storedPosition] `json:"positions"`
}

type storedOperation struct {
	Name
	// Vacant marks a place with no operation, which keeps the numbers of the others.
	Vacant     bool              `json:"vacant,omitempty"`
	Concurrent []uint16          `json:"concurrent,omitempty"`
	Orders     list[storedOrder] `json:"orders,omitempty"`
	Automaton  *pfsa.Automaton   `json:"automaton,omitempty"`
}

type storedOrder struct {
	Calls []uint16 `json:"calls"`
	Count int      `json:"count"`
}

type storedPosition struct {
	Operation int `json:"operation"`
	Caller    int `json:"caller"` // a position, or −1 for an entry
	// Via is the operation that carries calls to it from another service, or −1.
	Via int `json:"via"`
	// Age is the time that its reference has seen, in nanoseconds.
	Age        int64                `json:"age"`
	Grown      bool                 `json:"grown,omitempty"`
	Traces     float64              `json:"traces"`
	LogSelf    float64              `json:"log_self"`
	LogReach   float64              `json:"log_reach,omitempty"`
	Answers    [kinds]list[answers] `json:"answers"`
	Neighbours spread               `json:"neighbours,omitzero"`
}

// Model returns the reference as it stands. It first learns the automata that
// have fallen behind, and fails if the context ends meanwhile.
func (w *Watcher) Model(ctx context.Context) (*Model, error) {
	m := &Model{stored{Covered: w.covered, Neighbours: w.neighbours}}
	for _, op := range w.operations {
		if sequences, _ := op.size(); sequences > 0 && sequences >= 2*op.learnedFrom {
			if err := op.learn(ctx, w.learnOptions()); err != nil {
				return nil, err
			}
		}
		s := storedOperation{Name: op.Name, Vacant: op.vacant, Concurrent: slices.Sorted(maps.Keys(op.concurrent)), Automaton: op.automaton}
		for _, order := range slices.Sorted(maps.Keys(op.orders)) {
			s.Orders = append(s.Orders, storedOrder{decodeOrder(order), op.orders[order]})
		}
		m.Operations = append(m.Operations, s)
	}
	for _, p := range w.positions {
		s := storedPosition{
			Operation: p.op.index, Caller: -1, Via: -1,
			Age: p.age, Grown: p.grown, Traces: p.traces, LogSelf: p.logTimes[slow], LogReach: p.logTimes[reach],
			Neighbours: p.neighbours,
		}
		if p.parent != nil {
			s.Caller = p.parent.index
		}
		if p.via != nil {
			s.Via = p.via.index
		}
		for k, l := range p.ladders {
			for i := range l {
				s.Answers[k] = append(s.Answers[k], l[i].rounded())
			}
		}
		m.Positions = append(m.Positions, s)
	}
	return m, nil
}

// rounded returns the answers without the digits that would only fill a file.
func (a answers) rounded() answers {
	short := func(x float64) float64 { return math.Round(x*1000) / 1000 }
	a.Yes, a.High.Yes, a.Low.Yes = short(a.Yes), short(a.High.Yes), short(a.Low.Yes)
	for i, s := range a.Spread {
		a.Spread[i] = spread{short(s.Seen), short(s.Expected), s.Freedom}
	}
	return a
}

func (w *Watcher) restore(m *Model) {
	w.clock, w.covered, w.neighbours = m.Covered, m.Covered, m.Neighbours
	var traces float64
	for i := range m.Positions {
		if p := &m.Positions[i]; p.Caller < 0 {
			traces = min(largest, traces+p.Traces)
		}
	}
	w.operations = make([]*operation, len(m.Operations))
	for i, s := range m.Operations {
		if s.Vacant {
			w.operations[i] = &operation{index: i, vacant: true}
			continue
		}
		op := w.setOperation(i, s.Name)
		op.use.first = -int64(traces)
		op.concurrent = map[uint16]bool{}
		for _, callee := range s.Concurrent {
			op.concurrent[callee] = true
		}
		for _, order := range s.Orders {
			op.orders[string(encodeOrder(nil, order.Calls))] += order.Count
			w.orderRoom -= len(order.Calls)
		}
		if s.Automaton != nil {
			op.adopt(s.Automaton)
			op.learnedFrom, _ = op.size()
		}
	}
	for i := range m.Positions {
		s := &m.Positions[i]
		var parent *position
		if s.Caller >= 0 {
			parent = w.positions[s.Caller]
		}
		p := w.addPosition(w.operations[s.Operation], parent)
		p.age, p.grown, p.introduced, p.neighbours = s.Age, s.Grown, true, s.Neighbours
		w.allNeighbours.add(s.Neighbours)
		p.traces, p.logTimes[slow], p.logTimes[reach] = s.Traces, s.LogSelf, s.LogReach
		p.op.use.traces = min(largest, p.op.use.traces+int64(s.Traces))
		if s.Via >= 0 {
			p.via = w.operations[s.Via]
			p.via.use.traces = min(largest, p.via.use.traces+int64(s.Traces))
		}
		for k, stored := range s.Answers {
			p.ladders[k] = make(ladder, len(stored))
			for level, a := range stored {
				p.ladders[k][level].answers = a
			}
		}
	}
	for _, p := range w.positions {
		p.router = p.routes()
	}
}

// Size returns the number of operations that have a reference.
func (m *Model) Size() int {
	if m == nil {
		return 0
	}
	known := map[int]bool{}
	for i := range m.Positions {
		if p := &m.Positions[i]; p.Traces >= fewestTraces {
			known[p.Operation] = true
		}
	}
	return len(known)
}

// heldSpans bounds what a [Trainer] holds back.
const heldSpans = 1 << 18

// A Trainer learns a model from a recording of normal traces, in bounded memory.
type Trainer struct {
	w *Watcher
	// The first traces are held back until their names are known, as a short
	// recording cannot spare the first sightings of each.
	held  []Trace
	spans int
}

// NewTrainer returns a trainer. Pause, if not nil, is that of a [Config].
func NewTrainer(pause func()) *Trainer {
	w := NewWatcher(nil, Config{Growth: time.Duration(math.MaxInt64), Pause: pause})
	w.SetJudging(false)
	return &Trainer{w: w}
}

// Add takes the next trace. It may keep the texts of its spans, but not their slice.
func (t *Trainer) Add(ctx context.Context, trace *Trace) error {
	if t.spans >= heldSpans {
		return t.w.Add(ctx, trace)
	}
	t.w.counts.Traces++
	t.w.gate.begin(trace)
	for i := range trace.Spans {
		t.w.operationOf(&trace.Spans[i])
	}
	t.held = append(t.held, Trace{trace.ID, slices.Clone(trace.Spans), trace.Began, trace.Keys})
	if t.spans += len(trace.Spans); t.spans < heldSpans {
		return nil
	}
	return t.release(ctx)
}

func (t *Trainer) release(ctx context.Context) error {
	if t.held != nil {
		t.w.gate = new(gate) // no trace may count twice
	}
	for i := range t.held {
		if err := t.w.Add(ctx, &t.held[i]); err != nil {
			return err
		}
	}
	t.held = nil
	return nil
}

// Model returns the finished model, whose positions learn no more.
func (t *Trainer) Model(ctx context.Context) (*Model, error) {
	if err := t.release(ctx); err != nil {
		return nil, err
	}
	for _, p := range t.w.positions {
		t.w.takeIn(p)
		p.grown = p.traces >= fewestTraces
	}
	return t.w.Model(ctx)
}
