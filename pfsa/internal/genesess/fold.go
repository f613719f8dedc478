package genesess

import (
	"cmp"
	"slices"
)

const (
	// edgeSaving estimates what the code of the graph saves with one edge less.
	edgeSaving = 1.0
	// foldPatience is the loss, in nats, at which a fold is given up.
	foldPatience = 20.0
)

// folder merges states together with all that follows them, as minimisation
// does. Paths keep their course, so the counts alone give the new likelihood.
type folder struct {
	*learner
	classes []class // by state
	undo    []savedClass
	arena   []edge // holds the rows of a trial
	pending [][2]int32
}

type class struct {
	leader int32
	row    []edge // ordered by symbol
	cost   float64
}

type savedClass struct {
	state int32
	class
}

// fold merges states for as long as that lowers the cost, rare states first.
// It returns nil if no merge does.
func (l *learner) fold(g *graph, affordable func() bool) *graph {
	f := &folder{learner: l, classes: make([]class, g.states())}
	order := make([]int32, g.states())
	for q := range order {
		var row []edge
		for _, id := range g.out[q] {
			row = append(row, g.edges[id])
		}
		slices.SortFunc(row, func(a, b edge) int { return cmp.Compare(a.symbol, b.symbol) })
		f.classes[q], order[q] = class{int32(q), row, f.rowCost(row)}, int32(q)
	}
	slices.SortStableFunc(order, func(a, b int32) int { return g.visits[a] - g.visits[b] })
	changed := false
	for i, q := range order {
		if affordable() && f.classes[q].leader == q && f.mergeBest(q, order[i+1:]) {
			changed = true
		}
	}
	if !changed {
		return nil
	}
	return f.graph(g.width)
}

func (f *folder) mergeBest(q int32, others []int32) bool {
	best, bestGain := q, 0.0
	for _, r := range others {
		if f.classes[r].leader != r {
			continue
		}
		if gain := f.merge(q, r); gain > bestGain {
			best, bestGain = r, gain
		}
		for _, saved := range slices.Backward(f.undo) {
			f.classes[saved.state] = saved.class
		}
	}
	f.merge(q, best)
	f.arena = nil // the merged rows keep it
	return best != q
}

// merge joins two states and their successors, and returns the fall in cost.
func (f *folder) merge(q, r int32) (gain float64) {
	f.undo, f.arena, f.pending = f.undo[:0], f.arena[:0], append(f.pending[:0], [2]int32{q, r})
	for i := 0; i < len(f.pending) && gain > -foldPatience; i++ {
		q, r = f.leader(f.pending[i][0]), f.leader(f.pending[i][1])
		if q == r {
			continue
		}
		q, r = min(q, r), max(q, r)
		a, b := f.classes[q], f.classes[r]
		row := f.join(a.row, b.row)
		f.undo = append(f.undo, savedClass{q, a}, savedClass{r, b})
		f.classes[q], f.classes[r] = class{q, row, f.rowCost(row)}, class{leader: q}
		gain += a.cost + b.cost - f.classes[q].cost
	}
	return gain
}

func (f *folder) leader(q int32) int32 {
	for f.classes[q].leader != q {
		q = f.classes[q].leader
	}
	return q
}

// join adds two rows, and queues the targets that must then merge too.
func (f *folder) join(a, b []edge) []edge {
	begin := len(f.arena)
	for len(a) > 0 && len(b) > 0 {
		if a[0].symbol > b[0].symbol {
			a, b = b, a
		}
		e := a[0]
		if a = a[1:]; e.symbol == b[0].symbol {
			f.pending = append(f.pending, [2]int32{e.to, b[0].to})
			e.count += b[0].count
			b = b[1:]
		}
		f.arena = append(f.arena, e)
	}
	f.arena = append(append(f.arena, a...), b...)
	return f.arena[begin:]
}

func (f *folder) rowCost(row []edge) float64 {
	cost, visits := stateCost, 0
	for _, e := range row {
		cost += edgeSaving - logRising(f.prior[e.symbol], e.count)
		visits += e.count
	}
	f.spend(10 * (1 + len(row)))
	return cost + logRising(strength, visits)
}

func (f *folder) graph(width int) *graph {
	g := newGraph(width, len(f.classes))
	for q, c := range f.classes {
		for _, e := range c.row {
			g.addEdge(edge{int32(q), f.leader(e.to), e.symbol, e.count})
		}
	}
	return g.compact(0)
}
