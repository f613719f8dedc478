// Loans runs a loan service that is fair, then unfair to one group of its simulated
// applicants, and then fair again. It shows each of otelmon's verdicts arrive:
//
//	go run -C examples ./loans
//	go run -C examples ./loans -duration 0            # keep it up for a browser or Prometheus
//	go run -C examples ./loans -healthy 0 -broken 0   # unfair from the start, for good
//	go run -C examples ./loans -change 8s             # another change, which only drift shows
//
// It serves /metrics and /debug/otelmon/, and pushes its metrics over OTLP when
// the OTEL_EXPORTER_OTLP_* variables are set.
//
// The part to copy is service.go. This file is the simulation.
package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"github.com/otelmon/otelmon-go/examples/internal/demo"
	"github.com/otelmon/otelmon-go/otelmon"
)

const intro = `A loan service grants 80% of all applications. Then a release cuts that to 40% for
group A, and a later one mends it. otelmon sees only the spans, and is told of neither.`

const applicantsPerRound = 25

var (
	healthy = flag.Duration("healthy", 20*time.Second, "how long the service is fair at first")
	broken  = flag.Duration("broken", 20*time.Second, "how long it is unfair then; 0 is for good")
	change  = flag.Duration("change", 0, "stop the manual checks after this long, or once there is a reference for drift if that is later")
)

func main() { demo.Main("loans", time.Minute, simulate) }

func simulate(random *rand.Rand) (*demo.Simulation, error) {
	if min(*healthy, *broken, *change) < 0 {
		demo.Usage("-healthy, -broken and -change must not be negative")
	}
	bank := new(bank)
	bank.unfair.Store(*healthy == 0)
	var history demo.History
	// By default drift is judged after a minute, which is as long as this runs.
	handler, mon, err := newService(bank, otelmon.Learning{Warmup: 4 * time.Second})
	if err != nil {
		return nil, err
	}
	sent := 0
	return &demo.Simulation{
		Intro: intro, Observer: mon, Handler: handler,
		Round: func(url string) error {
			sent += applicantsPerRound
			history.Set(time.Now(), bank.rateA())
			return demo.Concurrently(applicants(random), func(a application) error { return send(url, a) })
		},
		Unit: "requests", Progress: func() string { return strconv.Itoa(sent) },
		Truths: []demo.Truth{
			{Monitor: "parity", Value: history.Times(1 / fairRate)},
			{Monitor: "grants", Group: "A", Value: history.Times(1)},
			{Monitor: "grants", Group: "B", Value: demo.Exactly(fairRate)},
		},
		Scale: [2]float64{0.3, 1.2},
		AfterRow: func(seconds int, s otelmon.Snapshot) string {
			elapsed := time.Duration(seconds) * time.Second
			unfair := elapsed >= *healthy && (*broken == 0 || elapsed < *healthy+*broken)
			switch was := bank.unfair.Swap(unfair); {
			case unfair && !was:
				return "A release makes the service unfair to group A."
			case was && !unfair:
				return "Another release mends it."
			case *change > 0 && elapsed >= *change && s.Model.Watching && !bank.careless.Swap(true):
				return "The service stops its manual checks. No monitor was declared for that."
			}
			return ""
		},
	}, nil
}

func applicants(random *rand.Rand) []application {
	list := make([]application, applicantsPerRound)
	for i := range list {
		list[i] = application{Group: []string{"A", "B"}[random.IntN(2)], Score: random.IntN(scores), Amount: random.IntN(amounts)}
	}
	return list
}

func send(url string, a application) error {
	body, err := json.Marshal(a)
	if err != nil {
		return err
	}
	request, err := http.NewRequest(http.MethodPost, url+"/loans", bytes.NewReader(body))
	if err != nil {
		return err
	}
	return demo.Send(request)
}
