package study

import (
	"fmt"
	"math"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// AtThreshold is a service whose error rate is exactly what its objective allows, so that any
// verdict claims too much.
type AtThreshold struct {
	Allowed, PerSecond float64
	Window             time.Duration
	// OneStart gives a window the smaller bar that it has for a recording, whose promise is
	// for each of its starts alone.
	OneStart bool
}

// WrongYears simulates one service for some years, and returns in how many it had a verdict.
// It looks just before and just after each error, where the evidence for one is at its peak.
func (a AtThreshold) WrongYears(years int, seed uint64) (wrong int, err error) {
	spec := markov.Spec{Expr: fmt.Sprintf("P(error) <= %v", a.Allowed), Window: a.Window}
	w, err := newLiveWorld(seed, 0, spec)
	if err == nil && a.OneStart {
		w.monitor, err = markov.NewMonitor(markov.Config{}, spec)
	}
	for ; years > 0 && err == nil; years-- {
		decided := false
		for end := w.now.Add(year); w.now.Before(end); {
			// The requests between two errors are spread evenly enough for every start.
			for left := time.Duration(w.ExpFloat64() / (a.Allowed * a.PerSecond) * 1e9); left > 0; {
				step := min(left, max(left/3, time.Duration(10e9/a.PerSecond)))
				w.now, left = w.now.Add(step/2), left-step
				_, n := w.draw(step, a.PerSecond*(1-a.Allowed), 0)
				w.count(0, n)
				w.now = w.now.Add(step / 2)
			}
			decided = decided || w.results()[0].Verdict != markov.Undecided
			w.count(1, 1)
			decided = decided || w.results()[0].Verdict != markov.Undecided
		}
		if decided {
			wrong++
		}
	}
	return wrong, err
}

// Disparity is decisions about groups, of which the first is granted less often.
type Disparity struct {
	Groups int
	// PerDay is the decisions of all groups, and Ratio the first one's rate over the others'.
	PerDay, Ratio float64
	// Swing is by what share all rates rise and fall each day.
	Swing float64
	// Look is the time between two looks.
	Look time.Duration
}

// Course is how the four-fifths rule judged a disparity, at worst over some runs.
type Course struct {
	// Violated is when it first was, and Stayed the share of looks after twice that time at
	// which it was. Cleared is how long it went on after the disparity had ended.
	Violated, Cleared time.Duration
	Stayed            float64
}

// Run simulates the disparity for a time, and then equal rates.
func (d Disparity) Run(length time.Duration, runs int, seed uint64) (Course, error) {
	worst := Course{Stayed: 1}
	expr := "min(P(grant | g=$g)) / max(P(grant | g=$g)) >= 0.8"
	if d.Groups == 2 {
		expr = "P(grant | g=0) / P(grant | g=1) >= 0.8"
	}
	for run := range runs {
		w, err := newLiveWorld(seed, run, markov.Spec{Expr: expr})
		if err != nil {
			return worst, err
		}
		first, looks, stayed := length, 0.0, 0.0
		for t := d.Look; t <= length; t += d.Look {
			violated := d.step(w, d.Ratio)
			if violated {
				first = min(first, t)
			}
			if t > 2*first {
				if looks++; violated {
					stayed++
				}
			}
		}
		var cleared time.Duration
		for d.step(w, 1) {
			cleared += d.Look
		}
		worst = Course{max(worst.Violated, first), max(worst.Cleared, cleared), min(worst.Stayed, stayed/max(looks, 1))}
	}
	return worst, nil
}

func (d Disparity) step(w *world, ratio float64) (violated bool) {
	w.now = w.now.Add(d.Look)
	rate := 0.6 * (1 + d.Swing*math.Sin(2*math.Pi*float64(w.now.Unix()%86400)/86400))
	for g := range d.Groups {
		granted, n := w.draw(d.Look, d.PerDay/day.Seconds()/float64(d.Groups), rate*ratio)
		w.monitor.ObserveMany(granted, w.now, fmt.Sprint("g=", g), "grant")
		w.monitor.ObserveMany(n-granted, w.now, fmt.Sprint("g=", g), "deny")
		ratio = 1
	}
	return w.results()[0].Verdict == markov.Violated
}
