package count

import (
	"math"
	"testing"
	"time"
	"unsafe"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

func TestWithinFailsAtItsAge(t *testing.T) {
	r := newRig(t, Config{}, exprs("P(.* b within 5s | a)")...)
	s := r.start(epoch, "a x")
	if due := s.Due(); due != after(5*time.Second) {
		t.Fatalf("the deadline is %v", due)
	}
	for _, c := range []struct {
		do   func()
		want [4]int64
	}{
		{func() { s.Expire(after(5*time.Second) - 1) }, [4]int64{pending: 1}},
		{func() { s.Expire(after(5 * time.Second)) }, [4]int64{failures: 1}},
		{func() { r.step(s, after(6*time.Second), "b a b") }, [4]int64{1, 1}},
	} {
		c.do()
		if got := brief(r.result(epoch).Terms[0].Counts); got != c.want {
			t.Errorf("got %v, want %v", got, c.want)
		}
	}
	if s.Due() != symbol.Never {
		t.Error("there is a deadline with no trial open")
	}
}

func TestExtremeTimes(t *testing.T) {
	r := newRig(t, Config{}, Spec{Expr: "P(b within 1h | a)"}, Spec{Expr: "P(b | a)", Window: math.MaxInt64})
	for _, at := range []Instant{math.MinInt64, -1, 0, epoch, symbol.At(time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC))} {
		r.Advance(at)
		r.feed(at, 1, "a b")
		if got := r.results(at)[1].Terms[0]; at > -2 && at <= epoch && got.Successes == 0 {
			t.Errorf("at %d the window has %+v", at, got.Counts)
		}
	}
	if got := brief(r.result(0).Terms[0].Counts); got != [4]int64{successes: 5} {
		t.Errorf("got %v", got)
	}
}

func TestGap(t *testing.T) {
	r := newRig(t, Config{}, exprs("P(b | a)", "P(c | a b)", "P(d | first c)", "P(.* d)")...)
	s := r.start(epoch, "a")
	s.Step(symbol.Step{Symbol: symbol.Gap})
	r.step(s, epoch, "b c d a b")
	s.End(epoch)
	r.feed(epoch, 1, "c d")
	want := [][4]int64{{1, 0, 0, 2}, {0, 1, 0, 1}, {1, 0, 0, 1}, {1, 0, 0, 2}}
	for i, result := range r.results(epoch) {
		if got := brief(result.Terms[0].Counts); got != want[i] {
			t.Errorf("%s has %v, want %v", result.Expr, got, want[i])
		}
	}
}

func TestVeryLongSequenceIsSplitForTheDesignEffect(t *testing.T) {
	r := newRig(t, Config{}, Spec{Expr: "P(a | a)", Window: time.Hour})
	s, a := r.start(epoch, "a"), r.alphabet.Intern("a")
	for range maxCluster + 3 {
		s.Step(symbol.Step{Symbol: a})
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
	near := func(got, want int64) bool { return math.Abs(float64(got)/float64(want)-1) < 0.06 }
	if s, n := got.Successes, got.Successes+got.Failures; n < 58 || n > 60 || !near(got.SumSS, s*s) || !near(got.SumSN, s*n) || !near(got.SumNN, n*n) {
		t.Errorf("got %+v", got.Counts)
	}
	if len(s.past) != 1 {
		t.Errorf("the sequence remembers %d clusters", len(s.past))
	}
}

func TestCountingDoesNotAllocate(t *testing.T) {
	r := newRig(t, Config{},
		Spec{Expr: "P(b | a) / P(.* c within 1m | first a b)", Window: time.Hour}, Spec{Expr: "min(P(c | k=$g b))"},
		Spec{Expr: "P(.* c | a)", AssumeMarkov: true}, Spec{Expr: "P(c c)"})
	var symbols []symbol.ID
	for _, word := range []string{"a", "b", "k=1", "b", "c", "a", "x"} {
		symbols = append(symbols, r.alphabet.Intern(word))
	}
	s, now := r.NewSequence(), epoch
	requests := func() {
		for range 100 {
			now += Instant(10 * time.Millisecond)
			r.Advance(now)
			s.Seen = now
			r.InFlight(now, 1)
			s.Start(now)
			for _, sym := range symbols {
				s.Step(symbol.Step{Symbol: sym, At: now})
			}
			s.End(now)
			r.InFlight(now, -1)
		}
	}
	for range 200 {
		requests()
	}
	if n := testing.AllocsPerRun(100, requests); n != 0 {
		t.Errorf("%v allocations for 100 requests", n)
	}
	if size := unsafe.Sizeof(*s); size > 208 { // the allocator's size class
		t.Errorf("a sequence takes %d bytes", size)
	}
}
