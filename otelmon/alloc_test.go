//go:build !race

// The race detector makes pools drop what they are given.

package otelmon_test

import (
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"go.opentelemetry.io/otel/attribute"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon"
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

func TestMiddlewareAllocatesNothingForAttributes(t *testing.T) {
	allocs := func(rules ...otelmon.Rule) float64 {
		mux := http.NewServeMux()
		mux.HandleFunc("POST /cart", func(http.ResponseWriter, *http.Request) {})
		h := newRig(t, rules, nil, otelmon.WithoutLearning()).Middleware(mux)
		w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/cart", strings.NewReader("body"))
		r.Header.Set("User-Agent", "test")
		return testing.AllocsPerRun(200, func() { h.ServeHTTP(w, r) })
	}
	if bare, more := allocs(otelmon.Entry()), allocs(otelmon.Entry(), otelmon.Attr("user_agent.original"), otelmon.Attr("tier")); more > bare {
		t.Errorf("%v allocations, and %v without attributes", more, bare)
	}
}

func TestAmountsAllocateNothing(t *testing.T) {
	attrs := trace.WithAttributes(attribute.Int("tokens", 5))
	measure := func(tracer trace.Tracer) float64 {
		least := math.Inf(1)
		for range 20 {
			least = min(least, testing.AllocsPerRun(500, func() {
				_, span := tracer.Start(background, "chat", attrs)
				span.End()
			}))
		}
		return least
	}
	r := newRig(t, list(otelmon.Entry(), otelmon.Number("tokens")), list("E(sum(tokens) cap 100)", "Q(0.99, sum(duration) | route=$g) < 1s"))
	noop := measure(sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(processor(t, "noop"))).Tracer("test"))
	if got := measure(r.tracer); got > noop {
		t.Errorf("a span with numbers allocates %v times, and %v without otelmon", got, noop)
	}
}
