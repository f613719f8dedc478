package connector

import (
	"time"

	"go.opentelemetry.io/collector/connector"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/otel/attribute"

	"github.com/otelmon/otelmon-go/otelmon/internal/report"
	"github.com/otelmon/otelmon-go/otelmon/internal/series"
)

// writer turns reports into metrics. It is not safe for concurrent use.
type writer struct {
	resource pcommon.Resource
	start    pcommon.Timestamp
	// previous are the points of the last export.
	previous  map[seriesKey]series.Point
	exemplars series.Exemplars
}

type seriesKey struct {
	metric     series.Metric
	attributes attribute.Distinct
}

// newWriter gives the metrics a resource of their own, which Prometheus knows as
// job and instance.
func newWriter(set connector.Settings, start time.Time) *writer {
	w := &writer{resource: pcommon.NewResource(), start: pcommon.NewTimestampFromTime(start)}
	attrs := w.resource.Attributes()
	attrs.PutStr("service.name", set.ID.String())
	if id, ok := set.Resource.Attributes().Get("service.instance.id"); ok {
		attrs.PutStr("collector.instance.id", id.AsString())
	}
	return w
}

// metrics returns the points of r. A series that has lost its value, as a bound does
// when it becomes infinite, gets one point marked as having none: the Prometheus
// exporter would otherwise go on serving the old value for minutes.
//
// The instance is random, and not the Collector's, which a configuration can set alike for
// many: so no two connectors write one series.
func (w *writer) metrics(instance string, r *report.Report, points []series.Point, limit int) pmetric.Metrics {
	out := pmetric.NewMetrics()
	resource := out.ResourceMetrics().AppendEmpty()
	w.resource.CopyTo(resource.Resource())
	resource.Resource().Attributes().PutStr("service.instance.id", instance)
	scope := resource.ScopeMetrics().AppendEmpty()
	scope.Scope().SetName(series.Scope)
	b := metricsBuilder{to: scope.Metrics(), start: w.start, now: max(w.start, pcommon.NewTimestampFromTime(r.Time))}

	current := make(map[seriesKey]series.Point, len(w.previous))
	for _, p := range points {
		if point := b.add(p); series.Metrics[p.Metric].Kind == series.FloatGauge {
			point.SetDoubleValue(p.Value)
		} else {
			point.SetIntValue(int64(p.Value))
		}
		set := attribute.NewSet(p.Attributes...)
		current[seriesKey{p.Metric, set.Equivalent()}] = p
	}
	for _, x := range w.exemplars.Next(r.Results, limit) {
		point := b.add(x.Point)
		if point.SetIntValue(int64(x.Value)); x.Fresh {
			exemplar := point.Exemplars().AppendEmpty()
			exemplar.SetTraceID(pcommon.TraceID(x.Trace))
			exemplar.SetTimestamp(b.now)
			exemplar.SetIntValue(1)
		}
	}
	for key, p := range w.previous {
		if _, ok := current[key]; !ok {
			b.add(p).SetFlags(pmetric.DefaultDataPointFlags.WithNoRecordedValue(true))
		}
	}
	w.previous = current
	return out
}

// metricsBuilder files points under their metrics.
type metricsBuilder struct {
	to         pmetric.MetricSlice
	start, now pcommon.Timestamp
	points     [len(series.Metrics)]*pmetric.NumberDataPointSlice
}

// add returns a new point with all of p but its value.
func (b *metricsBuilder) add(p series.Point) pmetric.NumberDataPoint {
	description := &series.Metrics[p.Metric]
	if b.points[p.Metric] == nil {
		b.points[p.Metric] = new(describe(b.to.AppendEmpty(), description))
	}
	point := b.points[p.Metric].AppendEmpty()
	point.SetTimestamp(b.now)
	if description.Kind >= series.Counter {
		point.SetStartTimestamp(b.start)
	}
	for _, a := range p.Attributes {
		point.Attributes().PutStr(string(a.Key), a.Value.String())
	}
	return point
}

func describe(m pmetric.Metric, d *series.Description) pmetric.NumberDataPointSlice {
	m.SetName(d.Name)
	m.SetUnit(d.Unit)
	m.SetDescription(d.Help)
	if d.Kind < series.Counter {
		return m.SetEmptyGauge().DataPoints()
	}
	sum := m.SetEmptySum()
	sum.SetIsMonotonic(true)
	sum.SetAggregationTemporality(pmetric.AggregationTemporalityCumulative)
	return sum.DataPoints()
}
