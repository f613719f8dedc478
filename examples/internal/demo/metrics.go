package demo

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"slices"
	"strings"

	"go.opentelemetry.io/contrib/exporters/autoexport"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/prometheus"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/resource"
)

// startMetrics sets the global MeterProvider, where otelmon's metrics go by
// default. It feeds promhttp.Handler, and pushes OTLP if the environment asks.
func startMetrics(ctx context.Context, service string) (*sdkmetric.MeterProvider, error) {
	scraped, err := prometheus.New()
	if err != nil {
		return nil, err
	}
	identity, err := resource.New(ctx,
		// Without an instance id, replicas that push would write to the same series.
		resource.WithAttributes(attribute.String("service.name", service), attribute.String("service.instance.id", rand.Text())),
		resource.WithFromEnv(),
	)
	if err != nil {
		return nil, err
	}
	options := []sdkmetric.Option{sdkmetric.WithResource(identity), sdkmetric.WithReader(scraped)}
	if slices.ContainsFunc(os.Environ(), asksForPush) {
		pushed, err := autoexport.NewMetricReader(ctx)
		if err != nil {
			return nil, fmt.Errorf("reading the OTEL_ variables: %w", err)
		}
		options = append(options, sdkmetric.WithReader(pushed))
	}
	provider := sdkmetric.NewMeterProvider(options...)
	otel.SetMeterProvider(provider)
	return provider, nil
}

// asksForPush tells whether a NAME=value of the environment is about exporting metrics.
func asksForPush(variable string) bool {
	name, value, _ := strings.Cut(variable, "=")
	setting, otlp := strings.CutPrefix(name, "OTEL_EXPORTER_OTLP_")
	otherSignal := strings.HasPrefix(setting, "TRACES_") || strings.HasPrefix(setting, "LOGS_")
	return value != "" && (otlp && !otherSignal || name == "OTEL_METRICS_EXPORTER")
}
