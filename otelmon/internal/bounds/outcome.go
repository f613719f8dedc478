package bounds

import (
	"errors"
	"fmt"
	"slices"
)

// class is a set of symbols: those named, or all but those.
type class struct {
	named  []Symbol // sorted
	allBut bool
}

func (c class) has(s Symbol) bool {
	_, found := slices.BinarySearch(c.named, s)
	return found != c.allBut
}

// step returns where a symbol leads from a state.
func (a *Automaton) step(state int32, s Symbol) int32 {
	to := a.otherwise(state)
	if i := slices.Index(a.Symbols, s); i >= 0 {
		to = a.Next[state][i]
	} else if s == End {
		return Reject
	}
	if s == End && to >= 0 {
		return Reject
	}
	return to
}

// otherwise returns where the symbols that are not named lead from a state.
func (a *Automaton) otherwise(state int32) int32 { return a.Next[state][len(a.Symbols)] }

// accepted returns the symbols that make a trial succeed from a state.
func (a *Automaton) accepted(state int32, stream bool) class {
	c := class{allBut: a.otherwise(state) == Accept}
	for _, s := range append([]Symbol{End}, a.Symbols...) {
		if (a.step(state, s) == Accept) != c.allBut && (s != End || !stream) {
			c.named = append(c.named, s)
		}
	}
	slices.Sort(c.named)
	c.named = slices.Compact(c.named)
	return c
}

// onward returns the named symbols that keep a trial open from a state.
func (a *Automaton) onward(state int32) []Symbol {
	var symbols []Symbol
	for i, s := range a.Symbols {
		if a.Next[state][i] >= 0 && s != End {
			symbols = append(symbols, s)
		}
	}
	return symbols
}

// wild reports whether a trial can pass through a symbol that is not named.
func (a *Automaton) wild() bool {
	return slices.ContainsFunc(a.Next, func(row []int32) bool { return row[len(a.Symbols)] >= 0 })
}

// path reports whether the outcome is a row of named symbols and a last step.
func (a *Automaton) path() bool {
	state := int32(0)
	for range a.Next {
		onward := a.onward(state)
		if a.otherwise(state) >= 0 || len(onward) > 1 {
			return false
		}
		if len(onward) == 0 {
			return true
		}
		if slices.Contains(a.Next[state], Accept) {
			return false
		}
		state = a.step(state, onward[0])
	}
	return false
}

// settledBy reports whether a symbol ends a trial in whatever state it is.
func (a *Automaton) settledBy(s Symbol) bool {
	for state := range a.Next {
		if a.step(int32(state), s) >= 0 {
			return false
		}
	}
	return true
}

// derive expresses a term by the transition matrix.
func (m *model) derive(l leaf) (int, error) {
	switch {
	case len(l.condition) != 1:
		return 0, errors.New("a chain remembers one symbol, so under assume Markov a condition cannot have several")
	case l.Within != 0:
		return 0, errors.New("a chain has no clock, so within cannot be used under assume Markov")
	case m.allWalks || m.Method == Anytime && !l.Outcome.path():
		return m.walkNode(l), nil
	}
	x := expansion{model: m, from: l, nodes: map[place]int{}}
	id, err := x.expand(place{l.condition[0], 0})
	if errors.Is(err, errNeedsWalk) {
		return 0, fmt.Errorf("the outcome %w, so the bayes method has no exact mean and variance for it; use credible", err)
	}
	return id, err
}

// place is a state of the chain times an outcome's automaton.
type place struct {
	symbol Symbol
	state  int32
}

// expansion writes a star-free outcome as sums of products of single steps.
// The automaton is deterministic, so overlapping alternatives count once.
type expansion struct {
	*model
	from  leaf
	nodes map[place]int
}

// maxPlaces limits the size of an expansion.
const maxPlaces = 2000

func (x *expansion) expand(at place) (int, error) {
	const unfinished = -1
	a := x.from.Outcome
	id, seen := x.nodes[at]
	switch {
	case seen && id != unfinished:
		return id, nil
	case seen || a.otherwise(at.state) >= 0 || len(x.nodes) >= maxPlaces && x.Method != Anytime:
		return 0, errNeedsWalk
	}
	x.nodes[at] = unfinished
	var ways []int
	if c := a.accepted(at.state, x.Stream); c.allBut || len(c.named) > 0 {
		ways = append(ways, x.stepNode(at.symbol, c))
	}
	for _, s := range a.onward(at.state) {
		rest, err := x.expand(place{s, a.step(at.state, s)})
		if err != nil {
			return 0, err
		}
		ways = append(ways, x.operation(Mul, x.stepNode(at.symbol, class{named: []Symbol{s}}), rest))
	}
	x.nodes[at] = x.sum(ways)
	return x.nodes[at], nil
}

// sum adds the probabilities of ways that exclude each other.
func (m *model) sum(ways []int) int {
	if len(ways) == 0 {
		return m.number(0)
	}
	id := ways[0]
	for _, way := range ways[1:] {
		id = m.operation(Add, id, way)
		m.nodes[id].chance = true
	}
	return id
}

// stepNode returns the leaf for the step from one symbol into a class.
func (x *expansion) stepNode(from Symbol, c class) int {
	key := fmt.Sprint(from, c)
	if id, ok := x.stepNodes[key]; ok {
		return id
	}
	l := x.from
	l.condition, l.class, l.oneStep = []Symbol{from}, c, true
	// A step that does not leave the group's own symbol serves all groups.
	l.ranging = l.ranging && from == l.Condition[0]
	row := x.Chain.Rows[from]
	l.counts.Open = row.Open + x.Chain.Open
	for _, t := range row.Next {
		if c.has(t.To) {
			l.counts.Successes += t.Count
		} else {
			l.counts.Failures += t.Count
		}
	}
	if x.stepNodes == nil {
		x.stepNodes = map[string]int{}
	}
	x.stepNodes[key] = x.addLeaf(l)
	return x.stepNodes[key]
}
