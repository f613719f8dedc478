package genesess

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A vertex is chosen by its derivative over futures of up to vertexDepth
// symbols, in about vertexClasses classes, from at most vertexSample occurrences.
const (
	vertexDepth   = 3
	vertexClasses = 96
	vertexSample  = 512
)

// point is a string of the heap, placed by what follows it.
type point struct {
	node       int32
	derivative []float64
	noise      float64 // the standard error of derivative, as a distance
	distance   float64 // to the nearest point chosen so far
}

// vertices returns up to n strings of the heap that are likely to synchronize,
// the likeliest first (step 1).
//
// The point farthest from any fixed point is a vertex of the convex hull, in any
// dimension. The first string is the farthest from the empty string, and each
// later one the farthest from all before it. Distances are lessened by their
// sampling error, so that a rare string does not win by noise.
func (l *learner) vertices(h *heap, f *futures, n int) []int32 {
	points := l.points(h, f)
	var chosen []int32
	for last := points[0]; len(chosen) < n && len(points) > 1; {
		points = slices.DeleteFunc(points, func(p point) bool { return p.node == last.node })
		best := 0
		for i := range points {
			p := &points[i]
			p.distance = min(p.distance, floats.Distance(p.derivative, last.derivative, 2)-1.5*p.noise)
			if p.distance > points[best].distance {
				best = i
			}
			l.spend(2 * len(p.derivative))
		}
		last = points[best]
		chosen = append(chosen, last.node)
	}
	return chosen
}

// points places each string that the heap extended, the empty one first.
func (l *learner) points(h *heap, f *futures) []point {
	class, classes := f.classes()
	var points []point
	for id, n := range h.nodes {
		if n.first == n.last {
			continue
		}
		p := point{node: int32(id), derivative: make([]float64, classes), distance: math.Inf(1)}
		sample, stride := 0.0, 1+(n.hi-n.lo)/vertexSample
		for i := n.lo; i < n.hi; i += stride {
			p.derivative[class[f.leaf[h.positions[i]+n.depth]]]++
			sample++
		}
		floats.Scale(1/sample, p.derivative)
		p.noise = math.Sqrt((1 - floats.Dot(p.derivative, p.derivative) + 1/sample) / sample)
		points = append(points, p)
		l.spend(int(sample) + classes)
	}
	return points
}

// classes maps each future to one of a few classes, by its first symbols: as
// many as leave room for a class each. A large alphabet has to share them.
func (f *futures) classes() (class []int, classes int) {
	depth := int32(vertexDepth)
	if len(f.nodes) > vertexClasses {
		depth = min(depth, max(1, f.nodes[vertexClasses].depth-1))
	}
	class = make([]int, len(f.nodes))
	for id, n := range f.nodes {
		if class[id] = id % vertexClasses; n.depth > depth {
			class[id] = class[n.parent]
		}
		classes = max(classes, class[id]+1)
	}
	return class, classes
}
