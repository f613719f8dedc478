package otelmon_test

import (
	"context"
	"math"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon"
)

func (r *rig) wantAmount(monitor string, want float64) {
	r.t.Helper()
	if got := r.Result(monitor).Terms[0].Amounts.Value; math.Abs(got-want) > 1e-9 || math.IsNaN(got) {
		r.t.Errorf("%s: got %v, want %v", monitor, got, want)
	}
}

func TestATrialTakesTheNumbersOfItsSpanWhateverTheOrderOfTheRules(t *testing.T) {
	agent, tokens, late := otelmon.Attr("agent"), otelmon.Number("tokens"), otelmon.Attr("agent").As("late").AfterChildren()
	const whole, below, after = "E(sum(tokens))", "E(sum(tokens) | agent=a)", "E(sum(tokens) | late=a)"
	for _, rules := range list(list(agent, tokens, late), list(late, tokens, tokens, agent)) {
		r := newRig(t, rules, list(whole, below, after))
		r.span(background, "run", func(ctx context.Context) {
			r.span(ctx, "agent", func(ctx context.Context) {
				trace.SpanFromContext(ctx).AddEvent("chunk", trace.WithAttributes(attribute.Float64("tokens", 0.5)))
				r.span(ctx, "chat", nil, trace.WithAttributes(str("tokens", "100")))
			}, trace.WithAttributes(attribute.Int("tokens", 10), str("agent", "a")))
		}, trace.WithAttributes(attribute.Int("tokens", 1000)))
		r.wantAmount(whole, 1110.5)
		r.wantAmount(below, 110.5)
		r.wantAmount(after, 10)
	}
}

func TestEntryGivesTheDuration(t *testing.T) {
	const mean, slowest, until = "E(sum(duration) cap 1s | route=chat)", "Q(0.9, sum(duration)) < 300ms", "E(time until first_token)"
	r := newRig(t, list(otelmon.Entry(), otelmon.EventName()), list(mean, slowest, until))
	for i := range 200 {
		ctx, request := r.StartRequest(background, "chat", nil)
		r.Advance(50 * time.Millisecond)
		otelmon.Emit(ctx, "first_token")
		r.Advance(time.Duration(i%2) * 1950 * time.Millisecond)
		request.End(false)
	}
	r.wantAmount(mean, 0.525)
	r.wantAmount(slowest, 2)
	r.wantAmount(until, 0.05)
	r.want(slowest, "100/200 open 0 lost 0")
	if got := r.Result(mean); got.Cut() != 0.5 {
		t.Errorf("got %v", got)
	}
}

func TestATimeBeginsWithItsRequest(t *testing.T) {
	const until, within = "E(time until answer)", "P(.* answer within 1s)"
	r := newRig(t, list(otelmon.EventName()), list(until, within))
	ctx, request := r.StartRequest(background, "chat", nil)
	r.Advance(3 * time.Second)
	otelmon.Emit(ctx, "answer")
	request.End(false)
	r.wantAmount(until, 3)
	r.want(within, "0/1 open 0 lost 0")
}

func TestANumberChangesNoProbability(t *testing.T) {
	const share, sum = "P(kind=a END)", "E(sum(tokens))"
	r := newRig(t, list(otelmon.Attr("kind").OnEntry(), otelmon.Number("tokens")), list(share, sum))
	few := r.tracerWith(sdktrace.WithRawSpanLimits(sdktrace.SpanLimits{AttributeCountLimit: 1, EventCountLimit: 1, AttributePerEventCountLimit: -1, AttributeValueLengthLimit: -1}))
	for _, spoil := range list(
		func(s trace.Span) { s.SetAttributes(attribute.Int("tokens", -1)) },
		func(s trace.Span) { s.SetAttributes(str("tokens", "many")) },
		func(s trace.Span) { s.SetAttributes(attribute.Float64("tokens", math.Inf(1))) },
		func(s trace.Span) { s.SetAttributes(str("other", "x"), attribute.Int("tokens", 1)) },
		func(s trace.Span) { s.AddEvent("dropped"); s.AddEvent("kept") },
	) {
		ctx, root := few.Start(background, "run", trace.WithAttributes(str("kind", "a")))
		_, child := few.Start(ctx, "chat")
		spoil(child)
		child.End()
		root.End()
	}
	r.Observer.Emit(background, "billed", attribute.Int("tokens", 7))
	r.want(share, "5/5 open 0 lost 0")
	r.want(sum, "1/1 open 0 lost 5")
}

func TestAmountsGatherOverTheRequestsOfAKey(t *testing.T) {
	const revenue, visit = "E(sum(revenue) cap 500 | first search)", "E(time)"
	r := newRig(t, list(otelmon.EventName(), otelmon.Number("revenue")), list(revenue, visit), otelmon.WithKey(otelmon.AttrKey("user"), time.Hour))
	r.visit("search", str("user", "a"))
	r.visit("search", str("user", "b"))
	for range 3 {
		r.Advance(time.Minute)
		r.visit("buy", str("user", "a"), attribute.Int("revenue", 20))
	}
	r.Advance(2 * time.Hour)
	r.wantAmount(revenue, 30)
	r.wantAmount(visit, 90)
}

func TestASumNeedsARuleForItsNumber(t *testing.T) {
	_, err := otelmon.New(otelmon.WithSymbols(otelmon.Attr("tokens")), otelmon.WithMonitor("cost", "E(sum(tokens))"))
	wantError(t, err, "no rule gives the number tokens")
	_, err = otelmon.New(otelmon.WithSymbols(otelmon.Number("tokens").Buckets(1)))
	wantError(t, err, "a number is no symbol")
}

func TestAttributesUnderOneNameAddUp(t *testing.T) {
	const tokens, duration = "E(sum(tokens))", "E(sum(duration))"
	r := newRig(t, list(otelmon.Number("in").As("tokens"), otelmon.Number("out").As("tokens"), otelmon.Entry(), otelmon.Duration()), list(tokens, duration))
	r.span(background, "chat", func(context.Context) {}, trace.WithAttributes(attribute.Int("in", 100), attribute.Int("out", 7)))
	began := time.Now()
	_, span := r.tracer.Start(background, "idle", trace.WithTimestamp(began))
	span.End(trace.WithTimestamp(began.Add(time.Hour)))
	r.wantAmount(tokens, 53.5)
	if got := r.Result(duration).Estimate; math.Abs(got-1800) > 60 {
		t.Errorf("two rules for one duration give a mean of %v s", got)
	}
}
