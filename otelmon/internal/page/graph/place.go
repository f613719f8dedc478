package graph

import "math"

const (
	gap         = 14.0 // between vertices of a layer
	nodeGap     = 30.0 // where both are nodes
	lineGap     = 9.0  // where one of them is only a line
	placeSweeps = 60
	// A drawing spreads to roomyWidth for straight edges, and further only if a layer needs it.
	roomyWidth = 1090.0
)

// place gives the vertices their coordinates, and the drawing its size.
func (d *Drawing) place() {
	width := roomyWidth
	for _, layer := range d.layers {
		settle(layer, math.Inf(1), func(*vertex) (float64, float64) { return 0, 1 })
		if len(layer) > 0 {
			width = max(width, layer[len(layer)-1].right()-layer[0].left())
		}
	}
	for sweep := range placeSweeps {
		for i := range d.layers {
			if sweep%2 == 1 {
				i = len(d.layers) - 1 - i
			}
			settle(d.layers[i], width/2, func(v *vertex) (float64, float64) { return v.pull(400 / float64(1+sweep)) })
		}
	}
	for range 3 {
		for _, r := range d.links() {
			d.straighten(r.path[1:len(r.path)-1], width/2)
		}
	}
	d.frame()
}

func (v *vertex) left() float64  { return v.x - v.width/2 }
func (v *vertex) right() float64 { return v.x + v.width/2 + v.beside }

// straighten puts each longest run of a path that has room for it on one vertical line.
func (d *Drawing) straighten(path []*vertex, reach float64) {
	for len(path) > 0 {
		low, high, sum, n := math.Inf(-1), math.Inf(1), 0.0, 0
		for _, v := range path {
			from, to := d.freedom(v, reach)
			if n > 0 && max(low, from) > min(high, to)+1e-6 {
				break
			}
			low, high, sum, n = max(low, from), min(high, to), sum+v.x, n+1
		}
		for _, v := range path[:n] {
			v.x = max(low, min(high, sum/float64(n)))
		}
		path = path[n:]
	}
}

// freedom returns how far v can move while its neighbours stay.
func (d *Drawing) freedom(v *vertex, reach float64) (low, high float64) {
	layer := d.layers[v.layer]
	low, high = -reach+v.width/2, reach-v.width/2
	if v.index > 0 {
		low = layer[v.index-1].x + distance(layer[v.index-1], v)
	}
	if v.index < len(layer)-1 {
		high = layer[v.index+1].x - distance(v, layer[v.index+1])
	}
	return low, high
}

// frame moves the drawing to the origin, and sets its layers below each other.
func (d *Drawing) frame() {
	left, right := math.Inf(1), math.Inf(-1)
	for _, layer := range d.layers {
		for _, v := range layer {
			left, right = min(left, v.left()), max(right, v.right())
		}
	}
	for _, layer := range d.layers {
		for _, v := range layer {
			v.x += margin - left
		}
	}
	y := margin
	for i, layer := range d.layers {
		height, run := layerHeight(layer), 0.0
		for _, v := range layer {
			v.y = y + height/2
			for _, t := range v.below {
				run = max(run, math.Abs(t.to.x-v.x))
			}
		}
		if y += height; i < len(d.layers)-1 {
			y += min(56, 15+run/9) // edges that run far sideways need room to stay apart
		}
	}
	d.Width, d.Height = math.Ceil(right-left+2*margin), math.Ceil(y+margin)
}

func layerHeight(layer []*vertex) (height float64) {
	for _, v := range layer {
		height = max(height, v.extent())
	}
	return height
}

// pull returns where v's ties draw it, and how hard. Ties count less with their
// length beyond slack, which makes edges straight where a mean would bend them all.
func (v *vertex) pull(slack float64) (x, weight float64) {
	weight = 1e-6
	sum := weight * v.x
	for _, ties := range [][]tie{v.above, v.below} {
		for _, t := range ties {
			w := t.weight / (slack + math.Abs(t.to.x-v.x))
			if v.node == nil && t.to.node == nil {
				w *= 4
			}
			sum, weight = sum+w*t.to.x, weight+w
		}
	}
	return sum / weight, weight
}

// settle moves a layer's vertices as near to their targets, by weighted least
// squares, as their order and widths allow, within reach of 0. With the widths
// taken out that is an isotonic regression, which pooling neighbours that are out
// of order solves.
func settle(layer []*vertex, reach float64, target func(*vertex) (x, weight float64)) {
	type pool struct {
		sum, weight float64
		first       int
	}
	var pools []pool
	offsets := make([]float64, len(layer))
	for i, v := range layer {
		if i > 0 {
			offsets[i] = offsets[i-1] + distance(layer[i-1], v)
		}
		x, weight := target(v)
		p := pool{weight * (x - offsets[i]), weight, i}
		for len(pools) > 0 {
			last := pools[len(pools)-1]
			if last.sum/last.weight <= p.sum/p.weight {
				break
			}
			p, pools = pool{last.sum + p.sum, last.weight + p.weight, last.first}, pools[:len(pools)-1]
		}
		pools = append(pools, p)
	}
	for i := len(layer) - 1; i >= 0; i-- {
		p := pools[len(pools)-1]
		last := layer[len(layer)-1]
		low, high := -reach+layer[0].width/2, reach-offsets[len(layer)-1]-last.width/2-last.beside
		if layer[i].x = max(low, min(high, p.sum/p.weight)) + offsets[i]; i == p.first {
			pools = pools[:len(pools)-1]
		}
	}
}

// distance is the least between the centres of neighbours.
func distance(left, right *vertex) float64 {
	space := gap
	if left.width == 0 || right.width == 0 {
		space = lineGap
	}
	if left.node != nil && right.node != nil {
		space = nodeGap
	}
	return left.width/2 + left.beside + space + right.width/2
}
