package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"runtime"
	"time"

	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
	"go.opentelemetry.io/otel/attribute"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon"
)

// wiring is one way to instrument the service.
type wiring struct {
	name     string
	sampler  sdktrace.Sampler
	observed bool
	// baseline is the place of the wiring that it is compared with.
	baseline int
}

var (
	oneInHundred = sdktrace.ParentBased(sdktrace.TraceIDRatioBased(0.01))
	wirings      = []wiring{
		{"all sampled", sdktrace.AlwaysSample(), false, 0},
		{"all sampled, otelmon", sdktrace.AlwaysSample(), true, 0},
		{"1% sampled", oneInHundred, false, 2},
		{"1% sampled, otelmon", oneInHundred, true, 2},
		{"1% sampled, AlwaysRecord, otelmon", sdktrace.AlwaysRecord(oneInHundred), true, 2},
	}
	routes = []string{"cart", "search", "product", "checkout", "account", "orders", "offers", "reviews"}
	// monitors are set beside the two that New has.
	monitors = []string{
		"P(status=error | route=$g) < 0.05",
		"P(. status=error) < 0.02",
		`P(status=ok | route="/checkout/{id}") > 0.95`,
		`P(status=error | route="/cart/{id}") - P(status=error | route="/search/{id}") < 0.02`,
		"max(P(status=error | route=$g)) < 0.1",
		"P(. duration=upto-100ms | route=$g) > 0.99",
		"P(duration=upto-100ms | status=error) > 0.9",
		"Q(0.99, sum(duration) | route=$g) < 300ms",
		`Q(0.5, sum(duration) | route="/search/{id}") < 50ms`,
		"E(sum(duration) cap 1s) < 20ms",
	}
)

type item struct {
	ID    string  `json:"id"`
	Name  string  `json:"name"`
	Price float64 `json:"price"`
}

// shop does as little as a real handler can: two calls that take no time, and a page of JSON.
func shop(tracer trace.Tracer) *http.ServeMux {
	mux := http.NewServeMux()
	for _, route := range routes {
		mux.HandleFunc("GET /"+route+"/{id}", func(w http.ResponseWriter, r *http.Request) {
			for _, system := range []string{"redis", "postgresql"} {
				_, span := tracer.Start(r.Context(), system, trace.WithSpanKind(trace.SpanKindClient), trace.WithAttributes(attribute.String("db.system.name", system)))
				span.End()
			}
			if rand.IntN(200) == 0 {
				w.WriteHeader(http.StatusInternalServerError)
			}
			items := make([]item, 10)
			for i := range items {
				items[i] = item{r.PathValue("id"), route, float64(i) + 0.99}
			}
			_ = json.NewEncoder(w).Encode(items) // the client may have left
		})
	}
	return mux
}

// serve prints its address, and runs until its input ends. Spans and metrics are collected and
// then thrown away, so the baseline is cheaper than with a real exporter.
func serve(w wiring) error {
	reader := sdkmetric.NewManualReader()
	meters := sdkmetric.NewMeterProvider(sdkmetric.WithReader(reader))
	traces := sdktrace.NewTracerProvider(sdktrace.WithSampler(w.sampler), sdktrace.WithBatcher(tracetest.NewNoopExporter()))
	var handler http.Handler = shop(traces.Tracer("shop"))
	if w.observed {
		mon, err := otelmon.New(otelmon.WithMeterProvider(meters))
		for i := 0; i < len(monitors) && err == nil; i++ {
			err = mon.SetMonitor(fmt.Sprint("m", i), monitors[i])
		}
		if err != nil {
			return err
		}
		traces.RegisterSpanProcessor(mon)
		handler = mon.Middleware(handler)
	}
	go func() {
		var data metricdata.ResourceMetrics
		for range time.Tick(10 * time.Second) {
			_ = reader.Collect(context.Background(), &data) // nothing reads it
		}
	}()

	all := http.NewServeMux()
	all.Handle("/", otelhttp.NewHandler(handler, "shop", otelhttp.WithTracerProvider(traces), otelhttp.WithMeterProvider(meters)))
	all.HandleFunc("/heap", func(w http.ResponseWriter, _ *http.Request) {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		fmt.Fprint(w, m.HeapAlloc)
	})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	fmt.Println(listener.Addr())
	go func() { _ = (&http.Server{Handler: all, ReadHeaderTimeout: time.Minute}).Serve(listener) }() // until the process ends
	_, _ = os.Stdin.Read(make([]byte, 1))
	return nil
}
