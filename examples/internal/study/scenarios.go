package study

import (
	"strconv"
	"time"

	"gonum.org/v1/gonum/stat/distuv"
)

const (
	single     = "P(yes | a)"
	difference = "P(yes | a) - P(yes | b)"
	ratio      = "P(yes | a) / P(yes | b)"
)

// Scenarios returns the cases of the study. The first is a fair coin.
func Scenarios() []Scenario {
	return []Scenario{
		{Name: "a fair coin", Expr: single, Promise: Proved, Length: 100_000, truth: 0.5, traffic: coins(1, 0.5, 0)},
		{Name: "a rare coin, 0.2%", Expr: single, Promise: Proved, Length: 100_000, truth: 0.002, traffic: coins(1, 0.002, 0)},
		{Name: "two coins in a stream", Expr: difference, Promise: Proved, Length: 20_000, stream: true, traffic: coinStream},
		{Name: "99:1 traffic", Expr: difference, Promise: Proved, Length: 50_000, truth: 0.2, traffic: coins(0.99, 0.5, 0.3)},
		{Name: "a denominator of 0.5%", Expr: ratio, Promise: Proved, Length: 50_000, truth: 20, traffic: coins(0.5, 0.1, 0.005)},
		{
			Name: "a repeated term", Expr: "P(yes | a) * (1 - P(yes | a))", Promise: Proved, Length: 20_000,
			truth: 0.21, traffic: coins(1, 0.3, 0),
		},
		{
			Name: "terms sharing a condition", Expr: "P(yes | a) - P(no | a)", Promise: Proved, Length: 20_000,
			traffic: coins(1, 0.5, 0),
		},
		{
			Name: "a condition that ends another", Expr: "P(yes | a) + P(yes | b a)", Promise: Proved, Length: 20_000,
			truth: 1, traffic: func(w *world) { w.observe("b", "a", w.toss(0.5)) },
		},
		{
			Name: "two .* terms settled by one symbol", Expr: "P(.* yes | a) + P(.* yes | b)", Promise: Proved, Length: 20_000,
			truth: 1, traffic: func(w *world) { w.observe("a", "b", "c", w.toss(0.5)) },
		},
		{Name: "the best of 20 equal groups", Expr: "max(P(yes | group=$g))", Promise: Proved, Length: 40_000, truth: 0.5, traffic: equalGroups},
		{
			Name: "20 groups that appear one by one", Expr: "min(P(yes | group=$g)) / max(P(yes | group=$g))", Promise: Proved,
			Length: 40_000, traffic: lateGroups,
		},
		{Name: "a rate that drifts", Expr: single, Promise: Proved, Length: 50_000, traffic: drift},
		{Name: "two rates that switch", Expr: difference, Promise: Proved, Length: 10_000, traffic: switching},
		{
			Name: "a funnel whose failures settle late", Expr: "P(.* buy | first visit)", Promise: Proved, Length: 20_000,
			truth: 0.05, traffic: funnel,
		},
		{Name: "a tenth of requests hang", Expr: single, Promise: Proved, Length: 20_000, truth: 0.9 * 0.98, traffic: hanging},
		{
			Name: "a path, assuming Markov", Expr: "P(b b c | a)", Promise: Proved, Length: 10_000, assumeMarkov: true,
			truth: 0.6 * 0.5 * 0.5, traffic: path,
		},
		{
			Name: "Knuth and Yao's die, assuming Markov", Expr: "P(.* face1)", Promise: Proved, Length: 10_000, assumeMarkov: true,
			truth: 1.0 / 6, traffic: die,
		},
		{Name: "visitors with their own rates", Expr: single, Promise: Simulated, Length: 3000, truth: 0.25, traffic: visitors(beta(1, 3))},
		{Name: "visitors with skewed rates", Expr: single, Promise: Simulated, Length: 3000, truth: 0.05, traffic: visitors(beta(0.1, 1.9))},
		{Name: "one visitor in 50 always succeeds", Expr: single, Promise: Simulated, Length: 3000, truth: 0.02, traffic: visitors(bots(0.02, 0))},
		{Name: "visitors with opposed rates", Expr: difference, Promise: Simulated, Length: 3000, traffic: opposed(10, beta(1, 1))},
		{Name: "one opposed pair of trials a visitor", Expr: difference, Promise: Simulated, Length: 20_000, traffic: opposed(1, beta(0.05, 0.05))},
		{
			Name: "one visitor in 100 always succeeds, the rest at 1%", Expr: single, Promise: Simulated, Length: 3000,
			truth: 0.01 + 0.99*0.01, traffic: visitors(bots(0.01, 0.01)),
		},
		{
			Name: "visitors with very skewed rates and 5 to 50 trials", Expr: single, Promise: Simulated, Length: 3000,
			truth: 0.01, traffic: func(w *world) { w.visit(5+w.IntN(46), beta(0.02, 1.98)(w)) },
		},
		{
			Name: "one visitor in 100 is a bot with 100 trials, the rest bring one", Expr: single, Promise: None, Length: 3000,
			truth: (0.01*100 + 0.99*0.01) / (0.01*100 + 0.99), traffic: heavyBots,
		},
	}
}

