package bounds

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// ofAmounts returns the problem of one mean or quantile, with settled amounts and open trials.
func ofAmounts(a Amounts, xs []float64, open int64) *Problem {
	grid, limit := MeanGrid(a.Cap), a.ceiling()
	if a.Level > 0 {
		grid = QuantileGrid()
	}
	if a.Goal != nil {
		limit = a.Goal.Limit
	}
	c, bins := Counts{Open: open, SumNN: int64(len(xs))}, map[int]Bin{}
	for _, x := range xs {
		i := grid.Bin(x)
		bins[i] = Bin{Low: grid.Edge(i - 1), High: grid.Edge(i), N: bins[i].N + 1, Sum: bins[i].Sum + x}
		if x <= limit {
			c.Successes, c.SumSS, c.SumSN = c.Successes+1, c.SumSS+1, c.SumSN+1
		} else {
			c.Failures++
		}
	}
	for _, i := range slices.Sorted(maps.Keys(bins)) {
		a.Bins = append(a.Bins, bins[i])
	}
	term := Term{Condition: []Symbol{Start}, Outcome: &Automaton{Next: [][]int32{{Accept}}}, Counts: c, Amounts: &a}
	return &Problem{Expr: &Expr{Op: Prob}, Terms: []Term{term}, Delta: 0.05}
}

func lognormals(seed uint64, n int) []float64 {
	random, xs := rand.New(rand.NewPCG(seed, 1)), make([]float64, n)
	for i := range xs {
		xs[i] = math.Exp(random.NormFloat64())
	}
	return xs
}

func TestAnAmountLiesBetweenTheEdgesOfItsBin(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, g := range []Grid{QuantileGrid(), MeanGrid(0), MeanGrid(0.3), MeanGrid(200000), MeanGrid(1e-18)} {
		xs := []float64{math.SmallestNonzeroFloat64, math.MaxFloat64, math.Inf(1)}
		for i := 1; i < g.last(); i++ {
			edge := g.Edge(i)
			xs = append(xs, edge, math.Nextafter(edge, 0), math.Nextafter(edge, 2*edge), edge*random.Float64())
		}
		for _, x := range xs {
			if i := g.Bin(x); i > MaxBin || !(g.Edge(i-1) < x && x <= g.Edge(i)) {
				t.Fatalf("%v: %v is in bin %d, from %v to %v", g, x, i, g.Edge(i-1), g.Edge(i))
			}
		}
		if g.Bin(0) != 0 || g.Edge(g.Bin(g.scale)) != g.scale {
			t.Errorf("%v: zero and the cap must be edges", g)
		}
	}
}

// The evidence of the amounts themselves, with no bins, must reject both ends.
func TestTheEndsOfAMeanAreRejectedByTheExactEvidence(t *testing.T) {
	const limit = 20
	for _, n := range []int{30, 1000, 20000} {
		xs := lognormals(uint64(n), n)
		evidence := func(t, m float64) float64 {
			log := -float64(n) * math.Log1p(t*m)
			for _, x := range xs {
				log += math.Log1p(t * min(x, limit))
			}
			return math.Exp(log)
		}
		r := Compute(ofAmounts(Amounts{Cap: limit}, xs, 0))
		var low, high float64
		for k := -14; k <= 17; k++ {
			low += evidence(math.Ldexp(1.0/limit, k), r.Lower) / 32
		}
		for _, bet := range ladder {
			high += evidence(bet.down/limit, r.Upper) * math.Exp(bet.logWeight)
		}
		if min(low, high) < 40 || max(low, high) > 60 {
			t.Errorf("%d amounts: the evidence at the ends of %v is %.1f and %.1f, want a little over 40", n, r, low, high)
		}
	}
}

func TestOpenAndDoubtedAmountsCoverEveryEnding(t *testing.T) {
	xs := lognormals(1, 3000)
	slices.Sort(xs)
	for _, a := range []Amounts{{Cap: 10}, {}, {Level: 0.9}, {Level: 0.9, Goal: &Goal{Limit: 4.5}}} {
		open := Compute(ofAmounts(a, xs, 40))
		for _, x := range []float64{0, 1, 5, 1e9} {
			if ended := Compute(ofAmounts(a, append(slices.Repeat([]float64{x}, 40), xs...), 0)); ended.Lower < open.Lower*0.9999 || ended.Upper > open.Upper*1.0001 {
				t.Errorf("%+v: %v with open trials, and %v once they end at %v", a, open, ended, x)
			}
		}
		if a.Goal != nil {
			continue // its doubts are reopened counts
		}
		raised := Compute(ofAmounts(a, append(slices.Repeat([]float64{1e9}, 40), xs[40:]...), 0))
		lowered := Compute(ofAmounts(a, append(make([]float64, 40), xs[:len(xs)-40]...), 0))
		a.Doubted = 40
		if r := Compute(ofAmounts(a, xs, 0)); r.Lower > lowered.Lower*1.002 || r.Upper < raised.Upper*0.998 {
			t.Errorf("%+v: %v with doubts, beside %v and %v", a, r, lowered, raised)
		}
	}
}

func TestTheIntervalOfAQuantileAgreesWithTheCountAtItsGoal(t *testing.T) {
	xs := lognormals(2, 5000)
	for limit := 2.5; limit < 5; limit += 0.01 {
		p := ofAmounts(Amounts{Level: 0.9, Goal: &Goal{Limit: limit}}, xs, 0)
		q := Compute(p)
		p.Terms[0].Amounts = nil
		violated := Compute(p).Upper < 0.9
		p.Delta /= 2
		if holds := Compute(p).Lower > 0.9; violated != (q.Lower > limit) || holds != (q.Upper <= limit) {
			t.Errorf("limit %v: %v, where the share says violated %v and holds %v", limit, q, violated, holds)
		}
	}
}

func TestQuantilesOfWholeAndZeroAmountsAreExact(t *testing.T) {
	xs := slices.Repeat([]float64{0, 0, 0, 0, 0, 0, 3, 3, 7, 7}, 1000)
	for level, want := range map[float64]float64{0.5: 0, 0.7: 3, 0.95: 7} {
		if r := Compute(ofAmounts(Amounts{Level: level, Whole: true}, xs, 0)); r.Estimate != want || r.Lower != want || r.Upper != want {
			t.Errorf("level %v: got %v, want %v", level, r, want)
		}
	}
}

func TestAMeanWithoutACapHasOnlyALowerEnd(t *testing.T) {
	p := ofAmounts(Amounts{}, lognormals(3, 10000), 0)
	if r := Compute(p); r.Lower < 1.5 || r.Lower > math.Exp(0.5) || !math.IsInf(r.Upper, 1) {
		t.Errorf("got %v", r)
	}
	term := p.Expr
	p.Expr = &Expr{Op: Sub, Args: []*Expr{{Op: Mul, Args: []*Expr{term, term}}, term}}
	if r := Compute(p); math.IsNaN(r.Lower) || !math.IsInf(r.Upper, 1) {
		t.Errorf("in arithmetic: got %v", r)
	}
}

func BenchmarkAmounts(b *testing.B) {
	xs := lognormals(1, 100000)
	for name, a := range map[string]Amounts{"mean": {Cap: 20}, "quantile": {Level: 0.99}} {
		p := ofAmounts(a, xs, 0)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Compute(p)
			}
		})
	}
}
