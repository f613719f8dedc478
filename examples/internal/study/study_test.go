package study

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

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
			if s.Promise != None && breached(o) {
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

func TestHoeffdingIsRightAtOneLook(t *testing.T) {
	options := quick()
	options.Spacing = 1e9 // after the first trial, and at the end
	served := 0
	for _, s := range Scenarios() {
		switch o, err := s.Run(markov.Hoeffding, options); {
		case s.Promise != Proved:
		case err != nil && !strings.Contains(err.Error(), "the hoeffding method"):
			t.Errorf("%s: %v", s.Name, err)
		case err != nil: // it cannot serve the expression, and says so
		case breached(o):
			t.Errorf("%s: wrong in %d of %d runs", s.Name, len(o.FirstWrong), o.Runs)
		default:
			served++
		}
	}
	if served < 10 {
		t.Errorf("the method served only %d scenarios", served)
	}
}

// The Bayesian promise is about chains that are drawn from the prior.
func TestPosteriorsHoldChainsFromThePrior(t *testing.T) {
	for method, missed := range map[markov.Method]Range{markov.Bayes: {0, 0.01}, markov.Credible: {0.025, 0.075}} {
		const runs = 600
		wrong := 0.0
		for run := range uint64(runs) {
			w, err := newWorld(markov.Config{}, markov.Spec{Expr: ratio, Method: method})
			if err != nil {
				t.Fatal(err)
			}
			w.Rand = rand.New(rand.NewPCG(1, run))
			a, b := w.Float64(), w.Float64()
			for range 100 {
				coins(0.5, a, b)(w)
			}
			if r := w.results()[0]; a/b < r.Lower || a/b > r.Upper {
				wrong++
			}
		}
		if share := wrong / runs; share < missed.Least || share > missed.Greatest {
			t.Errorf("%s missed %.3f of the chains, want %v", method, share, missed)
		}
	}
}

func TestWindowIsRightAtEachLook(t *testing.T) {
	w, err := newWorld(markov.Config{}, markov.Spec{Expr: single, Window: time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	w.Rand = rand.New(rand.NewPCG(1, 1))
	const windows = 200
	wrong := 0
	for i := range windows {
		p := 0.1 + 0.8*float64(i%2) // so that a trial from before the window would show
		for range 600 {
			w.observe("a", w.toss(p))
			w.wait(100 * time.Millisecond)
		}
		if r := w.results()[0]; p < r.Lower || p > r.Upper || r.Upper-r.Lower > 0.15 {
			wrong++
		}
	}
	if wrong > windows/20 {
		t.Errorf("%d of %d windows were wrong or wide", wrong, windows)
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
