package engine

import (
	"sync/atomic"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// lastStart is the latest value of newStart, in Unix microseconds.
var lastStart atomic.Int64

// newStart returns the time, made distinct for each engine of the process. Rules
// over a fleet tell runs apart by it, since a counter that restarts can pass its
// old value between two scrapes.
func newStart() time.Time {
	for {
		last := lastStart.Load()
		if next := max(time.Now().UnixMicro(), last+1); lastStart.CompareAndSwap(last, next) {
			return time.UnixMicro(next)
		}
	}
}

// totals keeps exported counters going on from where they were, when a monitor
// turns from all requests to the sampled ones, or back.
type totals map[totalID]*total

type totalID struct{ monitor, group, term string }

type total struct {
	sampledOnly  bool
	last, offset [7]int64
}

// carryOn adjusts the totals of r, which counts sampled requests only, or all.
func (ts totals) carryOn(r *markov.Result, sampledOnly bool) {
	for i := range r.Terms {
		term := &r.Terms[i]
		id := totalID{r.Monitor, r.Group, term.Term}
		t := ts[id]
		if t == nil {
			t = &total{sampledOnly: sampledOnly}
			ts[id] = t
		}
		c := &term.Total
		for j, n := range [...]*int64{&c.Successes, &c.Failures, &c.Lost, &c.SumSS, &c.SumSN, &c.SumNN, &term.Doubted} {
			if t.sampledOnly != sampledOnly {
				t.offset[j] = t.last[j] - *n
			}
			*n += t.offset[j]
			t.last[j] = *n
		}
		t.sampledOnly = sampledOnly
	}
}
