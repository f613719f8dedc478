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
)

// longSequence is the mean length from which sequences may have too few starts
// to grow from.
const longSequence = 100

// choice keeps the cheapest of the counted graphs that it is offered.
type choice struct {
	*learner
	best  *graph
	least float64
}

func (c *choice) offer(g *graph) (taken bool) {
	cost := c.cost(g)
	if c.best != nil && cost >= c.least {
		return false
	}
	c.best, c.least = g, cost
	return true
}

// search chooses a graph on a sample, repairs it on more, and counts on all.
func (l *learner) search(t Tape) *graph {
	size, choose := sequenceSample, l.searchSequences
	if t.Stream {
		size, choose = streamSample, l.searchStream
	}
	g := choose(t.sample(size))
	if len(t.Symbols) <= size {
		return g
	}
	if more := t.sample(repairSample); !t.Stream || !l.settled(g, more) {
		g = l.repair(g, more, repairBudget)
	}
	if len(t.Symbols) > repairSample {
		l.recount(g, t, nil)
	}
	return g.compact(0)
}

// searchSequences grows from the start of the sequences, which synchronizes
// exactly. The rival is a single state, split by repair.
func (l *learner) searchSequences(t Tape) *graph {
	c, starts := choice{learner: l}, t.starts()
	c.offer(l.repair(l.grow(t, l.newFutures(t), starts, math.MaxInt), t, repairBudget))
	c.offer(l.repair(newGraph(t.Width, 1), t, repairBudget))
	if len(t.Symbols) > longSequence*len(starts) {
		c.offer(l.repair(l.asStream(t), t, repairBudget))
	}
	return c.best
}

// asStream learns long sequences as a stream, and makes the state in which most
// of them begin the start.
func (l *learner) asStream(t Tape) *graph {
	t.Stream = true
	g := l.searchStream(t.sample(streamSample))
	votes := make([]int, g.states())
	for _, a := range l.recount(g, t, nil) {
		if a.position == 0 || t.Symbols[a.position-1] == Stop {
			votes[a.state]++
		}
	}
	g.jumps = 0
	return g.compact(int32(slices.Index(votes, slices.Max(votes))))
}
