package count

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

func TestDecide(t *testing.T) {
	intervals := [][2]float64{{0, 0.4}, {0, 0.5}, {0, 1}, {0.5, 1}, {0.6, math.Inf(1)}}
	for op, want := range map[string][]Verdict{
		">=": {Violated, Undecided, Undecided, Holds, Holds},
		">":  {Violated, Violated, Undecided, Undecided, Holds},
		"<=": {Holds, Holds, Undecided, Undecided, Violated},
		"<":  {Holds, Undecided, Undecided, Violated, Violated},
	} {
		for i, in := range intervals {
			if got := decide(op, in[0], in[1], 0.5); got != want[i] {
				t.Errorf("%v %s 0.5 is %v, want %v", in, op, got, want[i])
			}
		}
	}
}

// grants feeds n applications of a group, of which a percentage is granted.
func (r *rig) grants(at Instant, group string, n, percent int) {
	r.feed(at, n*percent/100, "k="+group+" grant")
	r.feed(at, n-n*percent/100, "k="+group+" deny")
}

const impact = "min(P(grant | k=$g)) / max(P(grant | k=$g)) >= 0.8"

func TestGroupThatAppearsLater(t *testing.T) {
	r := newRig(t, Config{}, exprs(impact, "P(grant | k=$g)")...)
	r.alphabet.Intern("k=interned")
	for _, result := range r.results(epoch) {
		if result.Verdict != Undecided || result.Lower != 0 || result.Upper < 1 || result.Terms != nil {
			t.Errorf("with no group: %v %v", result, result.Terms)
		}
	}
	r.InFlight(epoch, 1)
	r.Lose(epoch, 1)
	r.grants(epoch, "B", 10_000, 60)
	r.grants(epoch, "A", 10_000, 62)
	if got := r.result(epoch); got.Verdict != Holds {
		t.Errorf("with two like groups: %v", got)
	}
	now := after(time.Hour)
	r.grants(now, "C", 2000, 30)
	results := r.results(now)
	if got := results[0]; got.Verdict != Violated || !slices.Equal(got.Worst, []string{"C", "A"}) {
		t.Errorf("with a third: %v, worst %v", got, got.Worst)
	}
	if got := results[3]; len(results) != 4 || got.Group != "C" || got.Terms[0].Term != "P(grant | k=C)" || brief(got.Terms[0].Used) != [4]int64{600, 1400, 1, 1} {
		t.Errorf("the last of %d results is %+v", len(results), got)
	}
}

func TestGroupsPastTheLimitDoNotVanish(t *testing.T) {
	for config, groups := range map[symbol.Limits]int{{}: 2, {ValuesPerKey: 2}: 0, {SymbolBytes: 3}: 0} {
		r := newLimitedRig(t, config, Config{Groups: groups}, exprs(impact, "max(P(grant | k=$g)) - min(P(grant | k=$g)) < 0.9", "P(grant | k=$g)")...)
		r.grants(epoch, "A", 5000, 50)
		r.grants(epoch, "B", 5000, 50)
		r.grants(epoch, "never", 2500, 0) // together these two look like the others
		r.grants(epoch, "always", 2500, 100)
		results := r.results(epoch)
		for _, got := range results[:2] {
			if got.Verdict != Undecided || math.IsNaN(got.Estimate) || !strings.Contains(fmt.Sprint(got.Warnings), "pooled") {
				t.Errorf("%+v: %s gives %v %q", config, got.Expr, got, got.Warnings)
			}
		}
		if pool := results[len(results)-1]; pool.Group != symbol.Overflow || pool.Terms[0].Successes != 2500 {
			t.Errorf("%+v: the pool is %+v", config, pool)
		}
		r.grants(epoch, "B", 20_000, 0)
		if got := r.result(epoch); got.Verdict != Violated {
			t.Errorf("%+v: known groups that differ give %v", config, got)
		}
	}
}

func TestGroupWithoutTrialsKeepsAMonitorUndecided(t *testing.T) {
	r := newRig(t, Config{}, exprs("min(P(grant | k=$g qualified)) >= 0.5")...)
	r.feed(epoch, 1000, "k=A qualified grant", "k=B deny")
	if got := r.result(epoch); got.Verdict != Undecided || len(got.Terms) != 2 {
		t.Errorf("got %v from %v", got, got.Terms)
	}
}

func TestGroupLeavesAWindow(t *testing.T) {
	r := newRig(t, Config{}, Spec{Expr: impact, Window: time.Minute})
	r.grants(epoch, "old", 1000, 10)
	now := after(time.Hour)
	r.grants(now, "A", 10_000, 60)
	r.grants(now, "B", 10_000, 60)
	if got := r.result(now); got.Verdict != Holds || got.Terms[2].Total.Successes != 100 || got.Terms[2].Successes != 0 {
		t.Errorf("got %v from %+v", got, got.Terms)
	}
}

func TestNamedGroupIsOneTerm(t *testing.T) {
	r := newRig(t, Config{}, exprs("P(grant | k=$g) - P(grant | k=A)")...)
	r.grants(epoch, "A", 100, 50)
	r.grants(epoch, "B", 100, 20)
	if results := r.results(epoch); len(results[0].Terms) != 1 || results[0].Estimate != 0 || len(results[1].Terms) != 2 {
		t.Errorf("got %+v", results)
	}
}

