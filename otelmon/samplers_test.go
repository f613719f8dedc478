package otelmon_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/codes"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// seededIDs makes a test's sampling the same in every run.
type seededIDs struct{ *rand.Rand }

func (g seededIDs) NewIDs(ctx context.Context) (id trace.TraceID, _ trace.SpanID) {
	binary.BigEndian.PutUint64(id[:8], g.Uint64())
	binary.BigEndian.PutUint64(id[8:], g.Uint64())
	return id, g.NewSpanID(ctx, id)
}

func (g seededIDs) NewSpanID(context.Context, trace.TraceID) (id trace.SpanID) {
	binary.BigEndian.PutUint64(id[:], g.Uint64()|1)
	return id
}

func (r *rig) sampleWith(sampler sdktrace.Sampler) *rand.Rand {
	rng := rand.New(rand.NewPCG(1, uint64(r.Now().Unix())))
	r.tracer = r.tracerWith(sdktrace.WithSampler(sampler), sdktrace.WithIDGenerator(seededIDs{rng}))
	return rng
}

// byName samples each route at its own rate.
type byName map[string]float64

func (s byName) ShouldSample(p sdktrace.SamplingParameters) sdktrace.SamplingResult {
	return sdktrace.TraceIDRatioBased(s[p.Name]).ShouldSample(p)
}

func (byName) Description() string { return "by name" }

// hit makes a request under the tracer, and perhaps the middleware.
func (r *rig) hit(route string, middleware, failed bool, visit int) {
	r.span(background, route, func(ctx context.Context) {
		if failed {
			trace.SpanFromContext(ctx).SetStatus(codes.Error, "")
		}
		if middleware {
			_, request := r.StartRequest(ctx, route, nil)
			request.End(failed, visitor(visit))
		}
	}, server, trace.WithAttributes(visitor(visit)))
}

func (r *rig) wantWithheld(monitor string, parts ...string) {
	r.t.Helper()
	got := r.Result(monitor)
	for _, part := range parts {
		if got.Verdict != markov.Undecided || got.Lower != 0 || got.Upper != 1 || !strings.Contains(got.Withheld, part) {
			r.t.Errorf("%s is %v, withheld as %q; want no verdict, and %q", monitor, got, got.Withheld, part)
		}
	}
}

const converts = "P(.* route=checkout | first route=search) > 0.2"

// shop makes 3,000 visits of which three in ten check out.
func (r *rig) shop(middleware bool) {
	for n := range 3000 {
		if r.hit("search", middleware, false, n); n%10 < 3 {
			r.Advance(time.Millisecond)
			r.hit("checkout", middleware, false, n)
		}
		r.Advance(10 * time.Millisecond)
	}
	r.Advance(31 * time.Minute)
}

func TestKeyedFunnelUnderHeadSampling(t *testing.T) {
	tenth := sdktrace.TraceIDRatioBased(0.1)
	for name, test := range map[string]struct {
		sampler            sdktrace.Sampler
		middleware, decide bool
	}{
		"a tenth":            {sampler: tenth},
		"a half":             {sampler: sdktrace.TraceIDRatioBased(0.5)},
		"the checkout alone": {sampler: byName{"search": 1, "checkout": 0.1}},
		"all":                {sampler: sdktrace.AlwaysSample(), decide: true},
		"AlwaysRecord":       {sampler: sdktrace.AlwaysRecord(tenth), decide: true},
		"the middleware":     {sampler: tenth, middleware: true, decide: true},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, list(otelmon.Route()), list(converts), byVisitor)
			r.sampleWith(test.sampler)
			if r.shop(test.middleware); !test.decide {
				r.wantWithheld(converts, "AlwaysRecord", "middleware")
				return
			}
			r.WantCounts(converts, 900, 3000)
			r.WantVerdict(converts, markov.Holds)
			r.WantNoWarnings()
		})
	}
}

func TestSamplingOfOtherRoutesLeavesAFunnelAlone(t *testing.T) {
	r := newRig(t, list(otelmon.Route()), list(converts), byVisitor)
	r.sampleWith(byName{"search": 1, "checkout": 1, "logo": 0.05})
	for n := range 3000 {
		r.hit("logo", false, false, n)
	}
	r.shop(false)
	r.WantVerdict(converts, markov.Holds)
	r.WantNoWarnings()
}

