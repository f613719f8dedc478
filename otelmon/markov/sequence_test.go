package markov

import (
	"math"
	"testing"
	"time"
	"unsafe"
)

func TestWithinFailsAtItsAge(t *testing.T) {
	r := newRig(t, Config{}, exprs("P(.* b within 5s | a)")...)
	s := r.start(epoch, "a x")
	if due, ok := s.Deadline(); !ok || due != after(5*time.Second) {
		t.Fatalf("the deadline is %v, %v", due, ok)
	}
	for _, c := range []struct {
		do   func()
		want [4]int64
	}{
		{func() { s.Expire(r.tally, after(5*time.Second)-1) }, [4]int64{pending: 1}},
		{func() { s.Expire(r.tally, after(5*time.Second)) }, [4]int64{failures: 1}},
		{func() { r.step(s, after(6*time.Second), "b a b") }, [4]int64{1, 1}},
	} {
		c.do()
		if got := brief(r.result(epoch).Terms[0].Counts); got != c.want {
			t.Errorf("got %v, want %v", got, c.want)
		}
	}
	if _, ok := s.Deadline(); ok {
		t.Error("there is a deadline with no trial open")
	}
}

func TestExtremeTimes(t *testing.T) {
	r := newRig(t, Config{}, Spec{Expr: "P(b within 1h | a)"}, Spec{Expr: "P(b | a)", Window: math.MaxInt64})
	for _, at := range []Instant{math.MinInt64, -1, 0, At(time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC))} {
		r.feed(at, 1, "a b")
		if got := r.results(at)[1].Terms[0]; got.Successes == 0 {
			t.Errorf("at %d the window has %+v", at, got.Counts)
		}
	}
	if got := brief(r.result(0).Terms[0].Counts); got != [4]int64{successes: 4} {
		t.Errorf("got %v", got)
	}
}

func TestGap(t *testing.T) {
	r := newRig(t, Config{}, exprs("P(b | a)", "P(c | a b)", "P(d | first c)", "P(.* d)")...)
	s := r.start(epoch, "a")
	s.Gap(r.tally, epoch)
	r.step(s, epoch, "b c d a b")
	s.End(r.tally, epoch)
	r.feed(epoch, 1, "c d")
	want := [][4]int64{{1, 0, 0, 2}, {0, 1, 0, 1}, {1, 0, 0, 1}, {1, 0, 0, 2}}
	for i, result := range r.results(epoch) {
		if got := brief(result.Terms[0].Counts); got != want[i] {
			t.Errorf("%s has %v, want %v", result.Expr, got, want[i])
		}
	}
}

func TestStartAbandonsAnUnfinishedSequence(t *testing.T) {
	r := newRig(t, Config{}, exprs("P(b | a)")...)
	s := r.start(epoch, "a")
	s.Start(r.tally, epoch)
	r.step(s, epoch, "b")
	if got := brief(r.result(epoch).Terms[0].Counts); got != [4]int64{lost: 1} {
		t.Errorf("got %v", got)
	}
}

func TestEndMayArriveBeforeOpening(t *testing.T) {
	r := newRig(t, Config{}, exprs("P(b | a)")...)
	r.tally.Begin(epoch)
	s, late := r.start(epoch, "a"), r.NewTally()
	s.Step(late, r.alphabet.Intern("b"), epoch)
	late.Finish(epoch)
	r.ledger.Absorb(late)
	for _, got := range []TermResult{r.ledger.Results(epoch)[0].Terms[0], r.result(epoch).Terms[0]} {
		if brief(got.Counts) != [4]int64{successes: 1} || got.Total != got.Counts {
			t.Errorf("got %+v", got)
		}
	}
}

func TestVeryLongSequenceIsSplitForTheDesignEffect(t *testing.T) {
	r := newRig(t, Config{}, Spec{Expr: "P(a | a)", Window: time.Hour})
	s, a := r.start(epoch, "a"), r.alphabet.Intern("a")
	for range maxCluster + 3 {
		s.Step(r.tally, a, epoch)
	}
	if got := r.result(epoch).Terms[0]; got.SumNN != maxCluster*maxCluster+9 || got.Total != got.Counts {
		t.Errorf("got %+v", got)
	}
}

func TestLongLivedSequenceCountsOnlyItsPartOfAWindow(t *testing.T) {
	r := newRig(t, Config{}, Spec{Expr: "P(b | a)", Window: time.Minute})
	s, now := r.start(epoch, ""), epoch
	for i := range 5000 {
		now += Instant(time.Second)
		r.step(s, now, []string{"a b", "a b", "a c"}[i%3])
	}
	got := r.result(now).Terms[0]
	if s, n := got.Successes, got.Successes+got.Failures; n < 58 || n > 60 || got.SumSS != s*s || got.SumSN != s*n || got.SumNN != n*n {
		t.Errorf("got %+v", got.Counts)
	}
	if len(s.past) > windowBuckets+2 {
		t.Errorf("the sequence remembers %d runs", len(s.past))
	}
}

func TestCountingDoesNotAllocate(t *testing.T) {
	r := newRig(t, Config{},
		Spec{Expr: "P(b | a) / P(.* c within 1m | first a b)", Window: time.Hour}, Spec{Expr: "min(P(c | k=$g b))"},
		Spec{Expr: "P(.* c | a)", AssumeMarkov: true}, Spec{Expr: "P(c c)"})
	var symbols []Symbol
	for _, word := range []string{"a", "b", "k=1", "b", "c", "a", "x"} {
		symbols = append(symbols, r.alphabet.Intern(word))
	}
	s, now := r.NewSequence(), epoch
	requests := func() {
		for range 100 {
			now += Instant(10 * time.Millisecond)
			r.tally.Begin(now)
			s.Start(r.tally, now)
			for _, sym := range symbols {
				s.Step(r.tally, sym, now)
			}
			s.End(r.tally, now)
			r.tally.Finish(now)
		}
		r.ledger.Absorb(r.tally)
	}
	for range 200 {
		requests()
	}
	if n := testing.AllocsPerRun(100, requests); n != 0 {
		t.Errorf("%v allocations for 100 requests", n)
	}
	if size := unsafe.Sizeof(*s); size > 192 {
		t.Errorf("a sequence takes %d bytes", size)
	}
}
