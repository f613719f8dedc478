package words

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/outcome"
	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

// describe takes an expression that begins with ! as one of a service with Entry(), and with ? as
// one of whole traces.
func describe(tb testing.TB, expr string) *Description {
	var setting Setting
	switch expr[0] {
	case '!':
		expr, setting = expr[1:], Setting{Sequence: "request", Entry: []string{"route", "status", "duration"}, OneEntry: true, Seconds: []string{"duration"}}
	case '?':
		expr, setting = expr[1:], Setting{Sequence: "trace", Entry: []string{"service", "route", "status", "duration"}, Seconds: []string{"duration"}}
	}
	m, err := syntax.Parse(expr)
	if err != nil {
		tb.Fatal(err)
	}
	return Describe(m, setting)
}

var forms = []struct{ expr, measures, goal string }{
	{`?P(status=error | service=$s route=$g)`, `The share of requests with this service and this route that have status=error`, ""},
	{`?Q(0.99, sum(duration) until . | route=$g)`, `The 99th percentile of the duration of requests with this route`, ""},
	{`?Q(0.99, sum(duration) | route=a) < 2`, `The 99th percentile of the total of duration from when a trace first has route=a up to its end`, "less than 2 s"},
	{`?E(sum(duration))`, `The mean total of duration per trace`, ""},
	{`?P(.* status=error | route=a)`, `The share of times that route=a is followed sooner or later by status=error (not counting repeats in the meantime)`, ""},
	{`P(b | a)`, `The share of times that a is followed directly by b`, ""},
	{`P(c | a b) >= 0.8`, `The share of times that the run of a then b is followed directly by c`, "at least 80%"},
	{`P(a)`, `The share of sequences that begin with a`, ""},
	{`P(.* a) < 0.001`, `The share of sequences that have a`, "less than 0.1%"},
	{`P(END | a)`, `The share of times that a is the last step`, ""},
	{`P(END)`, `The share of sequences that have no step`, ""},
	{`P(.* b | a)`, `The share of times that a is followed sooner or later by b (not counting repeats in the meantime)`, ""},
	{`P([^c]* b | a)`, `The share of times that a is followed by b with no c in between (not counting repeats in the meantime)`, ""},
	{`P([^a]* b | a)`, `The share of times that a is followed by b with no a in between`, ""},
	{`P(.* b | first a)`, `The share of sequences with a that go on to b`, ""},
	{`P(.* b within 5m | a)`, `The share of times that a is followed by b in less than 5 min (not counting repeats in the meantime)`, ""},
	{`P(.* b within 90s)`, `The share of sequences that reach b in less than 90 s`, ""},
	{`P([^c]* END | first a)`, `The share of sequences with a in which the first one is never followed by c`, ""},
	{`P([^c]* END)`, `The share of sequences that have no c`, ""},
	{`P([^c]* END within 7d)`, `The share of sequences that end in less than 7 days with no c`, ""},
	{`P(.* END within 2s)`, `The share of sequences that end in less than 2 s`, ""},
	{`P(.* a END)`, `The share of sequences that end with a`, ""},
	{`P(.* a .* b)`, `The share of sequences that have a, followed sooner or later by b`, ""},
	{`P((a|b) [^c d] . | x)`, `The share of times that x is followed directly by a or b, and that directly by a step other than c or d, and that directly by any step (not counting repeats in the meantime)`, ""},
	{`P(.{0,9} b | a)`, `The share of times that a is followed by b within 10 steps (not counting repeats in the meantime)`, ""},
	{`P(.? b)`, `The share of sequences that have their start followed by b within 2 steps`, ""},
	{`P(a{3} | b)`, `The share of times that b is followed directly by a 3 times in a row`, ""},
	{`P(.* a{3})`, `The share of sequences that have a 3 times in a row`, ""},
	{`P((.* retry){3})`, `The share of sequences that have retry at least 3 times`, ""},
	{`P(([^ok]* retry){3,} | first a)`, `The share of sequences with a in which the first one is followed by retry at least 3 times with no ok in between`, ""},
	{`P(retry* ok | fail)`, `The share of times that fail is followed by ok with nothing but retry in between`, ""},
	{`P(a+ b | c)`, `The share of times that c is followed directly by the pattern a+ b`, ""},
	{`P((a b | c) d within 1s | e)`, `The share of times that e is followed directly by the pattern (a b | c) d, all in less than 1 s`, ""},
	{`P([a END] | START b)`, `The share of sequences beginning with b in which that is followed directly by a or the end of the sequence`, ""},
	{`P(grant | sex=$g age=$h)`, `The share of times that the run of this sex then this age is followed directly by grant`, ""},
	{`P(grant | A) / P(grant | B) >= 0.8`, `The share of times that A is followed directly by grant, divided by the same for B`, "at least 0.8"},
	{`P(grant | A) - P(grant | B) > 0.01`, `The share of times that A is followed directly by grant, minus the same for B`, "more than 1 percentage point"},
	{`P(.* buy | first v=B) > P(.* buy | first v=A)`, `The share of sequences with v=B that go on to buy, minus the same for v=A`, "more than 0 percentage points"},
	{`abs(P(grant | A) - P(grant | B)) <= 0.05`, `The gap between the share of times that A is followed directly by grant and the same for B`, "at most 5 percentage points"},
	{`1 - P(b | a) < 0.1`, `100% minus the share of times that a is followed directly by b`, "less than 10%"},
	{`0.5 < P(a)`, `50 percentage points minus the share of sequences that begin with a`, "less than 0 percentage points"},
	{`P(a) * P(b|a)`, `The share of sequences that begin with a, times the share of times that a is followed directly by b`, ""},
	{`100 * P(a)`, `100 times the share of sequences that begin with a`, ""},
	{`P(a) >= 0.8 * P(b)`, `The share of sequences that begin with a, minus (0.8 times the share of sequences that begin with b)`, "at least 0"},
	{`min(P(grant | group=$g)) / max(P(grant | group=$g)) >= 0.8`, `The share of times that a given group is followed directly by grant, for the group where that is lowest, divided by the same for the group where that is highest`, "at least 0.8"},
	{`max(P(grant | group=$g)) - min(P(grant | group=$g)) <= 0.1`, `The share of times that a given group is followed directly by grant, for the group where that is highest, minus the same for the group where that is lowest`, "at most 10 percentage points"},
	{`P(grant | group=$g) / max(P(grant | group=$g))`, `The share of times that this group is followed directly by grant, divided by the same for the group where that is highest`, ""},
	{`max(P(grant | group=$g)) - P(grant | group=$g)`, `The share of times that a given group is followed directly by grant, for the group where that is highest, minus the same for this group`, ""},
	{`min(P(grant | sex=$g age=$h))`, `The share of times that the run of a given sex then a given age is followed directly by grant, for the sex and age where that is lowest`, ""},
	{`max(P(a | k=$g) - P(b | k=$g))`, `The value of (the share of times that a given k is followed directly by a, minus the share of times that a given k is followed directly by b), for the k where that is highest`, ""},
	{`min(P(a), P(b), 0.5)`, `The lowest of the share of sequences that begin with a, and the share of sequences that begin with b, and 50%`, ""},
	{`P(a)+P(b)+P(c)+P(d)+P(e | k=$g)`, `The value of P(a) + P(b) + P(c) + P(d) + P(e | k=$g) for this k`, ""},
	{`E(sum(tokens) cap 200000 | agent=support) <= 8000`, `The mean total of tokens from when a sequence first has agent=support up to its end, each capped at 200,000`, "at most 8,000"},
	{`E(count(tool_call) cap 100) <= 8`, `The mean number of tool_call steps per sequence, each capped at 100`, "at most 8"},
	{`E(count(x) until y | a)`, `The mean number of x steps after a up to the next y or the end (not counting repeats in the meantime)`, ""},
	{`E(sum(cost))`, `The mean total of cost per sequence`, ""},
	{`Q(0.95, time until ack | first received) < 5s`, `The 95th percentile of the time from when a sequence first has received to the next ack`, "less than 5 s"},
	{`Q(0.5, time)`, `The median time from the start of a sequence to its end`, ""},
	{`Q(0.999, time until [a b] | c) < 130s`, `The 99.9th percentile of the time from c to the next a or b (not counting repeats in the meantime)`, "less than 130 s"},
	{`Q(0.91, sum(wait) until . | a) < 300ms`, `The 91st percentile of the total of wait from a up to the next step or the end`, "less than 300 ms"},
	{`E(sum(revenue) cap 500 | first variant=B) - E(sum(revenue) cap 500 | first variant=A) > 0`, `The mean total of revenue from when a sequence first has variant=B up to its end, each capped at 500, minus the same for variant=A`, "more than 0"},
	{`!P(status=error | route=$g) <= 0.01`, `The share of requests with this route that have status=error`, "at most 1%"},
	{`!P(route="/a")`, `The share of requests that have route="/a"`, ""},
	{`!P(status=error)`, `The share of requests that begin with status=error`, ""},
	{`!P(.* status=error)`, `The share of requests that have status=error`, ""},
	{`!P([^status=error]* status=ok | route=$g) >= 0.999`, `The share of requests with this route that have status=ok`, "at least 99.9%"},
	{`!P(.* pay=ok | route="/a" status=ok)`, `The share of requests with route="/a" and status=ok that go on to pay=ok`, ""},
	{`!Q(0.99, sum(duration) | route=$g) < 300ms`, `The 99th percentile of the duration of requests with this route`, "less than 300 ms"},
	{`!max(Q(0.99, sum(duration) until . | route=$g))`, `The 99th percentile of the duration of requests with a given route, for the route where that is highest`, ""},
	{`!E(sum(tokens) | route=$g)`, `The mean total of tokens per request with this route`, ""},
	{`!E(count(db) | route=$g)`, `The mean number of db steps per request with this route`, ""},
	{`!P([^pay=error]* pay=ok | pay=error) / P(.* [pay=ok pay=error] | pay=error) >= 0.9`, `The share of times that pay=error is followed by pay=ok with no pay=error in between, divided by the share of times that pay=error is followed sooner or later by pay=ok or pay=error`, "at least 0.9"},
}

