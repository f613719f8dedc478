// Package trial holds what the tests and the study of package pfsa share: known
// and random machines, public logs, an n-gram baseline, and the measurements.
package trial

import (
	"math/rand/v2"
	"strconv"

	"github.com/otelmon/otelmon-go/pfsa"
)

// Machine is a named source of data.
type Machine struct {
	Name string
	*pfsa.Automaton
}

// binaryState is P(0), and the next state on 0 and on 1.
type binaryState struct {
	zero     float64
	on0, on1 int
}

func binary(name string, states ...binaryState) Machine {
	var arcs []pfsa.Arc
	for q, s := range states {
		if s.zero > 0 {
			arcs = append(arcs, pfsa.Arc{From: q, Symbol: 0, To: s.on0, Probability: s.zero})
		}
		if s.zero < 1 {
			arcs = append(arcs, pfsa.Arc{From: q, Symbol: 1, To: s.on1, Probability: 1 - s.zero})
		}
	}
	a, err := pfsa.New(true, digits(2), arcs)
	if err != nil {
		panic(err)
	}
	return Machine{name, a}
}

type states = []binaryState

// The binary test machines.
var (
	GoldenMean = binary("golden mean", states{{.5, 1, 0}, {0, -1, 0}}...)
	Even       = binary("even", states{{.5, 0, 1}, {0, -1, 0}}...)
	Parity     = binary("parity", states{{.85, 0, 1}, {.25, 1, 0}}...)
	Cycle      = binary("cycle", states{{.8, 0, 1}, {.5, 1, 2}, {.2, 2, 0}}...)
	XOR        = binary("random-random-XOR", states{{.5, 1, 2}, {.5, 3, 4}, {.5, 4, 3}, {1, 0, -1}, {0, -1, 0}}...)
	Order2     = binary("order 2", states{{.8, 0, 1}, {.3, 2, 3}, {.6, 0, 1}, {.1, 2, 3}}...)
	Coin       = binary("fair coin", states{{.5, 0, 0}}...)
	BiasedCoin = binary("biased coin", states{{.9, 0, 0}}...)

	Machines = []Machine{GoldenMean, Even, Parity, Cycle, XOR, Order2, Coin, BiasedCoin}
)

func digits(n int) []string {
	alphabet := make([]string, n)
	for i := range alphabet {
		alphabet[i] = strconv.Itoa(i)
	}
	return alphabet
}

// Family is a kind of random machine. Targets are uniform, and each state's
// probabilities are uniform on the simplex, mixed with a little of the even
// distribution so that no arc is all but unused.
type Family struct {
	Name            string
	Stream          bool
	States, Symbols [2]int // least and most
	// Permutation makes each symbol permute the states, so no string synchronizes.
	Permutation bool
	// Fanout, if not 0, is the most symbols that a state emits.
	Fanout int
	// Even is the weight of the even distribution. More makes states harder to tell apart.
	Even float64
}

// Families are the random machines of the study.
var Families = []Family{
	{Name: "stream", Stream: true, States: [2]int{3, 8}, Symbols: [2]int{2, 4}, Even: 0.1},
	{Name: "stream, permutation", Stream: true, States: [2]int{3, 8}, Symbols: [2]int{2, 4}, Even: 0.1, Permutation: true},
	{Name: "stream, binary permutation, close states", Stream: true, States: [2]int{5, 8}, Symbols: [2]int{2, 2}, Even: 0.35, Permutation: true},
	{Name: "sequences, dense", States: [2]int{5, 40}, Symbols: [2]int{3, 16}, Even: 0.1},
	{Name: "sequences, sparse", States: [2]int{5, 40}, Symbols: [2]int{3, 16}, Even: 0.1, Fanout: 4},
}

// Draw returns a strongly connected machine of the family.
func (f Family) Draw(random *rand.Rand) *pfsa.Automaton {
	between := func(r [2]int) int { return r[0] + random.IntN(r[1]-r[0]+1) }
	n, k := between(f.States), between(f.Symbols)
	for {
		if a, err := pfsa.New(f.Stream, digits(k), f.arcs(random, n, k)); err == nil {
			return a
		}
	}
}

func (f Family) arcs(random *rand.Rand, n, k int) []pfsa.Arc {
	permutations := make([][]int, k)
	for s := range permutations {
		permutations[s] = random.Perm(n)
	}
	var arcs []pfsa.Arc
	for q := range n {
		symbols, rest := random.Perm(k), 1.0
		if f.Fanout > 0 {
			symbols = symbols[:2+random.IntN(min(k, f.Fanout)-1)]
		}
		if !f.Stream && random.IntN(2) == 0 {
			end := 0.02 + 0.28*random.Float64()
			arcs, rest = append(arcs, pfsa.Arc{From: q, Symbol: pfsa.End, Probability: end}), 1-end
		}
		for i, p := range f.probabilities(random, len(symbols)) {
			to := random.IntN(n)
			if f.Permutation {
				to = permutations[symbols[i]][q]
			}
			arcs = append(arcs, pfsa.Arc{From: q, Symbol: pfsa.Symbol(symbols[i]), To: to, Probability: p * rest})
		}
	}
	return arcs
}

func (f Family) probabilities(random *rand.Rand, k int) []float64 {
	p, total := make([]float64, k), 0.0
	for i := range p {
		p[i] = random.ExpFloat64()
		total += p[i]
	}
	for i := range p {
		p[i] = (1-f.Even)*p[i]/total + f.Even/float64(k)
	}
	return p
}

// Size returns the symbols of a stream, or the sequences, that the study learns from.
func (f Family) Size() int {
	if f.Stream {
		return 100_000
	}
	return 20_000
}
