// Loans runs a loan service that is unfair to one group of its simulated
// applicants, and shows otelmon finding that out:
//
//	go run -C examples ./loans
//	go run -C examples ./loans -change 8s    # the service changes, and drift shows it
//	go run -C examples ./loans -duration 0   # keep it up for a browser or Prometheus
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

const intro = `A loan service grants 56% of the applications from group A and 80% from group B.
otelmon sees only the spans. Watch its interval close in on the true ratio, 0.7.`

const applicantsPerRound = 25

var change = flag.Duration("change", 0, "stop the manual checks after this long, or once there is a reference for drift if that is later")

func main() { demo.Main("loans", 15*time.Second, simulate) }

func simulate(random *rand.Rand) (*demo.Simulation, error) {
	if *change < 0 {
		demo.Usage("-change must not be negative")
	}
	bank := new(bank)
	// By default drift is judged after a minute, which is longer than this runs.
	handler, mon, err := newService(bank, otelmon.Learning{Warmup: 4 * time.Second})
	if err != nil {
		return nil, err
	}
	sent := 0
	return &demo.Simulation{
		Intro: intro, Observer: mon, Handler: handler,
		Round: func(url string) error {
			sent += applicantsPerRound
			return demo.Concurrently(applicants(random), func(a application) error { return send(url, a) })
		},
		Unit: "requests", Progress: func() string { return strconv.Itoa(sent) },
		Truths: []demo.Truth{
			{Monitor: "parity", Value: demo.Exactly(grantRateA / grantRateB)},
			{Monitor: "grants", Group: "A", Value: demo.Exactly(grantRateA)},
			{Monitor: "grants", Group: "B", Value: demo.Exactly(grantRateB)},
		},
		Scale: [2]float64{0.5, 0.9},
		AfterRow: func(seconds int, s otelmon.Snapshot) string {
			due := *change > 0 && float64(seconds) >= change.Seconds() && s.Model.Watching
			if due && !bank.careless.Swap(true) {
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
