package operations

import (
	"slices"
	"strconv"

	"github.com/otelmon/otelmon-go/pfsa"
)

// Node is an operation in the call graph of a reference.
type Node struct {
	Name
	// Entries is how many traces began with it.
	Entries float64
	// Traces is how many traces had it, counted at each place in them.
	Traces float64
	// SelfTime is its typical duration less what its callees cover, in words.
	SelfTime string
	Calls    []Call

	automaton *pfsa.Automaton
}

// Ordered reports whether the operation has an automaton, which it has if it makes calls.
func (n *Node) Ordered() bool { return n.automaton != nil }

// Call is an edge of the call graph.
type Call struct {
	// To is the index of the callee.
	To int
	// Share is the part of the caller's calls that call it.
	Share float64
}

// Graph is the operations of a reference, with who calls whom. Those with
// no Traces have no place in it, such as the spans that only carry calls.
type Graph []Node

// Graph returns the call graph. It is empty for a nil model.
func (m *Model) Graph() Graph {
	if m == nil {
		return nil
	}
	g := make(Graph, len(m.Operations))
	logTimes := make([]float64, len(g))
	for i, op := range m.Operations {
		g[i] = Node{Name: op.Name, automaton: op.Automaton}
	}
	for i := range m.Positions {
		p := &m.Positions[i]
		n := &g[p.Operation]
		if n.Traces += p.Traces; p.Caller < 0 {
			n.Entries += p.Traces
		}
		logTimes[p.Operation] += p.LogSelf
		if p.Caller < 0 || p.Answers[called][0].Of == 0 {
			continue
		}
		caller := &m.Positions[p.Caller]
		from := &g[caller.Operation]
		at := slices.IndexFunc(from.Calls, func(c Call) bool { return c.To == p.Operation })
		if at < 0 {
			at, from.Calls = len(from.Calls), append(from.Calls, Call{To: p.Operation})
		}
		from.Calls[at].Share += p.Answers[called][0].rate() * caller.Traces
	}
	for i := range g {
		n := &g[i]
		n.SelfTime = duration(typical(logTimes[i], n.Traces))
		for k := range n.Calls {
			n.Calls[k].Share /= max(1, n.Traces)
		}
	}
	return g
}

// Automaton returns the order of the calls of the operation with the given
// index, or nil if it makes none. Its symbols are the names of the callees.
func (g Graph) Automaton(index int) *pfsa.Automaton {
	a := g[index].automaton
	if a == nil {
		return nil
	}
	names := a.Alphabet()
	texts, uses := make([]string, len(names)), map[string]int{}
	callee := func(symbol int) Name {
		i, _ := strconv.Atoi(names[symbol]) // checked on reading
		return g[i].Name
	}
	for i := range names {
		uses[callee(i).Operation]++
	}
	for i := range names {
		if texts[i] = callee(i).Operation; uses[texts[i]] > 1 {
			texts[i] = callee(i).String()
		}
	}
	named, err := pfsa.New(false, texts, a.Arcs())
	if err != nil { // two names read the same
		return a
	}
	return named
}
