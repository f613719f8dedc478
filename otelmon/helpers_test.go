package otelmon_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"go.opentelemetry.io/otel/attribute"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	"go.uber.org/goleak"

	"github.com/otelmon/otelmon-go/otelmon"
	"github.com/otelmon/otelmon-go/otelmon/markov"
	"github.com/otelmon/otelmon-go/otelmon/otelmontest"
)

// Every test thereby checks that Shutdown leaves no goroutine.
func TestMain(m *testing.M) { goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("os/signal.loop")) }

var (
	background = context.Background()
	server     = trace.WithSpanKind(trace.SpanKindServer)
	str        = attribute.String
)

// rig is an observer on a fake clock, behind the real SDK.
type rig struct {
	*otelmontest.Observer
	t      testing.TB
	tracer trace.Tracer
}

// newRig names each monitor by its expression.
func newRig(t testing.TB, rules []otelmon.Rule, exprs []string, opts ...otelmon.Option) *rig {
	t.Helper()
	opts = append([]otelmon.Option{otelmon.WithSymbols(rules...)}, opts...)
	for _, expr := range exprs {
		opts = append(opts, otelmon.WithMonitor(expr, expr))
	}
	r := &rig{Observer: otelmontest.New(t, opts...), t: t}
	r.tracer = r.tracerWith()
	return r
}

func (r *rig) tracerWith(opts ...sdktrace.TracerProviderOption) trace.Tracer {
	return sdktrace.NewTracerProvider(append(opts, sdktrace.WithSpanProcessor(r.Observer))...).Tracer("test")
}

func unsampledTrace() context.Context {
	ctx, _ := sdktrace.NewTracerProvider(sdktrace.WithSampler(sdktrace.NeverSample())).Tracer("test").Start(background, "root")
	return ctx
}

func list[T any](items ...T) []T { return items }

// span runs body inside a span.
func (r *rig) span(ctx context.Context, name string, body func(context.Context), opts ...trace.SpanStartOption) {
	ctx, span := r.tracer.Start(ctx, name, opts...)
	if body != nil {
		body(ctx)
	}
	span.End()
}

// visit makes a request without a tracer, with an event for each word.
func (r *rig) visit(words string, attrs ...attribute.KeyValue) {
	ctx, request := r.StartRequest(background, "visit", nil)
	for word := range strings.FieldsSeq(words) {
		otelmon.Emit(ctx, word)
	}
	request.End(false, attrs...)
}

func (r *rig) counts(monitor string) markov.Counts {
	r.t.Helper()
	return r.Result(monitor).Terms[0].Counts
}

// want checks a monitor's first term, as "successes/settled open lost".
func (r *rig) want(monitor, want string) {
	r.t.Helper()
	c := r.counts(monitor)
	if got := fmt.Sprintf("%d/%d open %d lost %d", c.Successes, c.Successes+c.Failures, c.Pending, c.Lost); got != want {
		r.t.Errorf("%s: got %s, want %s", monitor, got, want)
	}
}

func (r *rig) wantDropped(reason string, want int64) {
	r.t.Helper()
	if got, ok := r.Snapshot().Dropped[reason]; !ok || got != want {
		r.t.Errorf("dropped for %s: got %d, want %d", reason, got, want)
	}
}

// exactly is the term that succeeds on one sequence alone.
func exactly(symbols string) string { return "P(" + symbols + " END)" }

const once = "1/1 open 0 lost 0"

func get(h http.Handler, target string) {
	h.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, target, nil))
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}
