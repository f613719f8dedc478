package operations

import (
	"math"
	"testing"

	"github.com/otelmon/otelmon-go/otelmon/internal/bursts"
)

func TestRunsAreReadBack(t *testing.T) {
	for _, runs := range []bursts.Runs{{}, {Changes: 3, Expected: 200}, {Changes: 90, Expected: 80}} {
		if read := spreadOf(runs).runs(); math.Abs(read.Changes-runs.Changes) > 1e-6 || read.Expected != runs.Expected {
			t.Errorf("%v is read back as %v", runs, read)
		}
	}
}

func TestEntriesInTurnAreRunsOnlyIfTheyComeBack(t *testing.T) {
	for kinds, want := range map[int]bool{2: true, 10: false} {
		var a arrivals
		entries := make([]position, kinds)
		for n := range 200 {
			a.follow(&entries[n/20%kinds])
		}
		if got := a.Burstiness(); got > 0 != want {
			t.Errorf("ten stretches of %d entries have the clumping %v", kinds, got)
		}
	}
}