func TestAssumeMarkovForgetsTheGroup(t *testing.T) {
	const expr = "P(review grant | k=$g)"
	r := newRig(t, Config{}, Spec{Expr: expr}, Spec{Expr: expr, AssumeMarkov: true})
	r.feed(epoch, 1000, "k=A review grant", "k=B review deny")
	for i, want := range []float64{1, 0, 0.5, 0.5} {
		if got := r.results(epoch)[i]; !(math.Abs(got.Estimate-want) <= 1e-9) || got.Upper-got.Lower > 0.2 {
			t.Errorf("result %d is %v, want %v", i, got, want)
		}
	}
}

func TestPriorReachesThePosterior(t *testing.T) {
	prior := &Prior{Other: 2, Weights: map[string]map[string]float64{"START": {"END": 6}}}
	r := newRig(t, Config{}, Spec{Expr: "P(END)", Method: Bayes, Prior: prior})
	r.feed(epoch, 1, "", "a")
	if got := r.result(epoch).Estimate; !(math.Abs(got-0.7) <= 1e-9) {
		t.Errorf("the posterior mean is %v, want (6+1)/(8+2)", got)
	}
}

func TestMoreTrialsForetellsTheVerdict(t *testing.T) {
	r := newRig(t, Config{}, exprs("P(grant | k=A) >= 0.57")...)
	r.grants(epoch, "A", 400, 60)
	factor := r.result(epoch).MoreTrials
	times := 1.0
	for ; r.result(epoch).Verdict == Undecided; times++ {
		r.grants(epoch, "A", 400, 60)
	}
	if !(times > factor/1.5 && times < factor*1.5) || !math.IsNaN(r.result(epoch).MoreTrials) {
		t.Errorf("it foretold %.1f times the traffic, and took %v", factor, times)
	}
}

func TestConditionThatNeverOccursGivesNoVerdict(t *testing.T) {
	for method := range Credible + 1 {
		for _, assume := range []bool{false, true} {
			r := newRig(t, Config{}, Spec{Expr: "P(b | typo) >= 0.001", Method: method, AssumeMarkov: assume})
			r.feed(epoch, 100, "a b")
			if got := r.result(epoch); got.Verdict != Undecided || len(got.Warnings) != 1 {
				t.Errorf("%v, AssumeMarkov %v: %v %q", method, assume, got, got.Warnings)
			}
		}
	}
}

func TestWarnings(t *testing.T) {
	long := strings.Repeat("x ", 100)
	for _, c := range []struct {
		expr, line, want string
		stream           bool
	}{
		{expr: "P(decision=grnt | a)", line: "a decision=deny decision=grant", want: "decision=grnt has never been seen; the nearest is decision=grant"},
		{expr: "P(grant | a)", line: "a great decision=grant", want: "the nearest is decision=grant"},
		{expr: "P(Error | a) + P(error | a)", line: "a error Err", want: "the nearest is error"},
		{expr: "P(b | a)", line: "b a", want: "P(b | a) has never succeeded, though the symbols of its outcome occur in the same sequences, in another place or order, as in: b a"},
		{expr: "P(b | a)", line: "b a x", stream: true, want: "as in: b a x"},
		{expr: "P(b | a)", line: "a " + long + "b", want: "x ... b"},
		{expr: "P(error)", line: "route error", want: "as in: route error"},
		{expr: "P(b c | a)", line: "a c b", want: "as in: a c b"},
		{expr: "min(P(b | k=$g))", line: "b k=1", want: "as in: b k=1"},
		{expr: "P(c | b a)", line: "a b c", want: "the condition b a has never occurred, though each of its symbols has: they must come in a row, in this order, unlike in: a b c"},
		{expr: "P(b | key=$g)", line: "k=1 b", want: "no value of key has been seen"},
		{expr: "P(b | a)", line: strings.Repeat("a b a c ", 100), want: "a few very long sequences"},
		// These are as they should be.
		{expr: "P(b | a)", line: "a b b"},
		{expr: "P(b | a)", line: strings.Repeat("a b a c ", 100), stream: true},
		{expr: "P(a | a)", line: "a b"},
		{expr: "P(retry{3} | call)", line: "call retry retry ok"},
		{expr: "P(END | a)", line: "a b"},
	} {
		r := newRig(t, Config{Stream: c.stream}, exprs(c.expr)...)
		if got := r.result(epoch).Warnings; got != nil {
			t.Errorf("%s before any traffic: %q", c.expr, got)
		}
		for range 3 {
			r.feed(epoch, 1, c.line)
		}
		if got := r.result(epoch).Warnings; len(got) != min(len(c.want), 1) || !strings.Contains(fmt.Sprint(got), c.want) {
			t.Errorf("%s on %.30s: got %q, want %q", c.expr, c.line, got, c.want)
		}
	}
}

func TestWarningsEndWhenRefuted(t *testing.T) {
	r := newRig(t, Config{}, exprs("P(b | a) + P(c | a b)")...)
	r.feed(epoch, 1, "b a")
	if got := r.result(epoch).Warnings; len(got) != 3 {
		t.Errorf("got %q", got)
	}
	r.feed(epoch, 1, "a b c")
	if got := r.result(epoch).Warnings; got != nil {
		t.Errorf("got %q", got)
	}
}
