package pfsa

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
)

var errMixedKinds = errors.New("pfsa: one automaton models a stream, and the other sequences")

// Distance tells how much two automata disagree about the next symbol, from 0 for not
// at all to 1. It looks at every history x of at most depth symbols, and gives short
// ones more weight:
//
//	Θ = max |Σ|^−|x| · ‖φa(x) − φb(x)‖∞
//
// Here φ is [Automaton.Derivative], and Σ is the union of the alphabets, matched by
// text. Longer histories could raise it to at most |Σ|^−(depth+1). One that either
// automaton cannot emit is left out. The work can grow as |Σ|^depth; past a second or
// so of it, Distance returns an error. For large alphabets, use [Divergence].
func Distance(a, b *Automaton, depth int) (float64, error) {
	if a.stream != b.stream {
		return 0, errMixedKinds
	}
	if depth < 0 {
		return 0, fmt.Errorf("pfsa: the depth must not be negative, but is %d", depth)
	}
	const budget = 1 << 25
	pairs := pairSymbols(a, b)
	shrink := 1 / float64(max(len(pairs)-1, 1)) // End is not in Σ
	theta, weight, work := 0.0, 1.0, 0
	level := [][2][]float64{{a.Belief(nil), b.Belief(nil)}}
	for length := 0; length <= depth && weight > theta && len(level) > 0; length++ {
		var next [][2][]float64
		for _, beliefs := range level {
			da, db := a.predict(beliefs[0]), b.predict(beliefs[1])
			work += len(a.arcs) + len(b.arcs) + len(pairs)
			for _, s := range pairs {
				theta = max(theta, weight*math.Abs(da[s[0]]-db[s[1]]))
				if length < depth && s[0] != End && da[s[0]] > 0 && db[s[1]] > 0 && weight*shrink > theta {
					next = append(next, [2][]float64{a.update(beliefs[0], s[0]), b.update(beliefs[1], s[1])})
					work += 64 + 4*(a.States()+b.States())
				}
				if work > budget {
					return 0, fmt.Errorf("pfsa: too many strings to compare: use a depth of at most %d", max(length-1, 0))
				}
			}
		}
		level, weight = next, weight*shrink
	}
	return theta, nil
}

// pairSymbols returns End and each text of either alphabet, as a symbol of both.
func pairSymbols(a, b *Automaton) [][2]Symbol {
	pairs := [][2]Symbol{{End, End}}
	for s, text := range a.alphabet {
		pairs = append(pairs, [2]Symbol{Symbol(s), b.Symbol(text)})
	}
	for s, text := range b.alphabet {
		if a.Symbol(text) == Unknown {
			pairs = append(pairs, [2]Symbol{Unknown, Symbol(s)})
		}
	}
	return pairs
}

// Divergence tells how much worse b predicts a's output than a itself does, in bits a
// symbol, on n symbols drawn from a. It is near 0 if they describe the same process.
// The end of a sequence counts as a symbol. As b is read by a [Scorer], the result is
// finite. Its standard error falls as 1/√n.
func Divergence(a, b *Automaton, src rand.Source, n int) (float64, error) {
	if a.stream != b.stream {
		return 0, errMixedKinds
	}
	if n < 1 {
		return 0, fmt.Errorf("pfsa: a divergence needs at least one symbol, not %d", n)
	}
	pairs, scorer := pairSymbols(a, b), b.NewScorer()
	bits, walk := 0.0, a.walk(src)
	for range n {
		arc := walk()
		bits += scorer.Step(pairs[arc.Symbol-End][1]) + math.Log2(arc.Probability)
	}
	return bits / float64(n), nil
}
