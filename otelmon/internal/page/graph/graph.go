// Package graph draws weighted directed graphs as SVG, in layers from the top down.
//
// It takes the usual steps of a layered drawing: turn edges until there is no
// cycle, put nodes in layers, order each layer for few crossings, and then place
// its members. Labels of edges get layers of their own, so nothing covers them.
// A graph that is too large to read is first cut down to its heaviest part.
package graph

import (
	"cmp"
	"math"
	"slices"
)

// MaxNodes is how many nodes are drawn at most, besides a [Finish].
const MaxNodes = 64

// maxBranches is how many nodes one node brings into a graph that is cut down.
const maxBranches = 12

// smallGraph is up to how many nodes edges share a [Finish]. In a larger graph
// each gets a copy, as they would have a long way to go.
const smallGraph = 10

// Shape says how a node is drawn.
type Shape int

// The shapes. A Finish has no edges that leave it.
const (
	Box Shape = iota
	Circle
	Start
	Finish
)

// Node is a vertex of a graph. Its Title is shown when the pointer rests on it.
type Node struct {
	Label, Title string
	Shape        Shape
	// Note is a line above the label, and Link where a click leads. Both may be empty.
	Note, Link string
	Marked     bool // drawn so that it stands out
}

// Label is one line beside an edge: a name, which may be empty, and a short figure.
type Label struct{ Name, Figure string }

// Edge leads from one index of the nodes to another, or to the same. Its Weight
// is the traffic that takes it, in any unit.
type Edge struct {
	From, To int
	Weight   float64
	Labels   []Label
	Title    string
	Marked   bool // drawn so that it stands out, and kept before others
}

// Graph is drawn from its first node on.
type Graph struct {
	Nodes []Node
	Edges []Edge
}

// Drawing is a graph that has been laid out.
type Drawing struct {
	Width, Height float64
	// Nodes and Edges count what is drawn, and Share is its part of all weight.
	Nodes, Edges int
	Share        float64

	nodes  []*vertex
	routes []*route
	layers [][]*vertex
}

// class is a weight's rough size. The layout looks at nothing finer, so that a
// live graph keeps its shape while its counts grow.
func class(weight, heaviest float64) float64 {
	if weight <= 0 {
		return 1
	}
	return max(1, 8+math.Round(math.Log(weight/heaviest)/math.Log(3)))
}

// A route is an edge and the vertices that it passes, from the top down.
type route struct {
	Edge
	class    float64
	strength float64 // its weight as a part of the heaviest
	spans    bool    // it is the edge by which its target was reached
	turned   bool    // it points up
	path     []*vertex
	label    *vertex
}

// Lay lays out the heaviest part of g. It gives the same drawing for the same graph.
func Lay(g Graph) *Drawing {
	d := &Drawing{Share: 1}
	if len(g.Nodes) == 0 {
		return d
	}
	routes, total := routesOf(g)
	chosen := choose(g, routes)
	routes = slices.DeleteFunc(routes, func(r *route) bool {
		return !chosen[r.From] || !chosen[r.To] && g.Nodes[r.To].Shape != Finish
	})
	span(routes, chosen)
	d.keep(g, routes, chosen)
	if total > 0 {
		d.Share = 0
		for _, r := range d.routes {
			d.Share += r.Weight / total
		}
	}
	d.layer()
	d.order()
	d.place()
	return d
}

// routesOf returns the edges, the heaviest first, and their total weight.
func routesOf(g Graph) (routes []*route, total float64) {
	heaviest := math.SmallestNonzeroFloat64
	for _, e := range g.Edges {
		heaviest, total = max(heaviest, e.Weight), total+e.Weight
	}
	for _, e := range g.Edges {
		routes = append(routes, &route{Edge: e, class: class(e.Weight, heaviest), strength: e.Weight / heaviest})
	}
	slices.SortStableFunc(routes, func(a, b *route) int { return cmp.Compare(b.Weight, a.Weight) })
	return routes, total
}

// choose returns the nodes to draw, but for a [Finish]. Of too many it takes again
// and again the busiest that those so far lead to, and few from any one of them,
// so that what is drawn hangs together and goes deeper than the first wide branch.
// Marked edges are followed first.
func choose(g Graph, routes []*route) []bool {
	chosen, n := make([]bool, len(g.Nodes)), 0
	for i, node := range g.Nodes {
		if chosen[i] = node.Shape != Finish || i == 0; chosen[i] {
			n++
		}
	}
	if n <= MaxNodes {
		return chosen
	}
	traffic, branches := make([]float64, len(g.Nodes)), make([]int, len(g.Nodes))
	for _, r := range routes {
		traffic[r.To] += r.Weight
	}
	clear(chosen[1:])
	for range MaxNodes - 1 {
		var best *route
		for _, r := range routes {
			open := chosen[r.From] && !chosen[r.To] && g.Nodes[r.To].Shape != Finish
			if open && r.Marked {
				best = r
				break
			}
			if open && branches[r.From] < maxBranches && (best == nil || traffic[r.To] > traffic[best.To]) {
				best = r
			}
		}
		if best == nil {
			break
		}
		chosen[best.To] = true
		branches[best.From]++
	}
	return chosen
}

// span grows a tree from the first node, always by the heaviest route that leaves it.
func span(routes []*route, chosen []bool) {
	reached := map[int]bool{0: true}
	for {
		if i := slices.IndexFunc(routes, func(r *route) bool { return reached[r.From] && !reached[r.To] && chosen[r.To] }); i >= 0 {
			routes[i].spans, reached[routes[i].To] = true, true
		} else if i = slices.IndexFunc(routes, func(r *route) bool { return !reached[r.From] }); i >= 0 {
			reached[routes[i].From] = true // a part of its own
		} else {
			return
		}
	}
}

// keep takes the tree, each node's heaviest way out, marked edges, and then the
// heaviest others while the drawing has room.
func (d *Drawing) keep(g Graph, routes []*route, chosen []bool) {
	vertices := make([]*vertex, len(g.Nodes))
	for i, node := range g.Nodes {
		if chosen[i] {
			vertices[i] = d.addNode(node)
		}
	}
	d.Nodes = len(d.nodes)
	var others []*route
	leaves := map[int]bool{}
	for _, r := range routes {
		wayOut := r.From != r.To && !leaves[r.From]
		if r.spans || r.Marked || wayOut {
			d.routes, leaves[r.From] = append(d.routes, r), leaves[r.From] || wayOut
		} else {
			others = append(others, r)
		}
	}
	room := max(0, 24+d.Nodes*4/3-len(d.routes))
	d.routes = append(d.routes, others[:min(room, len(others))]...)
	d.Edges = len(d.routes)
	slices.SortFunc(d.routes, func(a, b *route) int {
		return cmp.Or(cmp.Compare(b.class, a.class), cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To))
	})

	for _, r := range d.routes {
		if to := g.Nodes[r.To]; to.Shape == Finish && (vertices[r.To] == nil || d.Nodes > smallGraph) {
			vertices[r.To] = d.addNode(to)
		}
		r.path = []*vertex{vertices[r.From], vertices[r.To]}
		r.label = labelVertex(r.Labels)
		if r.From == r.To {
			r.path[0].addLoop(r)
		}
	}
}

func (d *Drawing) addNode(node Node) *vertex {
	v := nodeVertex(node)
	d.nodes = append(d.nodes, v)
	return v
}

// links returns the routes that are no loops.
func (d *Drawing) links() []*route {
	return slices.DeleteFunc(slices.Clone(d.routes), func(r *route) bool { return r.From == r.To })
}
