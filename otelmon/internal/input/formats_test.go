package input

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
)

// everything reads all that the formats have in common.
var everything = setup{Format: OTLP, Rules: append([]rules.Rule{
	{Source: rules.Result}, {Source: rules.Resource, Attribute: "service.name"}, {Source: rules.EventName},
	{Source: rules.Duration, After: true},
}, attributes("id", "cached", "amount")...)}

const orderTrace = "order=ok|service.name=shop|id=9007199254740993|charge=error|debit=error|service.name=bank|query=ok|cached=true|duration=upto-100ms|" +
	"declined|amount=12.5|duration=100ms-1s|duration=100ms-1s|refused|duration=over-1s"

func fixtures(tb testing.TB, pattern string) (texts []string) {
	tb.Helper()
	paths, _ := filepath.Glob(filepath.Join("testdata", "order", pattern))
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			tb.Fatal(err)
		}
		texts = append(texts, string(text))
	}
	if texts == nil {
		tb.Fatalf("no file matches %s", pattern)
	}
	return texts
}

func TestOneTraceInEachFormat(t *testing.T) {
	files, _ := os.ReadDir("testdata/order")
	if len(files) < 13 {
		t.Fatalf("only %d files", len(files))
	}
	var want []int64
	for _, ms := range []int64{0, 0, 0, 10, 20, 20, 30, 30, 40, 50, 50, 220, 230, 240, 1500} {
		want = append(want, 1750000000e9+ms*1e6)
	}
	for _, file := range files {
		t.Run(file.Name(), func(t *testing.T) {
			text := fixtures(t, file.Name())[0]
			if f, err := Open("f", strings.NewReader(text), "", ""); err != nil || f.Format != OTLP {
				t.Fatalf("got %+v, %v", f, err)
			}
			got := expect(t, everything, text, []string{orderTrace})
			if !slices.Equal(got.times, want) || got.origins[0].Key != "00f7651916cd43dd8448eb211c80319c" {
				t.Errorf("times %v of %+v", got.times, got.origins[0])
			}
		})
	}
}

func TestAnswersOfTheAPIs(t *testing.T) {
	zipkin, tempo, jaeger := fixtures(t, "zipkin.json")[0], fixtures(t, "tempo.json")[0], fixtures(t, "jaeger.json")[0]
	batches := strings.Replace(tempo, "batches", "resourceSpans", 1)
	for name, text := range map[string]string{
		"Zipkin's list of traces":  "[" + zipkin + "]",
		"Zipkin, twice":            zipkin + zipkin,
		"other spellings of times": strings.NewReplacer(`"duration":10000`, `"duration":9999.99`, "1750000000000000", `"1.75e15"`).Replace(jaeger),
		"Tempo 2":                  `{"trace":` + batches + `,"metrics":{"inspectedBytes":"1"}}`,
		"Jaeger 2":                 `{"result":` + batches + `}`,
		"one trace of Jaeger":      jaeger[strings.Index(jaeger, "[")+1 : strings.LastIndex(jaeger, "]")],
	} {
		t.Run(name, func(t *testing.T) {
			if f, err := Open("f", strings.NewReader(text), "", ""); err != nil || f.Format != OTLP {
				t.Fatalf("got %+v, %v", f, err)
			}
			expect(t, everything, text, []string{orderTrace})
		})
	}
}

func TestSignalsInOneFileOfProtobuf(t *testing.T) {
	text := fixtures(t, "../signals.proto")[0]
	expect(t, names, text, []string{"order|charge|debit|query|declined|refused|mailed"}, "f:1: left out metrics")
	refuse(t, names, strings.NewReader(text[:len(text)-1]), "f: batch 6: the file ends inside a batch")
	refuse(t, names, strings.NewReader(text+"\x00\x00"), "f: batch 7: the file ends inside a batch")
	refuse(t, names, strings.NewReader(text+framed("\n\x05a")), "f: batch 7: not OTLP")
	refuse(t, names, strings.NewReader(framed(zstded(text)[:50])), "f: batch 1: the zstd data is damaged")
}

func TestStandardOutputOfAService(t *testing.T) {
	text := "listening\n" + `{"msg":"hello","traceId":"abc","timestamp":"today"}` + "\n" + fixtures(t, "stdouttrace.json")[0]
	expect(t, everything, text, []string{orderTrace}, "f:2: left out a log line", "f:1: left out a line that is not JSON")
}

