package bounds

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
)

var methods = []Method{Anytime, Hoeffding, Bayes, Credible}

func TestPathIsAProduct(t *testing.T) {
	m := matrix{symA: {symB: 400, symC: 600}, symB: {symX: 1500, symA: 500, End: 1000}}
	for _, method := range methods {
		r := mustCompute(t, assumed(method, inRow(symB, symX), symA, m))
		near(t, method.String(), r.Estimate, 0.2, 0.001)
		if r.width() > 0.1 {
			t.Errorf("%s: got %v", method, r)
		}
	}
}

func TestOverlappingAlternativesCountOnce(t *testing.T) {
	// (b x | b [x y] | [b c] y)
	outcome := automaton(
		map[Symbol]int32{symB: 1, symC: 2},
		map[Symbol]int32{symX: Accept, symY: Accept},
		map[Symbol]int32{symY: Accept},
	)
	m := matrix{symA: {symB: 5000, symC: 3000, symD: 2000}, symB: {symX: 2000, symY: 2000, End: 1000}, symC: {symX: 2000, symY: 1000}}
	for _, method := range methods {
		r := mustCompute(t, assumed(method, outcome, symA, m))
		near(t, method.String(), r.Estimate, 0.5*0.8+0.3/3, 0.001)
		if r.width() > 0.1 {
			t.Errorf("%s: got %v", method, r)
		}
	}
}

func TestKnuthYaoDie(t *testing.T) {
	const s, face = Symbol(10), Symbol(20)
	m := matrix{}
	for from, to := range [7][2]Symbol{
		{s + 1, s + 2}, {s + 3, s + 4}, {s + 5, s + 6},
		{s + 1, face}, {face + 1, face + 2}, {face + 3, face + 4}, {s + 2, face + 5},
	} {
		m[s+Symbol(from)] = map[Symbol]int64{to[0]: 50000, to[1]: 50000}
	}
	for i := range Symbol(6) {
		m[face+i] = map[Symbol]int64{End: 30000}
	}
	for i := range Symbol(6) {
		for method, tolerance := range map[Method]float64{Anytime: 1e-12, Hoeffding: 1e-12, Credible: 1e-4} {
			r := mustCompute(t, assumed(method, eventually(face+i), s, m))
			near(t, method.String(), r.Estimate, 1.0/6, tolerance)
			if !r.holds(1.0/6) || r.width() > 0.06 {
				t.Errorf("%s: face %d has %v", method, i+1, r)
			}
		}
	}
}

func TestGapsInTheChain(t *testing.T) {
	for name, tc := range map[string]struct {
		outcome  *Automaton
		m        matrix
		estimate float64
		want     span
	}{
		"no data":                 {eventually(symX), matrix{}, math.NaN(), unit},
		"target never reached":    {eventually(symX), matrix{symA: {symA: 5e5, End: 5e5}}, 0, point(0)},
		"a trap may have an exit": {eventually(symX), matrix{symA: {symX: 5e5, symB: 5e5}, symB: {symC: 1e6}, symC: {symB: 1e6}}, 0.5, span{0.5, 1}},
		"a row with no data":      {eventually(symX), matrix{symA: {symX: 3e5, symB: 4e5, End: 3e5}}, 0.5, span{0.3, 0.7}},
		"a path never entered":    {inRow(symB, symX), matrix{symA: {symC: 1e6}}, 0, point(0)},
		"a path's row missing":    {inRow(symB, symX), matrix{symA: {symB: 5e5, symC: 5e5}}, math.NaN(), span{0, 0.5}},
	} {
		r := mustCompute(t, assumed(Anytime, tc.outcome, symA, tc.m))
		if !math.IsNaN(tc.estimate) || !math.IsNaN(r.Estimate) {
			near(t, name+": estimate", r.Estimate, tc.estimate, 1e-12)
		}
		near(t, name+": lower", r.Lower, tc.want.lo, 0.005)
		near(t, name+": upper", r.Upper, tc.want.hi, 0.005)
		if !r.holds(tc.want.lo) || !r.holds(tc.want.hi) {
			t.Errorf("%s: got %v, want %v inside", name, r, tc.want)
		}
	}
}

func TestLongTrials(t *testing.T) {
	// A trial goes round a and b a thousand times before it ends.
	m := matrix{symA: {symB: 1e9}, symB: {symA: 999e6, symX: 25e4, End: 75e4}}
	r := Compute(assumed(Anytime, eventually(symX), symA, m))
	near(t, "estimate", r.Estimate, 0.25, 1e-12)
	if r.width() > 0.01 {
		t.Errorf("got %v", r)
	}
}

func TestOpenTransitionsWiden(t *testing.T) {
	for _, method := range []Method{Anytime, Credible} {
		p := assumed(method, eventually(symX), symA, matrix{symA: {symX: 4e5, End: 4e5}})
		p.Chain.Open = 2e5
		r := Compute(p)
		near(t, "lower", r.Lower, 0.4, 0.005)
		near(t, "upper", r.Upper, 0.6, 0.005)
	}
}

func TestSolversAgreeWithLinearAlgebra(t *testing.T) {
	const n = 120
	counts, random := wideChain(n, 4), seeded(5)
	system, exits := mat.NewDense(n, n, nil), mat.NewVecDense(n, nil)
	for i := range n {
		row := counts[Symbol(100+i)]
		row[symX] = random.Int64N(3001)
		row[End] = 3000 - row[symX]
		for j := range n {
			system.Set(i, j, -float64(row[Symbol(100+j)])/30000)
		}
		system.Set(i, i, 1+system.At(i, i))
		exits.SetVec(i, float64(row[symX])/30000)
	}
	var want mat.VecDense
	if err := want.SolveVec(system, exits); err != nil {
		t.Fatal(err)
	}
	m, err := newModel(assumed(Anytime, eventually(symX), 100, counts))
	if err != nil {
		t.Fatal(err)
	}
	near(t, "estimate", m.observed()[m.root], want.AtVec(0), 1e-10)
	swept, _ := m.walks[0].sweep(1000)
	near(t, "by sweeps", swept[0].accept, want.AtVec(0), 1e-10)
	near(t, "by elimination", m.walks[0].eliminate()[0].accept, want.AtVec(0), 1e-10)
}

// The bound on a mean must be one that the martingale itself has passed.
func TestLowerBoundOnAMeanIsEarned(t *testing.T) {
	random, checked := seeded(6), 0
	for range 300 {
		values, counts := []float64{0, random.Float64(), 1}, make([]float64, 3)
		var s sample
		for i := range counts {
			counts[i] = math.Floor(math.Pow(10, 1+5*random.Float64()))
			s.n, s.mean = s.n+counts[i], s.mean+counts[i]*values[i]
		}
		s.mean /= s.n
		for i := range counts {
			s.variance += counts[i] * (values[i] - s.mean) * (values[i] - s.mean) / s.n
		}
		k := 0
		bound := s.lowerBound(5, &k)
		if bound == 0 {
			continue
		}
		log := ladder[k].logWeight
		for i := range counts {
			log += counts[i] * math.Log1p(-ladder[k].down*(values[i]/bound-1))
		}
		if checked++; !(log >= 5-1e-6) {
			t.Errorf("%v × %v: the bound %g has evidence %g", counts, values, bound, log)
		}
	}
	if checked < 250 {
		t.Errorf("only %d bounds were above zero", checked)
	}
}
