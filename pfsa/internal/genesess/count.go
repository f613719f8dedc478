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

// anchor says that a path is in a state at a position, whatever came before.
type anchor struct {
	position int
	state    int32
}

// recount runs the tape through g and replaces its counts (step 3). A symbol
// with no edge gets one to its landing state. If path is not nil, it receives
// the state at each position. The anchors of that path are returned.
func (l *learner) recount(g *graph, t Tape, path []int32) []anchor {
	landing, anchors := g.landings(), []anchor{{}}
	if t.Stream {
		anchors, g.jumps = l.align(g, t, landing)
	}
	l.countFrom(g, t, anchors, landing, path)
	return anchors
}

func (l *learner) countFrom(g *graph, t Tape, anchors []anchor, landing, path []int32) {
	for i := range g.edges {
		g.edges[i].count = 0
	}
	state := int32(0)
	for p, symbol := range t.Symbols {
		if len(anchors) > 0 && anchors[0].position == p {
			state, anchors = anchors[0].state, anchors[1:]
		}
		if path != nil {
			path[p] = state
		}
		if p%1024 == 0 {
			l.spend(1024)
		}
		id := g.find(state, symbol)
		if id == 0 {
			if !t.counted(symbol) {
				continue
			}
			id = g.addEdge(edge{from: state, to: landing[symbol], symbol: symbol})
		}
		g.edges[id].count++
		state = g.edges[id].to
	}
	clear(g.visits)
	for _, e := range g.edges {
		g.visits[e.from] += e.count
	}
}

// runner is the end of a path through a stream.
type runner struct {
	state  int32
	cost   float64
	anchor anchor // its last one
	before int    // how many of the settled anchors come before that
}

// alignment is a beam search for the likeliest path through a stream. A graph
// may never synchronize, so counting from an arbitrary state could stay wrong for
// ever. Paths therefore start from all states, and may jump at a cost.
type alignment struct {
	*learner
	g       *graph
	landing []int32
	costs   []float64 // by edge
	runners []runner
	place   []int32 // by state: 1 + the index of its runner, during a step
	settled []link
}

// link is an anchor, and the index of the one before it or −1.
type link struct {
	anchor
	before int
}

// align returns the anchors of the likeliest path, and how many are jumps.
func (l *learner) align(g *graph, t Tape, landing []int32) (anchors []anchor, jumps int) {
	if g.states() == 1 {
		return []anchor{{}}, 0
	}
	a := &alignment{learner: l, g: g, landing: landing, costs: make([]float64, len(g.edges)), place: make([]int32, g.states())}
	for id, e := range g.edges[1:] {
		a.costs[id+1] = -math.Log(l.probability(g, e.from, e.symbol))
	}
	for begin := 0; begin < len(t.Symbols); {
		end := begin + slices.Index(t.Symbols[begin:], Stop)
		found := a.recording(t.Symbols[:end], begin)
		anchors, jumps = append(anchors, found...), jumps+len(found)-1
		begin = end + 1
	}
	return anchors, jumps
}

// recording returns the anchors for symbols[begin:], which holds no Stop.
func (a *alignment) recording(symbols []uint16, begin int) []anchor {
	a.runners, a.settled = a.runners[:0], a.settled[:0]
	a.enter(begin, 0, -1)
	for p := begin; p < len(symbols); p += jumpEvery {
		if p > begin {
			best := a.best()
			a.enter(p, best.cost+jumpCost, a.settle(best))
		}
		a.run(symbols[p:min(p+jumpEvery, len(symbols))])
	}
	var anchors []anchor
	for i := a.settle(a.best()); i >= 0; i = a.settled[i].before {
		anchors = append(anchors, a.settled[i].anchor)
	}
	slices.Reverse(anchors)
	return anchors
}

func (a *alignment) best() runner {
	return slices.MinFunc(a.runners, func(x, y runner) int { return cmp.Compare(x.cost, y.cost) })
}

// settle records a runner's last anchor, and returns its index.
func (a *alignment) settle(r runner) int {
	if l := (link{r.anchor, r.before}); len(a.settled) == 0 || a.settled[len(a.settled)-1] != l {
		a.settled = append(a.settled, l)
	}
	return len(a.settled) - 1
}

// enter starts a runner in each state that has none as cheap.
func (a *alignment) enter(position int, cost float64, before int) {
	a.runners = slices.DeleteFunc(a.runners, func(r runner) bool { return r.cost > cost })
	for _, r := range a.runners {
		a.place[r.state] = 1
	}
	for q, taken := range a.place {
		if taken == 0 {
			a.runners = append(a.runners, runner{int32(q), cost, anchor{position, int32(q)}, before})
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
		} else if r.cost < moved[i-1].cost {
			moved[i-1] = r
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
