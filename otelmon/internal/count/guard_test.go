package count

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func TestAChangeInTheAmountsShowsWhereverItLies(t *testing.T) {
	for _, c := range []struct {
		expr          string
		before, after float64
	}{
		{"E(sum(x) cap 16384) <= 6000", 4500, 7250}, // inside one octave
		{"E(sum(x) cap 16384) <= 6200", 5850, 6800}, // inside one bin
		{"Q(0.5, sum(x))/1000 < 6", 4500, 7250},
		{"Q(0.5, sum(x))/1000 < 6", 5800, 6200},
	} {
		r, random := newRig(t, Config{Recent: true}, exprs(c.expr)...), rand.New(rand.NewPCG(1, 1))
		minute := 0
		run := func(minutes int, size float64) Result {
			for range minutes {
				minute++
				r.amount(after(time.Duration(minute)*time.Minute), 1, size-40+80*random.Float64())
				r.amount(r.now, 59, size)
			}
			return r.result(r.now)
		}
		if got := run(3*24*60, c.before); got.Verdict != Holds || r.now.Time().Sub(got.Since) < 2*day {
			t.Errorf("%s at %v: %v since %v", c.expr, c.before, got, got.Since)
		}
		if got := run(10, c.after); got.Verdict == Holds {
			t.Errorf("%s, ten minutes at %v: %v", c.expr, c.after, got)
		}
		if got := run(230, c.after); got.Verdict != Violated {
			t.Errorf("%s, four hours at %v: %v", c.expr, c.after, got)
		}
	}
}

func TestNothingHoldsWithoutItsNumber(t *testing.T) {
	config, specs := Config{Recent: true}, exprs("E(sum(x) cap 30 | g=$g) <= 8", "Q(0.9, sum(x) | g=$g) <= 8")
	r, second := newRig(t, config, specs...), 0
	// run reads two sequences a second, and wants the results of the group a to hold or to lack the number.
	run := func(a, b, lacks string) {
		t.Helper()
		for range 1000 {
			second++
			now := after(time.Duration(second) * time.Second)
			r.events(nil, now, "g=a "+a).End(now)
			r.events(nil, now, "g=b "+b).End(now)
		}
		saved := r.Save()
		r = newRig(t, config, specs...)
		r.restore(t, after(time.Duration(second)*time.Second), saved)
		for _, got := range r.results(r.now) {
			if got.Group == "a" && ((got.Verdict == Holds) != (lacks == "") || !strings.Contains(got.Withheld, lacks)) {
				t.Errorf("%s with %q and %q: %v, withheld for %q", got.Expr, a, b, got, got.Withheld)
			}
		}
	}
	run("y:20", "y:20", "x has never been seen")
	r = newRig(t, config, specs...)
	run("", "x:1", "")
	run("y:20", "y:1", "x has stopped coming")
	r = newRig(t, config, specs...)
	run("x:2", "x:1", "")
	run("x:0", "x:1", "")
	run("y:20", "x:1", "x of the group a has stopped coming")
	run("x:2", "x:1", "")
}

func TestANumberThatFewTrialsHaveKeepsItsVerdict(t *testing.T) {
	for seed := range uint64(300) {
		var p presence
		random := rand.New(rand.NewPCG(seed, 1))
		for i := range 20000 {
			if p.note(after(time.Duration(i)*time.Second), 1, random.Float64() < 0.005); p.stopped() {
				t.Fatalf("seed %d: stopped at %+v", seed, p)
			}
		}
		if p.note(after(day), 50000, false); !p.stopped() {
			t.Fatalf("seed %d: not stopped at %+v", seed, p)
		}
	}
}

