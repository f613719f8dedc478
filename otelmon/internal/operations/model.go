package operations

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/otelmon/otelmon-go/pfsa"
)

// Model is a reference for operations, in the form in which it is saved. It is
// immutable and safe for concurrent use.
type Model struct{ stored }

type stored struct {
	// Covered is the time that the reference has seen, in nanoseconds.
	Covered    int64                 `json:"covered"`
	Neighbours spread                `json:"neighbours,omitzero"`
	Arrivals   spread                `json:"arrivals,omitzero"`
	Operations list[storedOperation] `json:"operations"`
	// Positions has each caller before its callees.
	Positions list[storedPosition] `json:"positions"`
}

type storedOperation struct {
	Name
	// Vacant marks a place with no operation, which keeps the numbers of the others.
	Vacant bool `json:"vacant,omitempty"`
	// Idle is how long it has not come, in whole hours.
	Idle       int64             `json:"idle,omitempty"`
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
	m := &Model{stored{Covered: w.covered, Neighbours: spreadOf(w.neighbours), Arrivals: spreadOf(w.arrivals.Runs)}}
	for _, op := range w.operations {
		if sequences, _ := op.size(); sequences > 0 && sequences >= 2*op.learnedFrom {
			if err := op.learn(ctx, w.learnOptions()); err != nil {
				return nil, err
			}
		}
		s := storedOperation{Name: op.Name, Vacant: op.vacant, Concurrent: slices.Sorted(maps.Keys(op.concurrent)), Automaton: op.automaton}
		if !op.vacant {
			s.Idle = min(w.clock-op.seen, longestIdle*periodLength) / periodLength
		}
		for _, order := range slices.Sorted(maps.Keys(op.orders)) {
			s.Orders = append(s.Orders, storedOrder{decodeOrder(order), op.orders[order]})
		}
		m.Operations = append(m.Operations, s)
	}
	for _, p := range w.positions {
		s := storedPosition{
			Operation: p.op.index, Caller: -1, Via: -1,
			Age: p.age, Grown: p.grown, Traces: p.traces, LogSelf: p.logTimes[slow], LogReach: p.logTimes[reach],
			Neighbours: spreadOf(p.neighbours),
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
	w.clock, w.covered, w.room.aged, w.neighbours = m.Covered, m.Covered, m.Covered, m.Neighbours.runs()
	w.arrivals.Runs = m.Arrivals.runs()
	for i := range m.Positions {
		if p := &m.Positions[i]; p.Caller < 0 {
			w.traces = min(largest, w.traces+p.Traces)
		}
	}
	w.operations = make([]*operation, len(m.Operations))
	for i, s := range m.Operations {
		if s.Vacant {
			w.operations[i] = &operation{index: i, vacant: true}
			continue
		}
		op := w.setOperation(i, s.Name)
		op.use.first, op.seen = -int64(w.traces), w.clock-s.Idle*periodLength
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
		p.age, p.grown, p.introduced, p.neighbours = s.Age, s.Grown, true, s.Neighbours.runs()
		w.allNeighbours.Add(p.neighbours)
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
		p.router, p.turnover = p.routes(), p.findTurnover()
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
