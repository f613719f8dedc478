package otelmon

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/series"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// exporter is an observer's part in a MeterProvider.
type exporter struct {
	// subject is nil once the final values have been collected. A callback
	// cannot unregister itself, so it lets go of the observer instead.
	subject     atomic.Pointer[subject]
	finished    atomic.Pointer[time.Time]
	serial      int64
	names       *namer
	instruments [len(series.Metrics)]metric.Observable

	// Only a synchronous instrument can carry exemplars.
	examples  metric.Int64Counter
	mu        sync.Mutex
	exemplars series.Exemplars
}

// subject is an observer with what its metrics remember.
type subject struct {
	*Observer
	points *series.Collector
}

func export(o *Observer, provider metric.MeterProvider) (*exporter, error) {
	if provider == nil {
		provider = otel.GetMeterProvider()
	}
	meter := provider.Meter(series.Scope)
	x := &exporter{serial: exporters.Add(1)}
	x.subject.Store(&subject{o, series.NewCollector(o.source)})

	var errs [len(series.Metrics)]error
	for i, m := range series.Metrics {
		unit, help := metric.WithUnit(m.Unit), metric.WithDescription(m.Help)
		switch m.Kind {
		case series.FloatGauge:
			x.instruments[i], errs[i] = meter.Float64ObservableGauge(m.Name, unit, help)
		case series.IntGauge:
			x.instruments[i], errs[i] = meter.Int64ObservableGauge(m.Name, unit, help)
		case series.Counter:
			x.instruments[i], errs[i] = meter.Int64ObservableCounter(m.Name, unit, help)
		case series.Traced:
			x.examples, errs[i] = meter.Int64Counter(m.Name, unit, help)
		}
	}
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	x.names = newNamer(provider)
	// The callback of an instrument's options would be ignored for a second observer.
	observed := slices.DeleteFunc(slices.Clone(x.instruments[:]), func(o metric.Observable) bool { return o == nil })
	_, err := meter.RegisterCallback(x.observe, observed...)
	if err != nil {
		x.names.leave()
	}
	return x, err
}

// exporters counts the exporters of this process.
var exporters atomic.Int64

// linger is how long final values stay, so that every reader gets them.
const linger = time.Minute

func (x *exporter) finish() {
	x.finished.Store(new(time.Now()))
	x.names.leave()
}

// spent reports whether this collection is the last. A newer observer may be this
// one's successor, with monitors of the same names.
func (x *exporter) spent() bool {
	at := x.finished.Load()
	return at != nil && (time.Since(*at) > linger || exporters.Load() > x.serial)
}

// observe never fails, since the SDK would then drop the host's metrics too.
func (x *exporter) observe(_ context.Context, to metric.Observer) error {
	o := x.subject.Load()
	if o == nil {
		return nil
	}
	if x.spent() {
		x.subject.Store(nil)
	}
	o.contain("collecting metrics", func() {
		r, points := o.points.Collect(x.finished.Load() != nil)
		o.warnings.log(r)
		x.addExemplars(r.Results, o.source.Config().Series)
		for _, p := range points {
			attrs := metric.WithAttributes(x.names.label(p.Attributes)...)
			if series.Metrics[p.Metric].Kind == series.FloatGauge {
				to.ObserveFloat64(x.instruments[p.Metric].(metric.Float64Observable), p.Value, attrs)
			} else {
				to.ObserveInt64(x.instruments[p.Metric].(metric.Int64Observable), int64(p.Value), attrs)
			}
		}
	})
	return nil
}

// addExemplars counts the newest example of each result under its trace. The SDK collects
// synchronous instruments after its callbacks, so these are in the same export.
func (x *exporter) addExemplars(results []markov.Result, limit int) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, e := range x.exemplars.Next(results, limit) {
		if e.Fresh {
			span := trace.NewSpanContext(trace.SpanContextConfig{TraceID: e.Trace, TraceFlags: trace.FlagsSampled})
			x.examples.Add(trace.ContextWithSpanContext(context.Background(), span), 1, metric.WithAttributes(x.names.label(e.Attributes)...))
		}
	}
}
