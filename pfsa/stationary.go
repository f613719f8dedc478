package pfsa

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Stationary returns, for each state, the share of all steps that are taken from it in
// the long run.
func (a *Automaton) Stationary() []float64 { return slices.Clone(a.stationary()) }

// solveStationary eliminates one state at a time, as in the algorithm of
// Grassmann, Taksar and Heyman. It never subtracts, so it stays accurate for
// periodic and slowly mixing chains, where iteration does not converge.
func (a *Automaton) solveStationary() []float64 {
	n := a.States()
	m := make([]float64, n*n)
	for _, arc := range a.arcs {
		m[arc.From*n+arc.To] += arc.Probability
	}
	leave := make([]float64, n)
	for k := n - 1; k > 0; k-- {
		row := m[k*n : k*n+k]
		leave[k] = max(floats.Sum(row), 1e-300)
		floats.Scale(1/leave[k], row)
		for i := range k {
			if p := m[i*n+k]; p > 0 {
				floats.AddScaled(m[i*n:i*n+k], p, row)
			}
		}
	}
	share := make([]float64, n)
	share[0] = 1
	for k := 1; k < n; k++ {
		for i := range k {
			share[k] += share[i] * m[i*n+k] / leave[k]
		}
		floats.Scale(1/floats.Sum(share[:k+1]), share[:k+1])
	}
	return share
}

// EntropyRate returns the mean surprise of the automaton's own output, in bits a
// symbol: 0 if it is wholly predictable, and 1 for a fair coin. Data that fits the
// model scores about this. The end of a sequence counts as a symbol.
func (a *Automaton) EntropyRate() float64 {
	share, bits := a.stationary(), 0.0
	for _, arc := range a.arcs {
		bits -= share[arc.From] * arc.Probability * math.Log2(arc.Probability)
	}
	return bits
}
