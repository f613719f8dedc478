package study

import (
	"slices"
	"testing"
	"time"
)

func TestMeansAndQuantilesAreRarelyEverWrong(t *testing.T) {
	var all [len(AmountTerms)]float64
	scenarios := AmountScenarios()
	for _, s := range scenarios {
		shares, err := s.EverWrong(1500, Options{Runs: 25, Spacing: 0.2, Seed: 1})
		if err != nil || slices.Max(shares[:]) > 0.161 { // a true 5% passes four in 25 less than once in 100
			t.Errorf("%s: ever wrong in %.2f of runs, with the error %v", s.Name, shares, err)
		}
		for i, share := range shares {
			all[i] += share / float64(len(scenarios))
		}
	}
	if slices.Max(all[:]) > 0.05 {
		t.Errorf("over all scenarios %q were ever wrong in %.3f of runs", AmountTerms, all)
	}
}

func TestMeansAndQuantilesAreNarrow(t *testing.T) {
	for i, s := range AmountScenarios()[:4] {
		if floors, err := s.Floors(1000, Options{Runs: 41, Seed: 1}); err != nil || floors[0] > 2.2 {
			t.Errorf("%s: the mean is %.2f floors wide, with the error %v", s.Name, floors[0], err)
		}
		if i > 0 {
			continue
		}
		if floors, err := s.Floors(10000, Options{Runs: 21, Seed: 1}); err != nil || slices.Max(floors[1:]) > 3.3 {
			t.Errorf("%s: the quantiles are %.2f floors wide, with the error %v", s.Name, floors[1:], err)
		}
	}
}

func TestARunawayAgentDoesNotHold(t *testing.T) {
	if held, err := Runaway(2000, Options{Runs: 30, Spacing: 0.1, Seed: 1}); err != nil || held.HighCap+held.Hidden > 0 || held.LowCap == 0 {
		t.Errorf("got %+v, %v; a low cap should hold only before the first runaway", held, err)
	}
}

func TestAQuantileIsViolatedAsSoonAsItsShare(t *testing.T) {
	quantile, share, err := Doubling(2*time.Hour, Options{Runs: 10, Seed: 1})
	if err != nil || !slices.EqualFunc(quantile, share, func(q, p time.Duration) bool { return q <= p }) || slices.Max(share) > time.Hour {
		t.Errorf("got %v and %v, %v", quantile, share, err)
	}
}
