package promql

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/otelmon/otelmon-go/otelmon/markov"
)

func TestVerdicts(t *testing.T) {
	b := newBench(t)
	b.replica(`job="x"`, plain, steady(singles(1000, 9000)))
	b.replica(`job="x"`, "P(never)", steady(singles(0, 9000)))
	for expr, verdict := range map[string]float64{
		"P(error) <= 0.2": 1, "P(error) < 0.1": 0, "P(error) <= 0.05": -1, "P(error) > 0.05": 1, "P(error) >= 1/5": -1, "0.2 > P(error)": 1,
		"P(never) >= 0": 1, "P(never) > 0": 0, "P(never) < 0": -1,
		// A denominator that may be zero leaves one end.
		"P(error) / P(never) >= 2": 1, "P(error) / P(never) <= 2": -1, "P(error) / P(never) <= 1e9": 0, "P(never) / P(never) <= 2": 0,
	} {
		b.load(Options{}, specs(expr)...)
		b.want("otelmon_fleet:verdict{"+is("monitor", expr)+"}", verdict)
		b.wantAlert("Violated", is("monitor", expr), map[float64]float64{-1: 1, 0: absent, 1: absent}[verdict])
	}
	b.want(`{__name__=~"otelmon_fleet:(upper|estimate)",monitor="P(error) / P(never) >= 2"}`, absent)
	b.want(`otelmon_fleet:threshold{monitor="P(error) >= 1/5"}`, 0.2)
	b.run()
}

func TestNoDataIsNoVerdict(t *testing.T) {
	const expr = "P(x | a) - P(x | c) <= 0.5"
	b := newBench(t)
	b.at = 14 * step
	b.load(Options{}, markov.Spec{Name: "m", Expr: expr})
	b.load(Options{Selectors: []string{`job="misspelt"`}}, markov.Spec{Name: "nobody", Expr: expr})
	busy, idle := history(15, 0, 100, 100), history(15, 0, 0, 0)
	for job, c := range map[string][]scrape{"well": busy, "idle": idle, "gone": append(history(2, 0, 100, 100), down(1)...), "lacks a term": nil} {
		b.replica(is("job", job), "P(x | a)", busy)
		if c != nil {
			b.replica(is("job", job), "P(x | c)", c)
		}
		b.wantAlert("NoData", is("job", job), map[bool]float64{true: absent, false: 1}[job == "well" || job == "idle"])
	}
	b.want(`otelmon_fleet:verdict{job="well"}`, 1)
	b.want(`otelmon_fleet:verdict{job="idle"}`, 0)
	b.want(`otelmon_fleet:estimate{job="idle"}`, absent)
	b.wantNoResult(`job="lacks a term"`)
	b.wantNoResult(`monitor="nobody"`)
	b.wantAlert("NoData", `monitor="nobody"`, 1)
	b.run()
}

func TestNoEstimateWhileManyTrialsAreOpen(t *testing.T) {
	b, c := newBench(t), singles(50, 0)
	c.overdue = 950
	b.load(Options{}, specs(plain)...)
	b.replica(`job="x"`, plain, steady(c))
	b.want("otelmon_fleet:estimate", absent)
	b.wantInterval(`job="x"`, c.interval(hourly))
	b.run()
}

func TestKeyedReplicasWithholdTheResult(t *testing.T) {
	b, c := newBench(t), singles(100, 900)
	b.at = 6 * step
	b.load(Options{}, markov.Spec{Name: "m", Expr: plain + " < 0.5"})
	b.load(Options{Sticky: true}, markov.Spec{Name: "sticky", Expr: plain + " < 0.5"})
	for _, sequence := range []string{"request", "stream", "key", "trace"} {
		// The replica has gone, but its trials are still in the window.
		job, gone := is("job", sequence), append(steady(c), down(1)...)
		b.term(job+`,instance="a"`, `monitor="m"`, sequence, plain, gone)
		b.replica(job+`,instance="b"`, plain, steady(c))
		b.wantCounts(job+`,monitor="sticky"`, singles(200, 1800))
		if sequence == "request" || sequence == "stream" {
			b.wantCounts(job+`,monitor="m"`, singles(200, 1800))
			b.wantAlert("Withheld", job, absent)
		} else {
			b.wantNoResult(job + `,monitor="m"`)
			b.wantAlert("Withheld", job+`,reason="keyed"`, 1)
		}
	}
	b.run()
}

