package otelmon_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.opentelemetry.io/otel/sdk/metric/metricdata/metricdatatest"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon"
	"github.com/otelmon/otelmon-go/otelmon/otelmontest"
)

type pageAnswer struct {
	Error *struct {
		Message, Corrected string
		Offset             int
	}
	Sample struct {
		Per       string
		Sequences int
		Share     float64
	}
	Results []struct {
		Group, Verdict, Withheld string
		Lower, Upper             float64
		Terms                    []struct{ Trials, Successes int64 }
	}
	Go, YAML         string
	Symbols, Numbers []string
	Suggestions      []struct{ Kind, Name, Expr string }
}

func (r *rig) ask(expr string, per ...string) (a pageAnswer) {
	r.t.Helper()
	body := pageBody(r.Handler(), "/any/where?"+url.Values{"format": {"json"}, "ask": {expr}, "per": per}.Encode())
	if err := json.Unmarshal([]byte(body), &a); err != nil {
		r.t.Fatalf("%v in %s", err, body)
	}
	return a
}

// wantAnswer checks that the interval for a question has the truth, and is no wider than some width.
func (r *rig) wantAnswer(expr string, truth, width float64, per ...string) pageAnswer {
	r.t.Helper()
	a := r.ask(expr, per...)
	if len(a.Results) != 1 || a.Results[0].Lower > truth || a.Results[0].Upper < truth || a.Results[0].Upper-a.Results[0].Lower > width {
		r.t.Errorf("%s is %v, and the answer is %+v, %+v", expr, truth, a.Results, a.Error)
	}
	return a
}

func TestAskingChangesNothing(t *testing.T) {
	reader := sdkmetric.NewManualReader()
	r := newRig(t, list(otelmon.Entry(), otelmon.EventName(), otelmon.Attr("shop")), list("P(.* buy | first search) >= 0.2"), byVisitor, otelmon.WithoutLearning(),
		otelmon.WithLimits(otelmon.Limits{ValuesPerKey: 3}), otelmon.WithMeterProvider(sdkmetric.NewMeterProvider(sdkmetric.WithReader(reader))))
	for i := range 300 {
		r.visit(list("search buy", "search")[i%2], visitor(i), str("shop", fmt.Sprint("s", i%3)))
	}
	r.Advance(time.Minute)
	observe := func() (s otelmon.Snapshot, metrics metricdata.ResourceMetrics, saved bytes.Buffer) {
		if err := errors.Join(reader.Collect(background, &metrics), r.SaveState(&saved)); err != nil {
			t.Fatal(err)
		}
		return r.Snapshot(), metrics, saved
	}
	observe() // a save notes what came since the last
	before, metricsBefore, savedBefore := observe()
	for _, expr := range list("", "P(", "P(.* buy | shop=new)", "Q(0.5, sum(duration) | shop=$g)", "P(.* buy within 1s | search) > 0.9", "P(nokey=1)") {
		r.ask(expr)
		pageBody(r.Handler(), "/?ask="+url.QueryEscape(expr))
	}
	after, metricsAfter, savedAfter := observe()
	if diff := cmp.Diff(before, after, cmpopts.EquateNaNs()) + cmp.Diff(savedBefore.String(), savedAfter.String()); diff != "" {
		t.Error(diff)
	}
	metricdatatest.AssertEqual(t, metricsBefore, metricsAfter, metricdatatest.IgnoreTimestamp())
	// A symbol that an expression names has a place for good, but one of a question has none.
	r.visit("search", visitor(1000), str("shop", "new"))
	r.wantDropped("symbols", 1)
}

func TestAnAnswerIsThatOfAMonitorWhileTheSampleHasAll(t *testing.T) {
	exprs := list("P(.* buy | first search) >= 0.2", "P(buy | search) / P(.* buy) < 2", "E(count(search) cap 5)")
	var opts []otelmon.Option
	for _, expr := range exprs {
		opts = append(opts, otelmon.WithMonitor(expr, expr, otelmon.AllTime()))
	}
	r, asked := newRig(t, list(otelmon.EventName()), nil, opts...), newRig(t, list(otelmon.EventName()), nil)
	for i := range 600 {
		words := list("search buy", "search search", "search look buy")[i%3]
		r.visit(words)
		asked.visit(words)
	}
	for _, expr := range exprs {
		want, a := r.Result(expr), asked.ask(expr)
		if got := a.Results[0]; math.Abs(got.Lower-want.Lower)+math.Abs(got.Upper-want.Upper) > 1e-9 || a.Sample.Sequences != 600 || a.Sample.Share != 1 {
			t.Errorf("%s: got %+v, want %v", expr, a, want)
		}
	}
}

