package config

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

const everything = `
symbols:
  - attribute: applicant.age
    as: age
    buckets: [17, 64.5]
    map: {upto-17: minor, invalid: ""}
    entry_only: true
  - attribute: http.response.status_code
    map: {200: fine}
    other: odd
  - resource: service.version
  - read: name
  - read: events
  - {read: result, spans: [Charge], as: pay, after: true}
  - {read: status}
  - {read: route}
  - {read: duration, buckets: [5ms]}
  - {read: request, buckets: [250ms, 2s]}
  - {read: inbound, buckets: [1s]}
sequences: {key: visitor.id, idle: 30m}
monitors:
  - name: pays
    expr: P(pay=ok | age=minor) >= 0.9
    method: bayes
    confidence: 0.99
    assume_markov: true
    window: 1h
    prior:
      named: 2
      other: 0.5
      weights:
        - {from: age=minor, to: pay=ok, weight: 9}
  - {name: users, expr: P(.* pay=ok), key: user.id, all_time: true}
  - {name: traces, expr: P(.* pay=ok) > 0.9, per_request: true, objective: true}
  - {name: slow, expr: P(.* pay=ok), idle: 1h}
limits: {symbols: 500, values_per_key: 50, symbol_bytes: 64, groups: 5}
`

func compile(t *testing.T, text string) (*Config, engine.Config) {
	t.Helper()
	c, err := Read(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	compiled, err := c.Engine()
	if err == nil {
		err = compiled.Validate()
	}
	if err != nil {
		t.Fatal(err)
	}
	return c, compiled
}

func TestEveryField(t *testing.T) {
	c, got := compile(t, everything)
	wantRules := append([]rules.Rule{
		{Source: rules.Attr, Attribute: "applicant.age", Key: "age", Bounds: []float64{17, 64.5}, Map: map[string]string{"upto-17": "minor", "invalid": ""}, EntryOnly: true},
		{Source: rules.Attr, Attribute: "http.response.status_code", Map: map[string]string{"200": "fine"}, Other: new("odd")},
		{Source: rules.Resource, Attribute: "service.version"},
		{Source: rules.SpanName},
		{Source: rules.EventName},
		{Source: rules.Result, Spans: []string{"Charge"}, Key: "pay", After: true},
		{Source: rules.Status},
		{Source: rules.Route},
		{Source: rules.Duration, Bounds: []float64{5e6}},
	}, rules.Request(250*time.Millisecond, 2*time.Second)...)
	wantRules = append(wantRules, rules.Inbound([]float64{1e9})...)
	wantSpecs := []markov.Spec{{
		Name: "pays", Expr: "P(pay=ok | age=minor) >= 0.9", Method: markov.Bayes, Confidence: 0.99, AssumeMarkov: true, Window: time.Hour,
		Prior: &markov.Prior{Named: 2, Other: 0.5, Weights: map[string]map[string]float64{"age=minor": {"pay=ok": 9}}},
	}, {Name: "users", Expr: "P(.* pay=ok)", AllTime: true}, {Name: "traces", Expr: "P(.* pay=ok) > 0.9", Objective: true}, {Name: "slow", Expr: "P(.* pay=ok)"}}
	wantPer := []*engine.Sequences{nil, {Key: rules.KeyRule{Attribute: "user.id"}}, {}, {Key: rules.KeyRule{Attribute: "visitor.id"}, Idle: time.Hour}}
	wantLimits := engine.Limits{Limits: symbol.Limits{Symbols: 500, ValuesPerKey: 50, SymbolBytes: 64}, Groups: 5}
	var specs []markov.Spec
	var per []*engine.Sequences
	for _, m := range got.Monitors {
		specs, per = append(specs, m.Spec), append(per, m.Per)
	}
	if diff := cmp.Diff(wantRules, got.Rules) + cmp.Diff(wantSpecs, specs) + cmp.Diff(wantPer, per) + cmp.Diff(wantLimits, got.Limits); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if got.Default.Key.Attribute != "visitor.id" || c.Sequences.Idle.Std() != 30*time.Minute {
		t.Errorf("sequences: %+v, %+v", got.Default, c.Sequences)
	}

	// A field that is added to a rule or a monitor must be added here too.
	for _, list := range []any{got.Rules, specs, []markov.Prior{*specs[0].Prior}} {
		values := reflect.ValueOf(list)
		for field := range values.Type().Elem().Fields() {
			set := field.Type.Kind() == reflect.Func || field.Name == "OrResource" // which is for --symbol
			for _, v := range values.Seq2() {
				set = set || !v.FieldByIndex(field.Index).IsZero()
			}
			if !set {
				t.Errorf("no configuration sets %s.%s", values.Type().Elem(), field.Name)
			}
		}
	}
}

func TestTagsAgree(t *testing.T) {
	var check func(reflect.Type)
	check = func(typ reflect.Type) {
		switch typ.Kind() {
		case reflect.Slice, reflect.Pointer:
			check(typ.Elem())
		case reflect.Struct:
			for field := range typ.Fields() {
				if tag := field.Tag.Get("yaml"); tag == "" || tag != field.Tag.Get("mapstructure") {
					t.Errorf("%s.%s has the tags %s", typ, field.Name, field.Tag)
				}
				check(field.Type)
			}
		default:
		}
	}
	check(reflect.TypeFor[Config]())
}

func TestCollectorFile(t *testing.T) {
	_, got := compile(t, "\ufeffreceivers: {otlp: }\r\n"+`
connectors:
  spanmetrics: {}
  otelmon/loans:
    symbols: [attribute: group, attribute: decision]
    monitors:
      - &first {name: a, expr: P(decision=grant | group=$$g)}
      - {<<: *first, name: b}
`)
	if len(got.Monitors) != 2 || got.Monitors[1].Name != "b" || got.Monitors[1].Expr != "P(decision=grant | group=$g)" {
		t.Errorf("specs %+v", got.Monitors)
	}
}

func TestErrors(t *testing.T) {
	for text, want := range map[string]string{
		"":                                      "the file is empty",
		"symbols: [":                            "line 1",
		"- a":                                   "line 1: the configuration must be a mapping",
		"symbol: []":                            `line 1: the configuration has no field "symbol"; its fields are contrast, learner, limits, metrics_flush_interval, monitors, rules_only, sequences, storage, symbols, trace_url, traces`,
		"symbols:\n- read: name\n  span: [a]":   `line 3: an entry of symbols has no field "span"`,
		"symbols: [group]":                      "an entry of symbols must be a mapping with fields among after, as, attribute",
		"symbols:\n-\n- read: name":             "line 2: an entry of symbols is empty",
		"symbols: [{read: name, spans: a}]":     "spans must be a list",
		"symbols: [{attribute: a, other: }]":    "other has no value",
		"symbols: [{read: name, read: status}]": "already defined",
		"symbols: [{read: names}]":              `symbols, entry 1: read is "names"`,
		"symbols: [{read: name, attribute: a}]": "exactly one of",
		"symbols: [{read: request, as: a}]":     "request gives several keys",
		"sequences: {key: a, idle: 30}":         "idle must be a duration",
		"sequences: {idle: 30m}":                "idle needs a key",
		"sequences: {key: a, stream: true}":     "cannot have a key",
		"limits: {groups: 1.5}":                 "groups must be a whole number",
		"limits: {groups: -1}":                  "negative",
		"limits: {}\n---\nlimits: {}":           "line 2: a second YAML document",
		"connectors: {otelmon: , otelmon/b: }":  "2 otelmon connectors",
		"monitors: [{expr: P(a)}]":              "monitors, entry 1: name is missing",

		"symbols: [read: request, {attribute: a, buckets: [2, 1]}]":         "symbols, entry 2: bucket bounds must be finite and rise",
		"symbols: [{read: duration, buckets: [100]}]":                       `the bucket "100" is not a duration`,
		"monitors: [{name: a, expr: P(a)}, {name: a, expr: P(b)}]":          `entry 2: an earlier monitor is named "a"`,
		"monitors: [{name: a, expr: P(a), method: wald}]":                   "wald",
		"monitors: [{name: a, expr: P(a), confidence: 95}]":                 "confidence",
		"symbols: [attribute: a]\nmonitors: [{name: m, expr: P(b=1)}]":      "b=1",
		"symbols: [read: status]\nmonitors: [{name: m, expr: P(status=x)}]": "no rule gives status=x",
	} {
		if _, err := Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
	if _, err := Read(strings.NewReader(strings.Repeat("#", MaxBytes+1))); err == nil || !strings.Contains(err.Error(), "limit of 4 MiB") {
		t.Errorf("a large file: got %v", err)
	}
}
