package pfsa_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"strings"

	"github.com/otelmon/otelmon-go/pfsa"
)

// payments is a model of jobs that pay once and fail with the given probability,
// after which they retry.
func payments(fails float64) *pfsa.Automaton {
	a, err := pfsa.New(false, []string{"pay", "retry"}, []pfsa.Arc{
		{From: 0, Symbol: 0, To: 1, Probability: 1},
		{From: 1, Symbol: 1, To: 0, Probability: fails},
		{From: 1, Symbol: pfsa.End, Probability: 1 - fails},
	})
	if err != nil {
		log.Fatal(err)
	}
	return a
}

func ExampleNew() {
	// In state 0 it is dry, and in state 1 it rains.
	weather, err := pfsa.New(true, []string{"sun", "rain"}, []pfsa.Arc{
		{From: 0, Symbol: 0, To: 0, Probability: 0.9},
		{From: 0, Symbol: 1, To: 1, Probability: 0.1},
		{From: 1, Symbol: 0, To: 0, Probability: 0.4},
		{From: 1, Symbol: 1, To: 1, Probability: 0.6},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("shares of time %.1f, %.2f bits a day\n", weather.Stationary(), weather.EntropyRate())
	// Output: shares of time [0.8 0.2], 0.57 bits a day
}

func ExampleCorpus() {
	corpus := pfsa.NewCorpus(false)
	for _, visit := range []string{"login search pay", "login search", "login search", "login search search"} {
		corpus.Add(strings.Fields(visit))
	}
	next, times := corpus.Derivative([]pfsa.Symbol{corpus.Intern("search")})
	fmt.Printf("of %d searches, %.0f%% lead to pay and %.0f%% end the visit\n", times, 100*next[corpus.Intern("pay")], 100*next[pfsa.End])
	// Output: of 5 searches, 20% lead to pay and 60% end the visit
}

// A long recording can be added as it arrives.
func ExampleCorpus_Extend() {
	corpus := pfsa.NewCorpus(true)
	tick, tock := corpus.Intern("tick"), corpus.Intern("tock")
	for range 1000 {
		corpus.Extend([]pfsa.Symbol{tick, tick, tock})
	}
	model, err := pfsa.Learn(context.Background(), corpus)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(corpus.Sequences(), "recording,", model.States(), "states")
	// Output: 1 recording, 3 states
}

func ExampleScorer() {
	model := payments(0.25)
	scorer := model.NewScorer()
	for _, word := range strings.Fields("pay retry pay") {
		fmt.Printf("%s: %.1f bits\n", word, scorer.Step(model.Symbol(word)))
	}
	fmt.Printf("another retry would have the chance %.2f\n", scorer.Probability(model.Symbol("retry")))
	fmt.Printf("end: %.1f bits\n", scorer.End())
	// Output:
	// pay: 0.0 bits
	// retry: 2.0 bits
	// pay: 0.0 bits
	// another retry would have the chance 0.25
	// end: 0.4 bits
}

func ExampleAutomaton_Arcs() {
	model := payments(0.25)
	for _, arc := range model.Arcs() {
		word := "(end)"
		if arc.Symbol != pfsa.End {
			word = model.Alphabet()[arc.Symbol]
		}
		fmt.Println(arc.From, word, arc.To, arc.Probability)
	}
	// Output:
	// 0 pay 1 1
	// 1 (end) 0 0.75
	// 1 retry 0 0.25
}

func ExampleAutomaton_Sample() {
	model, random := payments(0.25), rand.NewPCG(1, 2)
	steps := 0
	for range 10_000 {
		steps += len(model.Sample(random, 100))
	}
	fmt.Printf("%.1f steps a job\n", float64(steps)/10_000)
	// Output: 1.7 steps a job
}

func ExampleDistance() {
	distance, err := pfsa.Distance(payments(0.1), payments(0.5), 4)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f\n", distance)
	// Output: 0.20
}

func ExampleDivergence() {
	today, lastWeek := payments(0.5), payments(0.1)
	bits, err := pfsa.Divergence(today, lastWeek, rand.NewPCG(1, 2), 100_000)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("last week's model needs %.1f more bits a step\n", bits)
	// Output: last week's model needs 0.4 more bits a step
}
