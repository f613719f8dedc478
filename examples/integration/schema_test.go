package integration

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.opentelemetry.io/otel/metric/noop"
	"go.yaml.in/yaml/v3"

	"github.com/otelmon/otelmon-go/internal/testenv"
	"github.com/otelmon/otelmon-go/otelmon"
	"github.com/otelmon/otelmon-go/otelmon/otelmonconfig"
)

// An editor and a service accept and refuse the same files.
func TestSchemaAgreesWithAService(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile(filepath.Join(testenv.Root(), "otelmon", "otelmonconfig", "schema.json"))
	if err != nil {
		t.Fatal(err)
	}
	monitor := func(more string) string {
		return "monitors: [{name: m, expr: P(status=error | route=$g), " + more + "}]"
	}
	files := map[string]bool{
		"": true, "{}": true, "symbols:\nmonitors:\nlimits:\nsequences:\n": true, everyField: true,
		monitor("per_request: false, key: user"): true, "learner: {warmup: -1s}": true,

		"- read: request":                            false,
		"symbol: []":                                 false,
		"symbols: [read: colour]":                    false,
		"symbols: [{as: a}]":                         false,
		"symbols: [{read: name, attribute: a}]":      false,
		"symbols: [{read: name, spans: a}]":          false,
		"symbols: [{attribute: a, other: }]":         false,
		"symbols: [{read: duration, buckets: [1w]}]": false,
		"symbols: [null]":                            false,
		"monitors: {name: m}":                        false,
		"monitors: [{name: m}]":                      false,
		"monitors: [{expr: P(status=ok)}]":           false,
		"limits: {groups: -1}":                       false,
		"limits: {groups: 1.5}":                      false,
		"learner: {cpu_share: 5}":                    false,
		"sequences: {key: a, stream: true}":          false,
		"rules_only: 1":                              false,
		monitor("windw: 1h"):                         false,
		monitor("confidence: 95"):                    false,
		monitor("method: exact"):                     false,
		monitor("key: a, follow_links: true"):        false,
		monitor("key: a, per_request: true"):         false,
	}
	for duration, good := range map[string]bool{
		"7d": true, "1d12h": true, "1.5h": true, "1h30m": true, "90s": true, "0": true,
		"3600": false, "1 h": false, "h": false, "-1h": false, "1y": false, "PT1H": false,
	} {
		files[monitor(fmt.Sprintf("window: %s", duration))] = good
	}
	path := filepath.Join(t.TempDir(), "monitors.yaml")
	for text, good := range files {
		var value any
		if err := yaml.Unmarshal([]byte(text), &value); err != nil {
			t.Fatal(err)
		}
		if err := schema.Validate(value); good != (err == nil) {
			t.Errorf("%s\nthe schema gives %v", text, err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		mon, err := otelmon.New(otelmonconfig.File(path), otelmon.WithMeterProvider(noop.NewMeterProvider()))
		if good != (err == nil) {
			t.Errorf("%s\na service gives %v", text, err)
		}
		if err == nil {
			_ = mon.Shutdown(context.Background())
		}
	}
}

const everyField = `
symbols:
  - {read: request, buckets: [250ms, 2s]}
  - {read: result, spans: [Charge], as: pay, after: true}
  - {attribute: cart.value, as: cart, buckets: [50, 99.5], entry_only: true}
  - {attribute: http.response.status_code, as: code, map: {"200": fine, "404": 4}, other: ""}
  - resource: service.version
  - number: tokens
sequences: {key: visitor.id, idle: 30m, stream: false}
monitors:
  - {name: a, expr: "P(.* pay=ok | pay=error) >= 0.5", window: 7d, confidence: 0.99, key: cart.id, idle: 2h, complete_sequences: true}
  - {name: b, expr: "P(status=error | route=$g) <= 0.01", objective: true, per_request: true}
  - {name: c, expr: "E(sum(tokens) cap 100)", all_time: true, follow_links: true}
  - name: d
    expr: P(pay=ok | pay=error)
    method: bayes
    assume_markov: true
    prior: {named: 2, other: 1, weights: [{from: pay=error, to: pay=ok, weight: 3}]}
limits: {symbols: 900, values_per_key: 90, symbol_bytes: 99, groups: 9, held: 5000, length: 500, age: 5m, remembered: 7000, sequences: 70, series: 700}
learner: {disabled: true, model: m.json, reference: v2, buffer_symbols: 4096, cpu_share: 0.1, anomaly_rate: 0.01, tolerance: 2, warmup: 1m, growth: 7d}
contrast: [region]
rules_only: true
trace_url: https://jaeger.example.com/trace/{trace_id}
storage: file_storage
traces: {wait: 5s, root_wait: 40s, remember: 20m}
metrics_flush_interval: 30s
`
