package operations

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestEvidenceIsTheLeastOverAllRates(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		n, m := float64(8+r.IntN(500)), float64(1+r.IntN(100))
		before, now := count{math.Floor(n * math.Pow(r.Float64(), 4)), n}, count{min(m, math.Ceil(1.2*m*r.Float64())), m}
		a, least := allowance{1 + 3*r.Float64(), 0.05 * r.Float64()}, math.Inf(1)
		for logOdds := -16.0; logOdds < 16; logOdds += 0.005 {
			p := 1 / (1 + math.Exp(-logOdds))
			least = min(least, before.mixture()-before.likelihood(p)+now.opposite().mixture()-now.likelihood(min(a.limit(p), now.rate())))
		}
		if got := evidence(before, now, a); math.Abs(got-max(0, least)) > 0.01 {
			t.Errorf("%v, then %v, allowing %v: %v, want %v", before, now, a, got, least)
		}
	}
}

// The rate rises to just what is allowed. With the reference taken as exact, the
// same runs break the bound.
func TestEvidenceHoldsItsBoundAtTheEdge(t *testing.T) {
	const runs, h = 1000, 3
	r, a := rand.New(rand.NewPCG(1, 2)), allowance{1.2, 0}
	says := func(rate float64) float64 { return math.Floor(r.Float64() + rate) }
	reached := map[float64]int{}
	for range runs {
		var before, now count
		for range 50 {
			before.add(says(0.1))
		}
		most := map[float64]float64{}
		for i := range 500 {
			if now.add(says(a.limit(0.1))); i%5 == 0 {
				for _, times := range []float64{1, 1e6} {
					most[times] = max(most[times], evidence(count{before.Yes * times, before.Of * times}, now, a))
				}
			}
		}
		for times, e := range most {
			if e >= h {
				reached[times]++
			}
		}
	}
	if bound := int(runs * math.Exp(-h)); reached[1] > bound || reached[1e6] <= bound {
		t.Errorf("%d runs reach it, and %d with an exact reference; the bound is %d", reached[1], reached[1e6], bound)
	}
}

func TestBarsSumToTheBudget(t *testing.T) {
	positions, starts := 0.0, 0.0
	for index := range maxPositions {
		positions += math.Exp(bar(1, 0, 1) - bar(1, index, 1))
	}
	for start := range int64(1_000_000) {
		starts += math.Exp(-bar(1, 0, start+1))
	}
	if total := positions * starts * float64(questionsEach); total > 1 || total < 0.7 {
		t.Errorf("they add up to %v of it", total)
	}
	tests := len(callLevels) // the falls
	for k := range kinds {
		tests += k.levels()
	}
	if tests != questionsEach {
		t.Errorf("a position has %d tests, and pays for %d", tests, questionsEach)
	}
}
