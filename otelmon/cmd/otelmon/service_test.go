package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/report"
	"github.com/otelmon/otelmon-go/otelmon/otelmonconfig"
	"github.com/otelmon/otelmon-go/otelmon/otelmontest"
)

func TestServiceAndCommandCountAFileAlike(t *testing.T) {
	for name, yaml := range map[string]string{
		"nothing declared": "{}",
		"no rules":         "monitors: [{name: e, expr: P(status=error | route=$g)}, {name: q, expr: 'Q(0.5, sum(duration)) < 90ms', all_time: true}]",
		"rules and keys": `
symbols:
  - {read: request, buckets: [50ms]}
  - {read: result, spans: [charge], as: pay}
  - {attribute: cart, buckets: [50], map: {upto-50: small, over-50: large}}
  - {number: cart, as: value}
sequences: {key: visitor, idle: 1d}
monitors:
  - {name: slow, expr: P(. duration=over-50ms | route=$g), per_request: true, window: 7d}
  - {name: recovers, expr: P(.* pay=ok | pay=error), per_request: true}
  - {name: funnel, expr: P(.* route="/pay" | first route="/cart")}
  - {name: value, expr: E(sum(value) cap 100 | cart=large), per_request: true, all_time: true}
`,
	} {
		t.Run(name, func(t *testing.T) {
			path := file(t, "monitors.yaml", yaml)
			service := otelmontest.New(t, otelmonconfig.File(path))
			traces := shop(t, service)
			var inService []report.ResultJSON
			for _, r := range service.Snapshot().Results {
				inService = append(inService, report.JSON(&r))
			}
			want := settled(inService)
			command := otelmon("", "eval", "--json", "--config", path, traces)
			got := settled(objects[report.ResultJSON](t, command.stdout))
			if len(want) < 3 || !slices.Equal(got, want) {
				t.Errorf("the command has\n%q\nand the service\n%q\n%s", got, want, command.stderr)
			}
		})
	}
}

func settled(results []report.ResultJSON) (lines []string) {
	for _, r := range results {
		lines = append(lines, fmt.Sprintf("%s %s %d/%d %.3g", r.Monitor, r.Group, r.Terms[0].Successes, r.Terms[0].Trials, r.Estimate))
	}
	slices.Sort(lines)
	return lines
}

// shop gives a service traffic, and returns a file of its spans as stdouttrace writes them.
func shop(t *testing.T, service *otelmontest.Observer) string {
	recorder, rng := tracetest.NewSpanRecorder(), rand.New(rand.NewPCG(1, 2))
	tracer := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(service), sdktrace.WithSpanProcessor(recorder)).Tracer("shop")
	finish := func(span trace.Span) {
		if rng.IntN(4) == 0 {
			span.SetStatus(codes.Error, "")
		}
		service.Advance(time.Duration(1+rng.IntN(40)) * time.Millisecond)
		span.End(trace.WithTimestamp(service.Now()))
	}
	for range 300 {
		route := []string{"/cart", "/pay"}[rng.IntN(2)]
		ctx, request := tracer.Start(context.Background(), "POST", trace.WithSpanKind(trace.SpanKindServer), trace.WithTimestamp(service.Now()),
			trace.WithAttributes(attribute.String("http.request.method", "POST"), attribute.String("http.route", route),
				attribute.Int("visitor", rng.IntN(100)), attribute.Int("cart", rng.IntN(100))))
		for range rng.IntN(3) {
			_, charge := tracer.Start(ctx, "charge", trace.WithTimestamp(service.Now()))
			finish(charge)
		}
		finish(request)
	}
	service.Advance(25 * time.Hour) // which ends the visits, as the end of the file does

	var text bytes.Buffer
	for _, span := range tracetest.SpanStubsFromReadOnlySpans(recorder.Ended()) {
		if err := json.NewEncoder(&text).Encode(span); err != nil {
			t.Fatal(err)
		}
	}
	return file(t, "traces.json", text.String())
}
