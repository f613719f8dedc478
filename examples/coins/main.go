// Coins asks how different two coins are, with package markov alone:
//
//	go run -C examples ./coins
//
// It is the opening example of Mahyar Karimi's slides "Monitoring Markov Chains".
package main

import (
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/otelmon/otelmon-go/otelmon/markov"
)

func main() {
	m, err := markov.NewMonitor(markov.Config{Stream: true}, markov.Spec{Expr: "P(1 | c1) - P(1 | c2)"})
	if err != nil {
		log.Fatal(err)
	}
	heads := map[string]float64{"c1": 0.5, "c2": 0.4}
	random := rand.New(rand.NewPCG(1, 2))

	for tosses, look := 1, 10; tosses <= 1_000_000; tosses++ {
		coin, side := []string{"c1", "c2"}[random.IntN(2)], "0"
		if random.Float64() < heads[coin] {
			side = "1"
		}
		m.Observe("init", coin, side)
		if tosses == look {
			fmt.Printf("%7d tosses  truth %.1f  estimate %v\n", tosses, heads["c1"]-heads["c2"], m.Result())
			look *= 10
		}
	}
}
