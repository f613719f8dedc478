// These tests run on one goroutine, and the race detector would make them take minutes.

//go:build !race

package operations_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/otelmon/otelmon-go/internal/testenv"
	"github.com/otelmon/otelmon-go/otelmon/internal/operations"
	"github.com/otelmon/otelmon-go/otelmon/internal/operations/meshtest"
)

// bursty gives a small system's traffic, in runs of a mean length.
func bursty(seed uint64, run float64) *meshtest.Traffic {
	traffic := meshtest.New(seed, 3).Traffic(seed)
	traffic.Bursts, traffic.Run, traffic.Gap = true, run, 600*time.Millisecond
	return traffic
}

// falseDrifts counts the runs with drift within so many traces, for a live and for a saved reference.
func falseDrifts(t *testing.T, traffic func(seed uint64) source, runs, reference, traces int) (alarms, all int) {
	t.Helper()
	for seed := range uint64(runs) {
		for _, kind := range []string{"live", "saved"} {
			next := traffic(seed)
			w := references(t, next, reference)[kind]()
			for i := 0; i < traces && !w.Drift(); i++ {
				feed(t, w, next, 1)
			}
			if all++; w.Drift() {
				alarms++
				t.Logf("seed %d, %s: %v", seed, kind, firstSuspect(w))
			}
		}
	}
	return alarms, all
}

func TestFiguresOfShortBurstyReferences(t *testing.T) {
	alarms, all := 0, 0
	for _, run := range []float64{5, 20} {
		for _, reference := range []int{40, 150, 500} {
			traffic := func(seed uint64) source { return bursty(seed, run).Next }
			n, runs := falseDrifts(t, traffic, testenv.Sized(2, 4, 100), reference, testenv.Sized(1000, 1000, 3000))
			t.Logf("runs of %v, reference of %d: false drift in %d of %d", run, reference, n, runs)
			if alarms, all = alarms+n, all+runs; tooMany(n, runs) {
				t.Error("that is above the promised rate")
			}
		}
	}
	if tooMany(alarms, all) {
		t.Errorf("false drift in %d of all %d runs", alarms, all)
	}
}

func TestFiguresOfRecurringIDs(t *testing.T) {
	load := func(trace *operations.Trace, id int) {
		root := trace.Spans[0]
		trace.Spans = append(trace.Spans, operations.Span{
			Service: root.Service, Name: fmt.Sprint("load ", id), ID: 1 << 20, Parent: root.ID, Start: root.Start, End: root.Start + 1e4,
		})
	}
	rename := func(trace *operations.Trace, prefix string, id int) {
		for i := range trace.Spans {
			if s := &trace.Spans[i]; strings.HasPrefix(s.Name, prefix) {
				s.Name = fmt.Sprint(s.Name, " ", id)
			}
		}
	}
	alarms, all := 0, 0
	for _, c := range []struct {
		name string
		mark func(trace *operations.Trace, n int, r *rand.Rand)
	}{
		{"each for 30 traces", func(trace *operations.Trace, n int, _ *rand.Rand) { load(trace, n/30) }},
		{"each for 400 traces", func(trace *operations.Trace, n int, _ *rand.Rand) { load(trace, n/400) }},
		{"20 sessions at a time, each as long as the reference", func(trace *operations.Trace, n int, r *rand.Rand) {
			session := r.IntN(20)
			load(trace, (n+100*session)/2000*20+session)
		}},
		{"in a tenth of the traces", func(trace *operations.Trace, n int, r *rand.Rand) {
			if r.IntN(10) == 0 {
				load(trace, n/300)
			}
		}},
		{"in queries", func(trace *operations.Trace, n int, _ *rand.Rand) { rename(trace, "SELECT table1", n/200) }},
		{"in a service that calls others", func(trace *operations.Trace, n int, _ *rand.Rand) { rename(trace, "service-a0", n/200) }},
		{"in entries", func(trace *operations.Trace, n int, _ *rand.Rand) { rename(trace, "GET", n/150) }},
	} {
		traffic := func(seed uint64) source {
			traffic, n, r := bursty(seed, float64(5-seed%2*4)), 0, rand.New(rand.NewPCG(seed, 9))
			return func() *operations.Trace {
				trace := traffic.Next()
				n++
				c.mark(trace, n, r)
				return trace
			}
		}
		n, runs := falseDrifts(t, traffic, testenv.Sized(1, 1, 20), 2000, testenv.Sized(2000, 3000, 10_000))
		t.Logf("ids %s: false drift in %d of %d", c.name, n, runs)
		if alarms, all = alarms+n, all+runs; tooMany(n, runs) {
			t.Error("that is above the promised rate")
		}
	}
	if tooMany(alarms, all) {
		t.Errorf("false drift in %d of all %d runs", alarms, all)
	}
}
