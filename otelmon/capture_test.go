package otelmon_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/internal/testenv"
	"github.com/otelmon/otelmon-go/otelmon"
)

func readCapture(t *testing.T, path string) ptrace.Traces {
	f, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = f.Close() }()
	unzipped, err := gzip.NewReader(f)
	if err != nil {
		t.Fatal(err)
	}
	data, err := io.ReadAll(unzipped)
	if err != nil {
		t.Fatal(err)
	}
	traces, err := new(ptrace.JSONUnmarshaler).UnmarshalTraces(data)
	if err != nil {
		t.Fatal(err)
	}
	return traces
}

// recordedIDs gives a span the ids of the recorded one in its context.
type recordedIDs struct{}

func (recordedIDs) NewIDs(ctx context.Context) (trace.TraceID, trace.SpanID) {
	s := ctx.Value(recordedIDs{}).(ptrace.Span)
	return trace.TraceID(s.TraceID()), trace.SpanID(s.SpanID())
}

func (g recordedIDs) NewSpanID(ctx context.Context, _ trace.TraceID) trace.SpanID {
	_, id := g.NewIDs(ctx)
	return id
}

func replay(tracer trace.Tracer, s ptrace.Span) {
	ctx := trace.ContextWithSpanContext(context.WithValue(background, recordedIDs{}, s), trace.NewSpanContext(trace.SpanContextConfig{
		TraceID: trace.TraceID(s.TraceID()), SpanID: trace.SpanID(s.ParentSpanID()), TraceFlags: trace.FlagsSampled,
	}))
	var attrs []attribute.KeyValue
	s.Attributes().Range(func(k string, v pcommon.Value) bool {
		attrs = append(attrs, str(k, v.AsString()))
		return true
	})
	_, span := tracer.Start(ctx, s.Name(), trace.WithSpanKind(trace.SpanKind(s.Kind())),
		trace.WithTimestamp(s.StartTimestamp().AsTime()), trace.WithAttributes(attrs...))
	if s.Status().Code() == ptrace.StatusCodeError {
		span.SetStatus(codes.Error, "")
	}
	span.End(trace.WithTimestamp(s.EndTimestamp().AsTime()))
}

func TestHipsterShopThroughTheSDK(t *testing.T) {
	if testing.Short() {
		t.Skip("the run without -short replays the capture")
	}
	path := testenv.Data(t, "otlp/hipstershop.otlp.jsonl.gz")
	exprs := list(
		"P(status=error | version=v350.10)", "P(status=error | version=v350.9)", "P(.* version=v350.9 | version=v350.10)",
		"P(status=ok status=error | status=ok)", "P(.* status=error)", "P(.{3} END | status=error)",
	)
	r := newRig(t, list(otelmon.Attr("version"), otelmon.Status()), exprs, otelmon.WithKey(otelmon.TraceKey(), 0))
	payments := newRig(t, list(otelmon.Result("grpc.hipstershop.PaymentService/Charge").As("pay")), nil,
		otelmon.RetrySuccess("retry", "pay", 0.5, otelmon.Per(otelmon.TraceKey(), 0))) // each charge is a request of its own
	tracer := r.tracerWith(sdktrace.WithIDGenerator(recordedIDs{}), sdktrace.WithSpanProcessor(payments.Observer))
	for _, resource := range readCapture(t, path).ResourceSpans().All() {
		for _, scope := range resource.ScopeSpans().All() {
			for _, span := range scope.Spans().All() {
				replay(tracer, span)
			}
		}
	}
	r.Advance(time.Minute)
	payments.Advance(time.Minute)
	r.WantCounts(exprs[0], 347, 347)
	r.WantCounts(exprs[1], 0, 116)
	r.WantCounts(exprs[2], 76, 130)
	payments.wantEstimate("retry", 76.0/293)

	args := list("run", "./cmd/otelmon", "eval", "--symbol", "version", "--symbol", "status", "--json", path)
	for _, expr := range exprs {
		args = append(args, "-e", expr)
	}
	out, err := exec.Command("go", args...).Output()
	if err != nil {
		t.Fatal(err)
	}
	lines := json.NewDecoder(bytes.NewReader(out))
	for _, expr := range exprs {
		var line struct {
			Terms []struct{ Successes, Trials int64 }
		}
		if err := lines.Decode(&line); err != nil {
			t.Fatal(err)
		}
		r.WantCounts(expr, line.Terms[0].Successes, line.Terms[0].Trials)
	}
}