func TestEveryExpressionWithACapIsGuarded(t *testing.T) {
	r := newRig(t, Config{}, exprs("max(E(sum(x) cap 20), E(sum(x) cap 21)) <= 8", "max(E(sum(x) cap 20 | k=$g)) <= 8",
		"E(sum(x) cap 20) / P(k=A) <= 8", "8 - E(sum(x) cap 20) * P(k=A) > 0", "E(sum(x) cap 20 | k=$g) + max(E(sum(x) cap 20 | k=$g)) <= 16")...)
	for _, c := range []struct {
		line string
		n    int
		want Verdict
	}{{"k=A x:4", 990, Holds}, {"k=A x:30", 5, Holds}, {"k=A x:2000", 5, Undecided}} {
		for range c.n {
			r.events(nil, epoch, c.line).End(epoch)
		}
		for _, got := range r.results(epoch) {
			if got.Verdict != c.want || c.want == Undecided && !strings.Contains(got.Waiting, "raise the cap") {
				t.Errorf("%s after %s: %v, waiting for %q", got.Expr, c.line, got, got.Waiting)
			}
		}
	}
}

func TestNoCapIsAdvisedForATimeThatNeverEnds(t *testing.T) {
	r := newRig(t, Config{}, exprs("E(time until ack cap 30s | first got) < 5s", "Q(0.9, time until ack | first got) < 5s")...)
	for range 1000 {
		r.events(nil, epoch, "got, ack").End(after(time.Second))
	}
	r.events(nil, epoch, "got").End(after(time.Minute))
	got := r.results(after(time.Minute))
	if !math.IsInf(got[0].Upper, 1) || !strings.Contains(got[0].Waiting, "under any cap") || got[1].Verdict != Holds {
		t.Errorf("got %v, waiting for %q, and %v", got[0], got[0].Waiting, got[1])
	}
}

func TestOverrunsOfUnknownGroupDoNotCancel(t *testing.T) {
	const a, b, each = "E(count(step) cap 10 | g=a)", "E(count(step) cap 10 | g=b)", "E(count(step) cap 10 | g=$g)"
	const with = (4000*3 + 40*1000) / 4040.0 // the mean of a group that has all the overruns
	for _, c := range []struct {
		expr  string
		worst float64 // or zero if the goal holds even then
	}{
		{b + " / " + a + " < 2", with / 3},
		{a + " / " + b + " > 0.5", 3 / with},
		{b + " - " + a + " < 2", with - 3},
		{"abs(" + a + " - " + b + ") < 2", with - 3},
		{"max(" + each + ") / min(" + each + ") < 2", with / 3},
		{each + " / min(" + each + ") < 2", with / 3},
		{each + " / max(" + each + ") > 0.5", 3 / with},
		{"(" + b + " + E(count(step) cap 10)) / " + a + " < 5", (with + (8000*3+40*1000)/8040.0) / 3},
		{"(" + b + " - " + a + ") * P(g=a) < 2", (with - 3) / 2},
		{b + " / " + a + " < 5", 0},
		{"max(" + each + ") - min(" + each + ") < 10", 0},
		{a + " > 2", 0},
	} {
		for _, hang := range []bool{false, true} {
			r := newRig(t, Config{}, exprs(c.expr)...)
			for range 4000 {
				r.events(nil, epoch, "g=a, step, step, step").End(epoch)
				r.events(nil, epoch, "g=b, step, step, step").End(epoch)
			}
			for _, got := range r.results(epoch) {
				if got.Verdict != Holds {
					t.Errorf("%s without overruns: %v", c.expr, got)
				}
			}
			for range 40 {
				if hang {
					r.InFlight(epoch, 1)
				} else {
					r.Lose(epoch, 1)
					r.Overrun(epoch, nil, 1000)
				}
			}
			for _, got := range r.results(after(time.Hour)) {
				end := got.Upper
				if got.Op == ">" {
					end = got.Lower
				}
				if c.worst == 0 && got.Verdict != Holds ||
					c.worst != 0 && (got.Verdict != Undecided || math.Abs(end-c.worst) > 1e-6 || !strings.Contains(got.Waiting, "trials hang")) {
					t.Errorf("%s, hanging %v: %v, waiting for %q, want it to reach %v", c.expr, hang, got, got.Waiting, c.worst)
				}
			}
		}
	}
}
