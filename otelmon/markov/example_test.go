package markov_test

import (
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// Two coins are tossed in turn. Is the second more likely to show heads?
func Example() {
	m, err := markov.NewMonitor(markov.Config{Stream: true}, markov.Spec{Expr: "P(heads | coin2) - P(heads | coin1) > 0"})
	if err != nil {
		log.Fatal(err)
	}
	rng := rand.New(rand.NewPCG(1, 2))
	toss := func(p float64) string {
		if rng.Float64() < p {
			return "heads"
		}
		return "tails"
	}
	for i := 1; i <= 5000; i++ {
		m.Observe("coin1", toss(0.5), "coin2", toss(0.6))
		if i == 50 || i == 5000 {
			r := m.Result()
			fmt.Printf("%d tosses each: %v; the truth is inside: %v\n", i, r.Verdict, r.Lower < 0.1 && 0.1 < r.Upper)
		}
	}
	// Output:
	// 50 tosses each: undecided; the truth is inside: true
	// 5000 tosses each: holds; the truth is inside: true
}

// Inside min and max, $g ranges over all the groups that have been seen.
func ExampleMonitor_groups() {
	m, err := markov.NewMonitor(markov.Config{}, markov.Spec{
		Expr: "min(P(grant | group=$g)) / max(P(grant | group=$g)) >= 0.8",
	})
	if err != nil {
		log.Fatal(err)
	}
	for group, percent := range map[string]int{"A": 60, "B": 55, "C": 30} {
		for i := range 2000 {
			decision := "deny"
			if i%100 < percent {
				decision = "grant"
			}
			m.Observe("group="+group, decision)
		}
	}
	r := m.Result()
	fmt.Printf("%.2f %v %v\n", r.Estimate, r.Verdict, r.Worst)
	// Output: 0.50 violated [C A]
}

func ExampleResult_warnings() {
	m, err := markov.NewMonitor(markov.Config{}, markov.Spec{Expr: "P(status=eror | pay) <= 0.01"})
	if err != nil {
		log.Fatal(err)
	}
	m.Observe("pay", "status=error")
	fmt.Println(m.Result().Warnings[0])
	// Output: the symbol status=eror has never been seen; the nearest is status=error; try: P(status=error | pay) <= 0.01
}

// Two visits overlap, and one of them has not finished.
func ExampleMonitor_Begin() {
	m, err := markov.NewMonitor(markov.Config{}, markov.Spec{Expr: "P(.* checkout | first search)"})
	if err != nil {
		log.Fatal(err)
	}
	buyer, browser := m.Begin(), m.Begin()
	buyer.Observe("search")
	browser.Observe("search")
	buyer.Observe("checkout")
	buyer.End()

	t := m.Result().Terms[0]
	fmt.Println(t.Term, "has", t.Successes, "success and", t.Pending, "open trial")
	// Output: P(.* checkout | first search) has 1 success and 1 open trial
}

func ExampleNewMonitor_error() {
	_, err := markov.NewMonitor(markov.Config{}, markov.Spec{Name: "cart", Expr: "P(ok | GET /cart)"})
	fmt.Println(err)
	// Output:
	// monitor "cart": expected a symbol or ), found "/" (a symbol with other characters needs "quotes"), at character 12
	//     P(ok | GET /cart)
	//                ^
	// try: P(ok | "GET /cart")
}

func ExampleQuote() {
	fmt.Printf("P(ok | route=%s)\n", markov.Quote("GET /cart"))
	// Output: P(ok | route="GET /cart")
}

// E is a mean and Q a quantile, of what each trial gathers.
func ExampleSequence_Add() {
	m, err := markov.NewMonitor(markov.Config{},
		markov.Spec{Expr: "E(sum(tokens) cap 5000) <= 2000"}, markov.Spec{Expr: "Q(0.9, count(tool_call)) <= 2"})
	if err != nil {
		log.Fatal(err)
	}
	for i := range 1000 {
		run := m.Begin()
		run.Observe("question")
		for range i % 5 {
			run.Observe("tool_call")
			run.Add("tokens", 600)
		}
		run.End()
	}
	for _, r := range m.Results() {
		fmt.Printf("%s: %v, %v\n", r.Expr, r.Estimate, r.Verdict)
	}
	// Output:
	// E(sum(tokens) cap 5000) <= 2000: 1200, holds
	// Q(0.9, count(tool_call)) <= 2: 4, violated
}
