package pfsa

import (
	"math"
	"slices"
)

// Minimize returns the automaton with the fewest states that generates the same
// process, by Moore's partition refinement. Probabilities that differ by at most
// tolerance count as equal. A merged state sums its members' counts, and averages
// their probabilities by how often each is visited.
func (a *Automaton) Minimize(tolerance float64) (*Automaton, error) {
	class, classes := a.partition(make([]int, a.States()), func(x, y Arc) bool {
		return x.Symbol == y.Symbol && math.Abs(x.Probability-y.Probability) <= tolerance
	})
	for before := 0; classes > before; {
		coarse := class
		before = classes
		class, classes = a.partition(coarse, func(x, y Arc) bool { return coarse[x.To] == coarse[y.To] })
	}
	rows, weights := make([][]Arc, classes), make([]float64, classes)
	for q, share := range a.stationary() {
		c, weight := class[q], max(share, 1e-100)
		if rows[c] == nil {
			rows[c] = make([]Arc, len(a.out(q)))
		}
		weights[c] += weight
		for i, arc := range a.out(q) {
			sum := rows[c][i]
			mean := sum.Probability + (arc.Probability-sum.Probability)*(weight/weights[c])
			rows[c][i] = Arc{c, arc.Symbol, class[arc.To], mean, min(sum.Count+arc.Count, maxCount)}
		}
	}
	return New(a.stream, a.alphabet, slices.Concat(rows...))
}

// partition splits the given classes. A state joins the first new class whose
// first member has arcs that are all alike to its own, so state 0 stays in class 0.
func (a *Automaton) partition(coarse []int, alike func(x, y Arc) bool) (class []int, classes int) {
	class = make([]int, len(coarse))
	leaders := make([][]int, len(coarse)) // by coarse class
	for q, c := range coarse {
		i := slices.IndexFunc(leaders[c], func(leader int) bool { return slices.EqualFunc(a.out(leader), a.out(q), alike) })
		if i >= 0 {
			class[q] = class[leaders[c][i]]
			continue
		}
		class[q], leaders[c] = classes, append(leaders[c], q)
		classes++
	}
	return class, classes
}
