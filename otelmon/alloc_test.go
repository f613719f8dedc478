//go:build !race

// The race detector makes pools drop what they are given.

package otelmon_test

import (
	"testing"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
)

func TestSpansAllocateNothing(t *testing.T) {
	for _, spans := range list(1, 10) {
		allocs := map[string]float64{}
		for _, name := range list("noop", "otelmon") {
			tracer := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(processor(t, name))).Tracer("test")
			allocs[name] = testing.AllocsPerRun(20_000, func() { oneTrace(tracer, 0, spans) })
		}
		if allocs["otelmon"] > allocs["noop"] {
			t.Errorf("a trace of %d spans allocates %v", spans, allocs)
		}
	}
}