func TestTrialsFromBeforeSamplingWasMendedAreNotUsed(t *testing.T) {
	options := list(byVisitor, otelmon.WithMonitor("ever", converts, otelmon.AllTime()))
	before := newRig(t, list(otelmon.Route()), list(converts), options...)
	before.sampleWith(sdktrace.TraceIDRatioBased(0.5))
	before.shop(false)
	var state bytes.Buffer
	if err := before.SaveState(&state); err != nil {
		t.Fatal(err)
	}

	r := newRig(t, list(otelmon.Route()), list(converts), append(options, otelmon.WithState(&state))...)
	r.Advance(2 * time.Hour)
	r.shop(false)
	r.WantVerdict(converts, markov.Holds)
	r.WantInside(converts, 0.3)
	r.wantWithheld("ever", "rename the monitor")
}

func TestSamplingByRoute(t *testing.T) {
	const each, one = "P(status=error | route=$g) < 0.02", "P(status=error | route=pay) < 0.02"
	const inAll = "P(.* status=error) < 0.02"
	for name, test := range map[string]struct {
		rates              byName
		middleware, decide bool
	}{
		"unequal":        {rates: byName{"pay": 0.02, "home": 1}},
		"both thinned":   {rates: byName{"pay": 0.02, "home": 0.2}},
		"equal":          {rates: byName{"pay": 0.2, "home": 0.2}, decide: true},
		"the middleware": {rates: byName{"pay": 0.02, "home": 1}, middleware: true, decide: true},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, list(otelmon.Route(), otelmon.Status()), list(each, one, inAll))
			rng := r.sampleWith(test.rates)
			for n := range 15_000 {
				r.hit("pay", test.middleware, rng.Float64() < 0.2, n)
				r.hit("home", test.middleware, false, n)
			}
			r.WantVerdict(one, markov.Violated)
			r.WantVerdict(each, markov.Violated, "pay")
			r.WantVerdict(each, markov.Holds, "home")
			if !test.decide {
				r.wantWithheld(inAll, "sampled unequally, at about 2% and")
				return
			}
			r.WantInside(inAll, 0.1)
			r.WantVerdict(inAll, markov.Violated)
			r.WantNoWarnings()
		})
	}
}

// hitOrCall makes a request, which with some probability continues a caller's sampled trace.
func (r *rig) hitOrCall(rng *rand.Rand, called float64, route string, failed bool, visit int) {
	ctx := background
	if rng.Float64() < called {
		caller := trace.SpanContextConfig{Remote: true, TraceFlags: trace.FlagsSampled}
		caller.TraceID, caller.SpanID = seededIDs{rng}.NewIDs(ctx)
		ctx = trace.ContextWithSpanContext(ctx, trace.NewSpanContext(caller))
	}
	r.span(ctx, route, func(ctx context.Context) {
		if failed {
			trace.SpanFromContext(ctx).SetStatus(codes.Error, "")
		}
	}, server, trace.WithAttributes(visitor(visit)))
	r.Advance(time.Millisecond)
}

func TestCallersDoNotHideARatioSampler(t *testing.T) {
	const inAll, home = "P(.* status=error) < 0.02", "P(status=error | route=home) < 0.02"
	for name, test := range map[string]struct {
		sampler sdktrace.Sampler
		called  float64
		decides bool
	}{
		"by route":             {sdktrace.ParentBased(byName{"pay": 0.02, "home": 1}), 0.01, false},
		"one rate, and strays": {sdktrace.ParentBased(sdktrace.TraceIDRatioBased(0.5)), 0.001, true},
		"all":                  {sdktrace.AlwaysSample(), 0.3, true},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, list(otelmon.Route(), otelmon.Status()), list(inAll, home))
			rng := r.sampleWith(test.sampler)
			for n := range 5000 {
				r.hitOrCall(rng, test.called, "pay", rng.Float64() < 0.09, n)
				r.hitOrCall(rng, test.called, "home", false, n)
			}
			if r.WantVerdict(home, markov.Holds); !test.decides {
				r.wantWithheld(inAll, "sampled unequally")
				return
			}
			r.WantInside(inAll, 0.045)
			r.WantVerdict(inAll, markov.Violated)
		})
	}
	for _, rate := range list(0.1, 0.8, 1) {
		r := newRig(t, list(otelmon.Route()), list(converts), byVisitor)
		rng := r.sampleWith(sdktrace.ParentBased(sdktrace.TraceIDRatioBased(rate)))
		for n := range 3000 {
			if r.hitOrCall(rng, 0.02, "search", false, n); n%10 < 3 {
				r.hitOrCall(rng, 0.02, "checkout", false, n)
			}
		}
		if r.Advance(31 * time.Minute); rate < 1 {
			r.wantWithheld(converts, "its sequences have holes")
		} else {
			r.WantVerdict(converts, markov.Holds)
		}
	}
}

