package otelmon_test

import (
	"testing"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon"
)

func TestTimestampsThatCannotBeTrue(t *testing.T) {
	const expr = "P(.* done within 1s | call)"
	for _, c := range []struct {
		caller, callee trace.SpanKind
		skew, work     time.Duration
		want           string
	}{
		{trace.SpanKindClient, trace.SpanKindServer, 5 * time.Second, time.Millisecond, once},
		{trace.SpanKindProducer, trace.SpanKindConsumer, -10 * time.Second, 5 * time.Second, "0/1 open 0 lost 0"},
		{trace.SpanKindProducer, trace.SpanKindConsumer, -10 * time.Second, time.Millisecond, "0/0 open 0 lost 1"},
		{trace.SpanKindProducer, trace.SpanKindConsumer, -time.Millisecond, time.Millisecond, once},
		{trace.SpanKindProducer, trace.SpanKindConsumer, 5 * time.Second, time.Millisecond, "0/1 open 0 lost 0"},
	} {
		r := newRig(t, names, list(expr), otelmon.WithKey(otelmon.TraceKey(), time.Minute))
		now := r.Now()
		ctx, caller := r.tracer.Start(background, "call", trace.WithSpanKind(c.caller), trace.WithTimestamp(now))
		_, callee := r.tracer.Start(ctx, "work", trace.WithSpanKind(c.callee), trace.WithTimestamp(now.Add(c.skew)))
		callee.AddEvent("done", trace.WithTimestamp(now.Add(c.skew+c.work)))
		callee.End(trace.WithTimestamp(now.Add(c.skew + c.work)))
		caller.End(trace.WithTimestamp(now.Add(50 * time.Millisecond)))
		r.Advance(time.Hour)
		r.want(expr, c.want)
	}
}
