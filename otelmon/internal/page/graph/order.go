package graph

import (
	"cmp"
	"slices"
)

const orderSweeps = 16

// order sweeps down and up, sorting each layer by where its vertices' neighbours
// are and swapping pairs, and keeps the order with the least weight of crossings.
func (d *Drawing) order() {
	var best [][]*vertex
	least := -1.0
	for sweep := 0; sweep < orderSweeps && least != 0; sweep++ {
		down := sweep%2 == 0
		for i := range d.layers {
			if !down {
				i = len(d.layers) - 1 - i
			}
			sortLayer(d.layers[i], down)
		}
		for range 3 {
			for _, layer := range d.layers {
				swapPairs(layer, sweep%4 >= 2)
			}
		}
		if c := d.crossings(); least < 0 || c < least {
			least, best = c, nil
			for _, layer := range d.layers {
				best = append(best, slices.Clone(layer))
			}
		}
	}
	d.layers = best
	for _, layer := range d.layers {
		number(layer)
	}
}

func number(layer []*vertex) {
	for i, v := range layer {
		v.index = i
	}
}

// sortLayer sorts by the mean place of the neighbours above, or below. A vertex
// that has none stays where it is.
func sortLayer(layer []*vertex, down bool) {
	var movable []*vertex
	centre := map[*vertex]float64{}
	for _, v := range layer {
		ties := v.below
		if down {
			ties = v.above
		}
		var sum, weight float64
		for _, t := range ties {
			sum, weight = sum+t.weight*float64(t.to.index), weight+t.weight
		}
		if weight > 0 {
			centre[v], movable = sum/weight, append(movable, v)
		}
	}
	slices.SortStableFunc(movable, func(a, b *vertex) int { return cmp.Compare(centre[a], centre[b]) })
	for i, v := range layer {
		if _, moves := centre[v]; moves {
			layer[i], movable = movable[0], movable[1:]
		}
	}
	number(layer)
}

// swapPairs swaps neighbours that cross less the other way round. Swapping those
// that cross equally too gets a search out of a dead end.
func swapPairs(layer []*vertex, equalToo bool) {
	for i := 1; i < len(layer); i++ {
		u, v := layer[i-1], layer[i]
		now := crossed(u.above, v.above) + crossed(u.below, v.below)
		swapped := crossed(v.above, u.above) + crossed(v.below, u.below)
		if swapped < now || equalToo && swapped == now && now > 0 {
			layer[i-1], layer[i] = v, u
			v.index, u.index = i-1, i
		}
	}
}

// crossed weighs the crossings between the ties of a vertex and those of one to its right.
func crossed(left, right []tie) (sum float64) {
	for _, a := range left {
		for _, b := range right {
			if a.to.index > b.to.index {
				sum += a.weight * b.weight
			}
		}
	}
	return sum
}

func (d *Drawing) crossings() (sum float64) {
	for _, layer := range d.layers {
		for i, u := range layer {
			for _, v := range layer[i+1:] {
				sum += crossed(u.below, v.below)
			}
		}
	}
	return sum
}
