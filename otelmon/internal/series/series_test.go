package series_test

import (
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/otelmon/otelmon-go/otelmon"
)

// observe returns an observer, and a function that gives its series as
// "name value value...", with the attributes in the order of their keys.
func observe(t *testing.T, opts ...otelmon.Option) (*otelmon.Observer, func() map[string]float64) {
	t.Helper()
	reader := sdkmetric.NewManualReader()
	o, err := otelmon.New(append(opts, otelmon.WithMeterProvider(sdkmetric.NewMeterProvider(sdkmetric.WithReader(reader))),
		otelmon.WithSymbols(otelmon.Attr("group"), otelmon.Attr("try")), otelmon.WithoutLearning())...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = o.Shutdown(t.Context()) })
	return o, func() map[string]float64 {
		var data metricdata.ResourceMetrics
		if err := reader.Collect(t.Context(), &data); err != nil {
			t.Fatal(err)
		}
		all := map[string]float64{}
		for _, m := range data.ScopeMetrics[0].Metrics {
			switch d := m.Data.(type) {
			case metricdata.Gauge[float64]:
				put(all, m.Name, d.DataPoints)
			case metricdata.Gauge[int64]:
				put(all, m.Name, d.DataPoints)
			case metricdata.Sum[int64]:
				put(all, m.Name, d.DataPoints)
			}
		}
		return all
	}
}

func put[N int64 | float64](all map[string]float64, metric string, points []metricdata.DataPoint[N]) {
	for _, p := range points {
		name := metric
		for _, kv := range p.Attributes.ToSlice() {
			name += " " + kv.Value.String()
		}
		all[name] = float64(p.Value)
	}
}

func want(t *testing.T, got, want map[string]float64) {
	t.Helper()
	for name, value := range want {
		if v, ok := got[name]; !ok || v != value {
			t.Errorf("%s: got %v (present: %v), want %v", name, v, ok, value)
		}
	}
}

func TestSumsOverSequences(t *testing.T) {
	const term = "P(try=ok | try=bad)"
	o, collect := observe(t, otelmon.WithMonitor("m", term, otelmon.Window(time.Hour)))
	want(t, collect(), map[string]float64{"otelmon.trial_sums m nn " + term: 0, "otelmon.doubted m " + term: 0})
	o.Record(attribute.StringSlice("try", []string{"bad", "bad", "ok", "bad", "ok"})) // 2 of 3
	o.Record(attribute.StringSlice("try", []string{"bad", "ok"}))                     // 1 of 1
	want(t, collect(), map[string]float64{
		"otelmon.trial_sums m ss " + term: 5, "otelmon.trial_sums m sn " + term: 7, "otelmon.trial_sums m nn " + term: 10,
	})
}

func TestGroupsAreCounted(t *testing.T) {
	const term = "P(try=ok | group=$g)"
	o, collect := observe(t, otelmon.WithMonitor("each", term), otelmon.WithMonitor("all", "min("+term+") / max("+term+") - P(try=ok | group=A)"))
	want(t, collect(), map[string]float64{"otelmon.groups each " + term: 0, "otelmon.groups all " + term: 1})
	for _, group := range []string{"A", "B b", "A", "C"} {
		o.Record(attribute.String("group", group), attribute.String("try", "ok"))
	}
	want(t, collect(), map[string]float64{"otelmon.groups each " + term: 3, "otelmon.groups all " + term: 3})
}

func TestEachObserverHasItsOwnStart(t *testing.T) {
	seen := map[float64]bool{}
	for sequence, option := range map[string]otelmon.Option{
		"request": otelmon.WithoutLearning(), "stream": otelmon.WithStream(),
		"key": otelmon.WithKey(otelmon.AttrKey("user"), 0), "trace": otelmon.WithKey(otelmon.TraceKey(), 0),
	} {
		_, collect := observe(t, option, otelmon.WithMonitor("m", "P(try=ok | group=A)"))
		name := "otelmon.started m " + sequence
		started := collect()[name]
		if started == 0 || seen[started] || collect()[name] != started {
			t.Errorf("%s is %f, then %f; others have %v", name, started, collect()[name], seen)
		}
		seen[started] = true
	}
}
