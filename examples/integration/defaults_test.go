package integration

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/go-chi/chi/v5"
	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/otelmon/otelmon-go/otelmon"
	"github.com/otelmon/otelmon-go/otelmon/otelmontest"
)

// With no options, each route gets its exact errors and its latency, and no warning.
func TestOneLineStart(t *testing.T) {
	build := map[string]func(mon wrap, h http.HandlerFunc) http.Handler{
		"chi": func(mon wrap, h http.HandlerFunc) http.Handler {
			r := chi.NewRouter()
			r.Use(mon)
			r.Get("/cart/{id}", h)
			r.Get("/item/{id}", h)
			return r
		},
		"ServeMux": func(mon wrap, h http.HandlerFunc) http.Handler {
			mux := http.NewServeMux()
			mux.Handle("GET /cart/{id}", h)
			mux.Handle("GET /item/{id}", h)
			return mon(mux)
		},
	}
	samplers := map[string]sdktrace.Sampler{
		"no otelhttp": nil, "all sampled": sdktrace.AlwaysSample(), "a tenth sampled": sdktrace.ParentBased(sdktrace.TraceIDRatioBased(0.1)),
	}
	for router, build := range build {
		for sampling, sampler := range samplers {
			t.Run(router+"/"+sampling, func(t *testing.T) {
				t.Parallel()
				mon := otelmontest.New(t, otelmon.WithClock(time.Now))
				const slowCall = 3 * time.Millisecond
				handler := build(mon.Middleware, func(w http.ResponseWriter, r *http.Request) {
					if r.URL.Path == "/cart/0" {
						time.Sleep(slowCall)
						w.WriteHeader(http.StatusBadGateway)
					}
				})
				if sampler != nil {
					tp := sdktrace.NewTracerProvider(sdktrace.WithSampler(sampler), sdktrace.WithSpanProcessor(mon))
					handler = otelhttp.NewHandler(handler, "shop", otelhttp.WithTracerProvider(tp))
				}
				for i := range 1000 {
					for _, path := range []string{"/cart/%d", "/item/%d"} {
						handler.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, fmt.Sprintf(path, i%20), nil))
					}
				}
				mon.WantCounts("errors", 50, 1000, "/cart/{id}")
				mon.WantCounts("errors", 0, 1000, "/item/{id}")
				mon.WantInside("errors", 0.05, "/cart/{id}")
				if r := mon.Result("latency", "/cart/{id}"); r.Withheld != "" || r.Estimate < 0.9*slowCall.Seconds() || r.Lower <= 0 {
					t.Errorf("one request in 20 takes %v, and the latency is %v", slowCall, r)
				}
				if results := mon.Snapshot().Results; len(results) != 4 {
					t.Errorf("the results are %v", results)
				}
				mon.WantNoWarnings()
			})
		}
	}
}
