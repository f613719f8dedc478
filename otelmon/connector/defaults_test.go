package connector

import (
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.yaml.in/yaml/v3"

	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// route is a group of the default monitors.
type route struct{ service, path string }

func (r route) group() string { return "service=" + r.service + " route=" + markov.Quote(r.path) }

func (r route) label() string { return "group=" + strconv.Quote(r.group()) }

// hipsterRoutes has the errors and the other requests of some routes, counted apart from otelmon.
var hipsterRoutes = map[route]trials{
	{"frontend", "/product/{id}"}:                                {Failures: 1556},
	{"paymentservice", "grpc.hipstershop.PaymentService/Charge"}: {Successes: 347, Failures: 116},
}

func TestEmptyConfigurationWatchesEachRouteOfEachService(t *testing.T) {
	call := func(s span, kind ptrace.SpanKind, took time.Duration) ptrace.Traces {
		batch := batchOf(s)
		eachSpan(batch, func(s ptrace.Span) {
			s.SetKind(kind)
			s.SetEndTimestamp(s.StartTimestamp() + pcommon.Timestamp(took))
		})
		return batch
	}
	const server, client = ptrace.SpanKindServer, ptrace.SpanKindClient
	get := map[string]any{"http.request.method": "GET"}
	simulate(t, "metrics_flush_interval: 15s", func(r *rig) {
		for i := 1; i <= 200; i++ {
			r.sendAll([]ptrace.Traces{
				call(span{trace: i, id: 1, service: "browser", name: "GET /cart", attrs: get}, client, time.Second),
				call(span{trace: i, id: 2, parent: 1, service: "shop", name: "GET /cart", attrs: get}, server, 400*time.Millisecond),
				call(span{trace: i, id: 3, parent: 2, service: "shop", name: "GET", attrs: get, failed: i%10 == 0}, client, 310*time.Millisecond),
				call(span{trace: i, id: 4, parent: 3, service: "carts", name: "GET /cart", attrs: get, failed: i%10 == 0}, server, 300*time.Millisecond),
				call(span{trace: 1000 + i, id: 1, service: "shop", name: "GET /healthz", attrs: get, failed: true}, server, time.Millisecond),
				call(span{trace: 2000 + i, id: 1, name: "GET /nameless", attrs: get}, server, 20*time.Millisecond),
			})
		}
		pass(3 * settled)
		want := map[route]struct{ errors, latency float64 }{
			{"shop", "/cart"}: {0, 0.4}, {"carts", "/cart"}: {0.1, 0.3}, {"unknown_service", "/nameless"}: {0, 0.02},
		}
		for route, want := range want {
			group := "group=" + route.group()
			errors, latency := r.value("estimate", "monitor=errors", group), r.value("estimate", "monitor=latency", group)
			if errors != want.errors || math.Abs(latency/want.latency-1) > 0.03 {
				t.Errorf("%v has the error rate %v and the latency %v, want %+v", route, errors, latency, want)
			}
		}
		if got := len(r.points("estimate")); got != 2*len(want) {
			t.Errorf("there are %d estimates, so something else passes for a route", got)
		}
		if len(r.points("model.scored")) == 0 {
			t.Error("the learner does not run")
		}
		if warnings := r.log.FilterMessageSnippet("may not mean").All(); len(warnings) > 0 {
			t.Errorf("the log warns: %v", warnings)
		}
	})
}

func TestDefaultRulesAndMonitorsGiveWay(t *testing.T) {
	for settings, want := range map[string]string{
		"":                          "inbound: errors latency",
		"traces: {wait: 3s}":        "inbound: errors latency",
		"symbols: [{read: status}]": "status:",
		"monitors: [{name: shop, expr: 'P(status=error | service=shop route=$g) < 0.01'}]": "inbound: shop",
	} {
		cfg, got := must(decode(NewFactory(), settings)).(*Config), ""
		for _, rule := range cfg.Symbols {
			got += rule.Read + ":"
		}
		for _, m := range cfg.Monitors {
			got += " " + m.Name
		}
		if got != want {
			t.Errorf("%q gives %q, want %q", settings, got, want)
		}
	}
}

// The Collector's print-config shows a configuration in this way.
func TestDefaultConfigurationShowsItsValues(t *testing.T) {
	cfg, conf := NewFactory().CreateDefaultConfig(), confmap.New()
	check(conf.Marshal(cfg))
	for key, want := range map[string]any{
		"traces::wait": "10s", "traces::root_wait": "1m0s", "metrics_flush_interval": "15s", "learner::cpu_share": 0.05,
	} {
		if got := conf.Get(key); got != want {
			t.Errorf("%s is %v, want %v", key, got, want)
		}
	}
	for key, value := range conf.Get("limits").(map[string]any) {
		if value == 0 || value == "0s" {
			t.Errorf("limits::%s shows no value", key)
		}
	}
	again := must(decode(NewFactory(), string(must(yaml.Marshal(conf.ToStringMap())))))
	if diff := cmp.Diff(must(yaml.Marshal(cfg)), must(yaml.Marshal(again))); diff != "" {
		t.Errorf("what is shown reads as another configuration:\n%s", diff)
	}
}

func TestDurationsMayBeInDays(t *testing.T) {
	cfg := must(decode(NewFactory(), `
symbols: [{read: inbound, buckets: [1d]}]
monitors: [{name: m, expr: P(.* status=error), window: 7d}]
learner: {growth: 1d12h}`)).(*Config)
	if window, growth := cfg.Monitors[0].Window.Std(), cfg.Learner.Growth.Std(); window != 168*time.Hour || growth != 36*time.Hour {
		t.Errorf("7d is %v, and 1d12h %v", window, growth)
	}
}

func TestOwnTelemetryIsThatOfTheMetadata(t *testing.T) {
	var described struct {
		Telemetry struct {
			Metrics map[string]struct{ Description, Unit string }
		}
	}
	check(yaml.Unmarshal(must(os.ReadFile("metadata.yaml")), &described))
	if len(described.Telemetry.Metrics) == 0 {
		t.Fatal("metadata.yaml has no metrics")
	}
	simulate(t, "", func(r *rig) {
		for _, name := range slices.Sorted(maps.Keys(described.Telemetry.Metrics)) {
			want := described.Telemetry.Metrics[name]
			if got, err := r.telemetry.GetMetric("otelcol_" + name); err != nil || got.Unit != want.Unit || !strings.HasPrefix(got.Description, want.Description) {
				t.Errorf("%s is %q in %s (%v); run go generate", name, got.Description, got.Unit, err)
			}
		}
	})
}
