package study

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/otelmon/otelmon-go/otelmon/markov"
)

func quick() Options {
	o := Options{Runs: 60, Shorten: 5, Spacing: 0.25, Seed: 1}
	if testing.Short() {
		o.Runs = 12
	}
	return o
}

// breached reports whether so many runs were wrong that a true rate of 5% would
// give as many less than once in fifty studies.
func breached(o Outcome) bool {
	return distuv.Binomial{N: float64(o.Runs), P: 0.05}.Survival(float64(len(o.FirstWrong)-1)) < 0.02
}

func TestAnytimeKeepsItsPromise(t *testing.T) {
	for _, s := range Scenarios() {
		t.Run(s.Name, func(t *testing.T) {
			t.Parallel()
			o, err := s.Run(markov.Anytime, quick())
			if err != nil {
				t.Fatal(err)
			}
			if breached(o) {
				t.Errorf("wrong in %d of %d runs, first at %v", len(o.FirstWrong), o.Runs, o.FirstWrong)
			}
			// An interval that says nothing is never wrong.
			if o.Width() > 0.7*o.Widths[0] || math.IsInf(o.Width(), 0) {
				t.Errorf("the width went from %g to %g", o.Widths[0], o.Width())
			}
		})
	}
}

func TestStudyCatchesBreaches(t *testing.T) {
	oneLook, err := Scenarios()[0].Run(markov.Credible, quick())
	if err != nil || !breached(oneLook) {
		t.Errorf("a one-look interval, watched all the time, passes: %v, %v", oneLook.FirstWrong, err)
	}
	// As a stream, the visitors get no design effect.
	s := Scenario{Expr: single, Length: 3000, stream: true, truth: 0.25, traffic: visitors(beta(1, 3))}
	plain, err := s.Run(markov.Anytime, quick())
	if err != nil || !breached(plain) {
		t.Errorf("ignoring that visitors differ passes: %v, %v", plain.FirstWrong, err)
	}
}

func TestWidths(t *testing.T) {
	for _, tc := range []struct {
		na, nb int
		limits [3]float64
	}{
		{1000, 1000, [3]float64{1.9, 2.15, 2.25}},
		{10_000, 10_000, [3]float64{1.9, 2.15, 2.25}},
		{100_000, 1000, [3]float64{1.9, 2.7, 2.7}},
	} {
		ranges, err := Widths(tc.na, tc.nb)
		if err != nil {
			t.Fatal(err)
		}
		for i, r := range ranges {
			if r.Least < 1 || r.Least > r.Greatest || r.Greatest > tc.limits[i] {
				t.Errorf("%d and %d trials, expression %d: widths %v, want at most %g", tc.na, tc.nb, i, r, tc.limits[i])
			}
		}
	}
}
