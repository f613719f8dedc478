package input

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
)

// span starts at the second that is its id. more is further JSON members.
func span(trace, id, parent int, name, more string) string {
	return fmt.Sprintf(`{"traceId":"%032x","spanId":"%016x","parentSpanId":"%016x","name":%q,"startTimeUnixNano":"%[2]d000000000"%[5]s}`, trace, id, parent, name, more)
}

func spans(list ...string) string {
	return `{"resourceSpans":[{"scopeSpans":[{"spans":[` + strings.Join(list, ",") + `]}]}]}`
}

func logs(list ...string) string {
	return `{"resourceLogs":[{"scopeLogs":[{"logRecords":[` + strings.Join(list, ",") + `]}]}]}`
}

func user(id string) string {
	return `,"attributes":[{"key":"user","value":{"stringValue":"` + id + `"}}]`
}

func indented(text string) string {
	var b bytes.Buffer
	_ = json.Indent(&b, []byte(text), "", "  ")
	return b.String() + "\n"
}

var names = setup{Format: OTLP, Rules: []rules.Rule{{Source: rules.SpanName}, {Source: rules.EventName}}}

func TestLayoutsOfOTLP(t *testing.T) {
	child, root := spans(span(10, 2, 1, `b"}]\`, "")), spans(span(10, 1, 0, "a", ""))
	for name, c := range map[string]struct {
		text  string
		notes []string
	}{
		"lines":          {text: child + "\n" + root},
		"one line":       {text: child + root},
		"pretty":         {text: indented(child) + indented(root)},
		"array":          {text: indented("[" + child + "," + root + "]")},
		"upper-case ids": {text: child + strings.Replace(root, "0a", "0A", 1)},
		"snake case":     {text: child + strings.NewReplacer("resourceSpans", "resource_spans", "traceId", "trace_id").Replace(root)},
		"other output":   {"// saved today\n" + child + "\n[GIN] 200\n" + root, []string{"f:1: left out a line that is not JSON (and 1 more)"}},
		"joined files":   {text: child + "\n\ufeff" + root},
		"nulls":          {text: child + spans(strings.Replace(span(10, 1, 0, "a", `,"kind":null,"status":null,"events":null,"flags":null`), `"0000000000000000"`, "null", 1))},
		"empty batches":  {text: `{}{"resourceSpans":[]}{"resourceSpans":null}` + child + spans() + root},
		"repeated spans": {child + root + child + child, []string{"left out repeats of spans (2)"}},
		"metrics too":    {child + "\n" + `{"resourceMetrics":[{},{}]}` + root, []string{`f:2: left out "resourceMetrics"`}},
		"unknown field":  {child + "\n" + spans(span(10, 1, 0, "a", `,"staus":{}`)), []string{`f:2: left out the field "staus"`}},
	} {
		t.Run(name, func(t *testing.T) { expect(t, names, c.text, []string{`a|b"}]\`}, c.notes...) })
	}
}

func TestBrokenOTLP(t *testing.T) {
	good := spans(span(1, 1, 0, "a", ""))
	pretty := indented(good)
	for text, want := range map[string]string{
		good + "\n" + good[:70]:                           "f:2: the file ends inside a JSON value",
		good[:70] + "\n" + good:                           "f:1: a JSON string is not closed",
		"[{},\n7]":                                        `f:2: expected a JSON object, and found "7"`,
		strings.Replace(pretty, `"a",`, `"a"`, 1):         "f:12: not valid JSON",
		strings.Replace(pretty, `"a"`, `7`, 1):            "f:11: not valid OTLP",
		strings.Replace(pretty, "scope", "library", 1):    `f:4: the field "librarySpans" is not in OTLP`,
		good + "\n" + spans(`{"name":"a"}`):               "f:2: a span here has no trace id",
		`{"data":[{"traceID":"1","spans":[]}],"total":0}`: "no span and no log record",
		spans(`{"traceId":"W47/95gDgQPSabYzgT/GDA!!"}`):   "f:1: not valid OTLP",
	} {
		refuse(t, names, strings.NewReader(text), want)
	}
}

func TestLogs(t *testing.T) {
	inSpan := fmt.Sprintf(`{"traceId":"%032x","spanId":"%016x","eventName":"paid","timeUnixNano":"3000000000"}`, 1, 1)
	records := logs(inSpan, `{"eventName":"alone"}`, `{"eventName":"too"}`, `{"body":{"stringValue":"text"}}`)
	text := records + spans(span(1, 1, 0, "a", ""), span(1, 2, 1, "b", ""), span(1, 4, 1, "c", ""))
	expect(t, names, text, []string{"a|b|paid|c", "alone", "too"}, "left out log records that have no span here and give no symbol")
	expect(t, samples[OTLP].opts, text, []string{"a|b|c"}, "left out the log records (4)")
	refuse(t, samples[OTLP].opts, strings.NewReader(records), "only log records", "--symbol events")
}

func TestKeyedTraces(t *testing.T) {
	text := spans(
		span(1, 100, 0, "buy", ""), span(1, 101, 100, "pay", user("ann")),
		span(2, 1, 0, "search", user("ann")),
		span(3, 1, 0, "health", ""),
		span(4, 5, 0, "view", user("bob")), span(4, 6, 0, "view", user("ann")),
	) + logs(`{"eventName":"left","timeUnixNano":"7000000000"`+user("bob")+`}`)
	opts := names
	opts.Key = "user"
	const keyless = "a row, a trace or a part of one has no key"
	expect(t, opts, text, []string{"search|view|buy|pay", "view|left"}, keyless)
	opts.Idle = time.Minute
	expect(t, opts, text, []string{"search|view", "buy|pay", "view|left"}, keyless)
	opts.Key = "usr"
	refuse(t, opts, strings.NewReader(text), `has the key "usr"`)

	inZone := func(zone string) string {
		return strings.Replace(user("ann"), "}]", `},{"key":"zone","value":{"stringValue":"`+zone+`"}}]`, 1)
	}
	opts.Key = "user,zone"
	expect(t, opts, spans(span(1, 1, 0, "a", inZone("eu")), span(2, 2, 0, "b", inZone("us")), span(3, 3, 0, "c", inZone("eu")), span(4, 4, 0, "d", user("ann"))),
		[]string{"a|c", "b"}, keyless)
}

func TestWholeFileOfTraces(t *testing.T) {
	opts := names
	opts.Whole = true
	expect(t, opts, spans(span(1, 5, 0, "late", ""), span(2, 1, 0, "early", ""), span(2, 9, 1, "child", "")), []string{"early|child|late"})
}
