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
	Marked   bool // drawn so that it stands out, and kept if its nodes are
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
	reached := reach(g, routes)
	d.keep(g, routes, reached)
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

// reach grows a tree from the first node, always by the heaviest edge that leaves
// it, and returns its nodes. So all that is drawn hangs together where it can.
func reach(g Graph, routes []*route) []bool {
	reached := make([]bool, len(g.Nodes))
	reached[0] = true
	for n := 1; n < min(MaxNodes, len(g.Nodes)); n++ {
		i := slices.IndexFunc(routes, func(r *route) bool {
			return reached[r.From] && !reached[r.To] && g.Nodes[r.To].Shape != Finish
		})
		if i >= 0 {
			routes[i].spans, reached[routes[i].To] = true, true
		} else if i = slices.IndexFunc(routes, func(r *route) bool { return !reached[r.From] }); i >= 0 {
			reached[routes[i].From] = true
		}
	}
	return reached
}

// keep takes the tree, each node's heaviest way out, marked edges, and then the
// heaviest others while the drawing has room.
func (d *Drawing) keep(g Graph, routes []*route, reached []bool) {
	vertices := make([]*vertex, len(g.Nodes))
	for i, node := range g.Nodes {
		if reached[i] {
			vertices[i] = d.addNode(node)
		}
	}
	d.Nodes = len(d.nodes)
	routes = slices.DeleteFunc(routes, func(r *route) bool {
		return !reached[r.From] || !reached[r.To] && g.Nodes[r.To].Shape != Finish
	})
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
