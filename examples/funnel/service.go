package main

import (
	"fmt"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/otel/attribute"

	"github.com/otelmon/otelmon-go/otelmon"
)

// A visit ends when its visitor has been idle this long. Only then is it known that they
// did not buy; until then the interval allows for both.
const idle = 30 * time.Minute

// newService returns the shop and the observer that watches it. It needs no
// tracer. All requests of a visitor must reach the same process.
func newService(now func() time.Time) (http.Handler, *otelmon.Observer, error) {
	mon, err := otelmon.New(
		otelmon.WithSymbols(otelmon.EventName()),
		// The id is hashed at once, and reaches no metric. Per gives a key to one monitor alone.
		otelmon.WithKey(otelmon.AttrKey("visitor"), idle),
		otelmon.Conversion("conversion", "search", "purchase", 0.12),
		// The two steps tell where the funnel leaks.
		otelmon.Conversion("to_cart", "search", "cart", 0.3),
		otelmon.Conversion("to_purchase", "cart", "purchase", 0.3),
		otelmon.WithClock(now), // only for the simulation
	)
	if err != nil {
		return nil, nil, err
	}

	shop := http.NewServeMux()
	shop.Handle("GET /search", step("search"))
	shop.Handle("POST /cart", step("cart"))
	shop.Handle("POST /purchase", step("purchase"))

	mux := http.NewServeMux()
	mux.Handle("/", mon.Middleware(shop))
	mux.Handle("GET /metrics", promhttp.Handler())
	mux.Handle("GET /debug/otelmon/", mon.Handler())
	return mux, mon, nil
}

// step stands for a handler of the shop, and says which visitor did what.
func step(name string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if visitor, err := r.Cookie("visitor"); err == nil {
			otelmon.Emit(r.Context(), name, attribute.String("visitor", visitor.Value))
		}
		fmt.Fprintln(w, "ok")
	}
}
