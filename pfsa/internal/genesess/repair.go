package genesess

import (
	"cmp"
	"math"
	"slices"
)

const (
	// shortlist is the number of other targets that are tried for an edge.
	shortlist = 12
	// patience is the loss, in nats, at which a trial is given up.
	patience = 20.0

	maxRounds = 30
	// Under shortRecording symbols, the counts depend on the probabilities by which
	// the first states were drawn, and take a few passes to settle.
	shortRecording = 64
	// worthwhile is the least fall in cost for which a change is kept.
	worthwhile = 0.05

	// On trial, the repair of a stream may do the work of trialPasses over it, or leastTrial.
	trialPasses, leastTrial = 16, 2e6
)

// repair counts g on the tape and improves it until no change lowers its cost,
// or that no longer pays. It may change g.
func (l *learner) repair(g *graph, t Tape, budget int) *graph {
	c := choice{learner: l}
	if t.Stream && len(t.Symbols) < shortRecording*len(t.starts()) {
		for range 4 {
			l.recount(g, t, nil)
		}
	}
	r := l.newRoute(g, t)
	c.offer(g.compact(0))
	v := l.venture(g, t, max(leastTrial, trialPasses*len(t.Symbols)), budget)
	for round := 0; round < maxRounds && v.affordable(); round++ {
		if folded := l.fold(r.g.compact(0), v.affordable); folded != nil {
			r = l.newRoute(folded, t)
		} else if round > 0 {
			r = l.newRoute(r.g.compact(0), t)
		}
		gain := r.sweep(v)
		if c.offer(r.g.compact(0)); gain < 1 {
			break
		}
	}
	return c.best
}

// sweep looks for a better target for each edge, then for the edges that share
// a symbol and a target, then for all edges into a state. It returns the gain.
func (r *route) sweep(v *venture) (gain float64) {
	s := &sweeper{route: r, after: newTally(r.learner, r.g), spare: undecided}
	for level, key := range []func(edge) [2]int32{
		func(e edge) [2]int32 { return [2]int32{e.from, int32(e.symbol)} },
		func(e edge) [2]int32 { return [2]int32{e.to, int32(e.symbol)} },
		func(e edge) [2]int32 { return [2]int32{e.to} },
	} {
		for _, group := range r.groups(key) {
			if !v.affordable() {
				return gain
			}
			if level == 0 || len(group) > 1 {
				nats := s.improve(group)
				gain += nats
				v.earn(nats)
			}
		}
	}
	return gain
}

// groups returns the edges in use by key, the busiest first.
func (r *route) groups(key func(edge) [2]int32) [][]int32 {
	var ids []int32
	for id, e := range r.g.edges {
		if e.count > 0 && e.symbol != Stop {
			ids = append(ids, int32(id))
		}
	}
	slices.SortStableFunc(ids, func(a, b int32) int { return r.g.edges[b].count - r.g.edges[a].count })
	var groups [][]int32
	index := map[[2]int32]int{}
	for _, id := range ids {
		k := key(r.g.edges[id])
		if _, ok := index[k]; !ok {
			index[k], groups = len(groups), append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], id)
		r.spend(32)
	}
	return groups
}

// sweeper proposes changes to a route.
type sweeper struct {
	*route
	after *tally // the symbols after the group in hand
	spare int32  // an unused state, or undecided
}

// improve gives a group of edges the best of a few other targets, or a new
// state of its own, if that lowers the cost. It returns the gain.
func (s *sweeper) improve(group []int32) float64 {
	current := s.g.edges[group[0]].to
	group = slices.DeleteFunc(group, func(id int32) bool { return s.g.edges[id].count == 0 || s.g.edges[id].to != current })
	if len(group) == 0 {
		return 0
	}
	positions := s.positions(group)
	s.after.reset()
	for _, p := range positions {
		if symbol := s.tape.Symbols[p+1]; s.tape.counted(symbol) && s.path[p+1] == current {
			s.after.add(symbol, 1)
		}
	}
	s.spend(len(positions))
	limit := patience + 3*float64(len(s.after.seen))
	best, least := current, -worthwhile
	for _, to := range s.proposals(current, s.g.edges[group[0]].symbol) {
		if change := s.try(group, positions, to, limit); change < least {
			best, least = to, change
		}
		s.revert()
	}
	if best == current {
		return 0
	}
	s.try(group, positions, best, math.Inf(1))
	s.keep()
	return -least
}

func (s *sweeper) proposals(current int32, symbol uint16) []int32 {
	type proposal struct {
		to   int32
		cost float64
	}
	var ranked []proposal
	staying := s.after.within(current)
	for q, visits := range s.g.visits {
		if to := int32(q); visits > 0 && to != current {
			if cost := s.after.joining(to); cost < staying+patience {
				ranked = append(ranked, proposal{to, cost + s.targets.price(symbol, to)})
			}
		}
	}
	slices.SortStableFunc(ranked, func(a, b proposal) int { return cmp.Compare(a.cost, b.cost) })
	var list []int32
	for _, p := range ranked[:min(len(ranked), shortlist)] {
		list = append(list, p.to)
	}
	if s.after.alone()+stateCost < staying && s.findSpare() {
		list = append(list, s.spare)
	}
	return list
}

// findSpare reports whether there is room for another state.
func (s *sweeper) findSpare() bool {
	if s.spare != undecided && s.g.visits[s.spare] == 0 {
		return true
	}
	if s.g.states() >= s.maxStates {
		return false
	}
	s.spare = s.g.addState()
	return true
}
