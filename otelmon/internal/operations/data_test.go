// These tests run on one goroutine, and the race detector would make them take minutes.

//go:build !race

package operations_test

import (
	"bufio"
	"compress/gzip"
	"encoding/binary"
	"encoding/csv"
	"os"
	"slices"
	"testing"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelmon/otelmon-go/internal/testenv"
	"github.com/otelmon/otelmon-go/otelmon/internal/operations"
)

// readTraces reads a file of the faults, which has a trace a line.
func readTraces(tb testing.TB, name string) (traces []operations.Trace) {
	file, err := os.Open(testenv.Data(tb, "faults/"+name))
	check(tb, err)
	defer func() { check(tb, file.Close()) }()
	plain, err := gzip.NewReader(file)
	check(tb, err)
	lines := bufio.NewScanner(plain)
	for lines.Buffer(nil, 1<<24); lines.Scan(); {
		batch, err := new(ptrace.JSONUnmarshaler).UnmarshalTraces(lines.Bytes())
		check(tb, err)
		var trace operations.Trace
		for _, resource := range batch.ResourceSpans().All() {
			service, _ := resource.Resource().Attributes().Get("service.name")
			for _, s := range resource.ScopeSpans().At(0).Spans().All() {
				id, parent := s.SpanID(), s.ParentSpanID()
				trace.ID = s.TraceID()
				trace.Spans = append(trace.Spans, operations.Span{
					Service: service.Str(), Name: s.Name(), Client: s.Kind() == ptrace.SpanKindClient,
					ID: binary.BigEndian.Uint64(id[:]), Parent: binary.BigEndian.Uint64(parent[:]),
					Start: int64(s.StartTimestamp()), End: int64(s.EndTimestamp()),
				})
			}
		}
		traces = append(traces, trace)
	}
	check(tb, lines.Err())
	return traces
}

func TestFiguresOfLabelledFaults(t *testing.T) {
	file, err := os.Open(testenv.Data(t, "faults/labels.csv"))
	check(t, err)
	defer func() { check(t, file.Close()) }()
	labels, err := csv.NewReader(file).ReadAll()
	check(t, err)
	normal, other := readTraces(t, "normal-train.otlp.jsonl.gz"), readTraces(t, "normal-test.otlp.jsonl.gz")
	m := train(t, replay(normal), len(normal))

	found := 0
	for _, label := range labels[1:] {
		traces, w := readTraces(t, label[0]), operations.NewWatcher(m, explaining)
		at, suspect := feed(t, w, replay(traces), len(traces)), firstSuspect(w)
		t.Logf("%s %s: drift after %d of %d; %s: %s", label[1], label[2], at, len(traces), suspect.Name, suspect.Change)
		if found += min(1, at); suspect.Service != label[1] || len(suspect.Traces) == 0 {
			t.Errorf("%s: the suspects are %v", label[0], w.Suspects())
		}
	}
	if found < 9 {
		t.Errorf("drift came on in %d faults, want at least 9", found)
	}

	all, slower := slices.Concat(normal, other), make([]operations.Trace, len(other))
	for i, trace := range other {
		origin := slices.MinFunc(trace.Spans, func(a, b operations.Span) int { return int(a.Start - b.Start) }).Start
		for _, s := range trace.Spans {
			s.Start, s.End = origin+(s.Start-origin)*3/2, origin+(s.End-origin)*3/2
			slower[i].Spans = append(slower[i].Spans, s)
		}
	}
	for name, halves := range map[string][2][]operations.Trace{
		"train, then test": {normal, other}, "test, then train": {other, normal},
		"first half, then second": {all[:1500], all[1500:]}, "second half, then first": {all[1500:], all[:1500]},
		"a tenth, then the rest": {all[:300], all[300:]}, "machines half as slow again": {normal, slower},
	} {
		w := operations.NewWatcher(train(t, replay(halves[0]), len(halves[0])), scoring)
		if at := feed(t, w, replay(slices.Repeat(halves[1], 3)), 3*len(halves[1])); at > 0 {
			t.Errorf("%s: drift at trace %d: %v", name, at, w.Suspects())
		}
	}
}
