package connector

import (
	"context"
	"errors"
	"sync/atomic"

	"go.opentelemetry.io/collector/connector"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
)

const (
	telemetryScope  = "github.com/otelmon/otelmon-go/otelmon/connector"
	telemetryPrefix = "otelcol_connector_otelmon_"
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

// telemetry is the connector's part of the Collector's own metrics.
type telemetry struct {
	registration  metric.Registration
	failedExports atomic.Int64
}

func newTelemetry(set connector.Settings, traces *assembler) (*telemetry, error) {
	meter := set.MeterProvider.Meter(telemetryScope)
	var err error
	counter := func(name, unit, help string) metric.Int64Observable {
		c, failure := meter.Int64ObservableCounter(telemetryPrefix+name, metric.WithUnit(unit), metric.WithDescription(help))
		err = errors.Join(err, failure)
		return c
	}
	gauge := func(name, unit, help string) metric.Int64Observable {
		g, failure := meter.Int64ObservableGauge(telemetryPrefix+name, metric.WithUnit(unit), metric.WithDescription(help))
		err = errors.Join(err, failure)
		return g
	}
	var (
		spans     = counter("spans", "{span}", "Spans by outcome. Those of an open trace count when it closes.")
		records   = counter("log_records", "{record}", "Log records by outcome, if a rule reads them.")
		forgotten = counter("forgotten_traces", "{trace}", "Traces whose span ids were forgotten early, at limits::remembered.")
		failed    = counter("failed_exports", "{export}", "Exports that the metrics pipeline refused.")
		open      = gauge("open_traces", "{trace}", "Traces whose wait is not over.")
		held      = gauge("held_items", "{item}", "What open traces count towards limits::held.")
	)
	if err != nil {
		return nil, err
	}

	t := new(telemetry)
	id := attribute.String("connector", set.ID.String())
	t.registration, err = meter.RegisterCallback(func(_ context.Context, to metric.Observer) error {
		c, own := traces.snapshot(), metric.WithAttributes(id)
		for o := range outcomes {
			attrs := metric.WithAttributes(id, attribute.String("outcome", outcomeTexts[o]))
			to.ObserveInt64(spans, c.spans[o], attrs)
			if o < repeated {
				to.ObserveInt64(records, c.records[o], attrs)
			}
		}
		to.ObserveInt64(forgotten, c.forgotten, own)
		to.ObserveInt64(failed, t.failedExports.Load(), own)
		to.ObserveInt64(open, c.open, own)
		to.ObserveInt64(held, c.held, own)
		return nil
	}, spans, records, forgotten, failed, open, held)
	return t, err
}
