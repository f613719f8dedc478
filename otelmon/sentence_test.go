package otelmon_test

import (
	"strings"
	"testing"
	"time"

	"github.com/otelmon/otelmon-go/otelmon"
)

func TestSentenceOfAService(t *testing.T) {
	const errors, latency = "P(status=error | route=$g) <= 0.01", "Q(0.99, sum(duration) | route=$g)"
	r := newRig(t, list(otelmon.Entry()), list(errors, latency))
	var group []string
	want := func(monitor string, parts ...string) {
		t.Helper()
		for _, part := range parts {
			if got := r.Result(monitor, group...).Sentence; !strings.Contains(got, part) {
				t.Errorf("got %s\nwant %s", got, part)
			}
		}
	}
	want(errors, "The share of requests with a given route that have status=error is not known, as no case has been counted so far")
	for i := range 400 {
		_, request := r.StartRequest(background, "cart", nil)
		request.End(i%4 == 0)
	}
	group = list("cart")
	want(errors, "The share of requests with route=cart that have status=error is about 25% (between 1",
		"with 95% confidence, from 400 cases so far), so the goal of at most 1% is violated.")
	want(latency, "The 99th percentile of the duration of requests with route=cart is about ")
}

// The engine withholds a verdict after the monitor has given it.
func TestSentenceOfAWithheldVerdict(t *testing.T) {
	const expr = "P(.* pay | first search) >= 0.5"
	r := newRig(t, list(otelmon.SpanName()), nil, otelmon.WithMonitor(expr, expr, otelmon.Per(otelmon.AttrKey("absent"), time.Minute)))
	for range 100 {
		r.span(background, "search", nil, server)
	}
	if got := r.Result(expr); got.Withheld == "" || !strings.Contains(got.Sentence, "cannot be told") {
		t.Errorf("withheld for %q: %s", got.Withheld, got.Sentence)
	}
}
