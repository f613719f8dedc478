package operations_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/otelmon/otelmon-go/otelmon/internal/operations"
)

// Ids come and go for ever in a frozen reference, and hide no fault beside them.
func TestIDsThatGiveWayAreNoDrift(t *testing.T) {
	for _, life := range []int{30, 400} {
		for after, want := range map[string]string{
			"quote batch-# pay":     "",
			"quote=300 batch-# pay": "shop quote: self time 4 ms → 300 ms in 100% of calls",
			"quote batch-#":         "shop order: no longer calls `pay`",
		} {
			if life > 30 && strings.Contains(want, "no longer") { // such ids pass for long bursts of calls
				continue
			}
			n, plan := 0, "quote batch-# pay"
			next := script(func(*rand.Rand) string { n++; return strings.ReplaceAll(plan, "#", fmt.Sprint(n/life)) })
			w := operations.NewWatcher(train(t, next, 3100), scoring)
			plan = after
			if feed(t, w, next, 8000); w.Counts().Alarms != int64(min(1, len(want))) || w.Drift() && firstSuspect(w).String() != want {
				t.Errorf("each id %d times, then %q: %d alarms with %v, want %q", life, after, w.Counts().Alarms, w.Suspects(), want)
			}
		}
	}
}

// A call that began in the middle of the reference excuses as many new ones, and not all.
func TestNewCallBesideANewcomer(t *testing.T) {
	n, plan := 0, "quote pay"
	next := script(func(r *rand.Rand) string {
		if n++; n > 2000 && r.IntN(12) == 0 {
			return plan + " audit"
		}
		return plan
	})
	w := operations.NewWatcher(train(t, next, 3000), scoring)
	plan = "quote refund pay"
	if feed(t, w, next, 3000); !strings.Contains(firstSuspect(w).Change, "`refund`") {
		t.Errorf("the suspects are %v", w.Suspects())
	}
}

// The ids of the recording were slow, and so will their successors be in the pool.
func TestPoolOfARecordingKnowsItsIDs(t *testing.T) {
	next := routes(func(_ *rand.Rand, n int) string {
		if n%30 == 0 && n < 3000 {
			return fmt.Sprint("home quote once-", n, "=1")
		}
		return fmt.Sprint("home quote batch-", n/25, "=200")
	})
	w := operations.NewWatcher(train(t, next, 3000), scoring)
	if at := feed(t, w, next, 6000); at > 0 {
		t.Errorf("drift at %d: %v", at, w.Suspects())
	}
}
