// These tests run on one goroutine, and the race detector would make them take minutes.

//go:build !race

package operations_test

import (
	"testing"
	"time"

	"github.com/otelmon/otelmon-go/internal/testenv"
	"github.com/otelmon/otelmon-go/otelmon/internal/operations"
	"github.com/otelmon/otelmon-go/otelmon/internal/operations/meshtest"
)

// Each run strikes another service, which may be in few of the traces.
func TestFiguresOfSimulatedFaults(t *testing.T) {
	for _, c := range []struct {
		name               string
		reference, faulty  int
		share              float64
		noStatus           bool
		wantDrift, wantTop float64
	}{
		{"all calls", 2000, 300, 1, false, 0.8, 0.9},
		{"a third of the calls", 2000, 300, 1.0 / 3, false, 0.5, 0.85},
		{"few traces and no status", 300, 150, 1, true, 0.6, 0.8},
	}[:testenv.Sized(1, 1, 3)] {
		var runs, drifts, tops int
		byFault := map[meshtest.Fault][3]int{}
		for seed := range uint64(testenv.Sized(1, 1, 2)) {
			mesh := meshtest.New(seed, 40)
			traffic := mesh.Traffic(seed)
			traffic.HeavyTails, traffic.NoStatus, traffic.Share, traffic.Gap = true, c.noStatus, c.share, 200*time.Millisecond
			traffic.OneClient = c.noStatus
			m := train(t, traffic.Next, c.reference)
			for i, service := range mesh.Services() {
				for k, fault := range meshtest.Faults {
					if (i+k)%testenv.Sized(14, 7, 3) != 0 || fault == meshtest.Outage && service == "front" {
						continue
					}
					traffic.Fault, traffic.Faulty = fault, service
					w := operations.NewWatcher(m, explaining)
					drift, top := min(1, feed(t, w, traffic.Next, c.faulty)), 0
					if firstSuspect(w).Service == service {
						top = 1
					}
					n := byFault[fault]
					byFault[fault], runs, drifts, tops = [3]int{n[0] + 1, n[1] + drift, n[2] + top}, runs+1, drifts+drift, tops+top
				}
			}
		}
		for _, fault := range meshtest.Faults {
			n := byFault[fault]
			t.Logf("%s, %s: drift in %d of %d, the right first suspect in %d", c.name, fault, n[1], n[0], n[2])
		}
		t.Logf("%s: drift in %d of %d, the right first suspect in %d", c.name, drifts, runs, tops)
		if float64(drifts) < c.wantDrift*float64(runs) || float64(tops) < c.wantTop*float64(runs) {
			t.Errorf("%s: want drift in %.0f%%, and the right suspect in %.0f%%", c.name, 100*c.wantDrift, 100*c.wantTop)
		}
	}
}

const week = 7 * 24 * time.Hour

// Each run has a system and a reference of its own.
func TestFiguresOfFalseDrift(t *testing.T) {
	alarms, all := 0, 0
	for _, c := range []struct {
		name            string
		reference, runs int
		before, after   func(*meshtest.Traffic)
	}{
		{name: "steady", reference: 60, runs: testenv.Sized(1, 2, 6)},
		{name: "steady", reference: 2000, runs: testenv.Sized(0, 1, 6)},
		{"heavy tails", 500, testenv.Sized(0, 1, 6), func(tr *meshtest.Traffic) { tr.HeavyTails = true }, nil},
		{"bursts", 500, testenv.Sized(0, 1, 6), func(tr *meshtest.Traffic) { tr.Bursts, tr.Gap = true, 600*time.Millisecond }, nil},
		{"bursts and heavy tails", 5000, testenv.Sized(1, 1, 6), func(tr *meshtest.Traffic) { tr.Bursts, tr.HeavyTails = true, true }, nil},
		{"machines half as slow again", 5000, testenv.Sized(0, 1, 6), nil, func(tr *meshtest.Traffic) { tr.Slowdown = 1.5 }},
		{"a day, then weeks", 5760, testenv.Sized(0, 1, 6), func(tr *meshtest.Traffic) { tr.Cycles, tr.Gap = true, 15*time.Second }, func(tr *meshtest.Traffic) { tr.Gap = time.Minute }},
	} {
		n, traces := 0, testenv.Sized(2000, 3000, 10_000)
		for seed := range uint64(c.runs) {
			traffic := meshtest.New(seed, 8).Traffic(seed)
			if c.before != nil {
				c.before(traffic)
			}
			w := operations.NewWatcher(train(t, traffic.Next, c.reference), scoring)
			if c.after != nil {
				c.after(traffic)
			}
			for range traces {
				if feed(t, w, traffic.Next, 1) > 0 {
					n++
					t.Logf("%s, seed %d: %v", c.name, seed, firstSuspect(w))
					break
				}
			}
		}
		t.Logf("%s, reference of %d: false drift in %d of %d runs of %d", c.name, c.reference, n, c.runs, traces)
		if alarms, all = alarms+n, all+c.runs; tooMany(n, c.runs) {
			t.Errorf("%s: that is above the promised rate", c.name)
		}
	}
	if tooMany(alarms, all) {
		t.Errorf("false drift in %d of all %d runs", alarms, all)
	}
}

// A service learns as it goes, from any hour. Its fault lasts from its 30th hour
// to its 40th, and must be drift to the end: none of it may be taken in.
func TestFiguresOfAMonth(t *testing.T) {
	runs, alarms, missed := testenv.Sized(1, 2, 12), 0, 0
	for seed := range uint64(runs) {
		traffic := meshtest.New(seed, 6).Traffic(seed)
		traffic.Cycles, traffic.HeavyTails, traffic.OneName = true, true, seed%2 == 1
		traffic.Now = traffic.Now.Add(time.Duration(seed*31%168) * time.Hour)
		traffic.Gap = time.Duration(testenv.Sized(60, 40, 40)) * time.Second
		config := scoring
		config.Growth = week
		w, began := operations.NewWatcher(nil, config), traffic.Now
		until := func(d time.Duration) {
			for traffic.Now.Sub(began) < d {
				before := w.Counts().Alarms
				if feed(t, w, traffic.Next, 1); traffic.Fault == "" && w.Counts().Alarms > before {
					alarms++
					t.Logf("seed %d, after %v: %v", seed, traffic.Now.Sub(began), firstSuspect(w))
				}
			}
		}
		until(30 * time.Hour)
		traffic.Fault, traffic.Faulty = meshtest.Faults[seed/2%5], "front"
		until(40 * time.Hour)
		if firstSuspect(w).Service != "front" {
			missed++
			t.Logf("seed %d, %s: the suspects are %v", seed, traffic.Fault, w.Suspects())
		}
		traffic.Fault = ""
		if until(time.Duration(testenv.Sized(3, 8, 30)) * 24 * time.Hour); w.Drift() {
			t.Errorf("seed %d: drift is still on: %v", seed, w.Suspects())
		}
	}
	t.Logf("%d false alarms in %d runs; %d faults missed", alarms, runs, missed)
	if tooMany(alarms, runs) || missed > 0 {
		t.Error("want no more than 1%, and none")
	}
}
