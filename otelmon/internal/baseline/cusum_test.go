package baseline

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/otelmon/otelmon-go/internal/testenv"
)

func TestNormalRangeIsExact(t *testing.T) {
	const tolerance = 1.5
	for _, c := range [][2]int{{0, 10}, {1, 250}, {2, 250}, {125, 250}, {250, 250}, {30, 50_000}, {25_000, 50_000}} {
		for _, miss := range []float64{0.01, 1e-8, 1e-14} {
			hits, units := c[0], c[1]
			low, high := normalRange(sign{Hits: hits}, units, miss, tolerance)
			// P(X ≤ k) of the other units, by summing the binomial's terms.
			atMost := func(k int, p float64) (sum float64) {
				for i := range k + 1 {
					sum += distuv.Binomial{N: float64(units - 1), P: p}.Prob(float64(i))
				}
				return sum
			}
			if hits <= 1 && low != 0 || low == 0 && hits > 2 || low > 0 && !(math.Abs(atMost(units-hits, 1-scaleOdds(low, tolerance))/miss-1) <= 0.05) {
				t.Errorf("%d of %d at %g: wrong lower end %g", hits, units, miss, low)
			}
			if hits >= units-1 && high != 1 || hits < units-1 && !(math.Abs(atMost(hits, scaleOdds(high, 1/tolerance))/miss-1) <= 0.05) {
				t.Errorf("%d of %d at %g: wrong upper end %g", hits, units, miss, high)
			}
		}
	}
}

// The bank skips work between hits. It must raise the alarms of a plain CUSUM.
func TestBankEqualsPlainCUSUM(t *testing.T) {
	r, alarms := random(1), 0
	rates := []float64{0.002, 0.05, 0.5, 0.99}
	b := newBank(0.01, tolerances{DefaultTolerance, DefaultTolerance})
	for _, p := range rates {
		b.add(sign{Hits: int(p * 5000)}, 5000, 1e-4, false)
	}
	sums := make([][2][len(bets)]float64, len(rates))
	for unit := range 60_000 {
		if unit%300 == 0 {
			rates[r.IntN(len(rates))] = r.Float64()
			copy(rates[:r.IntN(5)], []float64{0.002, 0.05, 0.5, 0.99})
		}
		b.begin()
		want := false
		for i, p := range rates {
			more, fewer := b.tests[i].more.off, b.tests[i].fewer.on
			if r.Float64() < p {
				b.hit(i)
				more, fewer = b.tests[i].more.on, b.tests[i].fewer.off
			}
			for k := range bets {
				sums[i][0][k], sums[i][1][k] = max(0, sums[i][0][k]+more[k]), max(0, sums[i][1][k]+fewer[k])
				want = want || max(sums[i][0][k], sums[i][1][k]) >= b.threshold
			}
		}
		if got := b.end() > 0; got != want {
			t.Fatalf("unit %d: alarm %v, want %v", unit, got, want)
		}
		if want {
			alarms++
			b.restart()
			clear(sums)
		}
	}
	if alarms < 100 {
		t.Errorf("only %d alarms were compared", alarms)
	}
}

// The worst case for the tests is a rate at the very edge of the normal range,
// with as much clumping as was allowed for.
func TestBankHoldsItsBudgetAtTheEdge(t *testing.T) {
	const budget, p = 0.2, 0.05
	runs := testenv.Sized(40, 150, 1000)
	count := func(allowed, actual float64) (alarms int) {
		correlation := actual / (actual + 2)
		for seed := range runs {
			r, b, hit := random(seed), newBank(budget, tolerances{1, 1}), false
			b.tests, b.due = []test{{limits: &limits{more: newStakes(p, allowed, 0)}}}, []int64{0}
			for range 20_000 {
				b.begin()
				if r.Float64() >= correlation {
					hit = r.Float64() < p
				}
				if hit {
					b.hit(0)
				}
				if b.end() > 0 {
					alarms++
					break
				}
			}
		}
		return alarms
	}
	for _, clumping := range []float64{0, 1, 20} {
		if alarms := count(clumping, clumping); tooMany(alarms, runs, budget) {
			t.Errorf("clumping %v: alarms in %d of %d runs", clumping, alarms, runs)
		}
	}
	if alarms := count(0, 20); !tooMany(alarms, runs, budget) {
		t.Errorf("the simulation is too weak: with clumping ignored, alarms in only %d of %d runs", alarms, runs)
	}
}

func TestThresholdsSumToTheBudget(t *testing.T) {
	const budget, units = 0.01, 1_000_000
	b, sum := newBank(budget, tolerances{1, 1}), 0.0
	b.add(sign{Hits: 5}, 10, 0.01, false)
	for range units {
		b.begin()
		sum += 2 * float64(len(bets)) * math.Exp(-b.threshold)
	}
	// All later units add the integral of 1/(u ln²u).
	if sum += budget * math.Log(100) / math.Log(units); sum > budget || sum < 0.9*budget {
		t.Errorf("the chances of an alarm add up to %g, want just under %g", sum, budget)
	}
}

func TestClumping(t *testing.T) {
	const units = 50_000
	for _, want := range []float64{0, 4, 40} {
		r, hit := random(5), false
		var hits []int32
		for unit := range int32(units) {
			if r.Float64() >= want/(want+2) {
				hit = r.Float64() < 0.3
			}
			if hit {
				hits = append(hits, unit)
			}
		}
		if got, swing := clumping(hits, units); got < 0.8*want || got > 2*want || swing > 0 {
			t.Errorf("clumping %v and swing %v, want about %v and none", got, swing, want)
		}
		if got := burstiness(hits, units); !(math.Abs(got-want) <= 0.05+want/10) {
			t.Errorf("burstiness %v, want about %v", got, want)
		}
	}
}
