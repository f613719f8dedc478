package otelmon_test

import (
	"context"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/baggage"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

var (
	events    = list(otelmon.EventName())
	byVisitor = otelmon.WithKey(otelmon.AttrKey("visitor"), 30*time.Minute)
)

func visitor(n int) attribute.KeyValue { return attribute.Int("visitor", n) }

func TestKeyedSequenceSettlesEarlyAndEndsWhenIdle(t *testing.T) {
	const expr = "P(.* buy | search)"
	r := newRig(t, events, list(expr), byVisitor)
	r.visit("search", visitor(1))
	r.visit("search", visitor(2))
	r.visit("search buy") // a sequence of its own
	r.Advance(29 * time.Minute)
	r.Emit(background, "buy", str("visitor", "1"))
	r.want(expr, "2/2 open 1 lost 0")
	r.wantDropped("no_key", 1)
	r.Advance(time.Minute)
	r.want(expr, "2/3 open 0 lost 0")

	// The idle time passes with no look in between.
	r.visit("search", visitor(3))
	r.Advance(time.Hour)
	r.visit("buy", visitor(3))
	r.want(expr, "2/4 open 0 lost 0")

	r.visit("search", visitor(4))
	if err := r.Shutdown(background); err != nil {
		t.Fatal(err)
	}
	r.want(expr, "2/4 open 0 lost 1")
}

func TestKeyedRequestsFollowInOrderOfBeginning(t *testing.T) {
	expr := exactly("slow quick")
	r := newRig(t, list(otelmon.SpanName()), list(expr), byVisitor)
	_, slow := r.StartRequest(background, "slow", nil)
	r.Advance(time.Second)
	_, quick := r.StartRequest(background, "quick", nil)
	quick.End(false, visitor(1))
	r.Advance(time.Second)
	r.want(expr, "0/0 open 2 lost 0")
	slow.End(false, visitor(1))
	r.Advance(time.Hour)
	r.want(expr, once)
}

func TestHungRequestHoldsOthersUpNoLongerThanTheReorderWait(t *testing.T) {
	const expr = "P(b | a)"
	r := newRig(t, events, list(expr), byVisitor)
	_, hung := r.StartRequest(background, "hung", nil)
	r.Advance(time.Second)
	r.visit("a b", visitor(1))
	r.Advance(11 * time.Second)
	r.want(expr, "1/1 open 1 lost 0")
	hung.End(false)
}

func TestTraceKeyOrdersByTheWholeTree(t *testing.T) {
	expr := exactly("front call back after")
	r := newRig(t, names, list(expr), otelmon.WithKey(otelmon.TraceKey(), time.Second))
	r.span(background, "front", func(ctx context.Context) {
		r.span(ctx, "call", func(ctx context.Context) {
			remote := trace.ContextWithRemoteSpanContext(background, trace.SpanContextFromContext(ctx))
			r.span(remote, "back", nil, server, trace.WithTimestamp(time.Now().Add(-time.Hour)))
		})
		r.Advance(time.Minute)
		if c := r.counts(expr); c.Failures > 0 {
			t.Error("the trace was closed under its open request")
		}
		r.span(ctx, "after", nil)
	})
	r.Advance(time.Second)
	r.want(expr, once)
}

func TestBaggageKey(t *testing.T) {
	expr := exactly("span emitted GET")
	r := newRig(t, names, list(expr), otelmon.WithKey(otelmon.BaggageKey("session"), time.Minute))
	for _, id := range list("one", "two") {
		bag, _ := baggage.Parse("session=" + id)
		ctx := baggage.ContextWithBaggage(background, bag)
		r.span(ctx, "span", nil)
		r.Emit(ctx, "emitted")
		req := httptest.NewRequest(http.MethodGet, "/", nil)
		req.Header.Set("Baggage", bag.String())
		r.Middleware(http.NotFoundHandler()).ServeHTTP(httptest.NewRecorder(), req)
	}
	r.Advance(time.Minute)
	if c := r.counts(expr); c.Successes != 2 || c.Failures != 0 {
		t.Errorf("got %+v", c)
	}
}

func TestFuncKeySeesLinksAndSplitsABatch(t *testing.T) {
	expr := exactly("send handle store")
	r := newRig(t, list(otelmon.SpanName().In("send", "handle", "store")), list(expr),
		otelmon.WithKey(otelmon.FuncKey(func(s otelmon.Span) string {
			switch s.Name {
			case "send":
				return s.SpanID.String()
			case "handle":
				return s.Links[0].SpanContext.SpanID().String()
			}
			return ""
		}), time.Minute))
	var messages []trace.Link
	for range 3 {
		r.span(background, "send", func(ctx context.Context) { messages = append(messages, trace.LinkFromContext(ctx)) })
	}
	r.span(background, "batch", func(ctx context.Context) {
		for _, m := range messages {
			r.span(ctx, "handle", func(ctx context.Context) { r.span(ctx, "store", nil) }, trace.WithLinks(m))
		}
	})
	r.Advance(time.Minute)
	r.want(expr, "3/3 open 0 lost 0")
}

func TestWithinFailsAtItsAge(t *testing.T) {
	const expr = "P(.* buy within 5m | search)"
	r := newRig(t, events, list(expr), byVisitor)
	for n := range 3 {
		r.visit("search", visitor(n))
	}
	r.Advance(4 * time.Minute)
	r.visit("buy", visitor(0))
	r.want(expr, "1/1 open 2 lost 0")
	r.Advance(2 * time.Minute)
	r.visit("buy", visitor(1))
	r.want(expr, "1/3 open 0 lost 0")

	r = newRig(t, events, list(expr))
	for _, wait := range list(4*time.Minute, 6*time.Minute) {
		ctx, request := r.StartRequest(background, "visit", nil)
		otelmon.Emit(ctx, "search")
		r.Advance(wait)
		otelmon.Emit(ctx, "buy")
		request.End(false)
	}
	r.want(expr, "1/2 open 0 lost 0")
}

func TestStream(t *testing.T) {
	const expr = "P(sky=rain | sky=rain)"
	r := newRig(t, list(otelmon.Attr("sky")), list(expr), otelmon.WithStream())
	r.Record(str("sky", "rain"), str("sky", "rain"))
	r.Advance(1000 * time.Hour)
	r.want(expr, "1/1 open 1 lost 0")
	r.Emit(background, "", str("sky", "rain"))
	r.visit("", str("sky", "sun"))
	r.want(expr, "2/3 open 0 lost 0")
}

func TestRecordIsASequenceOfItsOwn(t *testing.T) {
	expr := exactly("b=1 a=2 b=3")
	for _, opts := range [][]otelmon.Option{nil, {byVisitor}} {
		r := newRig(t, list(otelmon.Attr("a"), otelmon.Attr("b")), list(expr), opts...)
		r.Record(str("b", "1"), str("a", "2"), str("unread", "x"), str("b", "3"), visitor(1))
		r.want(expr, once)
	}
}

// Purchases are seen at once, and leaving only after the idle time.
func TestFunnel(t *testing.T) {
	r := newRig(t, events, nil, byVisitor, otelmon.WithoutLearning(),
		otelmon.Conversion("funnel", "search", "buy", 0.03, otelmon.Window(time.Hour)))
	rng := rand.New(rand.NewPCG(3, 3))
	visitors := 0
	minute := func(rate float64) markov.Result {
		for range 600 {
			visitors++
			id := str("visitor", strconv.Itoa(visitors))
			r.visit("search search", id)
			r.Advance(100 * time.Millisecond)
			if rng.Float64() < rate {
				r.visit("buy", id)
			}
		}
		return r.Result("funnel")
	}
	for m := 1; m <= 100; m++ {
		got := minute(0.05)
		if got.Estimate > 0.2 || got.Lower > 0.05 || got.Upper < 0.05 || m > 65 && (got.Upper-got.Lower > 0.024) {
			t.Fatalf("minute %d: %v", m, got)
		}
	}
	r.WantVerdict("funnel", markov.Holds)
	for range 90 {
		if minute(0).Verdict == markov.Violated {
			return
		}
	}
	t.Errorf("90 minutes after the checkout broke: %v", r.Result("funnel"))
}

func TestSlowKeyedRequests(t *testing.T) {
	const order, inTime = "P(.* buy | search)", "P(.* buy within 5m | search)"
	slowly := func(r *rig, event string, meanwhile func()) {
		var requests []otelmon.Request
		for n := range 300 {
			ctx, request := r.StartRequest(background, "slow", nil)
			otelmon.Emit(ctx, event, visitor(n))
			requests = append(requests, request)
		}
		meanwhile()
		r.Snapshot()
		for _, request := range requests {
			request.End(false)
		}
		r.Advance(time.Hour)
	}
	everyone := func(r *rig, event string, then time.Duration) {
		for n := range 300 {
			r.visit(event, visitor(n))
		}
		r.Advance(then)
	}

	// Later requests pass it after the reorder wait.
	r := newRig(t, events, list(order), byVisitor)
	slowly(r, "search", func() { r.Advance(5 * time.Second); everyone(r, "buy", 15*time.Second) })
	r.WantInside(order, 1)

	// A trial does not fail while it waits for a request that may settle it in time.
	r = newRig(t, events, list(inTime), byVisitor)
	everyone(r, "search", 5*time.Minute-time.Second)
	slowly(r, "buy", func() { r.Advance(8 * time.Second) })
	r.want(inTime, "300/300 open 0 lost 0")

	// After that it fails, and is in doubt from then on.
	r = newRig(t, events, list(inTime), byVisitor)
	everyone(r, "search", 5*time.Minute-time.Second)
	slowly(r, "buy", func() { r.Advance(15 * time.Second); r.WantInside(inTime, 1) })
	r.want(inTime, "0/300 open 0 lost 0")
	r.WantInside(inTime, 1)
}
