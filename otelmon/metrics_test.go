package otelmon_test

import (
	"context"
	"math"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/otelmon/otelmon-go/otelmon"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

func newMeters() (otelmon.Option, sdkmetric.Reader) {
	reader := sdkmetric.NewManualReader()
	return otelmon.WithMeterProvider(sdkmetric.NewMeterProvider(sdkmetric.WithReader(reader))), reader
}

// collect returns each series as "name value value...", with the values of its
// attributes in the order of their keys.
func collect(t *testing.T, reader sdkmetric.Reader) map[string]float64 {
	t.Helper()
	var data metricdata.ResourceMetrics
	if err := reader.Collect(background, &data); err != nil {
		t.Error(err)
	}
	series := map[string]float64{}
	put := func(name string, attrs attribute.Set, value float64) {
		for _, kv := range attrs.ToSlice() {
			name += " " + kv.Value.String()
		}
		if series[name] = value; math.IsNaN(value) || math.IsInf(value, 0) {
			t.Errorf("%s is %v", name, value)
		}
	}
	for _, scope := range data.ScopeMetrics {
		for _, m := range scope.Metrics {
			switch d := m.Data.(type) {
			case metricdata.Gauge[float64]:
				if m.Unit == "1" {
					t.Errorf("Prometheus would add _ratio to %s", m.Name)
				}
				for _, p := range d.DataPoints {
					put(m.Name, p.Attributes, p.Value)
				}
			case metricdata.Gauge[int64]:
				for _, p := range d.DataPoints {
					put(m.Name, p.Attributes, float64(p.Value))
				}
			case metricdata.Sum[int64]:
				for _, p := range d.DataPoints {
					put(m.Name, p.Attributes, float64(p.Value))
				}
			}
		}
	}
	return series
}

func wantSeries(t *testing.T, got, want map[string]float64) {
	t.Helper()
	for name, value := range want {
		if v, ok := got[name]; math.IsNaN(value) && ok || !math.IsNaN(value) && (!ok || v != value) {
			t.Errorf("%s: got %v (present: %v), want %v", name, v, ok, value)
		}
	}
}

var absent = math.NaN()

// decide records n decisions of a group, of which granted in ten are grants.
func decide(o *otelmon.Observer, group string, n, granted int) {
	for i := range n {
		decision := "deny"
		if i%10 < granted {
			decision = "grant"
		}
		o.Record(str("group", group), str("decision", decision))
	}
}

func TestMetrics(t *testing.T) {
	const termA = "P(decision=grant | group=A)"
	meters, reader := newMeters()
	r := newRig(t, loanRules, nil, meters, otelmon.WithMonitor("parity", parity))
	wantSeries(t, collect(t, reader), map[string]float64{
		"otelmon.estimate parity": absent, "otelmon.lower parity": 0, "otelmon.upper parity": absent, "otelmon.verdict parity": 0,
		"otelmon.trials parity success " + termA: 0, "otelmon.trials parity lost " + termA: 0, "otelmon.dropped age": 0,
	})

	decide(r.Observer.Observer, "A", 5000, 3)
	decide(r.Observer.Observer, "B", 5000, 6)
	_, open := r.tracer.Start(background, "open")
	defer open.End()
	result := r.Result("parity")
	wantSeries(t, collect(t, reader), map[string]float64{
		"otelmon.estimate parity": 0.5, "otelmon.lower parity": result.Lower, "otelmon.upper parity": result.Upper,
		"otelmon.verdict parity": -1, "otelmon.threshold parity": 0.8, "otelmon.warnings parity": 0,
		"otelmon.trials parity success " + termA: 1500, "otelmon.trials parity failure " + termA: 3500, "otelmon.pending parity " + termA: 1,
	})
}

func TestTwoObserversShareTheGlobalProvider(t *testing.T) {
	reader := sdkmetric.NewManualReader()
	otel.SetMeterProvider(sdkmetric.NewMeterProvider(sdkmetric.WithReader(reader)))
	first := newObserver(t, otelmon.WithSymbols(loanRules...), otelmon.WithMonitor("one", parity))
	newObserver(t, otelmon.WithSymbols(loanRules...), otelmon.WithMonitor("two", parity))
	if err := first.Shutdown(background); err != nil {
		t.Fatal(err)
	}
	wantSeries(t, collect(t, reader), map[string]float64{"otelmon.verdict one": 0, "otelmon.verdict two": 0})
	wantSeries(t, collect(t, reader), map[string]float64{"otelmon.verdict one": absent, "otelmon.verdict two": 0})
}

func TestSeriesStayUnderTheSDKsLimit(t *testing.T) {
	meters, reader := newMeters()
	r := newRig(t, loanRules, nil, meters, otelmon.WithLimits(otelmon.Limits{Groups: 900}),
		otelmon.WithMonitor("each", "P(decision=grant | group=$g) > 0.5"), otelmon.WithMonitor("parity", parity))
	for g := range 800 {
		decide(r.Observer.Observer, strconv.Itoa(g), 1, 1)
	}
	got := collect(t, reader)
	for name := range got {
		if strings.HasSuffix(name, " true") {
			t.Errorf("the SDK folded series into %s", name)
		}
	}
	wantSeries(t, got, map[string]float64{"otelmon.verdict 799 each": 0, "otelmon.trials parity lost P(decision=grant | group=B)": 0})
	if got["otelmon.dropped series"] == 0 {
		t.Error("no series is counted as dropped")
	}
}

// handled gathers what goes to OTel's error handler.
func handled(t *testing.T) func() string {
	var mu sync.Mutex
	var log strings.Builder
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) {
		mu.Lock()
		defer mu.Unlock()
		log.WriteString(err.Error() + "\n")
	}))
	t.Cleanup(func() { otel.SetErrorHandler(otel.ErrorHandlerFunc(func(error) {})) })
	return func() string {
		mu.Lock()
		defer mu.Unlock()
		return log.String()
	}
}