// A middleware shows the rates of any sampler, also one that does not go by the trace id.
func TestSamplingByRouteOfSpansInsideAMiddleware(t *testing.T) {
	const expr = "P(.* db=error) < 0.02"
	for _, homeEvery := range list(1, 20) {
		r := newRig(t, list(otelmon.Result("db")), list(expr))
		for n := range 8000 {
			route, sampled := "pay", n%20 == 1
			if n%2 == 0 {
				route, sampled = "home", n%homeEvery == 0
			}
			serve := func(ctx context.Context) {
				ctx, request := r.StartRequest(ctx, route, nil)
				if sampled {
					r.span(ctx, "db", func(ctx context.Context) {
						if route == "pay" && n%3 == 0 {
							trace.SpanFromContext(ctx).SetStatus(codes.Error, "")
						}
					})
				}
				request.End(false)
			}
			if sampled {
				r.span(background, route, serve, server)
			} else {
				serve(unsampledTrace())
			}
		}
		if homeEvery == 1 {
			r.wantWithheld(expr, "10% and 100%")
		} else {
			r.WantVerdict(expr, markov.Violated)
		}
	}
}

// A caller that samples by threshold passes that on, for the traces that it keeps.
func TestThresholdsOfACaller(t *testing.T) {
	const expr = "P(.* status=error) < 0.5"
	state, _ := trace.ParseTraceState("ot=th:f")
	follows := sdktrace.ParentBased(sdktrace.AlwaysSample())
	for name, sampler := range map[string]sdktrace.Sampler{"follows": follows, "AlwaysRecord": sdktrace.AlwaysRecord(follows), "all": sdktrace.AlwaysSample()} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, list(otelmon.Route(), otelmon.Status()), list(expr), otelmon.WithMonitor("funnel", converts, otelmon.Per(otelmon.AttrKey(string(visitor(0).Key)), 0)))
			ids := seededIDs{r.sampleWith(sampler)}
			for n := range 3000 {
				for _, route := range list("search", "checkout") {
					caller := trace.SpanContextConfig{Remote: true}
					if caller.TraceID, caller.SpanID = ids.NewIDs(background); caller.TraceID[9] >= 0xf0 {
						caller.TraceFlags, caller.TraceState = trace.FlagsSampled, state
					}
					r.span(trace.ContextWithSpanContext(background, trace.NewSpanContext(caller)), route, nil, server, trace.WithAttributes(visitor(n)))
					r.Advance(time.Millisecond)
				}
			}
			r.WantVerdict(expr, markov.Holds)
			if r.Advance(31 * time.Minute); name == "follows" {
				r.wantWithheld("funnel", "about 6%")
			} else {
				r.WantVerdict("funnel", markov.Holds)
			}
		})
	}
}

func TestSpansSampledOneByOneInsideAMiddleware(t *testing.T) {
	const spans, entry = "P(.* db=ok | route=job) > 0.5", "P(status=ok | route=job) > 0.5"
	tenth := sdktrace.TraceIDRatioBased(0.1)
	for sampler, decides := range map[sdktrace.Sampler]bool{tenth: false, sdktrace.AlwaysRecord(tenth): true} {
		r := newRig(t, list(otelmon.Entry(), otelmon.Result("db")), list(spans, entry))
		r.sampleWith(sampler)
		for range 1000 {
			ctx, request := r.StartRequest(background, "job", nil)
			r.span(ctx, "db", nil)
			request.End(false)
		}
		if r.WantVerdict(entry, markov.Holds); decides {
			r.WantVerdict(spans, markov.Holds)
		} else {
			r.wantWithheld(spans, "sampled by itself, at about 10%")
		}
	}
}
