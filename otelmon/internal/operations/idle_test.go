package operations_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/operations"
)

// A route is replaced each day, and the service restarts each week.
func TestIdleEntriesAreForgotten(t *testing.T) {
	const perDay = 144
	today, home := 0, "home quote"
	plans := routes(func(_ *rand.Rand, n int) string {
		switch {
		case n%3 == 0:
			return fmt.Sprintf("route-%d. query-%[1]d. quote", today)
		case n%3 == 1 && today%30 == 0:
			return "monthly sum"
		case n%3 == 1 && today%80 == 1:
			return "quarterly report=900"
		case n%24 == 2 && (today < 5 || today > 80):
			return home + " audit"
		}
		return home
	})
	now := int64(1e18)
	next := func() *operations.Trace {
		trace := plans()
		now += int64(24 * time.Hour / perDay)
		trace.Began = now
		return trace
	}
	w := operations.NewWatcher(nil, growing)
	for ; today < 90; today++ {
		if feed(t, w, next, perDay) > 0 {
			t.Fatalf("drift on day %d: %v", today, w.Suspects())
		}
		m, data := saved(t, w)
		if today%7 == 6 {
			w = operations.NewWatcher(m, growing)
		}
		if today != 79 {
			continue
		}
		for name, kept := range map[string]bool{"route-40.": false, "query-40.": false, "quarterly": false, "route-47.": true, "monthly": true, "audit": true} {
			if strings.Contains(data, name) != kept {
				t.Errorf("%s: want kept to be %v", name, kept)
			}
		}
	}
	home = "home other"
	if feed(t, w, next, 40*perDay); !w.Drift() || firstSuspect(w).Operation != "home" {
		t.Errorf("40 days after a call vanished, the suspects are %v", w.Suspects())
	}
}