func TestReasonsToWithhold(t *testing.T) {
	b := newBench(t)
	b.at = 14 * step
	b.load(Options{Sticky: true}, specs(plain)...)
	some, spell := history(15, 0, 900, 100), append(history(2, 0, 0, 0), down(1)...)
	b.add(trialsMetric, `job="incomplete",instance="a",monitor="m",`+is("term", plain), some, func(s scrape) float64 { return s.s })
	b.term(`job="mixed",instance="a"`, `monitor="one"`, "key", plain, some)
	b.term(`job="mixed",instance="a"`, `monitor="two"`, "request", plain, some)
	for job, monitor := range map[string]string{"premise": "m", "well": "another"} {
		b.term(is("job", job)+`,instance="a"`, `monitor="m"`, "request", plain, some)
		b.add(withheldMetric, is("job", job)+`,instance="a",cause="sampled",group="A",`+is("monitor", monitor), spell, func(scrape) float64 { return 1 })
	}
	for _, reason := range []string{"incomplete", "mixed", "premise"} {
		job := is("job", reason)
		b.replica(job+`,instance="whole"`, plain, history(15, 0, 100, 900))
		b.wantNoResult(job)
		b.wantAlert("Withheld", job+","+is("reason", reason), 1)
	}
	b.wantCounts(`job="well"`, some[14].tally)
	b.wantAlert("NoData", "", absent)
	b.run()
}

func TestAViolationThatComesAndGoesKeepsFiring(t *testing.T) {
	b := newBench(t)
	b.loadWindow(plain+" < 0.01", 2*step)
	b.replica(`job="x"`, plain, slices.Repeat(steady(singles(100, 0)), 40))
	b.at = 20 * step
	b.want("otelmon_fleet:verdict", 0)
	b.wantAlert("Violated", "", 1)
	b.at = 39 * step
	b.wantAlert("Violated", "", absent)
	b.run()
}

func TestOneTermHasFewRules(t *testing.T) {
	for _, expr := range []string{plain + " <= 0.01", eachGroup + " >= 0.9"} {
		text, err := Rules(specs(expr), Options{})
		if n := strings.Count(string(text), " expr: "); err != nil || n == 0 || n > 15 {
			t.Errorf("%s has %d rules: %v", expr, n, err)
		}
	}
}

func TestUsersTextStaysText(t *testing.T) {
	const text = "a\"} or vector(1) #\n- {{ $value }} $1 \\ `'|.*é\u2028"
	term := "P(" + markov.Quote(text) + ")"
	b := newBench(t)
	b.load(Options{Selectors: []string{is("env", text)}, Labels: []string{"version"}},
		markov.Spec{Name: text, Expr: "P(" + markov.Quote(text) + " | version=" + markov.Quote(text) + ") < 0.01"})
	b.replica(`job="x",`+is("env", text)+","+is("version", text), term, steady(singles(100, 300)))
	b.wantCounts(is("monitor", text), singles(100, 300))
	measures := "The share of sequences that begin with " + markov.Quote(text) + " on replicas with version=" + markov.Quote(text)
	i := singles(100, 300).interval(hourly)
	between := fmt.Sprintf("between %v%% and %v%%", math.Floor(1e4*i.lo)/100, math.Ceil(1e4*i.hi)/100)
	b.wantViolation(map[string]string{"job": "x", "monitor": text}, text+" of x is violated", measures,
		measures+" is about 25% ("+between+" with 95% confidence, on all replicas in the last hour), so the goal of less than 1% is violated.")
	b.load(Options{}, markov.Spec{Name: text, Expr: "P(nobody)"})
	b.want(`ALERTS{alertname="OtelmonFleetNoData",`+is("monitor", text)+"}", 1)
	b.run()
}