func TestAnAnswerFromMuchTrafficIsOfASample(t *testing.T) {
	r := newRig(t, list(otelmon.EventName()), nil)
	for i := range 30_000 {
		r.visit(list("search buy", "search", "search")[i/10_000])
	}
	if a := r.wantAnswer("P(buy | search)", 1.0/3, 0.1); a.Sample.Sequences > 4000 || a.Sample.Share > 0.2 {
		t.Errorf("the sample is %+v", a.Sample)
	}
	if body := pageBody(r.Handler(), "/?ask=P(buy+|+search)"); !strings.Contains(body, "a sample of 2,000 requests (6.") {
		t.Errorf("the sample is not marked in %s", body)
	}
}

func TestNoAnswerIsNarrowAndWrong(t *testing.T) {
	t.Run("spans that were not sampled", func(t *testing.T) {
		r := newRig(t, list(otelmon.Route(), otelmon.Result("db")), nil)
		for i := range 1500 {
			r.serve(i%10 == 0, func(ctx context.Context) {
				if i%10 == 0 {
					r.span(ctx, "db", nil)
				}
			})
		}
		r.wantAnswer("P(.* db=ok | route=entry)", 1, 0.1)
	})
	t.Run("a symbol that overflowed", func(t *testing.T) {
		r := newRig(t, list(otelmon.Attr("shop")), nil, otelmon.WithLimits(otelmon.Limits{ValuesPerKey: 2}))
		for i := range 1000 {
			r.Record(str("shop", list("a", "b", "c", "d")[i%4]))
		}
		r.wantAnswer("P(shop=c)", 0.25, 1)
		r.wantAnswer("P(shop=a)", 0.25, 0.15)
	})
	t.Run("a symbol that overflowed until it got a place", func(t *testing.T) {
		r := newRig(t, list(otelmon.Attr("shop")), nil, otelmon.WithLimits(otelmon.Limits{ValuesPerKey: 2}))
		for _, shop := range list("early", "early", "a", "a") {
			r.Record(str("shop", shop))
		}
		for i := range 1000 {
			if r.Record(str("shop", list("a", "c")[i%2])); i == 800 {
				r.Snapshot()
				r.Advance(2 * time.Minute)
				r.Snapshot()
			}
		}
		if a := r.wantAnswer("P(shop=c)", 0.5, 1); a.Results[0].Terms[0].Successes < 90 {
			t.Errorf("it got no place: %+v", a.Results)
		}
	})
	t.Run("dropped events", func(t *testing.T) {
		r := newRig(t, list(otelmon.EventName()), nil)
		limits := sdktrace.NewSpanLimits()
		limits.EventCountLimit = 2
		r.tracer = r.tracerWith(sdktrace.WithRawSpanLimits(limits))
		for i := range 1000 {
			r.span(background, "entry", func(ctx context.Context) {
				for _, name := range list("login", "a", "b")[:2+i%2] {
					trace.SpanFromContext(ctx).AddEvent(name)
				}
			})
		}
		r.wantAnswer("P(.* login)", 1, 1)
	})
	t.Run("requests that hang", func(t *testing.T) {
		r := newRig(t, list(otelmon.Entry()), nil)
		for range 300 {
			r.visit("")
			_, hung := r.StartRequest(background, "visit", nil)
			defer hung.End(true)
		}
		r.Advance(time.Minute)
		r.wantAnswer("P(status=error | route=visit)", 0.5, 1)
	})
	t.Run("visits that are still open", func(t *testing.T) {
		r := newRig(t, list(otelmon.EventName()), nil, byVisitor, otelmon.WithMonitor("m", "P(search)", otelmon.PerRequest()))
		for i := range 1000 {
			if r.visit("search", visitor(i)); i%4 == 0 {
				r.visit("buy", visitor(i))
			}
			r.Advance(time.Second)
		}
		r.wantAnswer("P(.* buy | first search)", 0.25, 1)
		r.Advance(31 * time.Minute)
		r.wantAnswer("P(.* buy | first search)", 0.25, 0.15)
		if a := r.wantAnswer("P(.* buy | first search)", 0, 0.05, "request"); !strings.Contains(a.Go, "PerRequest()") || !strings.Contains(a.YAML, "per_request") {
			t.Errorf("it is declared as %s", a.Go)
		}
	})
	t.Run("visits that are spread over replicas", func(t *testing.T) {
		r, random := newRig(t, list(otelmon.EventName()), nil, byVisitor), rand.New(rand.NewPCG(1, 1))
		r.Advance(time.Hour)
		r.Snapshot()
		for i := range 2000 {
			for _, step := range list("search", "buy") {
				if random.IntN(3) == 0 {
					r.visit(step, visitor(i))
				}
			}
		}
		r.Advance(31 * time.Minute)
		r.wantAnswer("P(.* buy | first search)", 1, 1)
	})
}

