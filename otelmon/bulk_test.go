package otelmon_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon"
)

// A monitor with within needs every request's own timestamps, so beside one nothing is counted in bulk.
func TestRequestsCountedInBulkGiveTheSameResults(t *testing.T) {
	exprs := list("P(.* kind=1 | kind=0)", "P(kind=1 | kind=$g)", "E(sum(size) cap 9 | kind=$g)", "Q(0.5, sum(size)) - P(.* kind=2)", "E(count(kind=1) cap 3)")
	run := func(more ...string) *rig {
		chain := otelmon.WithMonitor("chain", "P(kind=1 kind=2 | kind=0)", otelmon.AssumeMarkov())
		r, random := newRig(t, list(otelmon.Attr("kind"), otelmon.Number("size")), append(more, exprs...), chain), rand.New(rand.NewPCG(18, 2))
		var grow func(ctx context.Context, depth int)
		grow = func(ctx context.Context, depth int) {
			attrs := list(str("kind", strconv.Itoa(random.IntN(3))), attribute.Int("size", random.IntN(5)))
			r.span(ctx, "work", func(ctx context.Context) {
				for range random.IntN(1 + depth) {
					grow(ctx, depth-1)
				}
			}, trace.WithAttributes(attrs[random.IntN(5)/4:1+random.IntN(2)]...))
		}
		for range 3000 {
			grow(background, 2)
			r.Advance(time.Millisecond)
		}
		return r
	}
	bulk, single := run(), run("P(.* kind=1 within 1h | kind=0)")
	for _, expr := range append(exprs, "chain") {
		if got, want := termCounts(bulk, expr), termCounts(single, expr); !maps.Equal(got, want) || len(want) == 0 {
			t.Errorf("%s:\n got %v\nwant %v", expr, got, want)
		}
	}
	if got, want := bulk.Snapshot().Results, single.Snapshot().Results; fmt.Sprint(got) != fmt.Sprint(append(want[:1:1], want[2:]...)) {
		t.Errorf("got %v, want %v", got, want)
	}
	wantError(t, bulk.SetMonitor("sums", "E(sum(size) cap 9)", otelmon.AssumeMarkov()), "Markov")
}
