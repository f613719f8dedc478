package connector

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.opentelemetry.io/collector/confmap"

	"github.com/otelmon/otelmon-go/otelmon/internal/config"
)

func TestCollectorAndCommandReadAlike(t *testing.T) {
	const yaml = `
symbols:
  - {read: request, buckets: [250ms, 2s]}
  - {read: result, spans: [Charge], as: pay, after: true}
  - {attribute: cart.value, as: cart, buckets: [50, 99.5], entry_only: true}
  - {attribute: http.response.status_code, as: code, map: {200: fine, a.b: dotted}, other: ""}
  - {resource: service.version}
sequences: {key: visitor.id, idle: 30m}
monitors:
  - {name: recovery, expr: "P(.* pay=ok | pay=error) >= 0.5", window: 1h, confidence: 0.99}
  - {name: prior, expr: "P(pay=ok | pay=error)", method: bayes, assume_markov: true, prior: {named: 2, other: 1, weights: [{from: pay=error, to: pay=ok, weight: 3}]}}
limits: {symbols: 900, values_per_key: 90, symbol_bytes: 99, groups: 9, held: 5000, length: 500, age: 5m, remembered: 7000, sequences: 70, series: 700}
traces: {wait: 5s, root_wait: 40s, remember: 20m}
learner: {disabled: true, model: m.json, reference: v2, buffer_symbols: 4096, cpu_share: 0.1, anomaly_rate: 0.01, tolerance: 2, warmup: -1s, growth: 2h}
metrics_flush_interval: 30s
storage: file_storage/otelmon
`
	collector := must(decode(NewFactory(), yaml)).(*Config)
	if diff := cmp.Diff(must(config.Read(strings.NewReader(yaml))), (*config.Config)(collector)); diff != "" {
		t.Error(diff)
	}
}

func TestBadConfigurations(t *testing.T) {
	const rule = "symbols: [{read: status}]\n"
	for _, c := range []struct{ yaml, want string }{
		{"monitors: [{name: m, expr: P(pay=ok)}]", "pay"},
		{"traces: {remember: a week}", "a week"},
		{rule + "storage: /var/lib/otelmon", "the name of a storage extension"},
		{rule + "wiat: 10s", "wiat"},
		{"symbols: [{read: colour}]", `symbols, entry 1: read is "colour"`},
		{rule + "monitors: [{name: m, expr: P(status=error}]", "expected"},
		{rule + "monitors: [{name: m, expr: P(colour=red)}]", "colour"},
		{rule + "monitors: [{expr: P(status=error)}]", "name is missing"},
		{rule + "monitors: [{name: m, expr: P(status=error), window: 3600}]", "window"},
		{rule + "traces: {wait: 10}", "traces::wait is 10ns"},
		{rule + "traces: {wait: -1s}", "traces::wait is -1s"},
		{rule + "traces: {remember: 100000h}", "traces::remember"},
		{rule + "traces: {wait: 30s, root_wait: 20s}", "shorter than traces::wait"},
		{rule + "limits: {age: 30s}", "shorter than traces::root_wait"},
		{rule + "limits: {held: -1}", "limits::held is -1"},
		{rule + "limits: {remembered: 2000000000}", "limits::remembered"},
		{rule + "sequences: {key: user, idle: 1800}", "sequences::idle is 1.8µs"},
		{rule + "learner: {cpu_share: 5}", "learner: "},
		{rule + "metrics_flush_interval: 15", "metrics_flush_interval"},
		{"symbols: [{attribute: user}]\nsequences: {key: user}", "would reach metrics"},
	} {
		if _, err := decode(NewFactory(), c.yaml); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s\ngives %v, want an error with %q", c.yaml, err, c.want)
		}
	}
}

func TestLongWaitRaisesTheDefaultsAboveIt(t *testing.T) {
	if _, err := decode(NewFactory(), failing+"traces: {wait: 1h}"); err != nil {
		t.Error(err)
	}
}

func TestManualsConfigurationsAreValid(t *testing.T) {
	manual := must(os.ReadFile("../../docs/collector.md"))
	blocks := regexp.MustCompile("(?s)```yaml\n(connectors:\n  otelmon.*?)```").FindAllSubmatch(manual, -1)
	if len(blocks) == 0 {
		t.Fatal("the manual has no configuration")
	}
	for _, block := range blocks {
		cfg := new(Config)
		settings := must(must(must(confmap.NewRetrievedFromYAML(block[1])).AsConf()).Sub("connectors::otelmon"))
		check(settings.Unmarshal(cfg))
		if err := cfg.Validate(); err != nil {
			t.Errorf("%s\n%v", block[1], err)
		}
	}
}
