package otelmon_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

const mostPay = "P(.* step=paid | first step=cart) >= 0.9"

// step makes a visitor's request, which calls a peer.
func (r *rig) step(who int, step, peer string) {
	r.span(background, "GET /"+step, nil, server, trace.WithAttributes(visitor(who), str("step", step), str("peer.service", peer)))
}

func TestAKeyInASpanNameIsNeitherShownNorSaved(t *testing.T) {
	for name, pause := range map[string]time.Duration{"one visit": time.Second, "many visits": 2 * time.Minute} {
		t.Run(name, func(t *testing.T) {
			per := otelmon.Per(otelmon.AttrKey("visitor"), time.Minute)
			r := newRig(t, list(otelmon.Entry()), list(fewErrors), otelmon.WithMonitor("keyed", fewErrors, per), otelmon.WithLearning(otelmon.Learning{Warmup: -1}))
			for i := range 1500 {
				who := either(i%30 == 0, "secret", fmt.Sprint(i))
				ctx, request := r.StartRequest(background, "visit", nil)
				r.span(ctx, "load cart "+who, nil, trace.WithAttributes(str("visitor", who)))
				r.span(ctx, either(i%30 == 1, "ask acme", "ask bolt"), nil)
				if request.End(i%30 < 2); i%30 == 0 {
					r.Advance(pause)
					_ = r.ForceFlush(background)
				}
			}
			r.Advance(2 * time.Minute)
			_ = r.Learn(background)
			var state strings.Builder
			if err := r.SaveState(&state); err != nil {
				t.Fatal(err)
			}
			w := httptest.NewRecorder()
			r.Handler().ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/?format=json", nil))
			for what, text := range map[string]string{"state": state.String(), "JSON": w.Body.String(), "result": fmt.Sprint(named(r.Result(fewErrors)))} {
				if key, common := strings.Contains(text, "secret"), strings.Contains(text, "ask acme"); key || !common {
					t.Errorf("the %s has the key: %v, and the name that 50 visitors share: %v", what, key, common)
				}
			}
		})
	}
}

func TestABusyFunnelIsContrastedByWholeSequences(t *testing.T) {
	r := newRig(t, list(otelmon.Attr("step")), list(mostPay), otelmon.WithKey(otelmon.AttrKey("visitor"), 2*time.Second), otelmon.WithoutLearning())
	const visitors, lag = 24_000, 1000 // more than are chosen
	for i := range visitors + lag {
		if i < visitors {
			r.step(i, "cart", "shop")
		}
		// All go on to a bank, of which one fails half of them.
		if who := i - lag; who >= 0 {
			r.step(who, either(who%8 == 0, "card", "paid"), either(who%4 == 0, "acme", "bolt"))
		}
		if r.Advance(100 * time.Microsecond); i%500 == 0 {
			_ = r.ForceFlush(background)
		}
	}
	r.Advance(time.Minute)
	got := r.Result(mostPay)
	at := slices.IndexFunc(got.Differences, func(d markov.Difference) bool { return d.Feature == "peer.service=acme" })
	if at < 0 {
		t.Fatalf("%v names %q", got, named(got))
	}
	if d := got.Differences[at]; d.These.Lower > 0.5 || d.These.Upper < 0.5 || d.Rest.Failed > 0 || d.These.Of+d.Rest.Of >= visitors {
		t.Errorf("%v, of %d sequences", d, d.These.Of+d.Rest.Of)
	}
}

func TestAFunnelWithNothingGuiltyNamesNothing(t *testing.T) {
	for _, share := range list(1, 0.3) { // that is sampled
		r := newRig(t, list(otelmon.EventName()), nil, otelmon.WithoutLearning(),
			otelmon.Conversion("funnel", "cart", "paid", 0.5, otelmon.Per(otelmon.AttrKey("visitor"), time.Minute)))
		random := rand.New(rand.NewPCG(1, 1))
		sampled, unsampled := r.tracer, r.tracerWith(sdktrace.WithSampler(sdktrace.NeverSample()))
		step := func(who int, event, route string) {
			ctx, span := either(random.Float64() < share, sampled, unsampled).Start(background, route, server)
			defer span.End()
			ctx, request := r.StartRequest(ctx, route, nil)
			defer request.End(false)
			r.tracer = either(span.IsRecording(), sampled, unsampled)
			r.span(ctx, "query", nil)
			otelmon.Emit(ctx, event, visitor(who))
			r.Advance(time.Millisecond)
		}
		for who := range 3000 {
			if step(who, "cart", "/cart"); random.Float64() < 0.3 {
				if declines := share == 1; declines { // the only way to pay, which sends some back
					step(who, either(who%10 == 0, "cart", "paid"), "/checkout")
				} else {
					step(who, "paid", list("/checkout", "/quick")[who%2])
				}
			}
		}
		r.Advance(2 * time.Minute)
		if got := r.Result("funnel"); got.Verdict != markov.Violated || got.Differences != nil {
			t.Errorf("with %v sampled, %v names %v", share, got, got.Differences)
		}
	}
}