func TestAMistakeInAQuestionHasItsPlace(t *testing.T) {
	r := newRig(t, list(otelmon.Entry()), nil)
	r.visit("")
	for expr, offset := range map[string]int{"P(status=error | route=/cart)": 23, "P(status=error | rout=visit)": 17} {
		if a := r.ask(expr); a.Error == nil || a.Error.Offset != offset || a.Go != "" {
			t.Errorf("%s gives %+v", expr, a.Error)
		}
	}
}

func TestABareServiceIsToldWhatToDeclare(t *testing.T) {
	r := &rig{Observer: otelmontest.New(t), t: t}
	if body := pageBody(r.Handler(), "/"); !strings.Contains(body, "What to declare next") || !strings.Contains(body, "ErrorObjective") {
		t.Errorf("before any traffic the page is %s", body)
	}
	for i := range 1500 {
		_, request := r.StartRequest(background, list("cart", "pay", "healthz")[i%3], nil)
		r.Advance(time.Duration(10+i%7) * time.Millisecond)
		request.End(i%200 == 0)
	}
	known := r.ask("")
	if !slices.Contains(known.Symbols, "route=$g") || !slices.Contains(known.Symbols, "route=cart") || !slices.Equal(known.Numbers, list("duration")) {
		t.Errorf("it offers %q and %q", known.Symbols, known.Numbers)
	}
	if len(known.Suggestions) != 4 || !strings.Contains(pageBody(r.Handler(), "/"), "route=pay) &lt;= ") {
		t.Fatalf("want errors and latency for two routes, got %+v", known.Suggestions)
	}
	first := known.Suggestions[0]
	if err := r.SetMonitor(first.Name, first.Expr); err != nil {
		t.Fatal(err)
	}
	if after := r.ask("").Suggestions; len(after) != 3 || slices.Contains(after, first) || strings.Contains(pageBody(r.Handler(), "/"), "What to declare next") {
		t.Errorf("after %s was declared, it suggests %+v", first.Expr, after)
	}
}

// BenchmarkAsk has a full sample with 100 groups, a usual question, the worst that have been found, and suggestions.
func BenchmarkAsk(b *testing.B) {
	r, random := newRig(b, list(otelmon.Entry(), otelmon.EventName(), otelmon.Attr("shop")), nil, otelmon.WithoutLearning()), rand.New(rand.NewPCG(1, 1))
	for range 2 {
		for range 5000 {
			r.visit(strings.Repeat(list("a b ", "b a ", "a a ")[random.IntN(3)], 3), str("shop", fmt.Sprint("s", random.IntN(100))))
			r.Advance(10 * time.Millisecond)
		}
		r.Snapshot()
		r.Advance(5 * time.Minute)
		r.Snapshot()
	}
	eight := func(format, op string) string {
		var terms []string
		for i := range 8 {
			terms = append(terms, fmt.Sprintf(format, i+1))
		}
		return strings.Join(terms, op)
	}
	for _, c := range [][2]string{
		{"usual", "P(.* b | first a) >= 0.5"},
		{"automata", eight("P(.* a .{%d} b | shop=$g)", " + ")},
		{"repeats", eight("P((a | b | .){1,33%d} b | a)", " + ")},
		{"quantiles", eight("Q(0.%d, time until b | shop=$g)", " / ") + " < 1"},
		{"means", eight("E(count(a) cap %d | shop=$g)", " * ") + " < 1"},
		{"extremes", "E(count(b) cap 9 | shop=$g) / min(" + strings.SplitN(eight("E(count(a) cap %d | shop=$g)", " - "), " - ", 2)[1] + ") < 1"},
		{"suggestions", ""},
	} {
		b.Run(c[0], func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if c[1] == "" {
					r.Advance(time.Minute)
				}
				if a := r.ask(c[1]); a.Error != nil {
					b.Fatal(a.Error.Message)
				}
			}
		})
	}
}
