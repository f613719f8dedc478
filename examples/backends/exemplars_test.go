package backends

import (
	"fmt"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/otel/codes"
	exporter "go.opentelemetry.io/otel/exporters/prometheus"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/otelmon/otelmon-go/examples/internal/exampletest"
	"github.com/otelmon/otelmon-go/otelmon"
	"github.com/otelmon/otelmon-go/otelmon/otelmontest"
)

func TestExemplarsArriveInPrometheus(t *testing.T) {
	registry := prometheus.NewRegistry()
	reader, err := exporter.New(exporter.WithRegisterer(registry))
	if err != nil {
		t.Fatal(err)
	}
	mon := otelmontest.New(t, otelmon.WithSymbols(otelmon.Status()), otelmon.WithMonitor("errors", "P(status=error) < 0.01"),
		otelmon.WithMeterProvider(sdkmetric.NewMeterProvider(sdkmetric.WithReader(reader))))
	tracer, failed := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(mon)).Tracer("test"), map[string]bool{}
	for i := range 100 {
		_, span := tracer.Start(t.Context(), "pay")
		if i%10 == 3 {
			span.SetStatus(codes.Error, "")
			failed[span.SpanContext().TraceID().String()] = true
		}
		span.End()
	}
	server := httptest.NewServer(promhttp.HandlerFor(registry, promhttp.HandlerOpts{EnableOpenMetrics: true}))
	defer server.Close()

	p := exampletest.StartPrometheus(t, map[string][]string{"shop": {server.Listener.Addr().String()}})
	exampletest.Eventually(t, func() (bool, string) {
		got, err := p.API.QueryExemplars(t.Context(), `clamp_max(increase(otelmon_examples_total{monitor="errors"}[1m]), 1)`, time.Now().Add(-time.Hour), time.Now())
		return len(got) == 1 && failed[string(got[0].Exemplars[0].Labels["trace_id"])], fmt.Sprint("the exemplars are ", got, err)
	})
}
