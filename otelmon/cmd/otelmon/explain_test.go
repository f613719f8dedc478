package main

import (
	binenc "encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelmon/otelmon-go/otelmon/internal/operations/meshtest"
)

// recording returns a file of OTLP JSON with so many traces.
func recording(t *testing.T, traffic *meshtest.Traffic, n int) string {
	spanID := func(n uint64) (id pcommon.SpanID) {
		binenc.BigEndian.PutUint64(id[:], n)
		return id
	}
	var lines []byte
	for range n {
		trace, batch := traffic.Next(), ptrace.NewTraces()
		for _, s := range trace.Spans {
			resource := batch.ResourceSpans().AppendEmpty()
			resource.Resource().Attributes().PutStr("service.name", s.Service)
			span := resource.ScopeSpans().AppendEmpty().Spans().AppendEmpty()
			span.SetTraceID(trace.ID)
			span.SetSpanID(spanID(s.ID))
			span.SetParentSpanID(spanID(s.Parent))
			span.SetName(s.Name)
			span.SetKind(map[bool]ptrace.SpanKind{true: ptrace.SpanKindClient, false: ptrace.SpanKindServer}[s.Client])
			span.SetStartTimestamp(pcommon.Timestamp(s.Start))
			span.SetEndTimestamp(pcommon.Timestamp(s.End))
		}
		line, err := new(ptrace.JSONMarshaler).MarshalTraces(batch)
		if err != nil {
			t.Fatal(err)
		}
		lines = append(append(lines, line...), '\n')
	}
	return file(t, "traces.jsonl", string(lines))
}

type suspectJSON struct {
	Service, Operation, Change string
	TraceIDs                   []string `json:"trace_ids"`
}

func TestLearnScoreAndExplainTraces(t *testing.T) {
	traffic, dir := meshtest.New(1, 4).Traffic(1), t.TempDir()
	traffic.Cycles, traffic.Gap = true, 5*time.Second
	model, report := filepath.Join(dir, "m.json"), filepath.Join(dir, "r.html")
	normal := recording(t, traffic, 600)
	contains(t, succeed(t, "learn", "-o", model, normal).stdout, "operations")
	drifts := func(name string) bool {
		return slices.ContainsFunc(objects[scoreJSON](t, succeed(t, "score", "--json", "--model", model, name).stdout), func(s scoreJSON) bool { return s.Drift })
	}
	traffic.Now = traffic.Now.Add(5 * time.Hour)
	if morning := recording(t, traffic, 300); drifts(morning) || strings.Contains(succeed(t, "explain", "--model", model, morning).stdout, "Drift came on") {
		t.Error("another hour is drift")
	}

	traffic.Fault, traffic.Faulty = meshtest.Delay, "service-a0"
	incident := recording(t, traffic, 150)
	if !drifts(incident) {
		t.Error("the fault is no drift")
	}
	contains(t, succeed(t, "score", "--model", model, incident).stdout, "Drift came on at sequence", " 1. service-a0  service-a0/method")
	first := objects[suspectJSON](t, succeed(t, "explain", "--json", "--html", report, "--model", model, incident).stdout)[0]
	text, _ := os.ReadFile(incident)
	if first.Service != "service-a0" || !strings.Contains(first.Change, "→ 1") || len(first.TraceIDs) != 3 || !strings.Contains(string(text), first.TraceIDs[0]) {
		t.Errorf("the first suspect is %+v", first)
	}
	page, _ := os.ReadFile(report)
	contains(t, string(page), `class="node marked"`, first.TraceIDs[0], `<a href="#operation-`, `id="operation-`)

	succeed(t, "eval", "-e", `P(.* "GET /page0")`, "--html", report, normal)
	page, _ = os.ReadFile(report)
	contains(t, string(page), "Call graph")

	traffic.OneName = true
	contains(t, succeed(t, "explain", "--model", model, recording(t, traffic, 5)).stderr, "4 of 5 traces begin with") // the first is judged as unnamed
	words := file(t, "a.txt", "a b\n")
	contains(t, otelmon("", "explain", "--model", model, words).stderr, "explain reads traces")
	succeed(t, "learn", "--config", file(t, "c.yaml", "rules_only: true"), "-o", model, normal)
	contains(t, otelmon("", "explain", "--model", model, incident).stderr, "the model has no operations")
}
