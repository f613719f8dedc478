package baseline_test

import (
	"context"
	"fmt"
	"log"

	"github.com/otelmon/otelmon-go/otelmon/internal/baseline"
	"github.com/otelmon/otelmon-go/pfsa"
)

func Example() {
	corpus := pfsa.NewCorpus(false)
	for range 500 {
		corpus.Add([]string{"cart", "pay", "ship"})
		corpus.Add([]string{"cart"})
	}
	normal, err := baseline.Train(context.Background(), corpus, baseline.Options{})
	if err != nil {
		log.Fatal(err)
	}
	judge, err := normal.NewJudge(baseline.Rates{})
	if err != nil {
		log.Fatal(err)
	}

	unpaid := []string{"cart", "ship"}
	score := judge.Words(unpaid)
	fmt.Println("anomalous:", score.Anomalous, "at", unpaid[score.Step])
	for !score.Drift {
		score = judge.Words(unpaid)
	}
	change := judge.Drift().Changes[0]
	fmt.Println("drift:", change, "from", change.Before, "to", change.Now)
	// Output:
	// anomalous: true at ship
	// drift: cart → ship from 0 to 1
}
