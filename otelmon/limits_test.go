package otelmon_test

import (
	"context"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// Each case sheds only the requests that would have succeeded, or only those that
// would have failed: the worst that overload can do to a result.
func TestSheddingDoesNotBias(t *testing.T) {
	const requests, truth = 4000, 0.5
	for name, c := range map[string]struct {
		reason string
		opts   []otelmon.Option
		// run makes request n, which shows a and then good or bad.
		run func(r *rig, n int, outcome string)
	}{
		"failures hang": {"age", nil, func(r *rig, _ int, outcome string) {
			ctx, request := r.StartRequest(background, "", nil)
			otelmon.Emit(ctx, "a")
			if outcome == "bad" {
				r.Advance(time.Hour)
				_ = r.ForceFlush(background)
			}
			otelmon.Emit(ctx, outcome)
			request.End(false)
		}},
		"failures are long": {"length", list(otelmon.WithLimits(otelmon.Limits{Length: 50})), func(r *rig, _ int, outcome string) {
			r.visit("a " + outcome + strings.Repeat(" retry", 30*strings.Count(outcome, "bad")))
		}},
		"failures come in bursts": {"memory", list(otelmon.WithLimits(otelmon.Limits{Held: 100})), func(r *rig, _ int, outcome string) {
			for range 20 * strings.Count(outcome, "bad") {
				_, span := r.tracer.Start(background, "crowd")
				defer span.End()
			}
			r.span(background, "a", func(ctx context.Context) { r.span(ctx, outcome, nil) })
		}},
		"successes come late": {"late", nil, func(r *rig, _ int, outcome string) {
			ctx, root := r.tracer.Start(background, "a")
			root.End()
			if outcome == "good" {
				r.span(ctx, outcome, nil)
			}
		}},
		"successes are emitted late": {"late", nil, func(r *rig, _ int, outcome string) {
			ctx, request := r.StartRequest(background, "", nil)
			otelmon.Emit(ctx, "a")
			request.End(false)
			otelmon.Emit(ctx, outcome)
		}},
		"failures are evicted": {"sequences", list(byVisitor, otelmon.WithLimits(otelmon.Limits{Sequences: 100})), func(r *rig, n int, outcome string) {
			r.visit("a "+outcome, visitor(n))
		}},
		"a visitor's successes are too long": {"length", list(byVisitor, otelmon.WithLimits(otelmon.Limits{Length: 50})), func(r *rig, n int, outcome string) {
			r.visit("a", visitor(n))
			r.visit(outcome+strings.Repeat(" item", 30*strings.Count(outcome, "good")), visitor(n))
		}},
		"traces of failures are long": {"length", list(otelmon.WithKey(otelmon.TraceKey(), 0), otelmon.WithLimits(otelmon.Limits{Length: 8})), func(r *rig, _ int, outcome string) {
			r.span(background, "a", func(ctx context.Context) {
				for range 1 + 5*strings.Count(outcome, "bad") {
					r.span(ctx, outcome, nil, server)
				}
			})
		}},
	} {
		t.Run(name, func(t *testing.T) {
			const expr = "P(.* good | a)"
			r := newRig(t, names, list(expr), append(c.opts, otelmon.WithoutLearning())...)
			for n := range requests {
				c.run(r, n, list("good", "bad")[n%2])
			}
			r.Advance(time.Hour)
			r.WantInside(expr, truth)
			if s := r.Snapshot(); s.Dropped[c.reason] == 0 || len(s.Warnings) == 0 {
				t.Errorf("dropped %v, with the warnings %q", s.Dropped, s.Warnings)
			}
		})
	}
}

func TestShedRequestLosesAllItsTrials(t *testing.T) {
	const expr = "P(good | a)"
	r := newRig(t, events, list(expr), otelmon.WithLimits(otelmon.Limits{Length: 50}))
	for range 1000 {
		r.visit("a good")
	}
	r.visit(strings.Repeat("a bad ", 1000))
	r.WantInside(expr, 0.5)
}

func TestLateChildLeavesOtherMonitorsAlone(t *testing.T) {
	r := newRig(t, names, list("P(b | a)"))
	ctx, root := r.tracer.Start(background, "a")
	r.span(ctx, "b", nil)
	root.End()
	r.span(ctx, "audit", nil)
	r.want("P(b | a)", once)
	if got := r.Result("P(b | a)").Terms[0].Doubted; got != 0 {
		t.Errorf("got %d doubts", got)
	}
	r.wantDropped("late", 1)
}

func liveHeap() int64 {
	runtime.GC()
	runtime.GC()
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

var megabyte = strings.Repeat("x", 1<<20)

// floods are the kinds of traffic under which memory must stay flat.
var floods = map[string]struct {
	opts []otelmon.Option
	send func(r *rig, n int)
}{
	"keys": {list(byVisitor), func(r *rig, n int) { r.Emit(background, "a", visitor(n)) }},
	"values": {nil, func(r *rig, n int) {
		r.span(background, "a", nil, trace.WithAttributes(attribute.Int("value", n)))
	}},
	"megabytes": {list(byVisitor), func(r *rig, n int) {
		if n%1000 == 0 {
			huge := strconv.Itoa(n) + megabyte
			r.Emit(background, huge[:20], str("value", huge), str("visitor", huge))
		}
	}},
	"unended": {nil, func(r *rig, _ int) {
		ctx, _ := r.tracer.Start(background, "a")
		r.tracer.Start(ctx, "b")
	}},
}

func TestMemoryStaysFlat(t *testing.T) {
	each := 150_000
	if testing.Short() {
		each = 30_000
	}
	for name, flood := range floods {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, append(list(otelmon.Attr("value")), names...), list("P(.* b | a)", "P(a | value=$g)"), append(flood.opts,
				otelmon.WithLimits(otelmon.Limits{Sequences: 1000, Held: 20_000}), otelmon.WithoutLearning())...)
			var heaps []int64
			for round := range 2 {
				for n := range each {
					flood.send(r, round*each+n)
					r.Advance(time.Microsecond)
				}
				r.Snapshot()
				heaps = append(heaps, liveHeap())
			}
			if grown := heaps[1] - heaps[0]; grown > 8*int64(each) {
				t.Errorf("%d more took %d bytes more", each, grown)
			}
		})
	}
}

