package operations

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
)

// list refuses to grow past what a watcher writes, so that a file of empty
// elements cannot take many times its size in memory.
type list[T storedOperation | storedPosition | storedOrder | answers] []T

func (l *list[T]) UnmarshalJSON(data []byte) error {
	limit := timeLevels
	switch any(l).(type) {
	case *list[storedOperation]:
		limit = maxOperations
	case *list[storedPosition]:
		limit = maxPositions
	case *list[storedOrder]:
		limit = maxOrders
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	if first, err := decoder.Token(); err != nil || first != nil && first != json.Delim('[') {
		return errors.New("a member of its operations must be a list")
	}
	for *l = nil; decoder.More(); {
		if len(*l) == limit {
			return fmt.Errorf("a list in its operations is longer than the limit of %d", limit)
		}
		*l = append(*l, *new(T))
		if err := decoder.Decode(&(*l)[len(*l)-1]); err != nil {
			return err
		}
	}
	return nil
}

// UnmarshalJSON reads and checks a model. It leaves m unchanged on an error.
func (m *Model) UnmarshalJSON(data []byte) error {
	var read stored
	if err := json.Unmarshal(data, &read); err != nil {
		return err
	}
	if err := read.check(); err != nil {
		return err
	}
	m.stored = read
	return nil
}

// largest bounds counts and times in a file, far above what a watcher writes.
const largest = 1 << 60

// longestIdle is the most idle hours that a file gives.
const longestIdle = 1 << 16

func (s *stored) check() error {
	if s.Covered < 0 || s.Covered > largest || !s.Neighbours.possible() || !s.Arrivals.possible() {
		return errors.New("the traffic that its operations cover is impossible")
	}
	names := map[Name]bool{}
	for i := range s.Operations {
		op := &s.Operations[i]
		if names[op.Name] && !op.Vacant || !op.possible(len(s.Operations)) {
			return fmt.Errorf("its operation %d is impossible", i)
		}
		names[op.Name] = names[op.Name] || !op.Vacant
	}
	places, depths := map[[2]int]bool{}, make([]int, len(s.Positions))
	for i := range s.Positions {
		p := &s.Positions[i]
		place := [2]int{p.Caller, p.Operation}
		if p.Caller >= 0 && p.Caller < i {
			depths[i] = depths[p.Caller] + 1
		}
		if places[place] || p.Caller < -1 || p.Caller >= i || depths[i] > maxDepth || !p.possible(len(s.Operations)) || s.Operations[p.Operation].Vacant {
			return fmt.Errorf("position %d of its operations is impossible", i)
		}
		places[place] = true
	}
	return nil
}

func (op *storedOperation) possible(operations int) bool {
	unknown := func(index uint16) bool { return int(index) >= operations }
	for _, order := range op.Orders {
		if order.Count < 1 || order.Count > 1<<48 || len(order.Calls) > orderLength || slices.ContainsFunc(order.Calls, unknown) {
			return false
		}
	}
	if op.Automaton != nil {
		for _, text := range op.Automaton.Alphabet() {
			if index, err := strconv.ParseUint(text, 10, 16); err != nil || unknown(uint16(index)) {
				return false
			}
		}
	}
	return op.valid() && op.Idle >= 0 && op.Idle <= longestIdle && !slices.ContainsFunc(op.Concurrent, unknown) && (op.Automaton == nil || !op.Automaton.Stream())
}

func (p *storedPosition) possible(operations int) bool {
	for k, l := range p.Answers {
		if len(l) == 0 || len(l) > kind(k).levels() || slices.ContainsFunc(l, func(a answers) bool { return !a.possible() }) {
			return false
		}
	}
	return p.Operation >= 0 && p.Operation < operations && p.Age >= 0 && p.Age <= largest &&
		p.Traces >= 0 && p.Traces <= largest && p.Via >= -1 && p.Via < operations && p.Neighbours.possible() &&
		math.Abs(p.LogSelf) <= 64*p.Answers[slow][0].Of && math.Abs(p.LogReach) <= 64*p.Answers[reach][0].Of
}

func (a *answers) possible() bool {
	for _, c := range []count{a.count, a.High, a.Low} {
		if c.Yes < 0 || c.Yes > c.Of || c.Of > largest || c.Of != math.Trunc(c.Of) {
			return false
		}
	}
	return !slices.ContainsFunc(a.Spread[:], func(s spread) bool { return !s.possible() })
}

func (s spread) possible() bool {
	return min(s.Seen, s.Expected, s.Freedom) >= 0 && (s.Expected == 0 || s.Seen/s.Expected <= largest)
}