func TestMisspeltSymbolIsLoggedOnce(t *testing.T) {
	log := handled(t)
	meters, reader := newMeters()
	r := newRig(t, loanRules, nil, meters, otelmon.WithMonitor("typo", "P(decision=grnat | group=A) > 0.1"))
	decide(r.Observer.Observer, "A", 1000, 5)
	for range 3 {
		if collect(t, reader)["otelmon.warnings typo"] == 0 {
			t.Error("the metric has no warning")
		}
		r.Advance(time.Minute)
	}
	if got := log(); strings.Count(got, "\n") != 1 || !strings.Contains(got, "decision=grant") {
		t.Errorf("logged %q", got)
	}
}

func TestOnVerdict(t *testing.T) {
	log := handled(t)
	var changes []string // CheckVerdicts orders the calls with this goroutine
	r := newRig(t, loanRules, nil, otelmon.WithMonitor("m", "P(decision=grant | group=$g) >= 0.5", otelmon.Window(time.Hour)),
		otelmon.OnVerdict(func(was markov.Verdict, now markov.Result) {
			changes = append(changes, now.Group+" "+was.String()+" "+now.Verdict.String())
			panic("a secret")
		}))
	for _, granted := range list(9, 9, -1, 1) {
		if granted < 0 {
			r.Advance(2 * time.Hour)
		} else {
			decide(r.Observer.Observer, "A", 500, granted)
		}
		r.CheckVerdicts()
	}
	if got, want := strings.Join(changes, ", "), "A undecided holds, A holds undecided, A undecided violated"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	r.wantDropped("panic", 3)
	if got := log(); !strings.Contains(got, "panicked") || strings.Contains(got, "secret") {
		t.Errorf("logged %q", got)
	}
}

func TestEveryReaderGetsTheFinalValues(t *testing.T) {
	pull, push := sdkmetric.NewManualReader(), sdkmetric.NewManualReader()
	r := newRig(t, loanRules, list(grantA), otelmon.WithMeterProvider(sdkmetric.NewMeterProvider(sdkmetric.WithReader(pull), sdkmetric.WithReader(push))))
	decide(r.Observer.Observer, "A", 10, 5)
	if err := r.Shutdown(background); err != nil {
		t.Fatal(err)
	}
	for _, reader := range list(pull, push) {
		wantSeries(t, collect(t, reader), map[string]float64{"otelmon.estimate " + grantA: 0.5})
	}
}

func TestTrialsGoOnWhenAMonitorTurnsToSampledRequests(t *testing.T) {
	const expr = "P(.* db=ok)"
	meters, reader := newMeters()
	r := newRig(t, list(otelmon.Result("db")), list(expr), meters)
	for i, sampled := range list(false, true, true) {
		r.serve(sampled, func(ctx context.Context) {
			if sampled {
				r.span(ctx, "db", nil)
			}
		})
		wantSeries(t, collect(t, reader), map[string]float64{
			"otelmon.trials " + expr + " failure " + expr: 1, "otelmon.trials " + expr + " success " + expr: float64(i),
		})
	}
	r.want(expr, "2/2 open 0 lost 0")
}

func TestObserversWithOneMonitorNameAreToldApart(t *testing.T) {
	meters, reader := newMeters()
	elsewhere, otherReader := newMeters()
	observe := func(meters otelmon.Option, decision string) *otelmon.Observer {
		o := newObserver(t, meters, otelmon.WithSymbols(otelmon.Attr("decision")), otelmon.WithMonitor("m", "P(decision=grant) > 0.5"))
		for range 200 {
			o.Record(str("decision", decision))
		}
		return o
	}
	first := observe(meters, "grant")
	observe(meters, "deny")
	observe(elsewhere, "deny")
	wantSeries(t, collect(t, reader), map[string]float64{
		"otelmon.verdict m": 1, "otelmon.verdict m 2": -1, "otelmon.dropped late": 0, "otelmon.dropped 2 late": 0,
	})
	wantSeries(t, collect(t, otherReader), map[string]float64{"otelmon.verdict m": -1})

	// A successor carries on the series of the first, and the second keeps its own.
	if err := first.Shutdown(background); err != nil {
		t.Fatal(err)
	}
	observe(meters, "deny")
	collect(t, reader)
	wantSeries(t, collect(t, reader), map[string]float64{"otelmon.verdict m": -1, "otelmon.verdict m 2": -1, "otelmon.verdict m 3": absent})
}