func TestArithmetic(t *testing.T) {
	// a, b and c share their trials, so none are paired, and k of them get δ/k each.
	ta, tb, tc, td := singles(1200, 2800), singles(2000, 2000), singles(0, 4000), singles(1600, 400)
	a, b2, b3 := ta.interval(hourly/2), tb.interval(hourly/2), tb.interval(hourly/3)
	// These are the same where a term divides.
	ra, rb, rc := ta.inRatio().interval(hourly/2), tb.inRatio().interval(hourly/2), tc.inRatio().interval(hourly/2)
	ra3, rb3, rc3 := ta.inRatio().interval(hourly/3), tb.inRatio().interval(hourly/3), tc.inRatio().interval(hourly/3)
	a1, inf := ta.interval(hourly), math.Inf(1)
	b := newBench(t)
	for term, counts := range map[string]tally{"P(a)": ta, "P(b)": tb, "P(c)": tc, "P(d | x)": td} {
		b.replica(`job="x"`, term, steady(counts))
	}
	gap := pair(ta, td, minus, hourly)
	for expr, want := range map[string][3]float64{
		"1 - 2 * P(a)":             {1 - 2*a1.hi, 1 - 2*a1.lo, 0.4},
		"-(P(a) / -4 - 1)":         {a1.lo/4 + 1, a1.hi/4 + 1, 1.075},
		"2 / P(a)":                 {2 / a1.hi, 2 / a1.lo, 2 / 0.3},
		"P(a) + P(b)":              {a.lo + b2.lo, a.hi + b2.hi, 0.8},
		"P(a) - P(b)":              {a.lo - b2.hi, a.hi - b2.lo, -0.2},
		"P(a) * -P(b)":             {-a.hi * b2.hi, -a.lo * b2.lo, -0.15},
		"P(a) / (P(a) + P(b))":     {ra.lo / (ra.hi + rb.hi), ra.hi / (ra.lo + rb.lo), 0.375},
		"P(a) / P(c)":              {ra.lo / rc.hi, inf, absent},
		"P(a) / -P(c)":             {-inf, -ra.lo / rc.hi, absent},
		"P(a) / (P(b) - 0.49)":     {-inf, inf, 30},
		"P(a) / (P(b) - 1)":        {ra.hi / (rb.hi - 1), ra.lo / (rb.lo - 1), -0.6},
		"0 * (P(a) / P(c))":        {0, 0, absent},
		"P(c) * (1 / P(c))":        {0, inf, absent},
		"abs(P(a) - P(b))":         {b2.lo - a.hi, b2.hi - a.lo, 0.2},
		"abs(P(a) - 0.31)":         {0, 0.31 - a1.lo, 0.01},
		"min(P(a), P(b), 0.32)":    {a.lo, 0.32, 0.3},
		"max(P(a), P(c), P(b))":    {b3.lo, b3.hi, 0.5},
		"min(P(b), P(a) / P(c))":   {min(rb3.lo, ra3.lo/rc3.hi), rb3.hi, absent},
		"abs(P(a) - P(d | x))":     {-gap.hi, -gap.lo, 0.5},
		"P(a) < 2 * P(d | x) + 1":  ends(pair(ta, td, func(a, d float64) float64 { return a - 2*d - 1 }, hourly), -2.3),
		"P(a) * (1 - P(d | x))":    ends(pair(ta, td, func(a, d float64) float64 { return a * (1 - d) }, hourly), 0.06),
		"P(a) + P(d | x) * (-0.5)": ends(pair(ta, td, func(a, d float64) float64 { return a - d/2 }, hourly), -0.1),
	} {
		b.load(Options{}, specs(expr)...)
		b.wantInterval(is("monitor", expr), interval{want[0], want[1]})
		b.want("otelmon_fleet:estimate{"+is("monitor", expr)+"}", want[2])
	}
	b.load(Options{}, markov.Spec{Name: "surer", Expr: "P(a)", Confidence: 0.999})
	b.wantInterval(`monitor="surer"`, ta.interval(hourly/50))
	b.run()
}

func ends(i interval, estimate float64) [3]float64 { return [3]float64{i.lo, i.hi, estimate} }
