package series_test

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/otelmon/otelmon-go/otelmon"
)

// observe returns an observer, and a function that gives its series as
// "name value value...", with the attributes but run in the order of their keys.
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
			if kv.Key != "run" {
				name += " " + kv.Value.String()
			}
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
		"otelmon.settled ss m request " + term: 5 - 3, "otelmon.settled sn m request " + term: 7 - 3, "otelmon.settled nn m request " + term: 10 - 4,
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

// increase takes a counter's first sample as its base. Two Prometheus servers scrape
// here, 15 s apart each, and both must see the zero.
func TestANewGroupsCountersBeginAtZero(t *testing.T) {
	var seconds atomic.Int64
	o, collect := observe(t, otelmon.WithMonitor("m", "P(try=ok | group=$g)"), otelmon.WithClock(func() time.Time { return time.Unix(seconds.Load(), 0) }))
	record := func(group string) { o.Record(attribute.String("group", group), attribute.String("try", "ok")) }
	const old, fresh = "otelmon.trials A m success P(try=ok | group=A)", "otelmon.trials B m success P(try=ok | group=B)"
	record("A")
	var seen [2][]float64
	for round := range int64(8) {
		for server, offset := range []int64{1, 3} {
			seconds.Store(15*round + offset)
			all := collect()
			want(t, all, map[string]float64{old: 1})
			if n, ok := all[fresh]; ok {
				seen[server] = append(seen[server], n)
			}
		}
		if round == 1 {
			record("B")
			record("B")
		}
	}
	for _, samples := range seen {
		if len(samples) != 6 || samples[0] != 0 || samples[5] != 2 {
			t.Errorf("a server saw %v, want 0 first and 2 last", samples)
		}
	}

	record("C")
	if err := o.Shutdown(t.Context()); err != nil {
		t.Fatal(err)
	}
	want(t, collect(), map[string]float64{"otelmon.trials C m success P(try=ok | group=C)": 1, "otelmon.running": 0})
}

func TestAnObjectiveHasGoodAndBadTrials(t *testing.T) {
	o, collect := observe(t,
		otelmon.WithMonitor("least", "P(try=ok) >= 0.75", otelmon.Objective()), otelmon.WithMonitor("most", "P(try=bad) < 0.25", otelmon.Objective()),
		otelmon.WithMonitor("all", "P(try=ok) >= 1", otelmon.Objective()),
		otelmon.WithMonitor("plain", "P(try=ok) >= 0.75"))
	for _, try := range []string{"ok", "ok", "bad"} {
		o.Record(attribute.String("try", try))
	}
	got := collect()
	for m, objective := range map[string]string{"least": " P(try=ok) >= 0.75", "most": " P(try=bad) < 0.25"} {
		want(t, got, map[string]float64{
			"otelmon.budget " + m + objective: 0.25, "otelmon.objective good " + m + objective: 2, "otelmon.objective bad " + m + objective: 1, "otelmon.running": 1,
		})
	}
	for _, name := range []string{"otelmon.budget plain P(try=ok) >= 0.75", "otelmon.budget all P(try=ok) >= 1", "otelmon.objective lost least P(try=ok) >= 0.75"} {
		if _, ok := got[name]; ok {
			t.Errorf("there is a series %s", name)
		}
	}
}

func TestATermThatGroupsShareIsSettledOnce(t *testing.T) {
	var seconds atomic.Int64
	o, collect := observe(t, otelmon.WithMonitor("m", "P(try=ok | group=$g) - P(group=A)"), otelmon.WithClock(func() time.Time { return time.Unix(seconds.Load(), 0) }))
	var sum float64
	for _, group := range []string{"A", "B", "A", "C"} {
		o.Record(attribute.String("group", group), attribute.String("try", "ok"))
		seconds.Add(15)
		sum = 0
		for name, n := range collect() {
			if strings.HasPrefix(name, "otelmon.settled") && strings.HasSuffix(name, "P(group=A)") {
				sum += n
			}
		}
	}
	if sum != 4 {
		t.Errorf("its series have %v trials, want 4", sum)
	}
}
