package otelmon_test

import (
	"context"
	"testing"
	"time"

	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// serve makes a request that both a middleware and a tracer see, sampled or not.
func (r *rig) serve(sampled bool, handler func(context.Context)) {
	serve := func(ctx context.Context) {
		ctx, request := r.StartRequest(ctx, "entry", nil)
		handler(ctx)
		request.End(false)
	}
	if sampled {
		r.span(background, "entry", serve, server)
	} else {
		serve(unsampledTrace())
	}
}

func TestRequestWithoutSpansIsNotTakenForUnsampled(t *testing.T) {
	const expr = "P(.* db=ok | route=job)"
	r := newRig(t, list(otelmon.Route(), otelmon.Result("db")), list(expr))
	r.serve(true, func(context.Context) {})
	r.serve(false, func(context.Context) {})
	for _, miss := range list(false, true) {
		ctx, request := r.StartRequest(background, "job", nil)
		if miss {
			r.span(ctx, "db", nil)
		}
		request.End(false)
	}
	r.want(expr, "1/2 open 0 lost 0")
}

func TestErrorThatOnlyTheSpanKnowsCountsSampledRequests(t *testing.T) {
	const expr = "P(status=error)"
	r := newRig(t, list(otelmon.Status()), list(expr))
	for i := range 1000 {
		r.serve(i%10 == 0, func(ctx context.Context) {
			if i%50 < 10 {
				trace.SpanFromContext(ctx).SetStatus(codes.Error, "")
			}
		})
	}
	r.want(expr, "20/100 open 0 lost 0")
}

func TestDoubtsOfSamplingLeaveTheWindow(t *testing.T) {
	r := newRig(t, list(otelmon.EventName(), otelmon.Result("pay")), nil, byVisitor,
		otelmon.WithMonitor("pays", "P(.* pay=ok | search) > 0.9", otelmon.Window(time.Hour)))
	for round, want := range list(markov.Undecided, markov.Holds) {
		for n := range 1000 {
			sampled := round > 0 || n%10 == 0
			r.serve(sampled, func(ctx context.Context) {
				if otelmon.Emit(ctx, "search", visitor(n)); sampled {
					r.span(ctx, "pay", nil)
				}
			})
		}
		r.Advance(31 * time.Minute)
		r.WantVerdict("pays", want)
		if warnings := r.Result("pays").Warnings; len(warnings) != 1-round {
			t.Errorf("round %d: the warnings are %q", round, warnings)
		}
		r.Advance(time.Hour)
	}
}
