package graph

import (
	"cmp"
	"math"
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/internal/page/markup"
)

const arrowLength = 7.0

type point struct{ x, y float64 }

// Put writes the drawing's elements, for an svg element of its size. They have
// classes for a style sheet, and are legible without one.
func (d *Drawing) Put(b *markup.Builder) {
	ports := d.ports()
	b.Put(`<g fill="none" stroke="currentColor">`)
	for _, r := range slices.Backward(d.routes) { // the heaviest on top
		class := "edge"
		if r.Marked {
			class = "edge marked"
		} else if r.strength < 0.03 {
			class = "edge faint"
		}
		b.Put(`<g class="{}"><title>{}</title>`, class, r.Title)
		if r.From == r.To {
			r.putLoop(b)
		} else {
			d.putRoute(b, r, ports)
		}
		r.putLabel(b)
		b.Put(`</g>`)
	}
	for _, v := range d.nodes {
		v.putNode(b)
	}
	b.Put(`</g>`)
}

func (r *route) stroke() float64 { return 1 + 2.2*math.Sqrt(r.strength) }

// ports returns where the routes meet their nodes, by the node and the vertex
// next to it. They are spread out in the order in which they leave.
func (d *Drawing) ports() map[[2]*vertex]point {
	ports := map[[2]*vertex]point{}
	for _, v := range d.nodes {
		for side, ties := range map[float64][]tie{-1: v.above, 1: v.below} {
			ties = slices.SortedFunc(slices.Values(ties), func(a, b tie) int { return cmp.Compare(a.to.x, b.to.x) })
			step := min(14, (v.width-12)/float64(max(1, len(ties)-1)))
			for i, t := range ties {
				dx, dy := step*(float64(i)-float64(len(ties)-1)/2), v.height/2
				if v.node.Shape == Circle {
					dy = math.Sqrt(dy*dy - dx*dx)
				}
				ports[[2]*vertex{v, t.to}] = point{v.x + dx, v.y + side*dy}
			}
		}
	}
	return ports
}

// putRoute goes straight through each layer and bends only between them, so that
// it can touch no node or label but its own.
func (d *Drawing) putRoute(b *markup.Builder, r *route, ports map[[2]*vertex]point) {
	path, down := slices.Clone(r.path), 1.0
	if r.turned {
		slices.Reverse(path)
		down = -1
	}
	last := len(path) - 1
	at, tip := ports[[2]*vertex{path[0], path[1]}], ports[[2]*vertex{path[last], path[last-1]}]
	half := func(v *vertex) float64 { return down * layerHeight(d.layers[v.layer]) / 2 }
	b.Put(`<path stroke-width="{}" d="M{} {}`, r.stroke(), at.x, at.y)
	for i, v := range path[1:] {
		at.y = path[i].y + half(path[i])
		next := point{v.x, v.y - half(v)}
		if i+1 == last {
			next = point{tip.x, down * min(down*next.y, down*tip.y-arrowLength)}
		}
		middle := (at.y + next.y) / 2
		b.Put(`V{}C{} {} {} {} {} {}`, at.y, at.x, middle, next.x, middle, next.x, next.y)
		at = next
	}
	b.Put(`V{}"/>`, tip.y-down*arrowLength)
	r.putArrow(b, tip, point{0, down})
}

func (r *route) putLoop(b *markup.Builder) {
	v := r.path[0]
	x := v.x + v.width/2
	if v.node.Shape == Circle {
		x -= 1.5
	}
	b.Put(`<path stroke-width="{}" d="M{} {}h{}c{} 0 {} 14 0 14"/>`, r.stroke(), x, v.y-7, arrowLength, loopReach-2, loopReach-2)
	r.putArrow(b, point{x, v.y + 7}, point{-1, 0})
	r.label.x, r.label.y = v.x+v.width/2+v.beside-r.label.width/2, v.y
}

func (r *route) putArrow(b *markup.Builder, tip, way point) {
	wing := 2.4 + r.stroke()*0.6
	base := point{tip.x - way.x*arrowLength, tip.y - way.y*arrowLength}
	b.Put(`<path fill="currentColor" stroke="none" d="M{} {}L{} {}L{} {}z"/>`,
		tip.x, tip.y, base.x+way.y*wing, base.y+way.x*wing, base.x-way.y*wing, base.y-way.x*wing)
}

// putLabel sets a name and its figure as separate texts, so that a name in a
// right-to-left script cannot draw the figure into it.
func (r *route) putLabel(b *markup.Builder) {
	v := r.label
	b.Put(`<rect x="{}" y="{}" width="{}" height="{}" rx="4" fill="#fff" stroke="none"/>`, v.x-v.width/2, v.y-v.height/2, v.width, v.height)
	b.Put(`<g fill="currentColor" stroke="none" font-family="monospace" font-size="11">`)
	for i, line := range v.lines {
		y := v.y + (float64(i)-float64(len(v.lines)-1)/2)*labelLine + 4
		if line.Name != "" {
			b.Put(`<text class="name" x="{}" y="{}">{}</text>`, v.x-line.width()/2, y, line.Name)
		}
		if line.Figure != "" {
			b.Put(`<text class="figure" x="{}" y="{}" text-anchor="end">{}</text>`, v.x+line.width()/2, y, line.Figure)
		}
	}
	b.Put(`</g>`)
}

func (v *vertex) putNode(b *markup.Builder) {
	class, radius := "node", v.height/2
	switch v.node.Shape {
	case Box:
		radius = 6
	case Start:
		class = "node start"
	case Finish:
		class = "node finish"
	}
	if v.node.Marked {
		class += " marked"
	}
	if v.node.Link != "" {
		b.Put(`<a href="{}">`, v.node.Link)
		defer b.Put(`</a>`)
	}
	b.Put(`<g class="{}"><title>{}</title><rect x="{}" y="{}" width="{}" height="{}" rx="{}"/>`,
		class, cmp.Or(v.node.Title, v.node.Label), v.x-v.width/2, v.y-v.height/2, v.width, v.height, radius)
	for i, line := range v.lines {
		b.Put(`<text`)
		if i == 0 && v.node.Note != "" {
			b.Put(` class="above"`)
		}
		b.Put(` x="{}" y="{}" fill="currentColor" stroke="none" font-family="monospace" font-size="12" text-anchor="middle">{}</text>`,
			v.x, v.y+(float64(i)-float64(len(v.lines)-1)/2)*nodeLine+4, line.Name)
	}
	b.Put(`</g>`)
}
