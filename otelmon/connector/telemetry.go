package connector

import (
	"context"
	"errors"
	"sync/atomic"

	"go.opentelemetry.io/collector/connector"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/otelmon/otelmon-go/otelmon/connector/internal/metadata"
)

// outcome is what became of a span or log record.
type outcome int

const (
	accepted outcome = iota
	late
	shed
	// Only spans have the ids for the rest.
	repeated
	invalid
	outcomes
)

var outcomeTexts = [outcomes]string{"accepted", "late", "shed", "repeated", "invalid"}

// telemetry is the connector's part of the Collector's own metrics, which metadata.yaml describes.
type telemetry struct {
	*metadata.TelemetryBuilder
	failedExports atomic.Int64
}

func newTelemetry(set connector.Settings, traces *assembler) (*telemetry, error) {
	builder, err := metadata.NewTelemetryBuilder(set.TelemetrySettings)
	if err != nil {
		return nil, err
	}
	t, id := &telemetry{TelemetryBuilder: builder}, attribute.String("connector", set.ID.String())
	one := func(value func() int64) metric.Int64Callback {
		return func(_ context.Context, to metric.Int64Observer) error {
			to.Observe(value(), metric.WithAttributes(id))
			return nil
		}
	}
	byOutcome := func(values func(counts) []int64) metric.Int64Callback {
		return func(_ context.Context, to metric.Int64Observer) error {
			for o, n := range values(traces.snapshot()) {
				to.Observe(n, metric.WithAttributes(id, attribute.String("outcome", outcomeTexts[o])))
			}
			return nil
		}
	}
	err = errors.Join(
		t.RegisterConnectorOtelmonSpansCallback(byOutcome(func(c counts) []int64 { return c.spans[:] })),
		t.RegisterConnectorOtelmonLogRecordsCallback(byOutcome(func(c counts) []int64 { return c.records[:repeated] })),
		t.RegisterConnectorOtelmonForgottenTracesCallback(one(func() int64 { return traces.snapshot().forgotten })),
		t.RegisterConnectorOtelmonOpenTracesCallback(one(func() int64 { return traces.snapshot().open })),
		t.RegisterConnectorOtelmonHeldItemsCallback(one(traces.held.Load)),
		t.RegisterConnectorOtelmonFailedExportsCallback(one(t.failedExports.Load)),
	)
	if err != nil {
		t.Shutdown()
	}
	return t, err
}
