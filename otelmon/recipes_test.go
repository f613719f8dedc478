package otelmon_test

import (
	"context"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

func (r *rig) wantEstimate(monitor string, want float64, group ...string) {
	r.t.Helper()
	if got := r.Result(monitor, group...); !(math.Abs(got.Estimate-want) < 1e-9) {
		r.t.Errorf("%s is %v, want %v; warnings: %q", monitor, got, want, got.Warnings)
	}
}

func TestParityAndImpactCoverLaterGroups(t *testing.T) {
	f := otelmon.Fairness{}
	r := newRig(t, list(otelmon.Attr("decision")), nil, otelmon.DemographicParity("parity", f, 0.2), otelmon.DisparateImpact("impact", f, 0.6))
	apply := func(group string, granted int) {
		for i := range 15_000 {
			r.visit("", str("decision", list("grant", "deny")[min(i%10/granted, 1)]), str("group", group))
		}
	}
	apply("A", 6)
	apply("B", 5)
	r.WantVerdict("parity", markov.Holds)
	r.WantVerdict("impact", markov.Holds)
	apply(`C "x"`, 3)
	r.wantEstimate("parity", 0.3)
	r.wantEstimate("impact", 0.5)
	r.WantVerdict("parity", markov.Violated)
	r.WantVerdict("impact", markov.Violated)
	if got := r.Result("impact").Worst; !slices.Equal(got, list(`C "x"`, "A")) {
		t.Errorf("the worst pair is %q", got)
	}
	r.WantNoWarnings()
}

func TestLabelledFairness(t *testing.T) {
	f := otelmon.Fairness{Group: "age band", Decision: "result", Favourable: "yes"}
	// Of ten deserving people, A has 9 favoured and B 5; of ten others, 1 and 7.
	run := func(label func(decision string, truth otelmon.Label) (otelmon.Label, bool)) *rig {
		r := newRig(t, nil, nil, otelmon.EqualOpportunity("opportunity", f, 0.2), otelmon.EqualizedOdds("odds", f, 0.2), otelmon.DemographicParity("parity", f, 0.2))
		for group, favoured := range map[string][]int{"A": {9, 1}, "B": {5, 7}} {
			for i := range 10_000 {
				truth, decision := list(otelmon.Deserving, otelmon.Undeserving)[i%2], "no"
				if i/2%10 < favoured[i%2] {
					decision = "yes"
				}
				if l, ok := label(decision, truth); ok {
					r.RecordCase(f, group, decision, l)
				}
			}
		}
		return r
	}

	r := run(func(_ string, truth otelmon.Label) (otelmon.Label, bool) { return truth, true })
	r.wantEstimate("opportunity", 0.4)
	r.wantEstimate("odds", 0.6)
	r.WantVerdict("opportunity", markov.Violated)
	for _, term := range r.Result("parity").Terms {
		if term.Successes+term.Failures > 0 {
			t.Errorf("cases count as decisions: %+v", term)
		}
	}

	r = run(func(decision string, truth otelmon.Label) (otelmon.Label, bool) {
		if decision == "no" {
			truth = otelmon.Unknown
		}
		return truth, true
	})
	r.WantInside("opportunity", 0.4)
	r.WantInside("odds", 0.6)

	r = run(func(decision string, truth otelmon.Label) (otelmon.Label, bool) { return truth, decision == "yes" })
	r.WantInside("opportunity", 0.4)
	r.WantInside("odds", 0.6)
	if got := r.Result("opportunity").Warnings; !strings.Contains(strings.Join(got, ""), "unknown") {
		t.Errorf("the warnings are %q", got)
	}
}

func TestLatencyObjective(t *testing.T) {
	for _, rules := range [][]otelmon.Rule{nil, {otelmon.Entry()}} {
		r := newRig(t, rules, nil, otelmon.LatencyObjective("quick", 250*time.Millisecond, 0.9), otelmon.LatencyObjective("bearable", 1500*time.Millisecond, 0.9))
		for i := range 2000 {
			_, request := r.StartRequest(background, list("search", "report")[i%2], nil)
			r.Advance(list(250*time.Millisecond, time.Second, 0, 0)[i%4])
			request.End(false)
		}
		r.WantVerdict("quick", markov.Holds, "search")
		r.WantVerdict("quick", markov.Violated, "report")
		r.wantEstimate("quick", 0.5, "report")
		r.WantVerdict("bearable", markov.Holds, "report")
		r.WantNoWarnings()
	}
}

func TestRetrySuccessLeavesOutGivingUp(t *testing.T) {
	r := newRig(t, list(otelmon.Status(), otelmon.Result("charge").As("pay")), nil, otelmon.RetrySuccess("retry", "pay", 0.5))
	for _, attempts := range list("+", "-+", "--+", "---", "-") {
		r.span(background, "order", func(ctx context.Context) {
			for _, a := range attempts {
				r.span(ctx, "charge", func(ctx context.Context) {
					if a == '-' {
						trace.SpanFromContext(ctx).SetStatus(codes.Error, "")
					}
				})
			}
		})
	}
	r.wantEstimate("retry", 2.0/5)
}

func TestSymbolKeepsTextAsText(t *testing.T) {
	for _, text := range list(`a) / P(b`, "END", "$g", "two\nlines", `"`, "first") {
		expr := exactly(otelmon.Symbol(text, text) + " " + otelmon.Symbol("", text))
		r := newRig(t, list(otelmon.Attr(text), otelmon.EventName()), list(expr))
		r.visit("")
		ctx, request := r.StartRequest(background, "", nil)
		otelmon.Emit(ctx, text, str(text, text))
		request.End(false)
		r.want(expr, "1/2 open 0 lost 0")
	}
}