// BenchmarkMemory floods an observer with default limits, and reports its live
// heap halfway and at the end. Run it with -benchtime 10000000x.
func BenchmarkMemory(b *testing.B) {
	for _, name := range list("keys", "keys-with-a-goal", "values", "megabytes", "unended") {
		b.Run(name, func(b *testing.B) {
			name, compares := strings.CutSuffix(name, "-with-a-goal")
			before := liveHeap()
			r := newRig(b, append(list(otelmon.Attr("value")), names...), list("P(.* b | a)"+either(compares, " > 0.5", ""), "P(a | value=$g)"), floods[name].opts...)
			for n := range b.N {
				floods[name].send(r, n)
				r.Advance(time.Microsecond)
				if n == b.N/2 || n == b.N-1 {
					r.Snapshot()
					b.ReportMetric(float64(liveHeap()-before)/1e6, list("MB-halfway", "MB-end")[(n+1)/b.N])
				}
			}
		})
	}
}

// All that an observer does, at once, for the race detector. Shutdown comes in
// the middle of it.
func TestSoak(t *testing.T) {
	for name, kind := range map[string][]otelmon.Option{
		"requests": nil, "visitors": {otelmon.WithKey(otelmon.AttrKey("visitor"), time.Minute)},
		"traces": {otelmon.WithKey(otelmon.TraceKey(), 0)}, "stream": {otelmon.WithStream()},
	} {
		t.Run(name, func(t *testing.T) {
			handled(t)
			meters, reader := newMeters()
			const expr = "P(.* b within 1m | a) > 0.5"
			r := newRig(t, names, list(expr), append(kind, meters, otelmon.OnVerdict(func(markov.Verdict, markov.Result) {}),
				otelmon.WithLimits(otelmon.Limits{Sequences: 50, Length: 12, Held: 400, Age: time.Minute}),
				otelmon.WithLearning(otelmon.Learning{BufferSymbols: 2048, Warmup: -1}),
				otelmon.WithStateFile(filepath.Join(t.TempDir(), "state"), 20*time.Millisecond))...)

			ctx, stop := context.WithCancel(background)
			var wg sync.WaitGroup
			repeat := func(f func()) {
				wg.Go(func() {
					for ctx.Err() == nil {
						f()
						runtime.Gosched()
					}
				})
			}
			for w := range 8 {
				rng := rand.New(rand.NewPCG(4, uint64(w)))
				repeat(func() { soakRequest(r, &wg, rng.IntN(100), rng.IntN(6)) })
			}
			repeat(func() {
				if err := r.SaveState(io.Discard); err != nil {
					t.Error(err)
					stop()
				}
				r.AcceptDrift()
			})
			for round := 0; round < 30 || r.Result(expr).Terms[0].Total.Successes == 0; round++ {
				r.Advance(10 * time.Second)
				collect(t, reader)
				_ = r.Learn(ctx)
			}
			if err := r.Shutdown(background); err != nil {
				t.Error(err)
			}
			final := r.counts(expr)
			soakRequest(r, &wg, 0, 1)
			stop()
			wg.Wait()
			if c := r.counts(expr); c != final {
				t.Errorf("after Shutdown, the counts %+v became %+v", final, c)
			}
		})
	}
}

