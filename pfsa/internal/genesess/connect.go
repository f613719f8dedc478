package genesess

import (
	"cmp"
	"slices"
)

// component is a strongly connected set of states, with the edges inside it.
type component struct {
	edges []edge // the busiest first
	count int
}

// components returns those that hold an edge, the busiest first.
func (l *learner) components(g *graph) []component {
	edges := busiestFirst(slices.Clone(g.edges[1:]))
	forward, backward := newLinks(edges, g.states())
	var all []component
	member := make([]int, g.states()) // 1 + the index in all
	for root := range member {
		if member[root] != 0 {
			continue
		}
		all = append(all, component{})
		from, to := forward.tree(int32(root)), backward.tree(int32(root))
		for q := range member {
			if from[q] != unreached && to[q] != unreached {
				member[q] = len(all)
			}
		}
		l.spend(len(edges) + len(member))
	}
	for _, e := range edges {
		if member[e.from] == member[e.to] {
			c := &all[member[e.from]-1]
			c.edges, c.count = append(c.edges, e), c.count+e.count
		}
	}
	all = slices.DeleteFunc(all, func(c component) bool { return c.count == 0 })
	slices.SortStableFunc(all, func(a, b component) int { return b.count - a.count })
	return all
}

func busiestFirst(edges []edge) []edge {
	slices.SortFunc(edges, func(a, b edge) int {
		return cmp.Or(b.count-a.count, int(a.from-b.from), int(a.symbol)-int(b.symbol))
	})
	return edges
}

// links lists for each state its neighbours, and the edges that lead to them.
type links [][]neighbour

type neighbour struct{ state, edge int32 }

func newLinks(edges []edge, states int) (forward, backward links) {
	forward, backward = make(links, states), make(links, states)
	for i, e := range edges {
		forward[e.from] = append(forward[e.from], neighbour{e.to, int32(i)})
		backward[e.to] = append(backward[e.to], neighbour{e.from, int32(i)})
	}
	return forward, backward
}

const unreached, isRoot = -1, -2

// tree returns for each state the edge by which a search from root reaches it.
func (l links) tree(root int32) []int32 {
	by := slices.Repeat([]int32{unreached}, len(l))
	by[root] = isRoot
	for queue := []int32{root}; len(queue) > 0; queue = queue[1:] {
		for _, next := range l[queue[0]] {
			if by[next.state] == unreached {
				by[next.state], queue = next.edge, append(queue, next.state)
			}
		}
	}
	return by
}

// connect returns the edges of a strongly connected graph for a stream. It keeps
// the busiest component. Others with at least the given share of its traffic are
// regimes that the recording left or entered for good: each is tied to it by two
// edges with no count. The result is empty if g has no cycle.
func (l *learner) connect(g *graph, share float64) []edge {
	all := l.components(g)
	if len(all) == 0 {
		return nil
	}
	kept := all[0]
	for _, c := range all[1:] {
		if float64(c.count) <= share*float64(all[0].count) {
			break
		}
		there, ok := bridge(kept, c)
		back, okBack := bridge(c, kept)
		if ok && okBack {
			kept.edges = append(append(kept.edges, c.edges...), there, back)
		}
	}
	return kept.edges
}

// bridge returns a new edge into to, on a symbol that to uses, from a state of
// from that has no edge on it.
func bridge(from, to component) (edge, bool) {
	taken := map[[2]int32]bool{}
	for _, e := range from.edges {
		taken[[2]int32{e.from, int32(e.symbol)}] = true
	}
	const tries = 64
	for _, source := range from.edges[:min(len(from.edges), tries)] {
		for _, e := range to.edges[:min(len(to.edges), tries)] {
			if !taken[[2]int32{source.from, int32(e.symbol)}] {
				return edge{from: source.from, to: e.to, symbol: e.symbol}, true
			}
		}
	}
	return edge{}, false
}

// thin drops the rarest edges of a strongly connected graph until about limit
// remain. It keeps those on Stop, and a path each way between any two states.
func (l *learner) thin(edges []edge, states, limit int) []edge {
	if len(edges) <= limit {
		return edges
	}
	forward, backward := newLinks(busiestFirst(edges), states)
	l.spend(len(edges))
	needed := map[int32]bool{}
	for _, i := range append(forward.tree(edges[0].from), backward.tree(edges[0].from)...) {
		needed[i] = true
	}
	kept := edges[:limit]
	for i, e := range edges[limit:] {
		if needed[int32(limit+i)] || e.symbol == Stop {
			kept = append(kept, e)
		}
	}
	return kept
}
