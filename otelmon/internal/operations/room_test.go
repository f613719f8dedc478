package operations_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/operations"
)

var growing = operations.Config{FalseDrift: 0.005, Tolerance: 1.2, Growth: 7 * 24 * time.Hour}

// routes is a script whose plans begin with the name of the entry.
func routes(plan func(r *rand.Rand, n int) string) source {
	n, entry := 0, ""
	next := script(func(r *rand.Rand) (calls string) {
		n++
		entry, calls, _ = strings.Cut(plan(r, n), " ")
		return calls
	})
	return func() *operations.Trace {
		trace := next()
		trace.Spans[0].Name = entry
		return trace
	}
}

func saved(t *testing.T, w *operations.Watcher) (*operations.Model, string) {
	t.Helper()
	m, err := w.Model(t.Context())
	check(t, err)
	data, err := json.Marshal(m)
	check(t, err)
	return reread(t, m), string(data)
}

func TestQuietOperationsGiveWay(t *testing.T) {
	calls := func(format string, id, n int) (plan string) {
		for i := range n {
			plan += fmt.Sprintf(format, id, i)
		}
		return plan
	}
	for name, filler := range map[string]func(n int) string{
		"ids that have had their time": func(n int) string { return "home" + calls(" session-%d-%d=1", n/22, 40) },
		"ids that go on":               func(n int) string { return fmt.Sprint("user-", n%60) + calls(" item-%d-%d=1", n%60, 40) },
		"positions":                    func(n int) string { return fmt.Sprint("user-", n/22) + calls(" step-%d-%d=1", 0, 70) },
	} {
		t.Run(name, func(t *testing.T) {
			buy := ""
			next := routes(func(_ *rand.Rand, n int) string {
				switch {
				case n%11 == 0:
					return "old stock"
				case buy != "" && n%7 < 3:
					return buy
				}
				return filler(n - n/11)
			})
			w := operations.NewWatcher(nil, growing)
			at := feed(t, w, next, 1600)
			buy = "buy cart bank=30"
			if at += feed(t, w, next, 900); at > 0 {
				t.Fatalf("healthy, drift at %d: %v", at, w.Suspects())
			}
			m, data := saved(t, w)
			if !strings.Contains(data, `"stock"`) {
				t.Error("a steady operation has lost its place")
			}
			buy = "buy cart bank=300"
			for _, w := range []*operations.Watcher{w, operations.NewWatcher(m, growing)} {
				if feed(t, w, next, 100) == 0 || firstSuspect(w).Operation != "bank" {
					t.Errorf("the suspects are %v", w.Suspects())
				}
			}
		})
	}
}

func TestUnnamedSpansArePooled(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{"home load-#=2", "home load-#=200", "shop (unnamed): self time 2 ms → 200 ms in 100% of calls"},
		{"home load-#", "home load-# load-#", "shop home: calls `(unnamed)` 2 times or more (typically 2) in 100% of calls, from 0%"},
		{"get-# db", "get-# db=200", "shop db: self time 4 ms → 200 ms in 100% of calls"},
		{"get-# db", "probe-#", ""},
	} {
		plan := c.before
		next := routes(func(_ *rand.Rand, n int) string { return strings.ReplaceAll(plan, "#", fmt.Sprint("secret", n)) })
		live := operations.NewWatcher(nil, growing)
		if at := feed(t, live, next, 500); at > 0 {
			t.Errorf("%s: drift at %d", plan, at)
		}
		file := operations.NewWatcher(train(t, next, 500), scoring)
		plan = c.after
		for _, w := range []*operations.Watcher{live, file} {
			feed(t, w, next, 100)
			if _, data := saved(t, w); strings.Contains(data, "secret") || w.Drift() != (c.want != "") || w.Drift() && firstSuspect(w).String() != c.want {
				t.Errorf("%s: the suspects are %v, want %q and no id in the model", plan, w.Suspects(), c.want)
			}
		}
	}
}

// Real names are in the pool until they pass the gate, each with a time of its own.
func TestNamesOnTheirWayAreNoDrift(t *testing.T) {
	next := routes(func(r *rand.Rand, n int) string {
		switch {
		case n > 3000 && n%3 == 0:
			return "deployed report=900"
		case n > 2000 && n%200 == 1:
			return "home quote audit=500"
		case n%2 == 0:
			return fmt.Sprint("page-", r.IntN(30), " quote")
		}
		return fmt.Sprint("home quote option-", r.IntN(30))
	})
	w := operations.NewWatcher(nil, growing)
	if at := feed(t, w, next, 9000); at > 0 {
		t.Errorf("drift at %d", at)
	}
}

func TestRequestsOfOneTraceCountOnce(t *testing.T) {
	for traces, kept := range map[int]bool{1: false, 19: false, 20: true} {
		n, requests := 0, always("secret")
		next := func() *operations.Trace {
			trace := requests()
			n++
			trace.ID = [16]byte{1, byte(n % traces)}
			return trace
		}
		w := operations.NewWatcher(nil, growing)
		feed(t, w, next, 100)
		_, live := saved(t, w)
		_, file := saved(t, operations.NewWatcher(train(t, next, 100), scoring))
		if strings.Contains(live, "secret") != kept || strings.Contains(file, "secret") != kept {
			t.Errorf("a name in %d traces: want kept to be %v", traces, kept)
		}
	}
}
