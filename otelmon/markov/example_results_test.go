package markov_test

import (
	"fmt"
	"log"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// Do at least a fifth of the visits that search go on to buy?
func ExampleNewMonitor() {
	m, err := markov.NewMonitor(markov.Config{}, markov.Spec{Expr: "P(.* checkout | first search) >= 0.2"})
	if err != nil {
		log.Fatal(err)
	}
	for range 300 {
		m.Observe("search", "view", "checkout")
		m.Observe("search", "view", "search")
		m.Observe("search")
	}
	fmt.Println(m.Result().Sentence)
	// Output: The share of sequences with search that go on to checkout is about 33% (between 28% and 39% with 95% confidence, from 900 cases so far), so the goal of at least 20% holds.
}

// A table of counts needs no loop. With $g there is a result for each group.
func ExampleMonitor_ObserveMany() {
	m, err := markov.NewMonitor(markov.Config{}, markov.Spec{Expr: "P(paid | plan=$g) >= 0.9"})
	if err != nil {
		log.Fatal(err)
	}
	now := time.Now()
	m.ObserveMany(9500, now, "plan=pro", "paid")
	m.ObserveMany(500, now, "plan=pro", "declined")
	m.ObserveMany(19, now, "plan=team", "paid")
	m.ObserveMany(1, now, "plan=team", "declined")
	for _, r := range m.Results() {
		fmt.Println(r.Group, r.Estimate, r.Verdict)
	}
	// Output:
	// pro 0.95 holds
	// team 0.95 undecided
}

// A window forgets yesterday's outage.
func ExampleMonitor_ResultsAt() {
	const expr = "P(error | call) <= 0.05"
	m, err := markov.NewMonitor(markov.Config{}, markov.Spec{Name: "ever", Expr: expr}, markov.Spec{Name: "lately", Expr: expr, Window: time.Hour})
	if err != nil {
		log.Fatal(err)
	}
	noon := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	m.ObserveMany(500, noon.AddDate(0, 0, -1), "call", "error")
	m.ObserveMany(1000, noon, "call", "ok")
	for _, r := range m.ResultsAt(noon.Add(time.Minute)) {
		fmt.Println(r.Monitor, r.Verdict)
	}
	// Output:
	// ever violated
	// lately holds
}

// Symbols with times of their own can be held to a time limit.
func ExampleSequence_ObserveAt() {
	m, err := markov.NewMonitor(markov.Config{}, markov.Spec{Expr: "P(.* shipped within 2d | first ordered)"})
	if err != nil {
		log.Fatal(err)
	}
	monday := time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)
	quick, slow := m.Begin(), m.Begin()
	quick.ObserveAt(monday, "ordered")
	slow.ObserveAt(monday, "ordered")
	quick.ObserveAt(monday.AddDate(0, 0, 1), "shipped")
	slow.ObserveAt(monday.AddDate(0, 0, 3), "shipped")
	quick.End()
	slow.End()

	t := m.Result().Terms[0]
	fmt.Println(t.Successes, "in time,", t.Failures, "late")
	// Output: 1 in time, 1 late
}
