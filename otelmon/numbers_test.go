package otelmon_test

import (
	"context"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon"
	"github.com/otelmon/otelmon-go/otelmon/markov"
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
	r.Emit(background, "billed", attribute.Int("tokens", 7))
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

func TestExamplesAreTheMostExtremeAmountsOfTheStretch(t *testing.T) {
	const mean, quantile, least = "E(sum(x) cap 500) <= 50", "Q(0.5, sum(x)) < 198", "E(sum(x) cap 500) >= 150"
	r := newRig(t, list(otelmon.Number("x")), nil, otelmon.WithMonitor(mean, mean, otelmon.Window(time.Hour)),
		otelmon.WithMonitor(quantile, quantile, otelmon.Window(time.Hour)), otelmon.WithMonitor(least, least, otelmon.Window(time.Hour)))
	traces := map[float64]string{}
	run := func(x int) {
		r.span(background, "run", func(ctx context.Context) {
			traces[float64(x)] = trace.SpanContextFromContext(ctx).TraceID().String()
		}, trace.WithAttributes(attribute.Int("x", x)))
		r.Advance(time.Second)
	}
	for x := range 20 {
		run(1000 + x)
	}
	r.Advance(2 * time.Hour)
	for i := range 200 {
		run(i * 37 % 200)
	}
	for monitor, want := range map[string][]float64{mean: {199, 198, 197, 196, 195}, quantile: {199, 198}, least: {0, 1, 2, 3, 4}} {
		var got []float64
		for _, e := range r.Result(monitor).Examples {
			if got = append(got, e.Amount.Value); e.TraceID != traces[e.Amount.Value] {
				t.Errorf("%s: the amount %v has another's trace", monitor, e.Amount)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", monitor, got, want)
		}
	}
}

func TestATimeIsAnExampleWhileItRunsAndOnceWhenItEnds(t *testing.T) {
	const handled = "Q(0.9, time until ack | first received) < 5s"
	r := newRig(t, list(otelmon.EventName()), list(handled), otelmon.WithKey(otelmon.AttrKey("message"), time.Hour))
	want := func(prefixes ...string) {
		t.Helper()
		if got := r.Result(handled).Examples; !slices.EqualFunc(got, prefixes, func(e markov.Example, prefix string) bool { return strings.HasPrefix(e.Amount.String(), prefix) }) {
			t.Errorf("got %v, want %q", got, prefixes)
		}
	}
	r.visit("received", str("message", "a"))
	r.visit("received", str("message", "b"))
	r.Advance(time.Minute)
	want("at least", "at least")
	r.visit("ack", str("message", "a"))
	r.Advance(2 * time.Hour)
	want("never", "60")
}

func TestNumbersOnSpansAloneCountOnlyInSampledRequests(t *testing.T) {
	const tokens, latency = "E(sum(tokens) cap 100)", "E(sum(duration) cap 1s)"
	r := newRig(t, list(otelmon.Entry(), otelmon.Number("tokens")), list(tokens, latency))
	for i := range 40 {
		ctx := unsampledTrace()
		if i%4 == 0 {
			ctx, _ = sdktrace.NewTracerProvider().Tracer("caller").Start(background, "root")
		}
		ctx, request := r.StartRequest(ctx, "ask", nil)
		r.span(ctx, "chat", nil, trace.WithAttributes(attribute.Int("tokens", 50)))
		request.End(false)
	}
	r.wantAmount(tokens, 50)
	r.want(tokens, "10/10 open 0 lost 0")
	r.want(latency, "40/40 open 0 lost 0")
}

func TestARunawayThatIsLostForItsSizeKeepsAMeanFromHolding(t *testing.T) {
	goals := list("E(count(step) cap 20) <= 8", "E(sum(tokens) cap 20) <= 8")
	for _, way := range list("no runaway", "dropped events", "hangs", "too old") {
		r := newRig(t, list(otelmon.EventName(), otelmon.Number("tokens")), goals)
		token := attribute.Int("tokens", 1)
		for i := range 500 {
			ctx, span := r.tracer.Start(background, "run")
			runaway, steps := i%100 == 50 && way != "no runaway", 3
			if runaway {
				steps = 560 // for a mean of 8.57
			}
			for range steps {
				if way == "dropped events" {
					span.AddEvent("step", trace.WithAttributes(token))
				} else {
					otelmon.Emit(ctx, "step", token)
				}
			}
			if !runaway || way == "dropped events" {
				span.End()
			}
		}
		if r.Advance(time.Minute); way == "too old" {
			r.Advance(10 * time.Minute)
		}
		for _, goal := range goals {
			got := r.Result(goal)
			if runaways := way != "no runaway"; (got.Verdict == markov.Holds) == runaways || strings.Contains(strings.Join(got.Warnings, ""), "lost for their size") != runaways {
				t.Errorf("%s, %s: %v with %q", way, goal, got, got.Warnings)
			}
		}
	}
}