func TestEveryFormHasItsWords(t *testing.T) {
	for _, form := range forms {
		if d := describe(t, form.expr); d.Measures != form.measures || d.Goal != form.goal {
			t.Errorf("%s\n got %s; %s\nwant %s; %s", form.expr, d.Measures, d.Goal, form.measures, form.goal)
		}
	}
}

func TestLongExpressionFitsALabel(t *testing.T) {
	if d := describe(t, "P("+strings.Repeat("a", 5000)+" | k=$g)"); d.Measures != "The value of the expression for this k" {
		t.Error(d.Measures)
	}
}

func TestFindings(t *testing.T) {
	const errors, latency = "!P(status=error | route=$g) <= 0.01", "!Q(0.99, sum(duration)) < 300ms"
	nan, inf := math.NaN(), math.Inf(1)
	for _, c := range []struct {
		expr string
		f    Finding
		want string
	}{
		{errors, Finding{Group: "/cart", Estimate: 0.03121, Lower: 0.02449, Upper: 0.03811, Verdict: "violated", Cases: 12040},
			`route="/cart" that have status=error is about 3.1% (between 2.4% and 3.9% with 95% confidence, from 12,040 cases so far), so the goal of at most 1% is violated.`},
		{errors, Finding{Group: "a", Estimate: 0.031, Lower: 0.010004, Upper: 0.05, Verdict: "violated", Cases: 1, Window: time.Hour},
			`(between 1.0004% and 5% with 95% confidence, from 1 case in the last hour), so the goal of at most 1% is violated.`},
		{errors, Finding{Group: "a", Upper: 0.00231, Verdict: "holds", Cases: 5000, Changed: time.Unix(86400, 0)},
			`is about 0% (between 0% and 0.24% with 95% confidence, from 5,000 cases since the last change, near 1970-01-02 00:00:00 UTC), so the goal of at most 1% holds.`},
		{errors, Finding{Estimate: nan, Upper: 1, Unbounded: true, Empty: true, Verdict: "undecided"},
			`with a given route that have status=error is not known, as no case has been counted so far, so the goal of at most 1% is undecided.`},
		{errors, Finding{Group: "a", Estimate: nan, Upper: 1, Unbounded: true, Withheld: true, Verdict: "undecided"},
			`cannot be told from what was seen (a warning says why), so the goal of at most 1% is undecided.`},
		{errors, Finding{Group: "a", Estimate: nan, Upper: 1, Unbounded: true, Silent: true, Verdict: "undecided"},
			`is not known now, as cases have stopped coming, so the goal of at most 1% is undecided.`},
		{errors, Finding{Group: "unknown", Pool: true, Estimate: 0.001, Upper: 1, Unbounded: true, Verdict: "undecided"},
			`is about 0.1% so far (but could be anything), so the goal of at most 1% is undecided; this group pools many values, of which some may be worse.`},
		{errors, Finding{Group: "a", Upper: 0.001, Verdict: "undecided", Misspelt: "x has never been seen"}, `is undecided: x has never been seen.`},
		{"P(a)", Finding{Estimate: 0.99996, Lower: 0.9, Upper: 0.999999, Posterior: true, AssumeMarkov: true},
			`is about 99.996% (between 90% and 100% with 95% probability, from the cases so far, if each step depends only on the one before).`},
		{"P(a)", Finding{Estimate: nan, Lower: 0.2, Upper: 0.9, Cases: 9}, `is between 20% and 90% (with 95% confidence, from 9 cases so far).`},
		{latency, Finding{Estimate: 0.91234, Lower: 0.4567, Upper: 1.2345, Verdict: "violated"}, `is about 910 ms (between 450 ms and 1.24 s with`},
		{latency, Finding{Estimate: 0.00001234, Lower: 0.00001, Upper: inf, Verdict: "undecided"}, `is about 12 µs (at least 10 µs with`},
		{"Q(0.9, time until a)", Finding{Estimate: nan, Lower: endless, Upper: inf}, `is infinite (with 95% confidence`},
		{"P(a | b) - P(a | c) > 0", Finding{Estimate: -0.021, Lower: -0.0451, Upper: 0.0031, Verdict: "undecided"},
			`minus the same for c, is about -2.1 percentage points (between -4.6 and 0.31 with`},
		{"min(P(a | k=$g)) / max(P(a | k=$g))", Finding{Estimate: 0.5, Lower: 0.41, Upper: 0.6, Worst: []string{"C", "a b"}},
			`; the lowest estimate is for k=C, and the highest estimate is for k="a b".`},
		{"P(a | k=$g j=$h)", Finding{Group: `k=1 j="\x00"`, Empty: true}, `the run of k=1 then j="\x00" is`},
		{"E(sum(x) cap 9000)", Finding{Estimate: 1234.5, Lower: 1201, Upper: 1299, Cut: 0.0234}, `is about 1,230 (between 1,200 and 1,300 with 95% confidence, from the cases so far); the cap cut 2.3% of the amounts.`},
	} {
		c.f.Confidence = 0.95
		if got := describe(t, c.expr).Sentence(&c.f); !strings.Contains(got, c.want) {
			t.Errorf("%s\n got %s\nwant %s", c.expr, got, c.want)
		}
	}
}

