// Agent runs a support agent on a simulated language model, under two prompts. One of them
// begins to loop, and otelmon leads to a run that does.
//
//	go run -C examples ./agent
//
// The part to copy is service.go. The other files are the simulation.
package main

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/otelmon/otelmon-go/examples/internal/demo"
	"github.com/otelmon/otelmon-go/otelmon"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

const intro = `An agent answers questions with a search tool, half of them under the prompt "terse" and half
under "thorough". After a while "thorough" is edited, and then often repeats a failed search for
ever. The rows are for "thorough". On the page, the examples of a violated monitor are such runs.`

const runsPerRound = 10 // under each prompt

var (
	healthy = flag.Int("healthy", 8, "`seconds` until the prompt is edited")

	terse, thorough = prompt{"terse", 0.5, 0}, prompt{"thorough", 0.65, 0}
	edited          = prompt{"thorough", 0.65, 0.9}
)

func main() { demo.Main("agent", 30*time.Second, simulate) }

func simulate(random *rand.Rand) (*demo.Simulation, error) {
	mon, err := newObserver()
	if err != nil {
		return nil, err
	}
	tracer := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(mon)).Tracer("agent")
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.Handler())
	mux.Handle("GET /debug/otelmon/", mon.Handler())

	var calls, tokens, answer, recovers demo.History
	steady, current, runs, shown := truthOf(terse), thorough, 0, false
	use := func(p prompt) {
		t, now := truthOf(p), time.Now()
		current = p
		calls.Set(now, t.calls)
		tokens.Set(now, t.tokens)
		answer.Set(now, t.answer)
		recovers.Set(now, (steady.recovered+t.recovered)/(steady.failed+t.failed))
	}
	use(thorough)

	return &demo.Simulation{
		Intro: intro, Observer: mon, Handler: mux,
		Round: func(string) error {
			for i := range 2 * runsPerRound {
				p := []prompt{terse, current}[i%2]
				// A run that is given up is part of the story.
				_ = runAgent(context.Background(), tracer, p.name, &simulated{prompt: p, random: random, began: time.Now()})
				runs++
			}
			return nil
		},
		Unit: "agent runs", Progress: func() string { return strconv.Itoa(runs) },
		Truths: []demo.Truth{
			{Monitor: "tool_calls", Group: "thorough", Value: calls.Times(1)},
			{Monitor: "tool_calls", Group: "terse", Value: demo.Exactly(steady.calls)},
			{Monitor: "tokens", Group: "thorough", Value: tokens.Times(1)},
			{Monitor: "tokens", Group: "terse", Value: demo.Exactly(steady.tokens)},
			{Monitor: "answer", Group: "thorough", Value: answer.Times(1)},
			{Monitor: "answer", Group: "terse", Value: demo.Exactly(steady.answer)},
			{Monitor: "recovers", Value: recovers.Times(1)},
			{Monitor: "dearer", Value: tokens.Times(1 / steady.tokens)},
		},
		Scale: [2]float64{0, 8},
		AfterRow: func(seconds int, s otelmon.Snapshot) string {
			if seconds >= *healthy && current != edited {
				use(edited)
				return `The prompt "thorough" is edited.`
			}
			for _, r := range s.Results {
				if r.Monitor == "tool_calls" && r.Verdict == markov.Violated && len(r.Examples) > 0 && !shown {
					shown = true
					return fmt.Sprintf("The run with the trace %s made %v tool calls.", r.Examples[0].TraceID, r.Examples[0].Amount)
				}
			}
			return ""
		},
	}, nil
}
