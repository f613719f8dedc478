package otelmon_test

import (
	"bytes"
	"context"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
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
	if m.States != 3 || !(math.Abs(m.EntropyRate-1.0/3) <= 0.01) || !(math.Abs(m.Gain) <= 0.01) || !m.Watching || m.Drift {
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

// checkout sends n requests, one in 100 ms, whose call of "quote" takes so long.
func checkout(r *rig, tracer trace.Tracer, n int, quote time.Duration) (last trace.TraceID) {
	for i := range n {
		began := time.Now()
		ctx, root := tracer.Start(background, "checkout", server, trace.WithTimestamp(began))
		for _, name := range list("quote", "pay", "user-"+strconv.Itoa(i)) {
			_, span := tracer.Start(ctx, name, trace.WithTimestamp(began))
			began = began.Add(map[string]time.Duration{"quote": quote, "pay": 90 * time.Millisecond}[name])
			span.End(trace.WithTimestamp(began))
		}
		root.End(trace.WithTimestamp(began))
		last = root.SpanContext().TraceID()
		if r.Advance(100 * time.Millisecond); i%100 == 99 {
			if err := r.Learn(background); err != nil {
				r.t.Fatal(err)
			}
		}
	}
	return last
}

func TestSuspects(t *testing.T) {
	meters, reader := newMeters()
	r := newRig(t, list(otelmon.Entry()), nil, meters)
	tracer := r.tracerWith(sdktrace.WithResource(resource.NewSchemaless(str("service.name", "shop"))))
	checkout(r, tracer, 2000, 4*time.Millisecond)
	// Every request now falls in another bucket of duration.
	checkout(r, r.tracerWith(), 100, time.Second)
	if m := r.Snapshot().Model; !m.Watching || m.Drift {
		t.Fatalf("with another service: %+v", m)
	}

	last := checkout(r, tracer, 200, 210*time.Millisecond)
	m := r.Snapshot().Model
	if !m.Drift || len(m.Suspects) != 1 {
		t.Fatalf("got %+v", m)
	}
	if s := m.Suspects[0]; s.Service != "shop" || s.Operation != "quote" || s.Change != "self time 4 ms → 210 ms in 100% of calls" || s.TraceIDs[0] != last {
		t.Errorf("the suspect is %+v", s)
	}
	wantSeries(t, collect(t, reader), map[string]float64{
		"otelmon.model.drift": 1, "otelmon.model.suspect quote shop": 1,
	})
	for target, want := range map[string]string{
		"/":                                 `class="node marked"`,
		"/?service=shop&operation=checkout": "The order of its calls",
		"/?format=json":                     `"suspects":[{"service":"shop","operation":"quote"`,
	} {
		page := httptest.NewRecorder()
		r.Handler().ServeHTTP(page, httptest.NewRequest(http.MethodGet, target, nil))
		if body := page.Body.String(); !strings.Contains(body, want) || strings.Contains(body, "user-") {
			t.Errorf("%s lacks %s, or shows an id", target, want)
		}
	}

	checkout(r, tracer, 300, 4*time.Millisecond)
	if m := r.Snapshot().Model; m.Drift || m.Suspects != nil {
		t.Errorf("after the fix: %+v", m)
	}
	wantSeries(t, collect(t, reader), map[string]float64{"otelmon.model.suspect quote shop": absent})
}

// Requests that a middleware sees are entries, whether or not they have a span.
func TestSuspectsUnderAMiddleware(t *testing.T) {
	for _, traced := range list(false, true) {
		r, failing := newRig(t, list(otelmon.Route()), nil), false
		tracer := r.tracerWith(sdktrace.WithSampler(sdktrace.TraceIDRatioBased(0.5)))
		mux := http.NewServeMux()
		mux.HandleFunc("GET /cart/{id}", func(w http.ResponseWriter, req *http.Request) {
			if traced {
				_, span := tracer.Start(req.Context(), "load")
				span.End()
			}
			if failing {
				w.WriteHeader(http.StatusInternalServerError)
			}
		})
		handler := r.Middleware(mux)
		for i := range 2000 {
			failing = i >= 1700
			get(handler, "/cart/"+strconv.Itoa(i))
			if r.Advance(100 * time.Millisecond); i%100 == 99 && r.Learn(background) != nil {
				t.Fatal("the learner is closed")
			}
		}
		if m := r.Snapshot().Model; len(m.Suspects) != 1 || m.Suspects[0].Operation != "GET /cart/{id}" || !strings.HasPrefix(m.Suspects[0].Change, "fails in 100%") {
			t.Errorf("traced %v: the suspects are %+v", traced, m.Suspects)
		}
	}
}

func TestRulesOnly(t *testing.T) {
	r := newRig(t, list(otelmon.Status()), nil, otelmon.WithRulesOnly())
	checkout(r, r.tracer, 1000, 4*time.Millisecond)
	checkout(r, r.tracer, 200, time.Second)
	var model bytes.Buffer
	if err := r.SaveModel(&model); err != nil || strings.Contains(model.String(), "quote") || r.Snapshot().Model.Drift {
		t.Errorf("span names or times were read: %v", err)
	}
}

func TestWithoutLearning(t *testing.T) {
	r := newRig(t, events, nil, otelmon.WithoutLearning())
	wantError(t, r.SaveModel(new(bytes.Buffer)), "no model")
	wantError(t, r.Learn(background), "no model")
}
