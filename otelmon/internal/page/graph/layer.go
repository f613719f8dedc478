package graph

import "slices"

// layerWidth is how many pixels of nodes, or of labels, a layer takes before
// further ones move down. A page can grow downwards more easily than sideways.
const layerWidth = 760

// bundle is how many edges can leave a node and still be told apart at a distance.
const bundle = 8

// layer puts nodes in the even layers and labels in the odd ones, and gives each
// route a vertex in every layer that it crosses.
func (d *Drawing) layer() {
	links := d.links()
	before := turn(links)
	d.assign(links, before)
	used := map[int]float64{} // by labels
	for _, v := range d.nodes {
		d.join(v, v.layer)
	}
	leaving := map[int]int{}
	for _, r := range links {
		leaving[r.From]++
	}
	for _, r := range links {
		top, bottom := r.path[0], r.path[1]
		at := labelLayer(r, leaving[r.From] > bundle, used)
		used[at] += r.label.width + gap
		r.path = r.path[:1]
		for layer := top.layer + 1; layer < bottom.layer; layer++ {
			v := r.label
			if layer != at {
				v = new(vertex)
			}
			d.join(v, layer)
			r.path = append(r.path, v)
		}
		r.path = append(r.path, bottom)
		for i, v := range r.path[1:] {
			u := r.path[i]
			u.below, v.above = append(u.below, tie{v, r.class}), append(v.above, tie{u, r.class})
		}
	}
	for _, v := range d.nodes {
		v.makeRoomForTies()
	}
}

func (d *Drawing) join(v *vertex, layer int) {
	for len(d.layers) <= layer {
		d.layers = append(d.layers, nil)
	}
	v.layer, v.index = layer, len(d.layers[layer])
	d.layers[layer] = append(d.layers[layer], v)
}

// turn takes the tree and then the other routes, the heaviest first, and turns
// each that would close a cycle. It returns the nodes directly above each.
func turn(links []*route) map[*vertex][]*vertex {
	before := map[*vertex][]*vertex{}
	var leads func(from, to *vertex, seen map[*vertex]bool) bool
	leads = func(from, to *vertex, seen map[*vertex]bool) bool {
		seen[to] = true
		return from == to || slices.ContainsFunc(before[to], func(v *vertex) bool { return !seen[v] && leads(from, v, seen) })
	}
	for _, tree := range []bool{true, false} {
		for _, r := range links {
			if r.spans != tree {
				continue
			}
			if r.turned = leads(r.path[1], r.path[0], map[*vertex]bool{}); r.turned {
				slices.Reverse(r.path)
			}
			before[r.path[1]] = append(before[r.path[1]], r.path[0])
		}
	}
	return before
}

// assign gives each node the highest layer with room below all that lead to it.
func (d *Drawing) assign(links []*route, before map[*vertex][]*vertex) {
	need := map[*vertex]float64{} // for itself, or for the labels that lead to it
	for _, r := range links {
		if r.spans {
			need[r.path[1]] = r.label.width
		}
	}
	taken, done := map[int]float64{}, map[*vertex]bool{}
	var visit func(v *vertex)
	visit = func(v *vertex) {
		if done[v] {
			return
		}
		done[v] = true
		for _, u := range before[v] {
			visit(u)
			v.layer = max(v.layer, u.layer+2)
		}
		width := max(need[v], v.width+v.beside) + gap
		for v.node.Shape != Finish && taken[v.layer] > 0 && taken[v.layer]+width > layerWidth {
			v.layer += 2
		}
		taken[v.layer] += width
	}
	for _, r := range links {
		visit(r.path[0])
		visit(r.path[1])
	}
}

// labelLayer returns the layer for a route's label: the nearest to its source
// that has room, or else the emptiest. Where many edges leave a node in a bundle,
// those of the tree have their labels by their targets instead.
func labelLayer(r *route, bundled bool, used map[int]float64) int {
	var layers []int
	for layer := r.path[0].layer + 1; layer < r.path[1].layer; layer += 2 {
		layers = append(layers, layer)
	}
	if r.turned || r.spans && bundled {
		slices.Reverse(layers)
	}
	best := layers[0]
	for _, layer := range layers {
		if used[layer]+r.label.width <= layerWidth*2/3 {
			return layer
		}
		if used[layer] < used[best] {
			best = layer
		}
	}
	return best
}