// coins tosses coin a with probability share, and else coin b.
func coins(share, a, b float64) func(*world) {
	return func(w *world) {
		if w.Float64() < share {
			w.observe("a", w.toss(a))
		} else {
			w.observe("b", w.toss(b))
		}
	}
}

func coinStream(w *world) { w.observe("init", w.choose(0.5, "a", "b"), w.toss(0.5)) }

func equalGroups(w *world) { w.observe("group="+strconv.Itoa(w.IntN(20)), w.toss(0.5)) }

// lateGroups adds a group, with a lower rate than all before it, at each
// fortieth of the run. The truth is about the groups seen so far.
func lateGroups(w *world) {
	rate := func(g float64) float64 { return 0.6 - 0.01*g }
	g := w.IntN(min(20, 1+40*w.round/w.length))
	w.observe("group="+strconv.Itoa(g), w.toss(rate(float64(g))))
	w.sums[0] = max(w.sums[0], float64(g))
	w.truth = rate(w.sums[0]) / rate(0)
}

func drift(w *world) {
	p := 0.05 + 0.6*float64(w.round)/float64(w.length)
	w.observe("a", w.toss(p))
	w.sums[0] += p
	w.truth = w.sums[0] / float64(w.round+1)
}

// switching lets two coins swap their rates at each fifth of the run.
func switching(w *world) {
	a, b := 0.4, 0.7
	if 5*w.round/w.length%2 == 1 {
		a, b = b, a
	}
	w.observe("a", w.toss(a))
	w.observe("b", w.toss(b))
	w.sums[0] += a - b
	w.truth = w.sums[0] / float64(w.round+1)
}

// funnel has a visit a second. A purchase comes within ten seconds, and the
// other visits end only after 30 idle minutes.
func funnel(w *world) {
	visit := w.monitor.Begin()
	visit.ObserveAt(w.now, "visit")
	if w.Float64() < 0.05 {
		w.after(time.Duration(w.Int64N(int64(10*time.Second))), func() { visit.ObserveAt(w.now, "buy") })
	}
	w.after(30*time.Minute, visit.End)
	w.wait(time.Second)
}

// hanging has 50 requests a second. A tenth
// of them fail after 30 seconds, and the rest nearly always succeed.
func hanging(w *world) {
	request, delay, result := w.monitor.Begin(), 50*time.Millisecond, w.toss(0.98)
	if w.Float64() < 0.1 {
		delay, result = 30*time.Second, "no"
	}
	request.ObserveAt(w.now, "a")
	w.after(delay, func() {
		request.ObserveAt(w.now, result)
		request.End()
	})
	w.wait(20 * time.Millisecond)
}

func path(w *world) {
	symbols := []string{"a"}
	for next := w.choose(0.6, "b", "c"); ; next = w.choose(0.5, "b", "c") {
		if symbols = append(symbols, next); next == "c" {
			break
		}
	}
	w.observe(symbols...)
}

// dieTosses is Knuth and Yao's chain, which throws a die with a fair coin.
var dieTosses = map[string][2]string{
	"s0": {"s1", "s2"}, "s1": {"s3", "s4"}, "s2": {"s5", "s6"},
	"s3": {"s1", "face1"}, "s4": {"face2", "face3"}, "s5": {"face4", "face5"}, "s6": {"s2", "face6"},
}

func die(w *world) {
	symbols := []string{"s0"}
	for next, ok := dieTosses["s0"]; ok; next, ok = dieTosses[symbols[len(symbols)-1]] {
		symbols = append(symbols, next[w.IntN(2)])
	}
	w.observe(symbols...)
}

func beta(a, b float64) func(*world) float64 {
	return func(w *world) float64 { return distuv.Beta{Alpha: a, Beta: b, Src: w.Rand}.Rand() }
}

// bots gives a share of the visitors the rate 1, and the others their rate.
func bots(share, others float64) func(*world) float64 {
	return func(w *world) float64 {
		if w.Float64() < share {
			return 1
		}
		return others
	}
}

// visitors bring 20 trials each, at a rate of their own.
func visitors(rate func(*world) float64) func(*world) {
	return func(w *world) { w.visit(20, rate(w)) }
}

// heavyBots always succeed, in 100 trials. The others bring one trial, at 1%.
func heavyBots(w *world) {
	if w.Float64() < 0.01 {
		w.visit(100, 1)
	} else {
		w.visit(1, 0.01)
	}
}

// visit reads a sequence of trials at the rate p.
func (w *world) visit(trials int, p float64) {
	symbols := make([]string, 0, 2*trials)
	for range trials {
		symbols = append(symbols, "a", w.toss(p))
	}
	w.observe(symbols...)
}

// opposed visitors bring trials of both terms, at the rates p and 1-p.
func opposed(trials int, rate func(*world) float64) func(*world) {
	return func(w *world) {
		p, symbols := rate(w), make([]string, 0, 4*trials)
		for range trials {
			symbols = append(symbols, "a", w.toss(p), "b", w.toss(1-p))
		}
		w.observe(symbols...)
	}
}
