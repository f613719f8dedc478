package otelmontest_test

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/otelmon/otelmon-go/otelmon"
	"github.com/otelmon/otelmon-go/otelmon/markov"
	"github.com/otelmon/otelmon-go/otelmon/otelmontest"
)

// A test that slow requests break an objective, which waits for none of them.
func TestSlowCartBreaksItsObjective(t *testing.T) {
	mon := otelmontest.New(t, otelmon.LatencyObjective("quick", time.Second, 0.99))
	mux := http.NewServeMux()
	mux.HandleFunc("GET /cart", func(http.ResponseWriter, *http.Request) { mon.Advance(2 * time.Second) })

	for range 100 {
		mon.Middleware(mux).ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/cart", nil))
	}
	mon.WantVerdict("quick", markov.Violated, "/cart")
	mon.WantNoWarnings()
}
