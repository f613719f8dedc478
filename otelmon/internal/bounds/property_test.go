package bounds

import (
	"math"
	"math/rand/v2"
	"reflect"
	"testing"
)

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func randomExpr(random *rand.Rand, terms, depth int) *Expr {
	if depth == 0 || random.IntN(5) == 0 {
		if random.IntN(4) == 0 {
			return num(pick(random, 0, 1, -1, 0.5, 3, 1e-300, 1e300))
		}
		return prob(random.IntN(terms))
	}
	e := call(pick(random, Add, Sub, Sub, Mul, Mul, Div, Div, Neg, Abs, Min, Max), randomExpr(random, terms, depth-1))
	if e.Op != Neg && e.Op != Abs {
		e.Args = append(e.Args, randomExpr(random, terms, depth-1))
	}
	return e
}

func randomCount(random *rand.Rand) int64 {
	return random.Int64N(pick[int64](random, 1, 1, 3, 20, 1000, 1e6, 1e12, 1e18))
}

func randomProblem(random *rand.Rand) *Problem {
	symbols := []Symbol{symA, symB, symC, symX}
	p := &Problem{
		Method: pick(random, Anytime, Anytime, Hoeffding, Bayes, Credible), Delta: pick(random, 0.05, 0.05, 0.5, 0.999, 1e-12),
		Stream: random.IntN(4) == 0, AssumeMarkov: random.IntN(3) == 0,
		Prior: Prior{Named: pick(random, 0, 1e-6, 0.5, 1e9), Other: pick(random, 0, 1e-6, 3)},
	}
	if p.Method == Credible {
		p.Delta = max(p.Delta, 0.05)
	}
	for range 1 + random.IntN(4) {
		c := Counts{Successes: randomCount(random), Failures: randomCount(random), Open: randomCount(random) * random.Int64N(2)}
		if random.IntN(2) == 0 { // sums that windows or overflow have made inconsistent
			c.SumSS, c.SumSN, c.SumNN = randomCount(random), randomCount(random), randomCount(random)-1
		}
		notX := automaton(map[Symbol]int32{symX: Reject, anyOther: Accept})
		outcome := pick(random, oneOf(symX), oneOf(symX), oneOf(symX, symB), notX, inRow(symB, symB, symX), eventually(symX))
		p.Terms = append(p.Terms, term(outcome, c, pick(random, symbols...)))
	}
	p.Pairs = []Pair{{0, 1, randomCount(random), randomCount(random), randomCount(random), randomCount(random)}}
	m := matrix{}
	for _, from := range symbols[:3] {
		m[from] = map[Symbol]int64{End: randomCount(random)}
		for _, to := range symbols {
			m[from][to] = randomCount(random)
		}
	}
	p.Chain = m.chain()
	p.Expr = randomExpr(random, len(p.Terms), 3)
	return p
}

func rounds(full int) uint64 {
	if testing.Short() {
		return uint64(full / 5)
	}
	return uint64(full)
}

func TestResultsAreWellFormed(t *testing.T) {
	for seed := range rounds(2000) {
		p := randomProblem(seeded(seed))
		r := Compute(p)
		if !(r.Lower <= r.Upper) || !math.IsNaN(r.Estimate) && (!r.holds(r.Estimate) || math.IsInf(r.Estimate, 0)) {
			t.Errorf("seed %d, %s: got %v", seed, p.Method, r)
		}
		if seed%10 == 0 && !math.IsNaN(r.Estimate) && !reflect.DeepEqual(Compute(p), r) {
			t.Errorf("seed %d, %s: a second look at the same counts differs", seed, p.Method)
		}
	}
}

func (e *Expr) at(p []float64) float64 {
	switch e.Op {
	case Number:
		return e.Value
	case Prob:
		return p[e.Term]
	}
	a, b := e.Args[0].at(p), e.Args[len(e.Args)-1].at(p)
	if e.Op == Div && b == 0 || math.IsInf(a, 0) || math.IsInf(b, 0) {
		return math.NaN()
	}
	return map[Op]float64{Add: a + b, Sub: a - b, Mul: a * b, Div: a / b, Neg: -a, Abs: math.Abs(a), Min: min(a, b), Max: max(a, b)}[e.Op]
}

// Points a standard error from the estimate are never rejected, so the
// expression's values there must lie in the interval.
func TestIntervalHoldsNearbyValues(t *testing.T) {
	for seed := range rounds(1000) {
		random := seeded(seed)
		counts, rates := make([]Counts, 3), make([]float64, 3)
		for i := range counts {
			n := pick[int64](random, 30, 1000, 1e6)
			counts[i] = tosses(n/10+random.Int64N(n*8/10), n)
		}
		p := coins(pick(random, Anytime, Anytime, Hoeffding), randomExpr(random, 3, 3), counts...)
		r := Compute(p)
		for range 20 {
			for i, c := range counts {
				n := float64(c.SumNN)
				rates[i] = float64(c.Successes) / n
				rates[i] += (2*random.Float64() - 1) * math.Sqrt(rates[i]*(1-rates[i])/n)
			}
			x := p.Expr.at(rates)
			if slack := 1e-12 * max(1, math.Abs(x)); x < r.Lower-slack || x > r.Upper+slack {
				t.Fatalf("seed %d, %s: %v does not hold %g", seed, p.Method, r, x)
			}
		}
	}
}
