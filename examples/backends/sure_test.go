package backends

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/prometheus/common/model"
	"gonum.org/v1/gonum/stat/distuv"
)

// bar is the evidence that otelmon:burn_sure asks for.
const bar = 21.1

// evidence is the formula of otelmon:burn_sure.
func evidence(bad, all, budget float64) float64 {
	if bad <= all*budget {
		return 0
	}
	bet := math.Exp2(max(-25, min(6, math.Round(2*math.Log2(math.Log(bad/all/budget))))) / 2)
	return bet*bad - all*math.Log1p(budget*math.Expm1(bet))
}

func TestTheRulesAreSureJustWhenTheFormulaIs(t *testing.T) {
	r := newReplay(time.Minute)
	for _, budget := range []float64{1e-4, 0.01, 0.2} {
		for _, all := range []float64{50, 1e4, 1e9} {
			bad := math.Floor(all * budget)
			for evidence(bad, all, budget) <= bar {
				bad++
			}
			for bad, check := range map[float64]func(time.Duration, string, ...any){bad - 1: r.none, bad: r.some} {
				job := model.LabelValue(fmt.Sprint(budget, all, bad))
				r.add(model.Metric{"__name__": "otelmon_budget", "job": job}, 0, budget)
				r.add(model.Metric{"__name__": "otelmon_born", "job": job, "run": job}, 0, 0)
				r.add(model.Metric{"__name__": "otelmon_objective", "job": job, "run": job, "count": "bad"}, 0, bad)
				r.add(model.Metric{"__name__": "otelmon_objective", "job": job, "run": job, "count": "good"}, 0, all-bad)
				check(0, "otelmon:burn_sure{job=%q}", job)
			}
		}
	}
	r.run(t)
}

// A service errs just as often as it may, and is judged every 15 s.
func TestNothingIsSureAtTheThreshold(t *testing.T) {
	const years, budget, looks = 4, 0.001, 8766 * 240
	// That of a single window, which a year's windows must be seen to pass.
	lowBar := math.Log(32 / 0.05)
	bad, wrong := make([]float64, looks), map[float64]int{}
	for year := range uint64(years) {
		perLook, most := math.Pow(10, float64(year%4)), 0.0
		errors := distuv.Binomial{N: perLook, P: budget, Src: rand.NewPCG(year, 1)}
		for i := 1; i < looks; i++ {
			n := errors.Rand()
			bad[i] = bad[i-1] + n
			for _, window := range []int{20, 120, 240, 1440, 17280, 172800} {
				if from := max(i-window, 0); n > 0 {
					most = max(most, evidence(bad[i]-bad[from], float64(i-from)*perLook, budget))
				}
			}
		}
		for _, b := range []float64{bar, lowBar} {
			if most > b {
				wrong[b]++
			}
		}
	}
	t.Logf("sure in %d of %d years, and with the low bar in %d", wrong[bar], years, wrong[lowBar])
	if wrong[bar] > 0 || wrong[lowBar] < years/2 {
		t.Error("want none, and most")
	}
}
