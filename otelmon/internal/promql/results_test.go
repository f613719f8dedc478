package promql

import (
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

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
		b.wantAlert("NoData", is("job", job), map[bool]float64{true: absent, false: 1}[job == "well"])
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
	c.pending = 950
	b.load(Options{}, specs(plain)...)
	b.replica(`job="x"`, plain, steady(c))
	b.want("otelmon_fleet:estimate", absent)
	b.wantInterval(`job="x"`, c.interval(0.05))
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
		b.start(job+`,instance="a",monitor="m"`, sequence, gone)
		b.term(job+`,instance="a",monitor="m"`, plain, gone)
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

func TestAMissingMetricWithholdsTheResult(t *testing.T) {
	b := newBench(t)
	b.at = 11 * step
	b.load(Options{}, specs(plain)...)
	for _, metric := range []string{trialsMetric, sumsMetric, doubtedMetric, pendingMetric, startedMetric} {
		job := is("job", metric)
		b.replica(job+`,instance="lacking"`, plain, history(12, 0, 900, 100))
		b.series = slices.DeleteFunc(b.series, func(s map[string]string) bool { return strings.HasPrefix(s["series"], metric+"{"+job) })
		b.replica(job+`,instance="whole"`, plain, history(12, 0, 100, 900))
		b.wantNoResult(job)
		b.wantAlert("Withheld", job+`,reason="incomplete"`, 1)
	}
	b.run()
}

func TestUsersTextStaysText(t *testing.T) {
	const text = "a\"} or vector(1) #\n- {{ $value }} $1 \\ `'|.*é\u2028"
	term := "P(" + markov.Quote(text) + ")"
	b := newBench(t)
	b.load(Options{Selectors: []string{is("env", text)}, Labels: []string{"version"}},
		markov.Spec{Name: text, Expr: "P(" + markov.Quote(text) + " | version=" + markov.Quote(text) + ") < 0.01"})
	b.replica(`job="x",`+is("env", text)+","+is("version", text), term, steady(singles(100, 300)))
	b.wantCounts(is("monitor", text), singles(100, 300))

	var file struct{ Groups []group }
	if err := yaml.Unmarshal(b.files[0], &file); err != nil {
		t.Fatal(err)
	}
	rules := file.Groups[0].Rules
	alert := rules[slices.IndexFunc(rules, func(r rule) bool { return r.Alert == "OtelmonFleetViolated" })]
	labels := map[string]string{"job": "x", "monitor": text}
	maps.Copy(labels, alert.Labels)
	b.alerts = append(b.alerts, map[string]any{"eval_time": "0s", "alertname": alert.Alert, "exp_alerts": []any{map[string]any{
		"exp_labels": labels, "exp_annotations": map[string]string{"summary": text + " is violated", "description": alert.Annotations["description"]},
	}}})
	b.run()
}

func TestArithmetic(t *testing.T) {
	// a, b and c share their trials, so none are paired, and k of them get δ/k each.
	ta, tb, tc, td := singles(300, 700), singles(500, 500), singles(0, 1000), singles(400, 100)
	a, b2, c, a3, b3, c3 := ta.interval(0.025), tb.interval(0.025), tc.interval(0.025), ta.interval(0.05/3), tb.interval(0.05/3), tc.interval(0.05/3)
	a1, inf := ta.interval(0.05), math.Inf(1)
	b := newBench(t)
	for term, counts := range map[string]tally{"P(a)": ta, "P(b)": tb, "P(c)": tc, "P(d | x)": td} {
		b.replica(`job="x"`, term, steady(counts))
	}
	gap := pair(ta, td, minus)
	for expr, want := range map[string][3]float64{
		"1 - 2 * P(a)":             {1 - 2*a1.hi, 1 - 2*a1.lo, 0.4},
		"-(P(a) / -4 - 1)":         {a1.lo/4 + 1, a1.hi/4 + 1, 1.075},
		"2 / P(a)":                 {2 / a1.hi, 2 / a1.lo, 2 / 0.3},
		"P(a) + P(b)":              {a.lo + b2.lo, a.hi + b2.hi, 0.8},
		"P(a) - P(b)":              {a.lo - b2.hi, a.hi - b2.lo, -0.2},
		"P(a) * -P(b)":             {-a.hi * b2.hi, -a.lo * b2.lo, -0.15},
		"P(a) / (P(a) + P(b))":     {a.lo / (a.hi + b2.hi), a.hi / (a.lo + b2.lo), 0.375},
		"P(a) / P(c)":              {a.lo / c.hi, inf, absent},
		"P(a) / -P(c)":             {-inf, -a.lo / c.hi, absent},
		"P(a) / (P(b) - 0.49)":     {-inf, inf, 30},
		"P(a) / (P(b) - 1)":        {a.hi / (b2.hi - 1), a.lo / (b2.lo - 1), -0.6},
		"0 * (P(a) / P(c))":        {0, 0, absent},
		"P(c) * (1 / P(c))":        {0, inf, absent},
		"abs(P(a) - P(b))":         {b2.lo - a.hi, b2.hi - a.lo, 0.2},
		"abs(P(a) - 0.31)":         {0, 0.31 - a1.lo, 0.01},
		"min(P(a), P(b), 0.32)":    {a.lo, 0.32, 0.3},
		"max(P(a), P(c), P(b))":    {b3.lo, b3.hi, 0.5},
		"min(P(b), P(a) / P(c))":   {min(b3.lo, a3.lo/c3.hi), b3.hi, absent},
		"abs(P(a) - P(d | x))":     {-gap.hi, -gap.lo, 0.5},
		"P(a) < 2 * P(d | x) + 1":  ends(pair(ta, td, func(a, d float64) float64 { return a - 2*d - 1 }), -2.3),
		"P(a) * (1 - P(d | x))":    ends(pair(ta, td, func(a, d float64) float64 { return a * (1 - d) }), 0.06),
		"P(a) + P(d | x) * (-0.5)": ends(pair(ta, td, func(a, d float64) float64 { return a - d/2 }), -0.1),
	} {
		b.load(Options{}, specs(expr)...)
		b.wantInterval(is("monitor", expr), interval{want[0], want[1]})
		b.want("otelmon_fleet:estimate{"+is("monitor", expr)+"}", want[2])
	}
	b.load(Options{}, markov.Spec{Name: "surer", Expr: "P(a)", Confidence: 0.999})
	b.wantInterval(`monitor="surer"`, ta.interval(0.001))
	b.run()
}

func ends(i interval, estimate float64) [3]float64 { return [3]float64{i.lo, i.hi, estimate} }
