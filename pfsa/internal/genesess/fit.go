package genesess

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// chance is the least tail probability at which a misfit passes for chance.
const chance = 1e-4

// fits reports whether g explains the derivatives in the heap to within their
// sampling error, so that a further search would find little.
//
// For each length of string it sums the likelihood-ratio statistic of the next
// symbol, against what g predicts after that string from an unknown state. If g
// is right, the sum is about χ² distributed.
func (l *learner) fits(g *graph, h *heap) bool {
	depth := h.nodes[len(h.nodes)-1].depth
	f := &fit{learner: l, g: g, h: h, statistic: make([]float64, depth), freedom: make([]float64, depth)}
	belief := make([]float64, g.states())
	for q, n := range g.visits {
		belief[q] = float64(n)
	}
	f.visit(h.nodes[0], belief)
	for level, k := range f.freedom {
		if (distuv.ChiSquared{K: max(k, 1)}).Survival(f.statistic[level]) < chance {
			return false
		}
	}
	return true
}

type fit struct {
	*learner
	g                  *graph
	h                  *heap
	statistic, freedom []float64 // by length
}

func (f *fit) visit(n node, belief []float64) {
	children, total := f.h.continuations(n)
	weight := floats.Sum(belief)
	for i, child := range children {
		next := make([]float64, len(belief))
		for q, b := range belief {
			if e := f.g.edges[f.g.find(int32(q), child.symbol)]; e.count > 0 {
				next[e.to] += b / weight * float64(e.count) / float64(f.g.visits[q])
			}
		}
		f.spend(16 + len(belief))
		expected, observed := floats.Sum(next)*float64(total), float64(child.count())
		f.statistic[n.depth] += 2 * observed * math.Log(observed/max(expected, 1e-3))
		f.freedom[n.depth] += float64(min(i, 1))
		if expected > 0 {
			f.visit(child, next)
		}
	}
}

// settled counts g on the tape, and reports whether no edge would gain from a
// state of its own. That is far quicker than a repair that finds nothing. It
// declines to judge a graph with many edges.
func (l *learner) settled(g *graph, t Tape) bool {
	if g.states()*g.width*g.width > 1<<16 {
		return false
	}
	path := make([]int32, len(t.Symbols))
	l.recount(g, t, path)
	next := make([]int, len(g.edges)*g.width) // by edge·width + the symbol after it
	for p, symbol := range t.Symbols[1:] {
		next[int(g.find(path[p], t.Symbols[p]))*g.width+int(symbol)]++
	}
	l.spend(len(path))
	for id, e := range g.edges[1:] {
		after := newTally(l, g)
		for symbol, n := range next[(id+1)*g.width:][:g.width] {
			if t.counted(uint16(symbol)) {
				after.add(uint16(symbol), min(n, g.edges[g.find(e.to, uint16(symbol))].count))
			}
		}
		if after.alone()+stateCost+newTargetCost < after.within(e.to) {
			return false
		}
	}
	return true
}
