package pfsa_test

import (
	"context"
	"fmt"
	"log"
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
