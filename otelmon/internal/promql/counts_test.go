package promql

import (
	"slices"
	"testing"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/markov"
)

const plain = "P(error)"

// history returns n scrapes of a run that gains s successes and f failures in each.
func history(n int, started, s, f float64) (scrapes []scrape) {
	for i := range n {
		scrapes = append(scrapes, scrape{tally: singles(s*float64(i+1), f*float64(i+1)), started: started})
	}
	return scrapes
}

func down(n int) []scrape   { return slices.Repeat([]scrape{{down: true}}, n) }
func silent(n int) []scrape { return slices.Repeat([]scrape{{silent: true}}, n) }

// wantCounts expects the estimate and the interval of exactly these counts.
func (b *bench) wantCounts(labels string, c tally) {
	b.wantInterval(labels, c.interval(b.delta))
	b.want("otelmon_fleet:estimate{"+labels+"}", c.s/(c.s+c.f))
}

// loadWindow loads a monitor with a window.
func (b *bench) loadWindow(expr string, window time.Duration) {
	b.delta = yearly(0.95, window, window/60)
	b.load(Options{}, markov.Spec{Expr: expr, Window: window})
}

func TestWindowCountsAreExact(t *testing.T) {
	// The window holds scrapes 11 to 20, counted from 0. Each job is one case.
	const old = -1e6
	b := newBench(t)
	b.at = 20 * step
	b.loadWindow(plain, 10*step)
	check := func(job string, want tally, replicas ...[]scrape) {
		for i, scrapes := range replicas {
			b.replica(is("job", job)+","+is("instance", string(rune('a'+i))), plain, scrapes)
		}
		b.wantCounts(is("job", job), want)
	}
	check("unequal replicas", singles(30+500, 70+500), history(21, old, 3, 7), history(21, old, 50, 50))
	check("born in the window", singles(6*3, 6*7), append(silent(15), history(6, 440, 3, 7)...))
	check("old but first seen in the window", singles(5*3, 5*7), append(silent(15), history(50, old, 3, 7)[44:]...))
	check("failed scrapes", singles(30, 70), slices.Concat(history(14, old, 3, 7), down(4), history(21, old, 3, 7)[18:]))
	check("restart that passes the old values", singles(4*1+6*100, 4*2+6*300), append(history(15, old, 1, 2), history(6, 440, 100, 300)...))
	check("several restarts", singles(2*1+3*10+3*20, 2*2+3*10+3*5),
		slices.Concat(history(13, old, 1, 2), down(1), history(3, 410, 10, 10), down(1), history(3, 530, 20, 5)))
	check("died before the window", singles(30, 70), history(21, old, 3, 7), append(open(history(5, old, 90, 0), 4, 40), down(1)...))

	// A killed replica's open trials never settle, whether or not it comes back.
	killed, want := open(history(14, old, 30, 70), 13, 25), singles(90, 210)
	want.overdue = 25
	check("killed", want, append(slices.Clone(killed), down(1)...))
	check("stopped pushing", want, killed)
	want.add(1, 1)
	check("killed and restarted", want, slices.Concat(killed, down(6), history(1, 590, 1, 0)))

	// Trials that opened before the window are no fair sample of it.
	want = singles(300, 700)
	want.early = 40
	check("open at the start", want, open(history(21, old, 30, 70), 10, 40))

	troubled := history(21, old, 300, 700)
	for i := range troubled {
		troubled[i].lost, troubled[i].doubted = float64(2*i), float64(5*i)
	}
	want = singles(3000, 7000)
	want.lost, want.doubted = 20, 50
	check("lost and doubted", want, troubled)

	// These series begin in the window, beside those of an old run.
	late := open(history(21, old, 300, 700), 14, 9)
	late[19].lost, late[20].lost = 4, 6
	want = singles(3000, 7000)
	want.lost = 6
	check("first trouble", want, late)
	b.run()
}

func TestTheStartMovesInSteps(t *testing.T) {
	b := newBench(t)
	b.loadWindow(plain, 2*time.Hour)
	b.replica(`job="x"`, plain, history(250, -1e6, 1, 0))
	for i, want := range []float64{236, 237, 238, 239, 236} {
		b.at = time.Duration(244+i) * step
		b.want(`otelmon_work:counts{count="success"}`, want)
	}
	b.run()
}

// open gives one scrape overdue trials.
func open(scrapes []scrape, at int, overdue float64) []scrape {
	scrapes[at].overdue = overdue
	return scrapes
}

