package main

import (
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon"
)

// newService returns the loan service and the observer that watches it. Metrics
// go to the global MeterProvider. Shut the observer down before that provider.
func newService(bank *bank, learning otelmon.Learning) (http.Handler, *otelmon.Observer, error) {
	mon, err := otelmon.New(
		// A request gives three symbols, in this order: check=manual group=A decision=deny.
		otelmon.WithSymbols(otelmon.Attr("check"), otelmon.Attr("group"), otelmon.Attr("decision")),
		otelmon.WithMonitor("parity", "P(decision=grant | group=A) / P(decision=grant | group=B) >= 0.8"),
		otelmon.WithMonitor("grants", "P(decision=grant | group=$g) >= 0.3"),
		otelmon.WithLearning(learning), // optional
	)
	if err != nil {
		return nil, nil, err
	}
	otel.SetTracerProvider(sdktrace.NewTracerProvider(
		sdktrace.WithSpanProcessor(mon),
		// With AlwaysRecord around your sampler, otelmon sees unsampled requests too.
		sdktrace.WithSampler(sdktrace.AlwaysRecord(sdktrace.ParentBased(sdktrace.TraceIDRatioBased(0.01)))),
	))

	mux := http.NewServeMux()
	mux.Handle("POST /loans", otelhttp.NewHandler(apply(bank), "apply"))
	// These two are not traced, so a look at them is not learned as traffic.
	mux.Handle("GET /metrics", promhttp.Handler())
	mux.Handle("GET /debug/otelmon/", mon.Handler())
	return mux, mon, nil
}

// apply answers an application. It knows nothing of otelmon.
func apply(bank *bank) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var a application
		if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 1024)).Decode(&a); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		check, decision := bank.decide(a)
		trace.SpanFromContext(r.Context()).SetAttributes(
			attribute.String("check", check),
			attribute.String("group", a.Group),
			attribute.String("decision", decision),
		)
		fmt.Fprintln(w, decision)
	}
}
