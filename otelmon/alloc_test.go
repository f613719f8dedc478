//go:build !race

// The race detector makes pools drop what they are given.

package otelmon_test

import (
	"math"
	"testing"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
)

func TestSpansAllocateNothing(t *testing.T) {
	for _, spans := range list(1, 10) {
		allocs := map[string]float64{}
		for _, name := range list("noop", "otelmon") {
			tracer := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(processor(t, name))).Tracer("test")
			// The count is for the whole process, so take a round in which the learner rests.
			allocs[name] = math.Inf(1)
			for range 20 {
				allocs[name] = min(allocs[name], testing.AllocsPerRun(500, func() { oneTrace(tracer, 0, spans) }))
			}
		}
		if allocs["otelmon"] > allocs["noop"] {
			t.Errorf("a trace of %d spans allocates %v", spans, allocs)
		}
	}
}