func TestARunBetweenTwoEvaluationsCounts(t *testing.T) {
	b := newBench(t)
	b.at = 8 * step
	b.loadWindow(plain, 24*time.Hour)
	b.replica(`job="x"`, plain, slices.Concat(silent(1), history(2, 20, 10, 0), history(6, 80, 0, 10)))
	b.wantCounts(`job="x"`, singles(20, 60))
	b.run()
}

func TestPushedSeriesOfAnOldRunCountOnce(t *testing.T) {
	b := newBench(t)
	b.at = 6 * step
	b.load(Options{}, specs(plain)...)
	b.replica(`job="x"`, plain, history(3, 0, 10, 20))
	b.term(`job="x"`, `monitor="m"`, "request", plain, append(silent(3), history(4, 80, 1, 1)...))
	b.wantCounts(`job="x"`, singles(34, 64))
	b.run()
}

func TestEachTrialCountsOnce(t *testing.T) {
	b, c := newBench(t), singles(100, 300)
	b.load(Options{}, specs(plain)...)
	for _, replica := range []string{`job="x"`, `job="y",group="canary"`} {
		b.term(replica, `monitor="one"`, "request", plain, steady(c))
		b.term(replica, `monitor="two"`, "request", plain, steady(c))
	}
	b.replica(`job="x",instance="other terms"`, "P(errors)", steady(c))
	b.wantCounts(`job="x"`, c)
	b.wantCounts(`job="y"`, c)
	b.run()
}

func TestSelectingAndSplitting(t *testing.T) {
	b := newBench(t)
	b.replica(`instance="1",job="shop",env="prod",group="canary"`, plain, steady(singles(100, 900)))
	b.replica(`instance="2",job="shop",env="prod",group="stable"`, plain, steady(singles(200, 9800)))
	b.replica(`instance="3",job="shop",env="test",group="stable"`, plain, steady(singles(50, 50)))
	b.replica(`instance="4",job="bank",env="prod",group="stable"`, plain, steady(singles(7, 3)))
	load := func(name, expr string, opts Options) string {
		b.load(opts, markov.Spec{Name: name, Expr: expr})
		return is("monitor", name)
	}
	prod := []string{`env="prod"`}
	b.wantCounts(load("each job", plain, Options{})+`,job="shop"`, singles(350, 10750))
	b.wantCounts(load("pooled", plain, Options{Selectors: prod, PoolJobs: true}), singles(307, 10703))
	b.wantCounts(load("split", plain, Options{Selectors: []string{`{job=~'sh.*', env!=test}`}, By: []string{"group"}})+`,group="stable"`, singles(200, 9800))

	canary := load("canary", "P(error | group=canary) / P(error | group=stable) <= 2", Options{Selectors: prod, Labels: []string{"group"}})
	b.wantInterval(canary+`,job="shop"`, pairWith(singles(100, 900), singles(200, 9800), over, hourly, 0))
	b.wantAlert("Violated", canary+`,job="shop"`, 1)
	b.wantNoResult(canary + `,job="bank"`)
	b.wantInterval(load("jobs", "P(error | job=bank) - P(error | job=shop)", Options{Labels: []string{"job"}}), pairWith(singles(7, 3), singles(350, 10750), minus, hourly, 0))

	// The same name in another file is another result.
	b.load(Options{Selectors: []string{`env="test"`}}, markov.Spec{Name: "twice", Expr: plain})
	b.load(Options{Selectors: []string{`group="canary"`}}, markov.Spec{Name: "twice", Expr: plain})
	b.want(`sum(otelmon_fleet:estimate{monitor="twice"})`, 0.5+0.1)
	b.run()
}

// The promoted canary's counts go on under new labels. Under each they count from
// their first sample, which leaves out the trials of two steps.
func TestARelabelledRunCountsOnce(t *testing.T) {
	b := newBench(t)
	b.at = 20 * step
	b.load(Options{}, markov.Spec{Expr: plain})
	h := history(21, 0, 10, 90)
	b.replica(`job="x",instance="a",role="canary"`, plain, slices.Concat(h[:18], down(1)))
	b.replica(`job="x",instance="a",role="stable"`, plain, slices.Concat(silent(18), h[18:]))
	b.want(`otelmon_work:counts{count="success"}`, 190)
	b.want(`otelmon_work:counts{count="failure"}`, 1710)
	b.run()
}
