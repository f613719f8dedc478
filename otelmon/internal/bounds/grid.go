package bounds

import (
	"math"
	"sort"
)

// Grid sorts amounts into bins with geometric edges. Bin 0 has zero, and bin i the amounts
// above edge i-1 up to and with edge i. The last edge is infinite.
type Grid struct {
	scale           float64
	stride          int // in steps of 2^(1/gridSteps)
	lowest, highest int // octaves
}

const (
	gridSteps = 32
	// Without a cap, amounts are told apart from 2^-30 to 2^50: from a nanosecond to a petabyte.
	lowestOctave, highestOctave = -30, 50
)

// MaxBin is the highest bin of any grid.
const MaxBin = (highestOctave-lowestOctave)*gridSteps + 2

var gridPowers = func() (powers [gridSteps]float64) {
	for i := range powers {
		powers[i] = math.Exp2(float64(i) / gridSteps)
	}
	return powers
}()

// QuantileGrid returns the grid for a quantile, whose edges are 2.2% apart.
func QuantileGrid() Grid { return Grid{1, 1, lowestOctave, highestOctave} }

// MeanGrid returns the grid for a mean, with four edges an octave. The cap, unless zero, is one.
func MeanGrid(limit float64) Grid {
	if limit == 0 {
		return Grid{1, gridSteps / 4, lowestOctave, highestOctave}
	}
	return Grid{limit, gridSteps / 4, -20, 30}
}

func (g Grid) last() int { return (g.highest-g.lowest)*gridSteps/g.stride + 2 }

// Edge returns the upper end of a bin.
func (g Grid) Edge(bin int) float64 {
	switch {
	case bin <= 0:
		return 0
	case bin >= g.last():
		return math.Inf(1)
	}
	steps := (bin - 1) * g.stride
	return math.Ldexp(g.scale*gridPowers[steps%gridSteps], g.lowest+steps/gridSteps)
}

// Bin returns the bin of an amount that is not negative.
func (g Grid) Bin(x float64) int {
	ratio := max(x/g.scale, math.SmallestNonzeroFloat64) // the division may underflow
	if math.IsInf(ratio, 1) {
		return g.last()
	} else if x == 0 {
		return 0
	}
	half, octave := math.Frexp(ratio)
	steps := (octave-1-g.lowest)*gridSteps + sort.SearchFloat64s(gridPowers[:], 2*half)
	bin := min(1+(max(steps, 0)+g.stride-1)/g.stride, g.last())
	switch { // the division has rounded
	case g.scale == 1:
	case x > g.Edge(bin):
		bin++
	case x <= g.Edge(bin-1):
		bin--
	}
	return bin
}
