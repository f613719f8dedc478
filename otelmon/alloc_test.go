//go:build !race

// The race detector makes pools drop what they are given.

package otelmon_test

import (
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"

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
