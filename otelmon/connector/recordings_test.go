package connector

import (
	"bytes"
	"os"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// replay sends each line of one of the command's small recordings as a batch.
func (r *rig) replay(name string) {
	for line := range bytes.Lines(must(os.ReadFile("../cmd/otelmon/testdata/" + name + ".jsonl"))) {
		if bytes.Contains(line, []byte("resourceLogs")) {
			check(r.logs.ConsumeLogs(r.tb.Context(), must(new(plog.JSONUnmarshaler).UnmarshalLogs(line))))
		} else {
			check(r.traces.ConsumeTraces(r.tb.Context(), must(new(ptrace.JSONUnmarshaler).UnmarshalTraces(line))))
		}
	}
}

func TestWhatTheTelemetrySays(t *testing.T) {
	for _, c := range []struct {
		file, settings, expr string
		want                 trials
	}{
		{"span-kind", "symbols: [attribute: span.kind, read: status]", "P(status=error | span.kind=client)", trials{Successes: 12}},
		{"log-severity", "symbols: [resource: service.name, attribute: log.severity]", "P(log.severity=error | service.name=shop)", trials{Successes: 2, Failures: 2}},
		{"key-on-resource", "symbols: [read: name, read: events]\nsequences: {key: session.id, idle: 1m}", "P(.* checkout | first search)", trials{Successes: 12}},
		{"shared-span-id", "symbols: [read: status]", "P(.* status=error)", trials{Successes: 12}},
		{"dropped-events", "symbols: [read: events]", "P(.* done | start)", trials{Successes: 30, Lost: 120}},
		{"missing-root", "symbols: [read: status]", "P(.* status=error)", trials{Failures: 100, Doubted: 20}},
		{"missing-root", "symbols: [read: request]", "P(status=error | route=cart)", trials{Failures: 80, Lost: 20}},
		{"clock-skew", "symbols: [read: name]", "P(.* stock within 1s | order)", trials{Successes: 12}},
		{"slow-worker", "symbols: [read: name, read: events]", "P(.* done within 1s | enqueue)", trials{Failures: 12, Lost: 12}},
	} {
		t.Run(c.file, func(t *testing.T) {
			simulate(t, c.settings+"\nmonitors: [{name: m, expr: '"+c.expr+"'}]", func(r *rig) {
				r.replay(c.file)
				pass(3 * settled)
				r.wantTrials("m", c.want)
			})
		})
	}
}

func TestALateServerSpanWithItsClientsIDIsNoRepeat(t *testing.T) {
	simulate(t, "symbols: [read: status]\nmonitors: [{name: m, expr: 'P(.* status=error)'}]", func(r *rig) {
		line, _, _ := bytes.Cut(must(os.ReadFile("../cmd/otelmon/testdata/shared-span-id.jsonl")), []byte("\n"))
		for _, resource := range must(new(ptrace.JSONUnmarshaler).UnmarshalTraces(line)).ResourceSpans().All() {
			batch := ptrace.NewTraces()
			resource.CopyTo(batch.ResourceSpans().AppendEmpty())
			check(r.traces.ConsumeTraces(t.Context(), batch))
			pass(30 * time.Second)
		}
		r.wantTrials("m", trials{Failures: 1, Doubted: 1})
	})
}
