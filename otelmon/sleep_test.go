package otelmon_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strconv"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon"
)

// Under a low limit on sequences nearly all of them are packed between two requests, and under
// the default none of these few is.
func TestIdleSequencesLoseNothingByBeingPacked(t *testing.T) {
	run := func(limit int) otelmon.Snapshot {
		opts := list(otelmon.WithKey(bySession, time.Minute), otelmon.WithLimits(otelmon.Limits{Sequences: limit}),
			otelmon.WithMonitor("chain", "P(b c | a)", otelmon.AssumeMarkov()), otelmon.WithMonitor("wait", "Q(0.5, time until c | first a) < 5s"))
		for i, exprs := range changeable {
			opts = append(opts, otelmon.WithMonitor(strconv.Itoa(i), exprs[0]))
		}
		rules := list(otelmon.Attr("tier"), otelmon.EventName(), otelmon.Number("size"))
		r, random := newRig(t, rules, nil, opts...), rand.New(rand.NewPCG(1, 18))
		for second := range 1500 {
			visitor := second/4 + random.IntN(30)
			ctx := trace.ContextWithRemoteSpanContext(background, trace.NewSpanContext(trace.SpanContextConfig{
				TraceID: trace.TraceID{1, byte(second), byte(second >> 8)}, SpanID: trace.SpanID{1}, TraceFlags: trace.FlagsSampled,
			}))
			ctx, request := r.StartRequest(ctx, "visit", nil)
			for range random.IntN(3) {
				otelmon.Emit(ctx, list("a", "b", "c")[random.IntN(3)])
			}
			request.End(false, session(strconv.Itoa(visitor)), str("tier", strconv.Itoa(visitor%3)), attribute.Int("size", second%7))
			r.Advance(time.Second)
			switch _ = r.ForceFlush(background); second {
			case 500:
				r.set("new", "P(.* a b | first c) > 0.9")
				r.RemoveMonitor("2")
			case 1000:
				var state bytes.Buffer
				if err := r.SaveState(&state); err != nil {
					t.Fatal(err)
				}
			}
		}
		if err := r.Learn(background); err != nil {
			t.Fatal(err)
		}
		return r.Snapshot()
	}
	packed, plain := run(127), run(0)
	for i, want := range plain.Results {
		got := packed.Results[i]
		if fmt.Sprint(got, got.Terms) != fmt.Sprint(want, want.Terms) || !reflect.DeepEqual(got.Examples, want.Examples) || len(got.Differences) != len(want.Differences) {
			t.Errorf("%s:\n got %v %+v %+v\nwant %v %+v %+v", want.Expr, got, got.Terms, got.Examples, want, want.Terms, want.Examples)
		}
	}
	if !reflect.DeepEqual(packed.Dropped, plain.Dropped) || len(plain.Results[2].Examples) == 0 {
		t.Errorf("dropped %v and %v, with the examples %v", packed.Dropped, plain.Dropped, plain.Results[2].Examples)
	}
}
