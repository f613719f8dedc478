package promql

import (
	"strings"
	"testing"
)

func TestTheVerdictOfAQuantile(t *testing.T) {
	const slow, byRoute = "Q(0.9, sum(duration))", "Q(0.9, sum(duration) | route=$g)"
	b := newBench(t)
	b.replica(`job="x",instance="1"`, slow+" < 0.3", steady(singles(9900, 100)))
	b.replica(`job="x",instance="2"`, slow+" < 0.3", steady(singles(7000, 3000)))
	b.replica(`job="x",instance="1"`, slow+" <= 1", steady(singles(9900, 100)))
	for route, c := range map[string]tally{"a": singles(9900, 100), "b": singles(5000, 5000)} {
		b.term(`job="x",instance="1"`, `monitor="routes",group="`+route+`"`, "request", strings.Replace(byRoute, "$g", route, 1)+" < 0.3", steady(c))
	}
	b.add(groupsMetric, `job="x",instance="1",monitor="routes",`+is("term", byRoute), steady(tally{}), func(scrape) float64 { return 2 })
	for expr, verdict := range map[string]float64{
		slow + " < 300ms": -1, slow + " >= 300ms": 1, slow + " <= 1s": 1, slow + " > 1s": -1,
		slow + " < 1s":                  absent, // no replica counts at that number
		"max(" + byRoute + ") < 300ms":  -1,
		"min(" + byRoute + ") < 300ms":  1,
		"min(" + byRoute + ") >= 300ms": -1,
	} {
		b.load(Options{}, specs(expr)...)
		b.want("otelmon_fleet:verdict{"+is("monitor", expr)+"}", verdict)
	}
	b.load(Options{}, specs(byRoute+" < 300ms")...)
	b.want(`otelmon_fleet:verdict{otelmon_group="a"}`, 1)
	b.want(`otelmon_fleet:verdict{otelmon_group="b"}`, -1)
	b.want(`{__name__=~"otelmon_fleet:(lower|upper|estimate|threshold)"}`, absent)
	b.run()
}

func TestOtherAmountsAreRefusedByName(t *testing.T) {
	for expr, want := range map[string]string{
		"E(time cap 1s) < 0.3":                "the mean E(time cap 1)",
		"Q(0.9, time)":                        "only the verdict of a Q",
		"Q(0.9, time | a) < Q(0.9, time | b)": "only the verdict of a Q",
		"Q(0.9, time) * P(a) < 1":             "only the verdict of a Q",
		"max(Q(0.9, time), Q(0.5, time)) < 1": "one level",
	} {
		if _, err := Rules(specs(expr), Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", expr, err, want)
		}
	}
}
