package otelmon_test

import (
	"bytes"
	"context"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

const buys = "P(.* buy | first search) > 0.2"

// visits sends two hours of visits, of which three in ten buy after ten minutes. Each
// request comes here with a probability, and direct buyers come on top.
func (r *rig) visits(rng *rand.Rand, here, direct float64, look func()) {
	const perMinute, delay = 40, 10
	first := int(r.Now().Unix())
	for minute := range 120 {
		for i := range perMinute {
			n := first + minute*perMinute + i
			if rng.Float64() < here {
				r.Emit(background, "search", visitor(n))
			}
			if rng.Float64() < 0.3*here { // at first, those who searched before the start
				r.Emit(background, "buy", visitor(n-delay*perMinute))
			}
			if rng.Float64() < direct {
				r.Emit(background, "buy", visitor(-n))
			}
		}
		r.Advance(time.Minute)
		look()
	}
}

func TestVisitsSpreadOverReplicas(t *testing.T) {
	ever := otelmon.WithMonitor("ever", buys, otelmon.AllTime())
	for seed := range uint64(5) {
		r := newRig(t, names, list(buys), byVisitor, ever, otelmon.WithoutLearning())
		r.visits(rand.New(rand.NewPCG(seed, 1)), 1.0/3, 0, func() {
			if r.Result(buys).Verdict == markov.Violated && r.Result(buys).Upper < 0.15 {
				t.Fatalf("seed %d at %v: %v", seed, r.Now(), r.Result(buys))
			}
		})
		r.wantWithheld(buys, "spread over replicas", "connector", "CompleteSequences")
		r.wantWithheld("ever", "spread over replicas")

		var state bytes.Buffer
		if err := r.SaveState(&state); err != nil {
			t.Fatal(err)
		}
		newRig(t, names, nil, byVisitor, ever, otelmon.WithState(&state)).wantWithheld("ever", "spread over replicas")
	}
}

func TestOutcomesWithoutTheirCondition(t *testing.T) {
	const low, high, gap = buys, "P(.* buy | first search) > 0.7", "1 - P(.* buy | first search) < 0.8"
	for name, test := range map[string]struct {
		replicas, searches int
		direct             float64 // of the buyers
	}{
		"two replicas":                   {replicas: 2, searches: 1},
		"two, with four searches":        {replicas: 2, searches: 4},
		"three, with two searches":       {replicas: 3, searches: 2},
		"three, with three searches":     {replicas: 3, searches: 3},
		"five, with ten searches":        {replicas: 5, searches: 10},
		"a quarter buy directly":         {replicas: 1, searches: 1, direct: 0.25},
		"the same, after three searches": {replicas: 1, searches: 3, direct: 0.25},
	} {
		t.Run(name, func(t *testing.T) {
			r, rng := newRig(t, names, list(low, high, gap), byVisitor, otelmon.WithoutLearning()), rand.New(rand.NewPCG(1, 3))
			emit := func(name string, n int) {
				if rng.IntN(test.replicas) == 0 {
					r.Emit(background, name, visitor(n))
					r.Advance(time.Millisecond)
				}
			}
			r.Advance(time.Hour)
			for n := 1; n <= 4000; n++ {
				for range test.searches {
					emit("search", n)
				}
				if rng.Float64() < 0.3 {
					emit("buy", n)
				}
				if rng.Float64() < 0.3*test.direct/(1-test.direct) {
					emit("buy", -n)
				}
			}
			r.Advance(time.Hour)
			r.WantInside(low, 0.3)
			r.WantInside(high, 0.3)
			if test.replicas > 1 {
				r.wantWithheld(low, "spread over replicas", "CompleteSequences")
				r.wantWithheld(gap, "spread over replicas")
				return
			}
			r.WantVerdict(low, markov.Holds)
			r.WantVerdict(gap, markov.Holds)
			r.WantVerdict(high, markov.Violated)
			r.WantNoWarnings()
		})
	}
}

func TestWholeVisitsGetTheirVerdict(t *testing.T) {
	for name, test := range map[string]struct {
		direct float64
		opts   []otelmon.MonitorOption
	}{
		"all search first":        {},
		"some buy directly":       {direct: 0.1},
		"most do, and it is said": {direct: 0.7, opts: list(otelmon.CompleteSequences())},
	} {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(3) {
				r := newRig(t, names, nil, byVisitor, otelmon.WithMonitor("buys", buys, test.opts...), otelmon.WithoutLearning())
				r.visits(rand.New(rand.NewPCG(seed, 2)), 1, test.direct, func() {
					if got := r.Result("buys"); got.Withheld != "" {
						t.Fatalf("seed %d at %v: %s", seed, r.Now(), got.Withheld)
					}
				})
				r.WantVerdict("buys", markov.Holds)
				r.WantNoWarnings()
			}
		})
	}
}

// In these the outcome mostly comes without the condition, as it should.
func TestOutcomesThatNormallyComeAlone(t *testing.T) {
	monitors := list("P(.* ship | cancel) < 0.05", "P(ship | cancel) < 0.05", "P(.* ship | first variant=C) > 0.2", "P(.* pay=ok | pay=error) > 0.5")
	r := newRig(t, list(otelmon.EventName(), otelmon.Attr("variant"), otelmon.Attr("pay")), monitors, byVisitor)
	r.Advance(time.Hour)
	for n := range 3000 {
		r.Emit(background, "", visitor(n), str("variant", "ABC"[n%3:][:1]))
		if n%10 == 0 {
			r.Emit(background, "", visitor(n), str("pay", "error"))
		}
		r.Emit(background, "", visitor(n), str("pay", "ok"))
		r.Emit(background, list("ship", "cancel")[n%2], visitor(n))
	}
	r.Advance(time.Hour)
	for _, monitor := range monitors {
		r.WantVerdict(monitor, markov.Holds)
	}
	r.WantNoWarnings()
}