func TestIntervalsAreRoundedOutwardsAndKeepTheirVerdict(t *testing.T) {
	sizes := map[string]float64{"": 1, "%": 0.01, " ns": 1e-9, " µs": 1e-6, " ms": 1e-3, " s": 1, " min": 60, " h": 3600, " days": 86400}
	between := regexp.MustCompile(`between ([-\d.,e+]+)(.*?) and ([-\d.,e+]+)(.*?) with`)
	read := func(number, unit string) float64 {
		x, err := strconv.ParseFloat(strings.ReplaceAll(number, ",", ""), 64)
		if err != nil || sizes[unit] == 0 {
			t.Fatalf("%q %q", number, unit)
		}
		return x * sizes[unit]
	}
	rng := rand.New(rand.NewPCG(1, 2))
	for i := range 6000 {
		scale := math.Pow(10, -8*rng.Float64()+[]float64{0, 7, 12}[i%3]*rng.Float64())
		threshold := scale / 2
		lower := threshold * (1 + math.Pow(10, -7*rng.Float64())/2)
		upper := lower * (1 + math.Pow(10, -5*rng.Float64())/4)
		d := describe(t, fmt.Sprintf("%s < %v", []string{"P(a)", "E(time)", "E(sum(x))"}[i%3], threshold))
		sentence := d.Sentence(&Finding{Estimate: lower, Lower: lower, Upper: upper, Verdict: "violated"})
		m := between.FindStringSubmatch(sentence)
		low, high := read(m[1], m[2]), read(m[3], m[4])
		if low > lower*(1+1e-12) || high < upper*(1-1e-12) || low <= threshold || high-low > 1.6*(upper-lower) {
			t.Fatalf("[%v, %v]: %s", lower, upper, sentence)
		}
	}
}