func zipkin(id, parent int, service, kind, name string, start int, more string) string {
	return fmt.Sprintf(`{"traceId":"7","id":"%x","parentId":"%x","localEndpoint":{"serviceName":%q},"kind":%q,"name":%q,"timestamp":%d%s}`, id, parent, service, kind, name, start, more)
}

func TestZipkinSpansInAnyOrder(t *testing.T) {
	// The name of each span stands before and after its children.
	opts := setup{Format: OTLP, Rules: []rules.Rule{{Source: rules.Result}, {Source: rules.SpanName, After: true}, {Source: rules.EventName}}}
	list := []string{
		zipkin(1, 0, "shop", "CLIENT", "call", 100, `,"annotations":[{"timestamp":900,"value":"\"wr\":{\"n\":1}"},{"timestamp":901,"value":"ws|{}|0"},{"timestamp":902,"value":"to {x}"}]`),
		zipkin(1, 0, "bank", "SERVER", "try", 200, `,"shared":true`),
		zipkin(1, 0, "bank", "SERVER", "retry", 400, ""), // as old tracers write it
		zipkin(2, 1, "bank", "", "first", 210, ""),
		zipkin(3, 1, "bank", "", "second", 410, ""),
		zipkin(4, 1, "shop", "", "own", 800, ""),
		`{"traceId":"7","id":"3","name":null,"tags":{"error":""},"annotations":null}`,
	}
	const want = "call=ok|try=ok|first=ok|first|try|retry=ok|second=error|second|retry|own=ok|own|wr|ws|to {x}|call"
	for range 2 {
		for range list {
			list = append(list[1:], list[0])
			expect(t, opts, "["+strings.Join(list, ",")+"]", []string{want})
		}
		slices.Reverse(list)
	}
}

func TestJaegerReferences(t *testing.T) {
	reference := func(kind, trace, span string) string {
		return fmt.Sprintf(`{"refType":%q,"traceID":%q,"spanID":%q}`, kind, trace, span)
	}
	text := `{"traceID":"a","processes":null,"spans":[
		{"spanID":"1","operationName":"a","startTime":9,"references":[` + reference("CHILD_OF", "b", "4") + `]},
		{"spanID":"2","operationName":"b","startTime":2,"references":[` + reference("FOLLOWS_FROM", "a", "1") + `]},
		{"spanID":"3","operationName":"d","startTime":3,"parentSpanID":"1","tags":[{"key":"error","value":false}],"logs":null},
		{"spanID":"4","operationName":"c","startTime":4,"references":[` + reference("FOLLOWS_FROM", "a", "3") + "," + reference("CHILD_OF", "a", "2") + `],
		 "tags":[{"key":"otel.status_code","value":"ERROR"},{"key":"otel.dropped_attributes_count","value":2}]}]}`
	opts := setup{Format: OTLP, Rules: append([]rules.Rule{{Source: rules.Result}}, attributes("x")...)}
	expect(t, opts, text, []string{"a=ok|b=ok|c=error|(gap)|d=ok"})
}

func TestBrokenTraces(t *testing.T) {
	var sharing []string
	for i := range maxTwins + 1 {
		sharing = append(sharing, zipkin(1, 0, "a", "", "a", i+1, ""))
	}
	for text, want := range map[string]string{
		"{\"data\":[\n" + `{"spans":[{"spanID":"xyz"}]}]}`:           `f:2: in the Jaeger trace that begins here, "/spans/0/spanID" is no id in hex`,
		`{"data":null,"total":0,"errors":[{"msg":"not found"}]}`:     "no span and no log record",
		`[{"traceId":"1","id":"1","timestamp":"now"}]`:               `"/timestamp" has the wrong type`,
		`[{"traceId":"1","id":"1","timestamp":1750000000000000000}]`: `"/timestamp" has the wrong type or form`,
		`[{"traceId":"1","id":"1","binaryAnnotations":[]}]`:          "version 1 of Zipkin",
		`[{"traceId":"1","id":null}]`:                                "no trace id or no span id",
		strings.Join(sharing, "\n"):                                  "f:101: more than the limit of 100 spans share the id 0000000000000001",
		`{"SpanContext":{},"StartTime":"noon"}`:                      `"/StartTime" has the wrong type or form`,
	} {
		refuse(t, names, strings.NewReader(text), want)
	}
}