func soakRequest(r *rig, wg *sync.WaitGroup, id, children int) {
	handler := r.Middleware(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
		otelmon.Emit(req.Context(), "a", visitor(id))
		for range children {
			wg.Go(func() { r.span(req.Context(), "b", func(ctx context.Context) { otelmon.Emit(ctx, "c") }) })
		}
		runtime.Gosched()
	}))
	r.span(background, "entry", func(ctx context.Context) {
		req, _ := http.NewRequestWithContext(ctx, http.MethodGet, "/", nil)
		handler.ServeHTTP(httptest.NewRecorder(), req)
	}, server)
	r.Record(visitor(id))
}

func TestLateGrandchildMayPartTwoSymbols(t *testing.T) {
	r := newRig(t, names, list("P(b | a)"))
	for range 1000 {
		var inA context.Context
		r.span(background, "root", func(ctx context.Context) {
			r.span(ctx, "a", func(ctx context.Context) { inA = ctx })
			r.span(ctx, "b", nil)
		})
		r.span(inA, "audit", nil) // the whole tree reads root a audit b
	}
	r.WantInside("P(b | a)", 0)
}

func TestEveryDroppedEventIsALostTrial(t *testing.T) {
	const tries, routes = "P(ok | try)", "P(status=ok | route=loop)"
	r := newRig(t, list(otelmon.Entry(), otelmon.EventName()), list(tries, routes))
	for range 20 {
		r.span(background, "loop", func(ctx context.Context) {
			for i := range 200 { // the SDK keeps the last 64, which succeed
				trace.SpanFromContext(ctx).AddEvent("try")
				trace.SpanFromContext(ctx).AddEvent(list("fail", "ok")[i/100])
			}
		})
	}
	r.WantInside(tries, 0.5)
	r.want(routes, "20/20 open 0 lost 20")
}

func TestShedBatchDoubtsEachOfItsKeys(t *testing.T) {
	const expr = "P(.* ack | received)"
	r := newRig(t, events, list(expr), byVisitor)
	for n := range 300 {
		r.visit("received", visitor(n))
	}
	ctx, _ := r.StartRequest(background, "batch", nil)
	for n := range 300 {
		otelmon.Emit(ctx, "ack", visitor(n))
	}
	r.Advance(time.Hour)
	r.WantInside(expr, 1)
}

func TestServiceThatHangsLosesItsVerdict(t *testing.T) {
	for _, window := range list(0, time.Hour) {
		r := newRig(t, nil, nil, otelmon.LatencyObjective("quick", time.Second, 0.99, otelmon.Window(window)))
		for range 10_000 {
			r.visit("")
			r.Advance(100 * time.Millisecond)
		}
		r.WantVerdict("quick", markov.Holds, "visit")
		for range 1200 {
			r.StartRequest(background, "visit", nil)
			r.Advance(100 * time.Millisecond)
		}
		r.WantVerdict("quick", markov.Undecided, "visit")
	}
}