// What is said of an outcome is said of its steps, so they must settle trials as it does.
func TestStepsMeanWhatThePatternDoes(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	pick := func(all ...string) string { return all[rng.IntN(len(all))] }
	atom := func() string { return pick("a", "b", "c", ".", ".", "[a b]", "[^a]", "[^b END]", "(a | c)", "END") }
	repeat := func() string { return pick("", "", "", "*", "*", "+", "?", "{2}", "{2,}", "{0,2}", "{1,3}") }
	compile := func(text string) (*syntax.Pattern, *outcome.Automaton) {
		m, err := syntax.Parse("P(" + text + ")")
		if err != nil {
			t.Fatal(err)
		}
		a, _ := outcome.Compile(m.Terms()[0].Outcome)
		return m.Terms()[0].Outcome, a
	}
	worded := 0
	for range 4000 {
		var text, rebuilt string
		for range 1 + rng.IntN(3) {
			text += " " + pick(atom(), atom(), "("+atom()+repeat()+" "+atom()+repeat()+")") + repeat()
		}
		p, want := compile(text)
		if want == nil || stepsOf(p) == nil {
			continue
		}
		for _, s := range stepsOf(p) {
			step := fmt.Sprintf("%v{%d}", s.target, max(s.run, 1))
			if s.skips != nil {
				step = (&syntax.Pattern{Kind: syntax.Repeat, Parts: []*syntax.Pattern{s.skips}, Max: s.most}).String() + " " + step
			}
			rebuilt += fmt.Sprintf(" (%s){%d}", step, max(s.times, 1))
		}
		if _, got := compile(rebuilt); got == nil || !sameOutcome(want, got) {
			t.Fatalf("%s is worded as %s", text, rebuilt)
		}
		worded++
		for _, condition := range []string{"", "| a", "| first a", "within 1s"} {
			describe(t, "P("+text+" "+condition+")")
		}
	}
	if worded < 300 {
		t.Errorf("only %d patterns had words", worded)
	}
}

func sameOutcome(a, b *outcome.Automaton) bool {
	next := func(a *outcome.Automaton, state int32, symbol string) int32 {
		for i, text := range append([]string{"other", "END"}, a.Symbols...) {
			if text == symbol {
				return a.Next[state][i]
			}
		}
		return a.Next[state][outcome.Other]
	}
	seen := map[[2]int32]bool{}
	var same func(x, y int32) bool
	same = func(x, y int32) bool {
		if x < 0 || y < 0 || seen[[2]int32{x, y}] {
			return x == y || x >= 0 && y >= 0
		}
		seen[[2]int32{x, y}] = true
		for _, symbol := range []string{"a", "b", "c", "other", "END"} {
			if !same(next(a, x, symbol), next(b, y, symbol)) {
				return false
			}
		}
		return true
	}
	return same(0, 0)
}

func BenchmarkSentence(b *testing.B) {
	d := describe(b, "!P(status=error | route=$g) <= 0.01")
	f := &Finding{Group: "/cart", Estimate: 0.03121, Lower: 0.02449, Upper: 0.03811, Confidence: 0.95, Verdict: "violated", Cases: 12040}
	b.ReportAllocs()
	for b.Loop() {
		d.Sentence(f)
	}
}
