package pfsa

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Gamma returns the transition matrix of one symbol. Its element (i, j) is the
// probability that state i emits symbol and moves to state j.
func (a *Automaton) Gamma(symbol Symbol) *mat.Dense {
	gamma := mat.NewDense(a.States(), a.States(), nil)
	for _, arc := range a.arcs {
		if arc.Symbol == symbol {
			gamma.Set(arc.From, arc.To, arc.Probability)
		}
	}
	return gamma
}

// Belief returns the probability of each state once the symbols x have been seen, from
// an unknown point of a stream or from the start of a sequence. It is nil if the
// automaton cannot emit x. To follow data that may break the model, use a [Scorer].
func (a *Automaton) Belief(x []Symbol) []float64 {
	belief := make([]float64, a.States())
	if a.stream {
		copy(belief, a.stationary())
	} else {
		belief[0] = 1
	}
	for _, symbol := range x {
		if belief = a.update(belief, symbol); belief == nil {
			break
		}
	}
	return belief
}

// Derivative returns the distribution of the symbol after x, without smoothing,
// from the same start as [Automaton.Belief]. It is empty if x cannot occur.
func (a *Automaton) Derivative(x []Symbol) Derivative { return a.predict(a.Belief(x)) }

// update returns the belief after one more symbol, or nil if that cannot come.
func (a *Automaton) update(belief []float64, symbol Symbol) []float64 {
	next := make([]float64, len(belief))
	for q, weight := range belief {
		if i := a.find(q, symbol); i >= 0 {
			next[a.arcs[i].To] += weight * a.arcs[i].Probability
		}
	}
	total := floats.Sum(next)
	if total == 0 {
		return nil
	}
	for q := range next {
		next[q] /= total
	}
	return next
}

func (a *Automaton) predict(belief []float64) Derivative {
	d := Derivative{}
	for q, weight := range belief {
		if weight > 0 {
			for _, arc := range a.out(q) {
				d[arc.Symbol] += weight * arc.Probability
			}
		}
	}
	return d
}
