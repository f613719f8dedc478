package genesess

import (
	"slices"

	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"
)

// component is a strongly connected set of states, with the edges inside it.
type component struct {
	edges []edge // the busiest first
	count int
}

// components returns those that hold an edge, the busiest first.
func components(g *graph) []component {
	links := simple.NewDirectedGraph()
	for q := range g.states() {
		links.AddNode(simple.Node(q))
	}
	for _, e := range g.edges[1:] {
		if e.from != e.to {
			links.SetEdge(simple.Edge{F: simple.Node(e.from), T: simple.Node(e.to)})
		}
	}
	// A component goes by its lowest state, as Tarjan's order is not fixed.
	name := make([]int64, g.states())
	for _, members := range topo.TarjanSCC(links) {
		lowest := members[0].ID()
		for _, m := range members {
			lowest = min(lowest, m.ID())
		}
		for _, m := range members {
			name[m.ID()] = lowest
		}
	}
	all := make([]component, g.states())
	for _, e := range g.edges[1:] {
		if name[e.from] == name[e.to] {
			c := &all[name[e.from]]
			c.edges, c.count = append(c.edges, e), c.count+e.count
		}
	}
	all = slices.DeleteFunc(all, func(c component) bool { return c.count == 0 })
	slices.SortStableFunc(all, func(a, b component) int { return b.count - a.count })
	for _, c := range all {
		slices.SortStableFunc(c.edges, func(a, b edge) int { return b.count - a.count })
	}
	return all
}

// connect returns the edges of a strongly connected graph for a stream. It keeps
// the busiest component. Others with at least the given share of its traffic are
// regimes that the recording left or entered for good: each is tied to it by two
// edges with no count. The result is empty if g has no cycle.
func connect(g *graph, share float64) []edge {
	all := components(g)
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
func thin(edges []edge, limit int) []edge {
	if len(edges) <= limit {
		return edges
	}
	slices.SortStableFunc(edges, func(a, b edge) int { return b.count - a.count })
	needed := make([]bool, len(edges))
	markTree(edges, needed, func(e edge) (int32, int32) { return e.from, e.to })
	markTree(edges, needed, func(e edge) (int32, int32) { return e.to, e.from })
	kept := edges[:limit]
	for i, e := range edges[limit:] {
		if needed[limit+i] || e.symbol == Stop {
			kept = append(kept, e)
		}
	}
	return kept
}

// markTree marks a spanning tree, whose edges point as ends says.
func markTree(edges []edge, marked []bool, ends func(edge) (from, to int32)) {
	out := map[int32][]int{}
	for i, e := range edges {
		from, _ := ends(e)
		out[from] = append(out[from], i)
	}
	root := edges[0].from
	reached := map[int32]bool{root: true}
	for queue := []int32{root}; len(queue) > 0; queue = queue[1:] {
		for _, i := range out[queue[0]] {
			if _, to := ends(edges[i]); !reached[to] {
				reached[to], marked[i] = true, true
				queue = append(queue, to)
			}
		}
	}
}
