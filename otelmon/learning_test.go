package otelmon_test

import (
	"bytes"
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon"
)

// shop sends n visits of "view pay" or "view leave", and lets the learner catch up.
func shop(r *rig, rng *rand.Rand, n int, pay float64) otelmon.Model {
	r.t.Helper()
	for i := range n {
		if rng.Float64() < pay {
			r.visit("view pay")
		} else {
			r.visit("view leave")
		}
		r.Advance(10 * time.Millisecond)
		if i%1000 == 999 {
			if err := r.Learn(background); err != nil {
				r.t.Fatal(err)
			}
		}
	}
	return r.Snapshot().Model
}

func TestLearnsAndNoticesDrift(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 5))
	meters, reader := newMeters()
	r := newRig(t, names[1:], nil, meters)
	wantSeries(t, collect(t, reader), map[string]float64{"otelmon.model.states": absent, "otelmon.model.anomalies": 0})

	m := shop(r, rng, 20_000, 0.5)
	// One bit in three steps, END among them.
	if m.States != 3 || math.Abs(m.EntropyRate-1.0/3) > 0.01 || math.Abs(m.Gain) > 0.01 || !m.Watching || m.Drift {
		t.Fatalf("got %+v", m)
	}
	wantSeries(t, collect(t, reader), map[string]float64{"otelmon.model.states": 3, "otelmon.model.entropy_rate": m.EntropyRate, "otelmon.model.drift": 0})

	var odd trace.TraceID
	r.span(background, "", func(ctx context.Context) {
		odd = trace.SpanContextFromContext(ctx).TraceID()
		otelmon.Emit(ctx, "view")
		otelmon.Emit(ctx, "crash")
	})
	m = shop(r, rng, 2000, 0.1)
	if s := m.Surprising[0]; s.TraceID != odd || !s.Anomalous || s.Symbols[s.Step] != "crash" {
		t.Errorf("the most surprising is %+v", s)
	}
	if !m.Drift || !slices.ContainsFunc(m.Changes, func(c otelmon.Change) bool { return c.To == "pay" && c.Now < c.Before }) {
		t.Errorf("drift is %v, with the changes %+v", m.Drift, m.Changes)
	}
	wantSeries(t, collect(t, reader), map[string]float64{"otelmon.model.drift": 1})

	var model bytes.Buffer
	if err := r.SaveModel(&model); err != nil {
		t.Fatal(err)
	}
	if m := shop(newRig(t, events, nil, otelmon.WithModel(&model)), rng, 2000, 0.1); !m.Drift {
		t.Error("an observer with the saved model sees no drift")
	}

	r.AcceptDrift()
	if m := shop(r, rng, 10_000, 0.1); m.Drift || !m.Watching {
		t.Errorf("after accepting: %+v", m)
	}
}

func TestWithoutLearning(t *testing.T) {
	r := newRig(t, events, nil, otelmon.WithoutLearning())
	wantError(t, r.SaveModel(new(bytes.Buffer)), "no model")
	wantError(t, r.Learn(background), "no model")
}
