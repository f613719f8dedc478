package genesess

import (
	"math"
	"slices"
)

// route is a graph together with the path that the tape takes through it. It
// can send edges elsewhere, tell exactly what that does to the cost, and take
// the change back. Only the stretches of the path that change are visited.
type route struct {
	*learner
	tape     Tape
	g        *graph
	targets  *targets
	path     []int32   // by position: the state before its symbol
	anchored []bool    // by position: the state there is fixed
	uses     [][]int32 // by edge: its positions; see positions
	stale    []bool    // by edge: uses needs sorting and weeding

	// The change on trial. Its cost is nats + log(ratio).
	nats, ratio float64
	moved       []was // states of the path
	aimed       []was // targets of edges
}

// was records an earlier value.
type was struct{ at, value int32 }

func (l *learner) newRoute(g *graph, t Tape) *route {
	r := &route{
		learner: l, tape: t, g: g, targets: newTargets(g.width),
		path: make([]int32, len(t.Symbols)), anchored: make([]bool, len(t.Symbols)+1),
	}
	for _, a := range l.recount(g, t, r.path) {
		r.anchored[a.position] = true
	}
	r.uses, r.stale = make([][]int32, len(g.edges)), make([]bool, len(g.edges))
	for id, e := range g.edges {
		if e.count > 0 {
			r.uses[id] = make([]int32, 0, e.count)
			r.targets.add(e.symbol, e.to)
		}
	}
	for p, symbol := range t.Symbols {
		if symbol != Stop {
			id := g.find(r.path[p], symbol)
			r.uses[id] = append(r.uses[id], int32(p))
		}
		l.spend(1)
	}
	return r
}

// positions returns, in order, where the path takes any of the edges.
func (r *route) positions(edges []int32) []int32 {
	if id := edges[0]; len(edges) == 1 && !r.stale[id] {
		return r.uses[id]
	}
	total := 0
	for _, id := range edges {
		total += len(r.uses[id])
	}
	var all []int32
	if total > len(r.path)/32 {
		all = r.scan(edges, make([]int32, 0, total))
	} else {
		all = r.gather(edges, make([]int32, 0, total))
	}
	if id := edges[0]; len(edges) == 1 {
		r.uses[id], r.stale[id] = all, false
	}
	return all
}

// gather finds the positions of rare edges from their lists.
func (r *route) gather(edges, all []int32) []int32 {
	for _, id := range edges {
		for _, p := range r.uses[id] {
			if r.path[p] == r.g.edges[id].from {
				all = append(all, p)
			}
		}
	}
	slices.Sort(all)
	r.spend(8 * cap(all))
	return slices.Compact(all)
}

// scan finds the positions of busy edges from the path, which beats sorting.
func (r *route) scan(edges, all []int32) []int32 {
	wanted := make([]bool, len(r.g.edges))
	for _, id := range edges {
		wanted[id] = true
	}
	for p, symbol := range r.tape.Symbols {
		if wanted[r.g.find(r.path[p], symbol)] {
			all = append(all, int32(p))
		}
		r.spend(p & 1)
	}
	return all
}

// try sends edges, which the path takes at the given positions, to another
// state. It returns the change in cost, or +Inf as soon as that passes patience.
// Either keep or revert must follow.
func (r *route) try(edges, positions []int32, to int32, patience float64) float64 {
	r.nats, r.ratio, r.moved, r.aimed = 0, 1, r.moved[:0], r.aimed[:0]
	for _, id := range edges {
		r.aim(id, to)
	}
	patience += r.nats
	done := int32(0)
	for _, p := range positions {
		if p < done {
			continue
		}
		state := r.g.edges[r.g.find(r.path[p], r.tape.Symbols[p])].to
		for done = p + 1; r.path[done] != state && !r.anchored[done] && r.tape.counted(r.tape.Symbols[done]); done++ {
			state = r.reroute(done, state)
			if r.nats > patience {
				return math.Inf(1)
			}
			if r.tape.Symbols[done] == Stop {
				break
			}
		}
	}
	return r.nats + math.Log(r.ratio)
}

// reroute puts the path in state at position p, and returns the next state. An
// edge that is new there leads back to the old path.
func (r *route) reroute(p, state int32) int32 {
	symbol := r.tape.Symbols[p]
	id := r.g.find(state, symbol)
	if id == 0 {
		id = r.g.addEdge(edge{from: state, symbol: symbol})
		r.uses, r.stale = append(r.uses, nil), append(r.stale, false)
	}
	if r.g.edges[id].count == 0 && symbol != Stop {
		r.aim(id, r.path[p+1])
	}
	r.moved = append(r.moved, was{p, r.path[p]})
	r.shift(p, state)
	return r.g.edges[id].to
}

// shift moves the symbol at position p from its state's counts to another's.
func (r *route) shift(p, state int32) {
	g, symbol, old := r.g, r.tape.Symbols[p], r.path[p]
	from, to := &g.edges[g.find(old, symbol)], &g.edges[g.find(state, symbol)]
	from.count--
	g.visits[old]--
	r.ratio *= (float64(from.count) + r.prior[symbol]) * (float64(g.visits[state]) + strength) /
		((float64(to.count) + r.prior[symbol]) * (float64(g.visits[old]) + strength))
	if from.count == 0 {
		r.nats += r.targets.remove(symbol, from.to)
		if g.visits[old] == 0 {
			r.nats -= stateCost
		}
	}
	if to.count == 0 {
		r.nats += r.targets.add(symbol, to.to)
		if g.visits[state] == 0 {
			r.nats += stateCost
		}
	}
	to.count++
	g.visits[state]++
	r.path[p] = state
	if r.ratio > 100 || r.ratio < 0.01 {
		r.nats, r.ratio = r.nats+math.Log(r.ratio), 1
	}
	r.spend(4)
}

func (r *route) aim(id, to int32) {
	r.aimed = append(r.aimed, was{id, r.g.edges[id].to})
	r.setTarget(id, to)
}

func (r *route) setTarget(id, to int32) {
	e := &r.g.edges[id]
	if e.count > 0 {
		r.nats += r.targets.remove(e.symbol, e.to) + r.targets.add(e.symbol, to)
	}
	e.to = to
}

func (r *route) revert() {
	for _, m := range slices.Backward(r.moved) {
		r.shift(m.at, m.value)
	}
	for _, a := range slices.Backward(r.aimed) {
		r.setTarget(a.at, a.value)
	}
}

func (r *route) keep() {
	for _, m := range r.moved {
		symbol := r.tape.Symbols[m.at]
		id := r.g.find(r.path[m.at], symbol)
		r.uses[id] = append(r.uses[id], m.at)
		r.stale[id], r.stale[r.g.find(m.value, symbol)] = true, true
	}
}
