package pfsa_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"math/rand/v2"
	"strings"

	"github.com/otelmon/otelmon-go/pfsa"
)

func Example() {
	corpus := pfsa.NewCorpus(false)
	for range 500 {
		corpus.Add(strings.Fields("login search pay"))
		corpus.Add(strings.Fields("login search"))
	}
	model, err := pfsa.Learn(context.Background(), corpus)
	if err != nil {
		log.Fatal(err)
	}
	scorer := model.NewScorer()
	for _, visit := range []string{"login search pay", "login pay"} {
		bits := 0.0
		for _, word := range strings.Fields(visit) {
			bits += scorer.Step(model.Symbol(word))
		}
		bits += scorer.End()
		fmt.Printf("%s: surprising=%v\n", visit, bits > 10)
	}
	// Output:
	// login search pay: surprising=false
	// login pay: surprising=true
}

// evenProcess emits its ones in pairs. No Markov chain of any order does that.
func evenProcess() *pfsa.Automaton {
	a, err := pfsa.New(true, []string{"0", "1"}, []pfsa.Arc{
		{From: 0, Symbol: 0, To: 0, Probability: 0.5},
		{From: 0, Symbol: 1, To: 1, Probability: 0.5},
		{From: 1, Symbol: 1, To: 0, Probability: 1},
	})
	if err != nil {
		log.Fatal(err)
	}
	return a
}

func ExampleLearn() {
	source := evenProcess()
	corpus := pfsa.NewCorpus(true)
	for _, text := range source.Alphabet() {
		corpus.Intern(text)
	}
	corpus.AddSymbols(source.Sample(rand.NewPCG(1, 2), 100_000))

	model, err := pfsa.Learn(context.Background(), corpus)
	if err != nil {
		log.Fatal(err)
	}
	theta, err := pfsa.Distance(source, model, 8)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d states, %.2f bits a symbol, distance %.2f\n", model.States(), model.EntropyRate(), theta)
	// Output: 2 states, 0.67 bits a symbol, distance 0.00
}

func ExampleAutomaton_Belief() {
	a := evenProcess()
	fmt.Printf("%.2f\n", a.Belief(nil))
	fmt.Printf("%.2f\n", a.Belief([]pfsa.Symbol{1}))
	fmt.Printf("%.2f\n", a.Belief([]pfsa.Symbol{0, 1}))
	// Output:
	// [0.67 0.33]
	// [0.50 0.50]
	// [0.00 1.00]
}

func ExampleAutomaton_DOT() {
	fmt.Print(evenProcess().DOT())
	// Output:
	// digraph pfsa {
	// 	rankdir=LR;
	// 	node [shape=circle];
	// 	0 -> 0 [label="0 (0.5)"];
	// 	0 -> 1 [label="1 (0.5)"];
	// 	1 -> 0 [label="1 (1)"];
	// }
}

func ExampleRead() {
	saved, err := json.Marshal(evenProcess())
	if err != nil {
		log.Fatal(err)
	}
	model, err := pfsa.Read(bytes.NewReader(saved))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.States(), model.Alphabet())
	// Output: 2 [0 1]
}
