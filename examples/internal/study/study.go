// Package study measures how often each method's interval is ever wrong, and
// how wide it is, on simulated traffic whose true values are known. It uses
// package markov only as a user would. The command is examples/study.
package study

import (
	"container/heap"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// Promise says on what the anytime method's promise rests in a scenario.
type Promise string

// A promise is a theorem, has only this study behind it, or is known to fail.
const (
	Proved    Promise = "proved"
	Simulated Promise = "simulated"
	None      Promise = "none"
)

// Scenario is a kind of traffic and a monitor on it.
type Scenario struct {
	Name, Expr string
	Promise    Promise
	// Length is how many times a full run calls for traffic.
	Length int

	stream, assumeMarkov bool
	truth                float64 // unless the traffic changes it
	traffic              func(*world)
}

// Options sizes a study.
type Options struct {
	Runs int
	// Shorten divides the length of each run.
	Shorten int
	// Spacing is by what share the traffic grows from one look to the next.
	Spacing float64
	Seed    uint64
}

// Outcome is what became of one method in one scenario, at 95% confidence.
type Outcome struct {
	Runs int
	// FirstWrong holds, for each run that was ever wrong, when it first was, in
	// the units of Scenario.Length. It is sorted.
	FirstWrong []int
	// Looks lists when the monitor was read, and Widths the median width then.
	Looks  []int
	Widths []float64
}

// EverWrong returns the share of runs in which some look missed the truth.
func (o Outcome) EverWrong() float64 { return float64(len(o.FirstWrong)) / float64(o.Runs) }

// Width returns the median width at the last look.
func (o Outcome) Width() float64 { return o.Widths[len(o.Widths)-1] }

// Run simulates the scenario. Every method sees the same traffic for the same
// seed. It is an error if the method cannot serve the expression.
func (s Scenario) Run(method markov.Method, o Options) (Outcome, error) {
	outcome := Outcome{Runs: o.Runs, Looks: looks(s.Length/max(1, o.Shorten), o.Spacing)}
	widths := make([][]float64, len(outcome.Looks))
	for run := range o.Runs {
		w, err := newWorld(markov.Config{Stream: s.stream}, markov.Spec{Expr: s.Expr, Method: method, AssumeMarkov: s.assumeMarkov})
		if err != nil {
			return Outcome{}, err
		}
		w.Rand, w.truth, w.length = rand.New(rand.NewPCG(o.Seed, uint64(run))), s.truth, slices.Max(outcome.Looks)
		wrong := false
		for i, at := range outcome.Looks {
			for ; w.round < at; w.round++ {
				s.traffic(w)
			}
			r := w.results()[0]
			widths[i] = append(widths[i], r.Upper-r.Lower)
			if !wrong && !(r.Lower <= w.truth && w.truth <= r.Upper) {
				wrong, outcome.FirstWrong = true, append(outcome.FirstWrong, at)
			}
		}
	}
	slices.Sort(outcome.FirstWrong)
	for _, at := range widths {
		slices.Sort(at)
		outcome.Widths = append(outcome.Widths, at[len(at)/2])
	}
	return outcome, nil
}

func looks(length int, spacing float64) []int {
	var at []int
	for n := 1; n < length; n = int(math.Ceil(float64(n) * (1 + spacing))) {
		at = append(at, n)
	}
	return append(at, length)
}

// world is one run: a monitor, a clock and a source of chance.
type world struct {
	*rand.Rand
	round, length int
	truth         float64
	sums          [2]float64 // for traffic to keep the truth with

	now     time.Time
	agenda  agenda
	monitor *markov.Monitor
}

func newWorld(config markov.Config, spec markov.Spec, more ...markov.Spec) (*world, error) {
	m, err := markov.NewMonitor(config, spec, more...)
	return &world{now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), monitor: m}, err
}

func (w *world) results() []markov.Result { return w.monitor.ResultsAt(w.now) }

// observe reads a whole sequence.
func (w *world) observe(symbols ...string) { w.monitor.ObserveAt(w.now, symbols...) }

// toss returns "yes" with probability p, and else "no".
func (w *world) toss(p float64) string { return w.choose(p, "yes", "no") }

func (w *world) choose(p float64, first, second string) string {
	if w.Float64() < p {
		return first
	}
	return second
}

// after puts off an action.
func (w *world) after(delay time.Duration, do func()) {
	heap.Push(&w.agenda, action{w.now.Add(delay), do})
}

// wait advances the clock, and takes the actions that fall due.
func (w *world) wait(d time.Duration) {
	until := w.now.Add(d)
	for len(w.agenda) > 0 && !w.agenda[0].due.After(until) {
		next := heap.Pop(&w.agenda).(action)
		w.now = next.due
		next.do()
	}
	w.now = until
}

type action struct {
	due time.Time
	do  func()
}

// agenda is a heap of actions, soonest first.
type agenda []action

func (a agenda) Len() int           { return len(a) }
func (a agenda) Less(i, j int) bool { return a[i].due.Before(a[j].due) }
func (a agenda) Swap(i, j int)      { a[i], a[j] = a[j], a[i] }
func (a *agenda) Push(x any)        { *a = append(*a, x.(action)) }

func (a *agenda) Pop() any {
	last := (*a)[len(*a)-1]
	*a = (*a)[:len(*a)-1]
	return last
}
