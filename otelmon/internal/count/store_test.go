package count

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestMemoryIsBoundedAndCountsExactForAnyTimes(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	n := rounds(30_000)
	for name, clock := range map[string]func(i int) Instant{
		"dense":    func(i int) Instant { return after(time.Duration(i) * 150 * time.Millisecond) },
		"sparse":   func(i int) Instant { return Instant(i) * Instant(time.Hour) },
		"reversed": func(i int) Instant { return after(-time.Duration(i) * time.Hour) },
		"shuffled": func(int) Instant { return Instant(rng.Uint64()) },
	} {
		*rng = *rand.New(rand.NewPCG(1, 1)) // whatever the order of the cases
		r := newRig(t, Config{}, Spec{Expr: "P(b | a)"}, Spec{Expr: "P(b | a) > 0", Window: time.Hour})
		var open []*Sequence
		for i := range n {
			if r.Advance(clock(i)); i%10 == 0 {
				open = append(open, r.start(r.now, "a"))
			} else {
				r.feed(r.now, 1, "a b")
			}
		}
		for _, s := range open { // long after their buckets were merged
			s.End(r.now)
		}
		got := r.result(r.now).Terms[0]
		if want := [4]int64{int64(n - n/10), int64(n / 10)}; brief(got.Counts) != want || name != "shuffled" && got.Used != got.Counts {
			t.Errorf("%s: got %+v, want %v", name, got, want)
		}
		for _, m := range r.monitors {
			if size := cap(m.terms[0].plain.records[Recorded].trials); size > 700 {
				t.Errorf("%s: %d buckets", name, size)
			}
		}
	}
}

// The sum from every start, and from the window's, is that of the trials themselves, at any
// time and however lazily buckets were merged.
func TestSumsFromEveryStartAreExact(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	r := newRig(t, Config{Recent: true}, Spec{Expr: "P(a)", Window: 7 * time.Hour})
	m, now := r.monitors[0], epoch
	var times []Instant
	for i := range rounds(20_000) {
		now += Instant(rng.ExpFloat64() * float64([]time.Duration{time.Second, time.Minute, 2 * time.Hour}[i/500%3]))
		r.feed(now, 1, "a")
		if times = append(times, now); i%97 > 0 {
			continue
		}
		buckets := m.terms[0].plain.records[Recorded].trials
		for _, start := range append(m.timeline.starts(), m.timeline.windowStart()) {
			before, _ := slices.BinarySearch(times, start)
			if got, want := buckets.sum(start, now+1).successes, int64(len(times)-before); got != want {
				t.Fatalf("%v back there are %d trials, want %d", time.Duration(now-start), got, want)
			}
		}
		if len(buckets) > 150 {
			t.Fatalf("%d buckets, with nothing open", len(buckets))
		}
	}
}

// The proof needs startShares to cover the starts that are alive, and their ages.
func TestStartsFitTheirShares(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	tl := newTimeline(0)
	for range 1000 {
		tl.set(after(time.Duration(rng.Int64N(int64(20 * year)))))
		starts, shares := tl.starts(), 0.0
		for _, start := range starts {
			shares += 1 + float64(tl.now-start)/float64(year)
		}
		if oldest := time.Duration(tl.now - starts[len(starts)-1]); shares > startShares || oldest < 290*day {
			t.Fatalf("%d starts take %v shares, and reach back %v", len(starts), shares, oldest)
		}
	}
}

func TestBucketsStayFineWhileTrialsAreOpen(t *testing.T) {
	r := newRig(t, Config{}, Spec{Expr: "P(.* b | a)"})
	now := epoch
	for range 20_000 {
		now += Instant(100 * time.Millisecond)
		r.start(now, "a")
	}
	buckets := r.monitors[0].Look().terms[0].plain.trials
	for i, b := range buckets[:len(buckets)-1] {
		if width := buckets[i+1].start - b.start; width > max(finest, (now-b.start)/7) {
			t.Errorf("a bucket of age %v spans %v", time.Duration(now-b.start), time.Duration(width))
		}
	}
}

func TestTransitionsPastTheLimitAreLost(t *testing.T) {
	r := newRig(t, Config{}, Spec{Expr: "P(.* s1 | s0)", AssumeMarkov: true})
	for i := range 100 * 100 {
		r.feed(epoch, 1, fmt.Sprintf("s%d s%d", i/100, i%100))
	}
	warnings, v := r.result(epoch).Warnings, r.monitors[0].Look()
	var kept, all int64
	for _, row := range v.expand(v.all).transitions().Rows {
		kept, all = kept+int64(len(row.Next)), all+row.Open
		for _, next := range row.Next {
			all += next.Count
		}
	}
	if kept != maxTransitions || all != 3*100*100 || !strings.Contains(fmt.Sprint(warnings), "distinct transitions") {
		t.Errorf("%d transitions account for %d visits, with the warnings %q", kept, all, warnings)
	}
}

func TestLookIsACopyThatIsMadeOnlyAfterAChange(t *testing.T) {
	r := newRig(t, Config{Recent: true}, exprs("P(b | a)", "P(b | c)")...)
	r.feed(epoch, 2, "a b", "c b")
	busy, quiet := r.monitors[0].Look(), r.monitors[1].Look()
	r.feed(after(time.Second), 1, "a")
	if got := busy.Results()[0].Terms[0]; brief(got.Used) != [4]int64{2} || brief(r.result(r.now).Terms[0].Used) != [4]int64{2, 1} {
		t.Errorf("the earlier look has %+v", got)
	}
	if r.monitors[1].Look() != quiet {
		t.Error("a monitor that has not changed was copied again")
	}
}

func TestSettledLeavesOutWhatOpenedAfterTheOldestOpenTrial(t *testing.T) {
	r := newRig(t, Config{}, exprs("P(ok)")...)
	for _, c := range []struct {
		second int
		do     func(at Instant)
		want   [4]int64
	}{
		{0, func(at Instant) { r.feed(at, 10, "ok") }, [4]int64{10}},
		{1, func(at Instant) { r.InFlight(at, 1) }, [4]int64{10}},
		{2, func(at Instant) { r.feed(at, 5, "ok") }, [4]int64{10}},
		{60, func(Instant) {}, [4]int64{15, 0, 1}}, // it is overdue
		{61, func(Instant) { r.InFlight(after(time.Second), -1); r.feed(after(time.Second), 1, "error") }, [4]int64{15, 1}},
	} {
		at := after(time.Duration(c.second) * time.Second)
		r.Advance(at)
		if c.do(at); brief(r.result(at).Terms[0].Settled) != c.want {
			t.Errorf("second %d: got %+v, want %v", c.second, r.result(at).Terms[0].Settled, c.want)
		}
	}
}
