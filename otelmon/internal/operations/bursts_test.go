package operations_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/operations"
)

// beside gives traces of two entries in turn. Those of the second are named "report".
func beside(order, report source) source {
	n := 0
	return func() *operations.Trace {
		if n++; n%2 == 1 {
			return order()
		}
		trace := report()
		trace.Spans[0].Name, trace.ID[2] = "report", 2
		return trace
	}
}

// failing gives traces whose only call fails when told to.
func failing(fails func() bool) source {
	next := always("bank")
	return func() *operations.Trace {
		trace := next()
		trace.Spans[1].Failed = fails()
		return trace
	}
}

// references returns two ways to a watcher that knows n traces: learning from them
// as they come, and reading a saved model.
func references(t *testing.T, next source, n int) map[string]func() *operations.Watcher {
	t.Helper()
	return map[string]func() *operations.Watcher{
		"live": func() *operations.Watcher {
			config := scoring
			config.Growth = 24 * time.Hour
			w := operations.NewWatcher(nil, config)
			w.SetJudging(false)
			feed(t, w, next, n)
			w.SetJudging(true)
			return w
		},
		"saved": func() *operations.Watcher { return operations.NewWatcher(train(t, next, n), scoring) },
	}
}

func TestRecurringIDsHideNoFaultOfAnotherEntry(t *testing.T) {
	for _, life := range []int{25, 30, 100, 400} {
		n, r, rate := 0, rand.New(rand.NewPCG(1, 1)), 0.0
		ids := script(func(*rand.Rand) string { n++; return fmt.Sprint("batch-", n/life) })
		order := failing(func() bool { return r.Float64() < rate })
		for name, watcher := range references(t, beside(order, ids), 6000) {
			rate = 0
			w := watcher()
			rate = 0.2
			if feed(t, w, order, 300); !w.Drift() || firstSuspect(w).Operation != "bank" {
				t.Errorf("%s, each id %d times: the suspects are %v", name, life, w.Suspects())
			}
		}
	}
}

// A run of failures is one witness where requests come in runs. An entry's own ids
// show that they do, and so do the usual calls of another entry.
func TestBurstOfFailuresIsNoDrift(t *testing.T) {
	n, fails := 0, false
	order := failing(func() bool { return fails })
	cached := script(func(*rand.Rand) string { n++; return []string{"", "load"}[n/15%2] })
	batched := func() *operations.Trace {
		n++
		trace := order()
		id := trace.Spans[1]
		id.Name, id.ID, id.Failed = fmt.Sprint("batch-", n/30), 3, false
		trace.Spans = append(trace.Spans, id)
		return trace
	}
	for shown, next := range map[string]source{"by another entry": beside(order, cached), "by ids": batched} {
		for name, watcher := range references(t, next, 3000) {
			fails = false
			w := watcher()
			fails = true
			if at := feed(t, w, next, 30); at > 0 {
				t.Errorf("%s, runs shown %s: drift at %d: %v", name, shown, at, w.Suspects())
			}
		}
	}
}

func TestShortReferenceTakesBurstsFromAnyEntry(t *testing.T) {
	n, fails := 0, false
	order := failing(func() bool { return fails })
	next := beside(order, script(func(*rand.Rand) string { n++; return fmt.Sprint("batch-", n/30) }))
	for name, watcher := range references(t, next, 400) {
		fails = false
		w := watcher()
		fails = true
		if at := feed(t, w, order, 15); at > 0 {
			t.Errorf("%s: drift at %d: %v", name, at, w.Suspects())
		}
	}
}

// Under 100 traces that never vary may be one burst, which says little of other calls.
func TestShortRecordingThatNeverVaries(t *testing.T) {
	for _, c := range []struct {
		reference int
		after     string
		drift     bool
	}{{50, "quote", false}, {50, "quote pay=300", true}, {100, "quote", true}} {
		w := operations.NewWatcher(train(t, always("quote pay"), c.reference), explaining)
		if feed(t, w, always(c.after), 50); w.Drift() != c.drift || !strings.Contains(firstSuspect(w).String(), "pay") {
			t.Errorf("%+v: drift is %v, and the suspects are %v", c, w.Drift(), w.Suspects())
		}
	}
}
