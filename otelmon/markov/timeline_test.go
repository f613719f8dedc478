package markov

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

const year = 365 * 24 * time.Hour

func TestMemoryIsBoundedAndCountsExactForAnyTimes(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	n := rounds(100_000)
	for name, clock := range map[string]func(i int) Instant{
		"dense":    func(i int) Instant { return after(time.Duration(i) * 50 * time.Millisecond) },
		"sparse":   func(i int) Instant { return Instant(i) * Instant(time.Hour) },
		"reversed": func(i int) Instant { return after(-time.Duration(i) * time.Hour) },
		"shuffled": func(int) Instant { return Instant(rng.Uint64()) },
	} {
		r := newRig(t, Config{}, Spec{Expr: "P(b | a)"}, Spec{Expr: "P(b | a) > 0", Window: time.Hour})
		var open []*Sequence
		var times []Instant
		for i := range n {
			if at := clock(i); i%10 == 0 {
				open, times = append(open, r.start(at, "a")), append(times, at)
			} else {
				r.feed(at, 1, "a b")
			}
		}
		for i, s := range open { // long after their cohorts were merged
			s.End(r.tally, times[i])
		}
		if len(r.tally.cells) > maxCells {
			t.Errorf("%s: the tally has %d cells", name, len(r.tally.cells))
		}
		got := r.result(epoch).Terms[0]
		if want := [4]int64{int64(n - n/10), int64(n / 10)}; brief(got.Counts) != want || got.Used != got.Counts {
			t.Errorf("%s: got %+v, want %v", name, got, want)
		}
		for _, line := range r.ledger.timelines {
			if entries := len(*line.series[trialsKey(0)]); len(line.cohorts) > 400 || entries > len(line.cohorts) {
				t.Errorf("%s: %d cohorts and %d entries", name, len(line.cohorts), entries)
			}
		}
	}
}

func TestCohortsStayFineForTheirAgeBesideAStrayTime(t *testing.T) {
	r := newRig(t, Config{}, Spec{Expr: "P(a)"}, Spec{Expr: "P(a) > 0", Window: time.Minute})
	r.feed(after(100*year), 1, "a")
	now := epoch
	for range 20_000 {
		now += 1 << tickShift
		r.feed(now, 1, "a")
		r.ledger.Absorb(r.tally)
	}
	for _, c := range r.ledger.timelines[0].cohorts {
		if age := tickOf(now) - c.start; c.level > 0 && 1<<c.level > age/4 {
			t.Errorf("a cohort of age %d spans %d ticks", age, 1<<c.level)
		}
	}
	if got, want := r.results(now)[1].Terms[0].Successes, int64(time.Minute>>tickShift); got > want || got < want*58/60 {
		t.Errorf("the window has %d trials, want nearly %d", got, want)
	}
}

func TestTransitionsPastTheLimitAreLost(t *testing.T) {
	r := newRig(t, Config{}, Spec{Expr: "P(.* s1 | s0)", AssumeMarkov: true})
	for i := range 100 * 100 {
		r.feed(epoch, 1, fmt.Sprintf("s%d s%d", i/100, i%100))
	}
	warnings := r.result(epoch).Warnings
	var kept, all int64
	for _, row := range r.ledger.view(0, epoch).chain().Rows {
		kept, all = kept+int64(len(row.Next)), all+row.Open
		for _, next := range row.Next {
			all += next.Count
		}
	}
	if kept != maxTransitions || all != 3*100*100 || !strings.Contains(fmt.Sprint(warnings), "distinct transitions") {
		t.Errorf("%d transitions account for %d visits, with the warnings %q", kept, all, warnings)
	}
}

func TestCloneIsIndependent(t *testing.T) {
	r := newRig(t, Config{}, exprs("P(a)", "P(a) > 0.5")...)
	r.feed(epoch, 2, "a")
	r.ledger.Absorb(r.tally)
	clone := r.ledger.Clone()
	clone.Add(clone)
	r.feed(epoch, 1, "b")
	for i := range 2 {
		if got := clone.Results(epoch)[i].Terms[0]; brief(got.Used) != [4]int64{4} {
			t.Errorf("the clone has %+v, want 4 successes", got)
		}
		if got := brief(r.results(epoch)[i].Terms[0].Used); got != [4]int64{2, 1} {
			t.Errorf("the original has %v", got)
		}
	}
}
