package connector

import (
	"context"
	"encoding/binary"
	"maps"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/connector"
	"go.opentelemetry.io/collector/connector/connectortest"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
)

const telemetryPrefix = "otelcol_connector_otelmon_"

var componentType = NewFactory().Type()

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// decode reads a connector's settings as a Collector does.
func decode(factory component.Factory, yaml string) (component.Config, error) {
	cfg := factory.CreateDefaultConfig()
	if err := must(must(confmap.NewRetrievedFromYAML([]byte(yaml))).AsConf()).Unmarshal(cfg); err != nil {
		return nil, err
	}
	return cfg, confmap.Validate(cfg)
}

// sink is a metrics pipeline that keeps the latest export.
type sink struct {
	mu      sync.Mutex
	last    pmetric.Metrics
	exports int
	// before, if set, runs first, and its error refuses the export.
	before func(context.Context) error
}

func (*sink) Capabilities() consumer.Capabilities { return consumer.Capabilities{} }

func (s *sink) ConsumeMetrics(ctx context.Context, m pmetric.Metrics) error {
	if s.before != nil {
		if err := s.before(ctx); err != nil {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.last = m
	s.exports++
	return nil
}

func (s *sink) latest() (pmetric.ResourceMetrics, int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.last.ResourceMetrics().At(0), s.exports
}

// points returns the points of a metric that have these attributes, each given
// as key=value.
func (s *sink) points(name string, attrs ...string) (found []pmetric.NumberDataPoint) {
	resource, _ := s.latest()
	for _, m := range resource.ScopeMetrics().At(0).Metrics().All() {
		if m.Name() != "otelmon."+name {
			continue
		}
		var points pmetric.NumberDataPointSlice
		if m.Type() == pmetric.MetricTypeSum {
			points = m.Sum().DataPoints()
		} else {
			points = m.Gauge().DataPoints()
		}
		for _, p := range points.All() {
			if hasAll(p.Attributes(), attrs) {
				found = append(found, p)
			}
		}
	}
	return found
}

func hasAll(have pcommon.Map, want []string) bool {
	for _, pair := range want {
		key, value, _ := strings.Cut(pair, "=")
		if v, ok := have.Get(key); !ok || v.Str() != value {
			return false
		}
	}
	return true
}

// rig is a connector between a traces and a logs pipeline and a sink.
type rig struct {
	*sink
	tb        testing.TB
	traces    connector.Traces
	logs      connector.Logs
	telemetry *componenttest.Telemetry
	log       *observer.ObservedLogs
}

// start runs a connector that exports every second.
func start(tb testing.TB, yaml string) *rig { return startWith(tb, yaml, new(sink)) }

func startWith(tb testing.TB, yaml string, to *sink) *rig {
	tb.Helper()
	r, err := startIn(tb, componenttest.NewNopHost(), "", yaml, to)
	check(err)
	return r
}

// startIn runs the connector of a name in a host, or returns the error of its Start.
func startIn(tb testing.TB, host component.Host, name, yaml string, to *sink) (*rig, error) {
	tb.Helper()
	factory := NewFactory()
	if !strings.Contains(yaml, "metrics_flush_interval") {
		yaml += "\nmetrics_flush_interval: 1s"
	}
	cfg, err := decode(factory, yaml)
	if err != nil {
		tb.Fatal(err)
	}
	r := &rig{sink: to, tb: tb, telemetry: componenttest.NewTelemetry()}
	set := connectortest.NewNopSettings(componentType)
	set.ID = component.NewIDWithName(componentType, name)
	set.TelemetrySettings = r.telemetry.NewTelemetrySettings()
	core, log := observer.New(zap.InfoLevel)
	set.Logger, r.log = zap.New(core), log

	r.traces = must(factory.CreateTracesToMetrics(tb.Context(), set, cfg, to))
	r.logs = must(factory.CreateLogsToMetrics(tb.Context(), set, cfg, to))
	tb.Cleanup(func() {
		r.shutdown()
		check(r.telemetry.Shutdown(context.Background()))
	})
	if err := r.traces.Start(tb.Context(), host); err != nil {
		return nil, err
	}
	return r, r.logs.Start(tb.Context(), host)
}

func (r *rig) shutdown() {
	check(r.traces.Shutdown(context.Background()))
	check(r.logs.Shutdown(context.Background()))
}

// simulate runs a test on a fake clock.
func simulate(t *testing.T, yaml string, test func(*rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(start(t, yaml)) })
}

// pass lets fake time go by, and all that is due happen.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// settled is long enough, by default, for any trace to close and be exported.
const settled = defaultRootWait + 2*time.Second

func (r *rig) value(name string, attrs ...string) float64 {
	r.tb.Helper()
	points := r.points(name, attrs...)
	if len(points) != 1 || points[0].Flags().NoRecordedValue() {
		r.tb.Fatalf("%s%v has %d points, want one with a value", name, attrs, len(points))
	}
	return points[0].DoubleValue() + float64(points[0].IntValue())
}

type trials struct{ Successes, Failures, Pending, Lost, Doubted int }

// trials returns the counts of a monitor with one term.
func (r *rig) trials(monitor string, more ...string) trials {
	r.tb.Helper()
	get := func(name string, attrs ...string) int {
		r.tb.Helper()
		return int(r.value(name, append(append(attrs, more...), "monitor="+monitor)...))
	}
	return trials{get("trials", "outcome=success"), get("trials", "outcome=failure"), get("pending"), get("trials", "outcome=lost"), get("doubted")}
}

func (r *rig) wantTrials(monitor string, want trials) {
	r.tb.Helper()
	if got := r.trials(monitor); got != want {
		r.tb.Errorf("%s has %+v, want %+v", monitor, got, want)
	}
}

func (r *rig) wantDropped(reason string, want float64) {
	r.tb.Helper()
	if got := r.value("dropped", "reason="+reason); got != want {
		r.tb.Errorf("dropped %v for %s, want %v", got, reason, want)
	}
}

// own returns the values of one of the connector's own metrics that are not zero,
// by outcome.
func (r *rig) own(name string) map[string]int64 {
	var points []metricdata.DataPoint[int64]
	switch data := must(r.telemetry.GetMetric(telemetryPrefix + name)).Data.(type) {
	case metricdata.Sum[int64]:
		points = data.DataPoints
	case metricdata.Gauge[int64]:
		points = data.DataPoints
	}
	values := map[string]int64{}
	for _, p := range points {
		if o, _ := p.Attributes.Value("outcome"); p.Value != 0 {
			values[o.AsString()] = p.Value
		}
	}
	return values
}

func (r *rig) wantOwn(name string, want map[string]int64) {
	r.tb.Helper()
	if got := r.own(name); !maps.Equal(got, want) {
		r.tb.Errorf("own metric %s is %v, want %v", name, got, want)
	}
}

// span describes a span. It starts so long after a fixed time, and takes a millisecond.
type span struct {
	trace, id, parent int
	service, name     string
	at                time.Duration
	failed            bool
	attrs             map[string]any
}

var origin = time.Date(2024, 5, 1, 0, 0, 0, 0, time.UTC)

func traceID(n int) (id pcommon.TraceID) {
	binary.BigEndian.PutUint64(id[8:], uint64(n))
	return id
}

func spanID(n int) (id pcommon.SpanID) {
	binary.BigEndian.PutUint64(id[:], uint64(n))
	return id
}

func batchOf(spans ...span) ptrace.Traces {
	batch := ptrace.NewTraces()
	var list ptrace.SpanSlice
	for i, s := range spans {
		if i == 0 || s.service != spans[i-1].service {
			resource := batch.ResourceSpans().AppendEmpty()
			if list = resource.ScopeSpans().AppendEmpty().Spans(); s.service != "" {
				resource.Resource().Attributes().PutStr("service.name", s.service)
			}
		}
		to := list.AppendEmpty()
		to.SetTraceID(traceID(s.trace))
		to.SetSpanID(spanID(s.id))
		to.SetParentSpanID(spanID(s.parent))
		to.SetName(s.name)
		to.SetStartTimestamp(pcommon.NewTimestampFromTime(origin.Add(s.at)))
		to.SetEndTimestamp(pcommon.NewTimestampFromTime(origin.Add(s.at + time.Millisecond)))
		if s.failed {
			to.Status().SetCode(ptrace.StatusCodeError)
		}
		check(to.Attributes().FromRaw(s.attrs))
	}
	return batch
}

// recordsOf makes log records. Each belongs to the span parent, and is an event if
// it has a name.
func recordsOf(records ...span) plog.Logs {
	batch := plog.NewLogs()
	list := batch.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords()
	for _, r := range records {
		to := list.AppendEmpty()
		to.SetTraceID(traceID(r.trace))
		to.SetSpanID(spanID(r.parent))
		to.SetEventName(r.name)
		to.SetTimestamp(pcommon.NewTimestampFromTime(origin.Add(r.at)))
		check(to.Attributes().FromRaw(r.attrs))
	}
	return batch
}

// send and sendRecords pass batches that panic if they are changed.
func (r *rig) send(spans ...span) {
	batch := batchOf(spans...)
	batch.MarkReadOnly()
	check(r.traces.ConsumeTraces(context.Background(), batch))
}

func (r *rig) sendRecords(records ...span) {
	batch := recordsOf(records...)
	batch.MarkReadOnly()
	check(r.logs.ConsumeLogs(context.Background(), batch))
}
