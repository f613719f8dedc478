package learner

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/otelmon/otelmon-go/internal/testenv"
	"github.com/otelmon/otelmon-go/otelmon/internal/baseline"
)

// site is a web server at an hour of the week. Its routes turn over between day
// and night, one comes only at night, the odds of a cached answer swing by a
// factor of 8 and are half as high at weekends, and visitors come in runs.
func site(hour float64, errors float64) (m mix, load float64) {
	noon := (1 - math.Cos(2*math.Pi*hour/24)) / 2
	odds := 0.1 * math.Pow(8, noon)
	if int(hour/24)%7 >= 5 {
		odds /= 2
	}
	var last string
	return func(r *rand.Rand) string {
		if last != "" && r.Float64() < 0.3 {
			return last
		}
		route, status := "route=/feed", "status=200"
		switch {
		case noon < 0.05 && r.Float64() < 0.5:
			route = "route=/backup"
		case r.Float64() < 0.05+0.9*noon:
			route = "route=/page"
		}
		switch {
		case r.Float64() < errors:
			status = "status=500"
		case r.Float64() < odds/(1+odds):
			status = "status=304"
		}
		last = route + " " + status
		return last
	}, 0.2 + 1.6*noon
}

// A fault lasts from the 30th hour to the 36th, and must be drift to its end.
func TestFiguresOfAMonthOfSequences(t *testing.T) {
	runs, alarms := testenv.Sized(1, 1, 6), 0
	for seed := 1; seed <= runs; seed++ {
		s := newService(t, Config{BufferSymbols: 1 << 15}, nil)
		s.random = rand.New(rand.NewPCG(uint64(seed), 0))
		const steps = 4 // in an hour
		hourly, start := []float64{400, 200, 800}[seed%3], float64(seed*31%168+9)
		var status Status
		for step := range steps * 24 * testenv.Sized(2, 3, 30) {
			errors, faulty := 0.005, step >= 30*steps && step < 36*steps
			if faulty {
				errors = 0.4
			}
			m, load := site(start+float64(step)/steps, errors)
			for range int(hourly * load / steps) {
				s.batch.Add(s.symbols(m(s.random)), [16]byte{})
			}
			s.clock.Add(int64(time.Hour / steps))
			before := status.Drift.Alarms
			if status = s.flush(); !faulty && status.Drift.Alarms > before {
				alarms++
				t.Logf("seed %d, hour %d: %v", seed, step/steps, status.Drift.Changes)
			}
			if step == 36*steps-1 && !status.Drift.On {
				t.Errorf("seed %d: the fault is no drift", seed)
			}
		}
		if want := testenv.Sized(0, 0, 1) == 1; status.Drift.On || status.Errors > 0 || (status.Stage == baseline.Frozen) != want {
			t.Errorf("seed %d: it ends %s, with %+v", seed, status.Stage, status.Drift)
		}
		check(t, s.Close(t.Context()))
	}
	if t.Logf("%d false alarms in %d runs", alarms, runs); alarms > runs/10 {
		t.Error("that is above the promised rate")
	}
}

func TestReferencesShareTheChanceOfFalseDrift(t *testing.T) {
	spent := 0.0
	for k := 1; k < 1000; k++ {
		if total := spent + share(k, true); math.Abs(total-1) > 1e-9 || share(k, true) < 0.25 {
			t.Fatalf("with reference %d frozen, the shares add up to %v", k, total)
		}
		spent += share(k, false)
	}
}