func TestKeyThatNeverComes(t *testing.T) {
	r := newRig(t, names, list(buys), otelmon.WithMonitor("other", buys, otelmon.Per(otelmon.AttrKey("user"), 0)), byVisitor)
	r.visit("health")
	if got := r.Result(buys); got.Withheld != "" {
		t.Errorf("before any visit: %s", got.Withheld)
	}
	r.visit("search buy")
	r.visit("search buy", visitor(1))
	r.wantWithheld("other", "no request has had the key", "attribute user")
	if got := r.Result(buys); len(got.Warnings) > 0 {
		t.Errorf("with the key: %q", got.Warnings)
	}
}

func TestTermThatLooksInTheWrongPlace(t *testing.T) {
	for expr, test := range map[string]struct {
		sequence string
		holds    bool
	}{
		"P(b=bad | a=1) < 0.1":           {"a=1 c=1 b=bad", false},
		"P(b=bad | a=$g) < 0.1":          {"a=1 c=1 b=good", false},
		"P(a=2 | b=bad) < 0.1":           {"a=1 b=bad", false},
		"P(b=bad) < 0.1":                 {"a=1 b=good", false},
		"P(c=1 b=bad | a=1) < 0.1":       {"a=1 c=1 c=2 b=good", false},
		"P(b=bad | c=1) < 0.1":           {"a=1 c=1 b=good", true},
		"P(.{0,2} b=bad | a=1) < 0.1":    {"a=1 b=good c=1 c=1", true},
		"P(b=bad | a=2) < 0.1":           {"a=2 c=1", true},
		"P(a=ship | a=cancel) < 0.1":     {"a=order a=cancel", true},
		"P(.* b=charge | a=cancel) < .1": {"b=check a=cancel", true},
	} {
		rules := list(otelmon.Attr("a"), otelmon.Attr("b"), otelmon.Attr("c"))
		r := newRig(t, rules, list(expr))
		var attrs []attribute.KeyValue
		for word := range strings.FieldsSeq(test.sequence) {
			attrs = append(attrs, str(word[:1], word[2:]))
		}
		for range 1000 {
			r.Record(attrs...)
		}
		var state bytes.Buffer
		if err := r.SaveState(&state); err != nil {
			t.Fatal(err)
		}
		for _, r := range list(r, newRig(t, rules, list(expr), otelmon.WithState(&state))) {
			if got := r.Snapshot().Results[0]; (got.Verdict == markov.Holds) != test.holds || strings.Contains(got.Withheld, "never where the term looks") == test.holds {
				t.Errorf("%s on %s: %v, withheld as %q", expr, test.sequence, got, got.Withheld)
			}
		}
	}
}

func TestFairnessNeedsTheGroupOfEachDecision(t *testing.T) {
	for blankEvery, want := range map[int]markov.Verdict{10: markov.Undecided, 3000: markov.Holds} {
		r := newRig(t, nil, nil, otelmon.DisparateImpact("fair", otelmon.Fairness{}, 0.8))
		for n := range 3000 {
			if r.Record(str("group", "AB"[n%2:][:1]), str("decision", "grant")); n%blankEvery == 0 {
				r.Record(str("group", ""), str("decision", "deny"))
			}
		}
		r.WantVerdict("fair", want)
	}
}

// consume handles messages in a trace of its own, and returns its span.
func (r *rig) consume(name string, messages ...trace.SpanContext) (own trace.SpanContext) {
	var links []trace.Link
	for _, m := range messages {
		links = append(links, trace.Link{SpanContext: m})
	}
	r.Advance(time.Second)
	r.span(background, name, func(ctx context.Context) { own = trace.SpanContextFromContext(ctx) },
		trace.WithSpanKind(trace.SpanKindConsumer), trace.WithLinks(links...))
	return own
}

func TestLinkedTraces(t *testing.T) {
	const handled, stored = "P(.* process | publish) > 0.5", "P(.* process store | publish) > 0.5"
	linked := otelmon.Per(otelmon.LinkKey(), 0)
	r := newRig(t, list(otelmon.SpanName()), list(handled, "P(.* store | process) > 0.5"),
		otelmon.WithMonitor("followed", handled, linked), otelmon.WithMonitor("chained", stored, linked))
	for range 50 {
		batch := r.consume("process", r.consume("publish"), r.consume("publish"), r.consume("publish"))
		r.consume("store", batch)
		r.consume("publish")
	}
	r.Advance(6 * time.Minute)
	r.wantWithheld(handled, "LinkKey")
	r.wantWithheld("P(.* store | process) > 0.5", "LinkKey")
	r.WantCounts("followed", 150, 200)
	r.WantCounts("chained", 150, 200)
	r.WantVerdict("followed", markov.Holds)
}

func TestLinksThatDoNotMatter(t *testing.T) {
	monitors := list("P(.* save | work) > 0.5", "P(.* save | order) > 0.5", "P(.* save | retry) > 0.5")
	r := newRig(t, list(otelmon.SpanName(), otelmon.EventName()), monitors)
	for n := range 300 {
		ctx, order := r.tracer.Start(background, "order")
		if n%10 > 0 {
			otelmon.Emit(ctx, "save")
		}
		order.End()
		r.span(background, "work", func(ctx context.Context) {
			if n%3 == 0 {
				otelmon.Emit(ctx, "retry")
			}
			if n%10 > 0 {
				otelmon.Emit(ctx, "save")
			}
		}, trace.WithLinks(trace.Link{SpanContext: order.SpanContext()}))
	}
	for _, monitor := range monitors {
		r.WantVerdict(monitor, markov.Holds)
	}
}
