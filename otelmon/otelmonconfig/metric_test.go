package otelmonconfig_test

import (
	"testing"
	"time"

	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/otelmon/otelmon-go/otelmon"
)

func TestMetricSaysWhetherTheFileIsInForce(t *testing.T) {
	reader := sdkmetric.NewManualReader()
	scenario(t, one, func(s *service) {
		for _, step := range []struct {
			text string
			want int64
		}{{one, 1}, {"monitors: [", 0}, {two, 1}} {
			write(s.t, s.path, step.text)
			time.Sleep(patient)
			var data metricdata.ResourceMetrics
			if err := reader.Collect(s.t.Context(), &data); err != nil {
				s.t.Fatal(err)
			}
			got := int64(-1)
			for _, m := range data.ScopeMetrics[0].Metrics {
				if m.Name == "otelmon.config.ok" {
					got = m.Data.(metricdata.Gauge[int64]).DataPoints[0].Value
				}
			}
			if got != step.want {
				s.t.Errorf("with %q: got %d", step.text, got)
			}
		}
	}, otelmon.WithMeterProvider(sdkmetric.NewMeterProvider(sdkmetric.WithReader(reader))))
}
