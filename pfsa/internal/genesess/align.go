package genesess

import (
	"cmp"
	"math"
	"slices"
)

const (
	// jumpEvery is the distance between the positions where a path may jump.
	jumpEvery = 128
	// beam is how far a path may fall behind the best, in nats.
	beam = jumpCost + 6
)

// runner is the end of a path through a stream.
type runner struct {
	state  int32
	cost   float64
	anchor anchor  // its last one
	before int     // the index of the settled anchor before that, or −1
	entry  float64 // its part of gaps.entry
}

// alignment is a beam search for the likeliest path through a stream. A graph
// may never synchronize, so counting from an arbitrary state could stay wrong for
// ever. Paths therefore start from all states, and may jump at a cost.
//
// The first state of a recording is drawn from its posterior distribution. The
// likeliest would be the one that suits the next symbols, and over many short
// recordings that bias would pass for structure.
type alignment struct {
	*learner
	g       *graph
	landing []int32
	costs   []float64 // by edge
	entries []float64 // by state: the cost of beginning there
	runners []runner
	place   []int32 // by state: 1 + the index of its runner, during a step
	settled []link
}

// link is an anchor, and the index of the one before it or −1.
type link struct {
	anchor
	before int
}

// align returns the anchors of a likely path.
func (l *learner) align(g *graph, t Tape, landing []int32) (anchors []anchor, total gaps) {
	if g.states() == 1 {
		return []anchor{{}}, gaps{}
	}
	a := l.newAlignment(g, landing)
	for begin := 0; begin < len(t.Symbols); {
		end := begin + slices.Index(t.Symbols[begin:], Stop)
		last, known := a.recording(t.Symbols[:end], begin), len(anchors)
		for i := a.settle(last); i >= 0; i = a.settled[i].before {
			anchors = append(anchors, a.settled[i].anchor)
		}
		slices.Reverse(anchors[known:])
		total.jumps += len(anchors) - known - 1
		total.entry += last.entry
		begin = end + 1
	}
	return anchors, total
}

func (l *learner) newAlignment(g *graph, landing []int32) *alignment {
	a := &alignment{learner: l, g: g, landing: landing, costs: make([]float64, len(g.edges)), place: make([]int32, g.states())}
	all := g.states()
	for id, e := range g.edges[1:] {
		a.costs[id+1] = -math.Log(l.probability(g, e.from, e.symbol))
		all += e.count
	}
	for _, visits := range g.visits {
		a.entries = append(a.entries, math.Log(float64(all)/float64(visits+1)))
	}
	return a
}

// recording returns the end of a path through symbols[begin:], which holds no Stop.
func (a *alignment) recording(symbols []uint16, begin int) runner {
	a.runners, a.settled = a.runners[:0], a.settled[:0]
	for q, cost := range a.entries {
		a.runners = append(a.runners, runner{int32(q), cost, anchor{begin, int32(q)}, -1, cost})
	}
	for p := begin; p < len(symbols); p += jumpEvery {
		if p > begin {
			a.jump(p)
		}
		a.run(symbols[p:min(p+jumpEvery, len(symbols))])
	}
	last := a.runners[0]
	for _, r := range a.runners[1:] {
		last = a.join(last, r)
	}
	return last
}

// join returns one runner for two. If neither has jumped, it draws one by their
// likelihoods, and gives it the sum of both. Otherwise it is the cheaper.
func (a *alignment) join(x, y runner) runner {
	if y.cost < x.cost {
		x, y = y, x
	}
	if x.before >= 0 || y.before >= 0 {
		return x
	}
	odds := math.Exp(x.cost - y.cost)
	sum := x.cost - math.Log1p(odds)
	if a.random.Float64()*(1+odds) < odds {
		x = y
	}
	x.cost, x.entry = sum, x.entry+sum-x.cost
	a.spend(8)
	return x
}

// settle records a runner's last anchor, and returns its index.
func (a *alignment) settle(r runner) int {
	if l := (link{r.anchor, r.before}); len(a.settled) == 0 || a.settled[len(a.settled)-1] != l {
		a.settled = append(a.settled, l)
	}
	return len(a.settled) - 1
}

// jump lets the best runner jump to each state that has none as cheap.
func (a *alignment) jump(position int) {
	best := slices.MinFunc(a.runners, func(x, y runner) int { return cmp.Compare(x.cost, y.cost) })
	cost, before := best.cost+jumpCost, a.settle(best)
	a.runners = slices.DeleteFunc(a.runners, func(r runner) bool { return r.cost > cost })
	for _, r := range a.runners {
		a.place[r.state] = 1
	}
	for q, taken := range a.place {
		if taken == 0 {
			a.runners = append(a.runners, runner{int32(q), cost, anchor{position, int32(q)}, before, best.entry})
		}
	}
	clear(a.place)
}

func (a *alignment) run(symbols []uint16) {
	for ; len(symbols) > 0 && len(a.runners) > 1; symbols = symbols[1:] {
		a.spend(2 * len(a.runners))
		a.step(symbols[0])
	}
	state, total := a.runners[0].state, 0.0
	for _, symbol := range symbols {
		to, cost := a.move(state, symbol)
		state, total = to, total+cost
	}
	a.runners[0].state = state
	a.runners[0].cost += total
	a.spend(len(symbols))
}

func (a *alignment) move(state int32, symbol uint16) (to int32, cost float64) {
	if id := a.g.find(state, symbol); id != 0 {
		return a.g.edges[id].to, a.costs[id]
	}
	return a.landing[symbol], -math.Log(a.probability(a.g, state, symbol))
}

// step moves all runners, and keeps the cheapest in each state within the beam.
func (a *alignment) step(symbol uint16) {
	moved, least := a.runners[:0], math.Inf(1)
	for _, r := range a.runners {
		to, cost := a.move(r.state, symbol)
		r.state, r.cost = to, r.cost+cost
		least = min(least, r.cost)
		if i := a.place[to]; i == 0 {
			moved = append(moved, r)
			a.place[to] = int32(len(moved))
		} else {
			moved[i-1] = a.join(moved[i-1], r)
		}
	}
	a.runners = moved[:0]
	for _, r := range moved {
		a.place[r.state] = 0
		if r.cost <= least+beam {
			a.runners = append(a.runners, r)
		}
	}
}
