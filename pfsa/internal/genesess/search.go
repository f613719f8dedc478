package genesess

import (
	"math"
	"slices"
)

// The most symbols that each stage looks at. The final count reads them all.
const (
	streamSample   = 1 << 17
	sequenceSample = 1 << 19
	repairSample   = 1 << 21
)

// Budgets, in the units of a meter.
const (
	growthBudget = 100e6
	repairBudget = 100e6
	// sequenceSearch is for further candidates after the first.
	sequenceSearch = 40e6
	// Few sequences get no more than leastBudget, and symbolBudget for each symbol.
	leastBudget, symbolBudget = 2e6, 1500
)

// Sequences with a mean length over longSequence are also learned as a stream.
// Under fewSequences of them have too few starts to grow from.
const longSequence, fewSequences = 100, 20

// longShares say which futures are common; sequences grow once with each.
var longShares = [...]int{200, 24, 1500}

// choice keeps the cheapest of the counted graphs that it is offered.
type choice struct {
	*learner
	best   *graph
	least  float64
	strict bool // whether the cost includes namingCost
}

func (c *choice) offer(g *graph) (taken bool) {
	cost := c.cost(g)
	if c.strict {
		cost += c.namingCost(g)
	}
	if c.best != nil && cost >= c.least {
		return false
	}
	c.best, c.least = g, cost
	return true
}

// search chooses a graph on a sample, repairs it on more, and counts on all.
func (l *learner) search(t Tape) *graph {
	more := t.sample(repairSample)
	size, choose := sequenceSample, l.searchSequences
	if t.Stream {
		size, choose = streamSample, func(sample Tape) *graph { return l.searchStream(sample, more) }
	}
	g := choose(t.sample(size))
	if len(t.Symbols) <= size {
		return g
	}
	// Many sequences have rare edges that only a repair can place.
	if !t.Stream && len(more.starts()) >= fewSequences || !l.settled(g, more) {
		g = l.repair(g, more, repairBudget)
	}
	if len(t.Symbols) > repairSample {
		l.recount(g, t, nil)
	}
	return g.compact(0)
}

// searchSequences grows from the start of the sequences, which synchronizes
// exactly. The rival is a graph of contexts.
func (l *learner) searchSequences(t Tape) *graph {
	c, starts := choice{learner: l, strict: true}, t.starts()
	if len(t.Symbols) > longSequence*len(starts) {
		g, exact := l.asStream(t)
		if exact && len(starts) < fewSequences && l.settled(g, t) {
			return g.compact(0)
		}
		c.offer(l.repair(g, t, sequenceSearch))
	}
	most := leastBudget + symbolBudget*len(t.Symbols)
	affordable := l.allow(min(most, sequenceSearch))
	for _, share := range longShares {
		if affordable() {
			c.offer(l.repair(l.grow(t, l.newFutures(t, share), starts, math.MaxInt), t, min(most, repairBudget)))
		}
	}
	contexts := l.contexts(t)
	c.offer(contexts.compact(0))
	c.offer(l.repair(contexts, t, min(most, sequenceSearch)))
	return c.best
}

// asStream learns long sequences as a stream, and makes the state in which most
// of them begin the start. It is exact if all do, and no path has to jump.
func (l *learner) asStream(t Tape) (g *graph, exact bool) {
	t.Stream = true
	t = t.heads(streamSample)
	g = l.searchStream(t, t)
	anchors, votes := l.recount(g, t, nil), make([]int, g.states())
	for _, a := range anchors {
		if a.position == 0 || t.Symbols[a.position-1] == Stop {
			votes[a.state]++
		}
	}
	most := slices.Max(votes)
	g.gaps = gaps{}
	return g.compact(int32(slices.Index(votes, most))), most == len(anchors)
}
