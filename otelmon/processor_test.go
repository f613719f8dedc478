package otelmon_test

import (
	"context"
	"math/rand/v2"
	"net/http"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.opentelemetry.io/otel/attribute"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

var names = list(otelmon.SpanName(), otelmon.EventName())

func TestRequestWaitsForItsChildren(t *testing.T) {
	expr := exactly("root slow grandchild")
	r := newRig(t, names, list(expr))
	ctx, root := r.tracer.Start(background, "root")
	ctx, slow := r.tracer.Start(ctx, "slow")
	root.End()
	r.want(expr, "0/0 open 1 lost 0")
	r.span(ctx, "grandchild", nil)
	slow.End()
	r.want(expr, once)
}

func TestRequestsInFlightWidenEveryTerm(t *testing.T) {
	const expr = "P(b | a) >= 0.9"
	r := newRig(t, names, list(expr))
	var hung []trace.Span
	for range 1000 {
		r.visit("a b")
		_, span := r.tracer.Start(background, "a")
		hung = append(hung, span)
	}
	r.want(expr, "1000/1000 open 1000 lost 0")
	r.WantInside(expr, 0.5)
	for _, span := range hung {
		span.End()
	}
	r.WantVerdict(expr, markov.Violated)
}

func TestEntrySpans(t *testing.T) {
	expr := exactly("job step")
	run := func(r *rig, opts ...trace.SpanStartOption) {
		ctx, loop := r.tracer.Start(background, "loop")
		for range 3 {
			r.span(ctx, "job", func(ctx context.Context) { r.span(ctx, "step", nil) }, opts...)
		}
		r.want(expr, "3/3 open 1 lost 0")
		loop.End()
	}
	run(newRig(t, names, list(expr)), server)
	run(newRig(t, names, list(expr)), trace.WithSpanKind(trace.SpanKindConsumer))
	run(newRig(t, names, list(expr)), trace.WithNewRoot())
	run(newRig(t, names, list(expr), otelmon.WithEntrySpans(func(s sdktrace.ReadOnlySpan) bool { return s.Name() == "job" })))
}

func TestParentOfAnotherProviderIsMissing(t *testing.T) {
	r := newRig(t, names, list(exactly("child")))
	ctx, parent := sdktrace.NewTracerProvider().Tracer("other").Start(background, "parent")
	r.span(ctx, "child", nil)
	parent.End()
	r.want(exactly("child"), once)
}

func TestEmitJoinsARequestOfSpans(t *testing.T) {
	expr := exactly("root one child two")
	r, other := newRig(t, names, list(expr)), newRig(t, names, list(expr))
	r.span(background, "root", func(ctx context.Context) {
		otelmon.Emit(ctx, "one")
		r.span(ctx, "child", func(ctx context.Context) { otelmon.Emit(ctx, "two") })
		if events := trace.SpanFromContext(ctx).(sdktrace.ReadOnlySpan).Events(); len(events) > 0 {
			t.Errorf("Emit wrote to the trace: %v", events)
		}
	})
	otelmon.Emit(background, "nowhere")
	r.want(expr, once)
	other.want(expr, "0/0 open 0 lost 0")
}

func TestOnEndLeavesSharedSlicesAlone(t *testing.T) {
	r := newRig(t, list(otelmon.Attr("b"), otelmon.Attr("a"), otelmon.Entry()), nil)
	attrs := list(str("z", "1"), str("a", "2"), str("b", "3"))
	ctx, span := r.tracer.Start(background, "root", server, trace.WithAttributes(attrs...))
	_, request := r.StartRequest(ctx, "root", nil)
	request.End(false, str("a", "the middleware's"))
	span.End()
	got := span.(sdktrace.ReadOnlySpan).Attributes()
	if !slices.Equal(got, attrs) || slices.ContainsFunc(got[len(got):cap(got)], attribute.KeyValue.Valid) {
		t.Errorf("the span now has %v", got[:cap(got)])
	}
}

func TestWhatTheSDKDropsIsLost(t *testing.T) {
	const expr = "P(.* bought | root)"
	r := newRig(t, append(list(otelmon.Attr("late")), names...), list(expr))
	r.span(background, "root", func(ctx context.Context) {
		span := trace.SpanFromContext(ctx)
		span.AddEvent("bought")
		for range sdktrace.DefaultEventCountLimit {
			span.AddEvent("noise")
		}
	})
	limits := sdktrace.NewSpanLimits()
	limits.AttributeCountLimit = 1
	_, span := r.tracerWith(sdktrace.WithRawSpanLimits(limits)).Start(background, "other", trace.WithAttributes(str("a", "1"), str("late", "2")))
	span.End()
	if c := r.counts(expr); c.Failures > 0 || c.Lost < 2 {
		t.Errorf("got %+v", c)
	}
	r.wantDropped("incomplete", 2)
}

func TestUnsampledSpansNeedAlwaysRecordOutermost(t *testing.T) {
	caller := trace.ContextWithRemoteSpanContext(background, trace.NewSpanContext(trace.SpanContextConfig{
		TraceID: trace.TraceID{1}, SpanID: trace.SpanID{1}, Remote: true,
	}))
	for want, samplers := range map[string][]sdktrace.Sampler{
		"0/0 open 0 lost 0": {sdktrace.ParentBased(sdktrace.AlwaysSample()), sdktrace.ParentBased(sdktrace.AlwaysRecord(sdktrace.NeverSample()))},
		once:                {sdktrace.AlwaysRecord(sdktrace.ParentBased(sdktrace.NeverSample()))},
	} {
		for _, sampler := range samplers {
			r := newRig(t, names, list(exactly("root")))
			_, span := r.tracerWith(sdktrace.WithSampler(sampler)).Start(caller, "root")
			span.End()
			r.want(exactly("root"), want)
		}
	}
}

// Each request is a random tree that its number decides, through the middleware,
// the processor or both.
func TestInterleavedRequestsCountAsInSeries(t *testing.T) {
	const workers, each = 64, 40
	exprs := list("P(b | a)", "P(.* c | a)", "P([^c]* END | b b)", "P(. a)", "P(c | first a)", "P(a | w=$g)")
	var grow func(r *rig, ctx context.Context, rng *rand.Rand, depth int)
	grow = func(r *rig, ctx context.Context, rng *rand.Rand, depth int) {
		for range rng.IntN(4 - depth) {
			runtime.Gosched()
			r.span(ctx, string(rune('a'+rng.IntN(3))), func(ctx context.Context) { grow(r, ctx, rng, depth+1) },
				trace.WithAttributes(attribute.Int("w", rng.IntN(3))))
		}
	}
	request := func(r *rig, n int) {
		rng := rand.New(rand.NewPCG(2, uint64(n)))
		body := func(ctx context.Context) { grow(r, ctx, rng, 0); otelmon.Emit(ctx, "c") }
		if n%2 == 0 {
			r.span(background, "a", body)
			return
		}
		get(r.Middleware(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) { r.span(req.Context(), "b", body, server) })), "/")
	}
	terms := func(r *rig) (all []markov.TermResult) {
		r.Advance(time.Hour)
		for _, result := range r.Snapshot().Results {
			all = append(all, result.Terms...)
		}
		return all
	}

	for name, opts := range map[string][]otelmon.Option{"requests": nil, "traces": {otelmon.WithKey(otelmon.TraceKey(), 0)}} {
		rules := append(slices.Clone(names), otelmon.Attr("w"))
		serial, parallel := newRig(t, rules, exprs, opts...), newRig(t, rules, exprs, opts...)
		for n := range workers * each {
			request(serial, n)
		}
		var wg sync.WaitGroup
		for w := range workers {
			wg.Go(func() {
				for n := range each {
					request(parallel, w*each+n)
				}
			})
		}
		wg.Wait()
		want := terms(serial)
		if c := want[3].Counts; c.Successes+c.Failures != workers*each || want[0].Successes == 0 {
			t.Errorf("%s: in series there are %+v", name, want)
		}
		if diff := cmp.Diff(want, terms(parallel)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestShutdownLosesWhatIsOpen(t *testing.T) {
	const expr = "P(.* b)"
	r := newRig(t, names, list(expr))
	r.span(background, "b", nil)
	_, open := r.tracer.Start(background, "b")
	for range 2 {
		if err := r.Shutdown(background); err != nil {
			t.Fatal(err)
		}
	}
	open.End()
	r.span(background, "b", nil)
	r.visit("b")
	r.want(expr, "1/1 open 0 lost 1")
	r.wantDropped("shutdown", 1)
}
