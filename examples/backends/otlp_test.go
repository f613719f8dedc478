package backends

import (
	"context"
	"net"
	"slices"
	"strings"
	"testing"

	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/receiver/otlpreceiver"
	"go.opentelemetry.io/collector/receiver/receivertest"

	"github.com/otelmon/otelmon-go/examples/internal/exampletest"
)

// checkOTLP gives each run a receiver that speaks only the protocol asked for.
func checkOTLP(t *testing.T, loans string) {
	const prefix = "OTEL_EXPORTER_OTLP_"
	runs := []struct {
		protocol string
		env      string // ADDR stands for the receiver's address
		periodic bool

		sink    *consumertest.MetricsSink
		example *exampletest.Example
	}{
		{protocol: "http", env: prefix + "ENDPOINT=http://ADDR"},
		{protocol: "grpc", env: prefix + "ENDPOINT=http://ADDR " + prefix + "PROTOCOL=grpc OTEL_METRIC_EXPORT_INTERVAL=200", periodic: true},
		{protocol: "http", env: prefix + "METRICS_ENDPOINT=http://ADDR/v1/metrics " + prefix + "PROTOCOL=grpc " + prefix + "METRICS_PROTOCOL=http/protobuf"},
	}
	for i := range runs {
		run := &runs[i]
		var addr string
		addr, run.sink = startReceiver(t, run.protocol)
		run.example = exampletest.Run(t, strings.Fields(strings.ReplaceAll(run.env, "ADDR", addr)+" OTEL_SERVICE_NAME=lender"), loans, "-healthy", "0", "-broken", "0")
	}
	for _, run := range runs {
		run.example.Await(`s +1000 `)
		if run.periodic {
			exampletest.Eventually(t, func() (bool, string) { return len(run.sink.AllMetrics()) > 1, "nothing is pushed while it runs" })
		}
		run.example.Interrupt()
		pushes := run.sink.AllMetrics()
		if len(pushes) == 0 {
			t.Fatalf("nothing was pushed with %s", run.env)
		}
		_, final := run.example.Rows()
		checkLastPush(t, pushes[len(pushes)-1].ResourceMetrics().At(0), final["parity"])
	}
}

// checkLastPush wants the values that the example printed last.
func checkLastPush(t *testing.T, push pmetric.ResourceMetrics, printed exampletest.Row) {
	if resource := push.Resource().Attributes().AsRaw(); resource["service.name"] != "lender" || resource["service.instance.id"] == nil {
		t.Errorf("the resource is %v", resource)
	}
	names, parity := documented(t, "metrics.md", `otelmon\.[a-z_.]+`), map[string]float64{}
	for _, scope := range push.ScopeMetrics().All() {
		for _, m := range scope.Metrics().All() {
			if !strings.HasPrefix(m.Name(), "otelmon.") {
				continue
			}
			if !slices.Contains(names, m.Name()) {
				t.Errorf("%s is not documented", m.Name())
			}
			for _, p := range points(t, m).All() {
				if p.Attributes().AsRaw()["monitor"] == "parity" {
					parity[m.Name()] += p.DoubleValue() + float64(p.IntValue())
				}
			}
		}
	}
	const rounding = 0.00051
	near := func(a, b float64) bool { return a-b < rounding && b-a < rounding }
	lower, upper := parity["otelmon.lower"], parity["otelmon.upper"]
	if !near(lower, printed.Lower) || !near(upper, printed.Upper) || lower > 0.5 || upper < 0.5 || parity["otelmon.trials"] < 1000 {
		t.Errorf("parity was pushed as %v, and printed as %+v", parity, printed)
	}
}

func points(t *testing.T, m pmetric.Metric) pmetric.NumberDataPointSlice {
	if m.Type() == pmetric.MetricTypeGauge {
		return m.Gauge().DataPoints()
	}
	if !m.Sum().IsMonotonic() {
		t.Errorf("%s is neither a gauge nor a counter", m.Name())
	}
	return m.Sum().DataPoints()
}

// startReceiver starts the Collector's OTLP receiver on loopback.
func startReceiver(t *testing.T, protocol string) (addr string, sink *consumertest.MetricsSink) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	// The receiver does not tell which port it got, so find a free one for it.
	probe, err := net.Listen("tcp", "127.0.0.1:0")
	must(err)
	addr, sink = probe.Addr().String(), new(consumertest.MetricsSink)

	factory := otlpreceiver.NewFactory()
	config := factory.CreateDefaultConfig()
	must(confmap.NewFromStringMap(map[string]any{"protocols::" + protocol + "::endpoint": addr}).Unmarshal(config))
	receiver, err := factory.CreateMetrics(t.Context(), receivertest.NewNopSettings(factory.Type()), config, sink)
	must(err)
	must(probe.Close())
	must(receiver.Start(t.Context(), componenttest.NewNopHost()))
	t.Cleanup(func() { must(receiver.Shutdown(context.Background())) })
	return addr, sink
}
