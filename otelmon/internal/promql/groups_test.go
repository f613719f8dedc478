package promql

import (
	"math"
	"slices"
	"testing"

	"github.com/otelmon/otelmon-go/otelmon/markov"
)

const eachGroup = "P(grant | group=$g)"

// grouped exports eachGroup on a replica that has seen so many groups.
func (b *bench) grouped(labels string, seen float64, groups map[string][]scrape) {
	throughout := slices.Repeat(steady(tally{}), int(b.at/step)+1)
	b.add(groupsMetric, labels+`,monitor="m",`+is("term", eachGroup), throughout, func(scrape) float64 { return seen })
	for group, scrapes := range groups {
		b.term(labels, `monitor="m"`, "request", "P(grant | group="+markov.Quote(group)+")", scrapes)
	}
}

func TestGroups(t *testing.T) {
	b := newBench(t)
	b.load(Options{},
		markov.Spec{Name: "each", Expr: eachGroup + " >= 0.5"},
		markov.Spec{Name: "ratio", Expr: "min(" + eachGroup + ") / max(" + eachGroup + ") >= 0.8"},
		markov.Spec{Name: "gap", Expr: "max(" + eachGroup + ") - min(" + eachGroup + ") <= 0.1"},
		markov.Spec{Name: "mixed", Expr: "max(1 - " + eachGroup + ", 0.1) - P(error)"})
	low, high, shed := singles(3000, 7000), singles(6000, 4000), singles(6000, 4000)
	shed.lost = 70

	b.grouped(`job="x",instance="1"`, 2, map[string][]scrape{"A": steady(low), "B (b)": steady(high)})
	b.grouped(`job="x",instance="2"`, 1, map[string][]scrape{"B (b)": steady(shed)})
	b.replica(`job="x",instance="1"`, plain, steady(low))
	x, y := low, singles(12000, 8000)
	x.lost, y.lost = 70, 70 // the second replica's shed requests may have been A's
	b.wantCounts(`job="x",monitor="each",otelmon_group="A"`, x)
	b.wantCounts(`job="x",monitor="each",otelmon_group="B (b)"`, y)
	b.wantAlert("Violated", `job="x",monitor="each"`, 1)
	delta := hourly * (1/math.Sqrt(2) - 1/math.Sqrt(3))
	least, most := x.inRatio().interval(delta), y.inRatio().interval(delta)
	b.wantInterval(`job="x",monitor="ratio"`, interval{least.lo / most.hi, least.hi / most.lo})
	b.want(`otelmon_fleet:estimate{job="x",monitor="ratio"}`, 0.5)
	least, most = x.interval(delta), y.interval(delta)
	b.wantInterval(`job="x",monitor="gap"`, interval{most.lo - least.hi, most.hi - least.lo})
	least, errs := x.interval(delta/2), low.interval(hourly/2)
	b.wantInterval(`job="x",monitor="mixed"`, interval{1 - least.hi - errs.hi, 1 - least.lo - errs.lo})

	b.grouped(`job="fair"`, 2, map[string][]scrape{"A": steady(high), "B": steady(high)})
	b.want(`otelmon_fleet:verdict{job="fair",monitor="ratio"}`, 1)
	b.want(`otelmon_fleet:upper{job="fair",monitor="ratio"}`, 1)
	b.want(`otelmon_fleet:lower{job="fair",monitor="gap"}`, 0)

	b.grouped(`job="overflow"`, 2, map[string][]scrape{"A": steady(high), markov.Overflow: steady(high)})
	b.want(`otelmon_fleet:verdict{job="overflow",monitor="ratio"}`, 0)
	b.want(`otelmon_fleet:verdict{job="overflow",monitor="each",otelmon_group="A"}`, 1)
	b.want(`otelmon_fleet:verdict{job="overflow",monitor="each",otelmon_group="(overflow)"}`, 0)
	b.grouped(`job="bad pool"`, 1, map[string][]scrape{markov.Overflow: steady(low)})
	b.want(`otelmon_fleet:verdict{job="bad pool",monitor="each"}`, -1)

	b.grouped(`job="at its limit"`, 3, map[string][]scrape{"A": steady(high), "B": steady(high)})
	b.replica(`job="names a group"`, "P(grant | group=A)", steady(high))
	for _, job := range []string{`job="at its limit"`, `job="names a group"`} {
		b.wantNoResult(job)
		b.want("otelmon_fleet:withheld{"+job+`,monitor="ratio",reason="incomplete"}`, 1)
	}
	b.run()
}

func TestANewGroupCountsFromItsFirstTrial(t *testing.T) {
	b := newBench(t)
	b.at = 6 * step
	b.loadWindow(eachGroup, 4*step)
	born := func(at float64, scrapes []scrape) []scrape {
		for i := range scrapes {
			scrapes[i].born = at
		}
		return scrapes
	}
	b.grouped(`job="x"`, 3, map[string][]scrape{
		"A": history(7, 0, 10, 10), "new": append(silent(5), born(120, history(2, 0, 30, 70))...),
		"back": slices.Concat(history(4, 0, 1, 2), down(1), born(121, history(2, 0, 30, 70))),
	})
	b.wantCounts(`otelmon_group="A"`, singles(40, 40))
	b.wantCounts(`otelmon_group="new"`, singles(60, 140))
	b.wantCounts(`otelmon_group="back"`, singles(61, 142))
	b.run()
}

func TestGroupsOfSeveralVariables(t *testing.T) {
	const term = "P(ok | service=$g route=$h)"
	b, c := newBench(t), singles(900, 100)
	b.load(Options{}, specs(term+" >= 0.5")...)
	verdicts := map[string]float64{`service=a route=pay`: 1, `service="b c" route=pay`: 1, `service=a route=unknown`: 0, `service="(overflow)" route="(overflow)"`: 0}
	b.add(groupsMetric, `job="x",monitor="m",`+is("term", term), steady(c), func(scrape) float64 { return float64(len(verdicts)) })
	for group, verdict := range verdicts {
		b.term(`job="x"`, `monitor="m"`, "request", "P(ok | "+group+")", steady(c))
		b.wantCounts(is(groupLabel, group), c)
		b.want("otelmon_fleet:verdict{"+is(groupLabel, group)+"}", verdict)
	}
	b.run()
}
