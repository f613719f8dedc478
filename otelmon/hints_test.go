package otelmon_test

import (
	"maps"
	"math"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon"
)

func TestOutcomeThatComesLaterGetsItsCorrection(t *testing.T) {
	_, err := otelmon.New(otelmon.WithSymbols(otelmon.Entry()), otelmon.WithMonitor("errors", "P(status=error) <= 0.01"))
	wantError(t, err, "can never succeed", "\ntry: P(.* status=error) <= 0.01")
}

// checkouts returns a service of whose requests 5% fail and 10% have a failed charge, and 4% both.
func checkouts(t *testing.T, n int, more []otelmon.Rule, exprs ...string) *rig {
	r := newRig(t, append(list(otelmon.Entry(), otelmon.Result("charge").As("pay"), otelmon.EventName()), more...), exprs, otelmon.WithoutLearning())
	for i := range n {
		ctx, request := r.tracer.Start(background, "/pay", trace.WithSpanKind(trace.SpanKindServer))
		_, charge := r.tracer.Start(ctx, "charge")
		if i%100 < 10 {
			charge.SetStatus(codes.Error, "")
		}
		if i%100 < 4 || i%100 == 99 {
			request.SetStatus(codes.Error, "")
		}
		charge.End()
		request.End()
		r.Advance(10 * time.Millisecond)
	}
	r.Advance(2 * time.Second)
	return r
}

func TestSlipsNeverHoldAskedOrDeclared(t *testing.T) {
	fixes := map[string]string{
		"P(.* error | route=$g) < 0.01":    "P(.* status=error | route=$g) < 0.01",
		"P([^error]* END) > 0.99":          "P([^status=error]* END) > 0.99",
		"E(count(error) cap 1) < 0.02":     "E(count(status=error) cap 1) < 0.02",
		"P(status=error | route=$g) < 10":  "P(status=error | route=$g) < 0.1",
		"P(status=error | route=$g) < 0.2": "",
		"P(.* duration=over-1s) < 0.1":     "",
		"P(.* pay=error | route=$g) < 0.3": "",
	}
	r := checkouts(t, 1500, nil, slices.Collect(maps.Keys(fixes))...)
	for expr, fix := range fixes {
		declared, _ := r.Snapshot().Result(expr, map[bool][]string{true: {"/pay"}}[strings.Contains(expr, "$g")]...)
		want := map[bool]string{true: "holds", false: "undecided"}[fix == ""]
		if asked := r.ask(expr).Results; declared.Verdict.String() != want || len(asked) != 1 || asked[0].Verdict != want {
			t.Errorf("%s: declared %v, asked %+v, want %s", expr, declared, asked, want)
		}
		warnings, page := strings.Join(declared.Warnings, "\n"), pageBody(r.Handler(), "/?ask="+url.QueryEscape(expr))
		if fix == "" && warnings != "" || fix != "" && !strings.HasSuffix(warnings, "try: "+fix) {
			t.Errorf("%s: warned %q, want the correction %q", expr, warnings, fix)
		}
		if !strings.Contains(declared.Sentence, want) || strings.Contains(page, "spelling") {
			t.Errorf("%s: %s", expr, declared.Sentence)
		}
	}
}

func TestBareValueNeverHoldsThoughItIsRare(t *testing.T) {
	const expr = "P(.* error) < 0.5"
	r := checkouts(t, 99, nil, expr)
	if declared, _ := r.Snapshot().Result(expr); !strings.HasSuffix(declared.Sentence, "is undecided: error has never been seen, while status=error has.") {
		t.Error(declared.Sentence)
	}
}

func TestValueOfAnotherKeyIsNoSlip(t *testing.T) {
	const expr = "P(.* login=denied) < 0.1"
	r := newRig(t, list(otelmon.Attr("login"), otelmon.Attr("loan")), list(expr))
	for range 300 {
		r.visit("", str("login", "successful"), str("loan", "denied"))
	}
	r.Advance(2 * time.Second)
	if got, _ := r.Snapshot().Result(expr); got.Verdict.String() != "holds" || strings.Contains(strings.Join(got.Warnings, ""), "try") {
		t.Error(got, got.Warnings)
	}
}

func TestFirstHintAsksWhatWasMeant(t *testing.T) {
	r := checkouts(t, 1500, list(otelmon.Status().OnEntry().AfterChildren().As("ended")))
	const both = "P(.* status=error .* pay=error) / P(.* pay=error)"
	for _, c := range []struct {
		expr, says, fix string
		truth           float64
	}{
		{"P(error | route=$g)", "needs its key", "P(status=error | route=$g)", 0.05},
		{"P(over-1s | route=$g) < 0.1", "needs its key", "P(.* duration=over-1s | route=$g) < 0.1", 0},
		{"P(status=error | pay=error)", "status=error comes before pay=error", both, 0.4},
		{"P(.* status=error | first pay=error ) < 0.9", "P(.* ended=error | first pay=error)", both + " < 0.9", 0.4},
		{"0.4 / P(status=error | pay=error)", "Divide", "0.4 / (" + both + ")", 1},
		{"P(.* charge=error)", "no rule produces the key charge", "P(.* pay=error)", 0.1},
		{"P(.* pay=eror)", "the values of pay are ok, error", "P(.* pay=error)", 0.1},
		{"P(duration>100ms | route=$g)", "buckets", "P(.* [duration=100ms-1s duration=over-1s] | route=$g)", 0},
		{"P(duration <= 1s) > 90%", "buckets", "P(.* [duration=upto-100ms duration=100ms-1s]) > 0.9", 1},
		{"P(duration > 1s)", "buckets", "P(.* duration=over-1s)", 0},
		{expr: "P(duration>250ms | route=$g)", says: "quantile", fix: "Q(0.99, sum(duration) | route=$g) <= 250ms", truth: -1},
		{expr: "P(status=error | pay=$g)", says: "P(.* ended=error | first pay=$g)"},
		{expr: "P(.* refund=ok | first refund=error)", says: `Result("refund")`},
		{expr: "P(status=error | tier=$g)", says: `Attr("tier")`},
		{expr: "P(status=error | status=ok)", says: "a span gives route, then status, then duration, then pay"},
	} {
		fault := r.ask(c.expr).Error
		if fault == nil || !strings.Contains(fault.Message, c.says) || fault.Corrected != c.fix {
			t.Errorf("%s: got %+v, want %q and %q", c.expr, fault, c.says, c.fix)
		} else if c.fix != "" && c.truth >= 0 {
			r.wantAnswer(c.fix, c.truth, math.Max(0.1, 1.8*c.truth))
		}
	}
	r.wantAnswer("P(.* ended=error | first pay=error)", 0.4, 0.3)
}

func TestLatencyIsSuggestedOnceUnderItsFirstName(t *testing.T) {
	r := checkouts(t, 1500, list(otelmon.Duration(time.Second).OnEntry().As("answer"), otelmon.Duration(time.Minute).OnEntry().As("late")))
	var got []string
	for _, s := range r.ask("").Suggestions {
		if s.Kind == "latency" {
			_, amount, _ := strings.Cut(s.Expr, ", ")
			got = append(got, amount)
		}
	}
	if want := list(`sum(duration) until . | route="/pay") <= 100ms`); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
