package bursts_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/otelmon/otelmon-go/otelmon/internal/bursts"
)

// A request repeats the last with the probability ρ. The answers are shares, as of several calls.
func TestRunsGiveTheirLength(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, rho := range []float64{0, 0.5, 0.8, 0.95} {
		var (
			runs  bursts.Runs
			trail bursts.Trail
			share float64
		)
		for range 50_000 {
			if r.Float64() >= rho {
				share = float64(r.IntN(4)) / 3
			}
			runs.Add(trail.Follow(share))
		}
		if got, want := runs.Burstiness(), 2*rho/(1-rho); math.Abs(got-want) > 0.15*want {
			t.Errorf("ρ = %v: the burstiness is %v, want %v", rho, got, want)
		}
	}
}
