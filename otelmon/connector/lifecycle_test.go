package connector

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/connector/connectortest"
	"go.opentelemetry.io/collector/pdata/pmetric"
)

const failing = `
symbols: [{read: status}]
monitors: [{name: failing, expr: "P(.* status=error) <= 0.5"}]
`

func TestExportsOnlyOnceStarted(t *testing.T) {
	factory, set, ctx := NewFactory(), connectortest.NewNopSettings(componentType), t.Context()
	cfg, to := must(decode(factory, failing)), new(sink)
	if err := must(factory.CreateTracesToMetrics(ctx, set, cfg, to)).Shutdown(ctx); err != nil || to.exports > 0 {
		t.Errorf("without a start: error %v, %d exports", err, to.exports)
	}
	c := must(factory.CreateLogsToMetrics(ctx, set, cfg, to))
	if err := errors.Join(c.Start(ctx, componenttest.NewNopHost()), c.Shutdown(ctx), c.Shutdown(ctx)); err != nil || to.exports == 0 {
		t.Errorf("error %v, %d exports", err, to.exports)
	}
}

func TestOutlivesTheContextOfStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		factory, to := NewFactory(), new(sink)
		c := must(factory.CreateTracesToMetrics(t.Context(), connectortest.NewNopSettings(componentType), must(decode(factory, failing)), to))
		ctx, cancel := context.WithCancel(t.Context())
		check(c.Start(ctx, componenttest.NewNopHost()))
		cancel()
		pass(2 * defaultFlushInterval)
		if _, exports := to.latest(); exports != 3 {
			t.Errorf("%d exports, want one at the start and two since", exports)
		}
		check(c.Shutdown(t.Context()))
	})
}

func TestSignalsShareOneInstance(t *testing.T) {
	simulate(t, failing, func(r *rig) {
		pass(3 * time.Second)
		if _, exports := r.latest(); exports != 4 {
			t.Errorf("%d exports in 3 s, want those of one writer", exports)
		}
		r.wantTrials("failing", trials{})

		check(r.logs.Shutdown(t.Context()))
		check(r.logs.Shutdown(t.Context()))
		r.send(span{trace: 1, id: 1, failed: true})
		pass(settled)
		r.wantTrials("failing", trials{Successes: 1})
	})
}

func TestNoTwoConnectorsWriteOneSeries(t *testing.T) {
	instances := map[string]bool{}
	factory := NewFactory()
	for _, name := range []string{"", "", "other"} {
		set, to := connectortest.NewNopSettings(componentType), new(sink)
		set.ID = component.NewIDWithName(componentType, name)
		set.Resource.Attributes().PutStr("service.instance.id", "the same everywhere")
		c := must(factory.CreateTracesToMetrics(t.Context(), set, must(decode(factory, failing)), to))
		check(c.Start(t.Context(), componenttest.NewNopHost()))
		check(c.Shutdown(t.Context()))

		resource, _ := to.latest()
		attrs := resource.Resource().Attributes().AsRaw()
		if attrs["service.name"] != set.ID.String() || attrs["collector.instance.id"] != "the same everywhere" {
			t.Errorf("the resource is %v", attrs)
		}
		instances[attrs["service.instance.id"].(string)] = true
	}
	if len(instances) != 3 {
		t.Errorf("the instances are %v, want three", instances)
	}
}

func TestShutdownLosesOpenTracesAndExports(t *testing.T) {
	simulate(t, failing, func(r *rig) {
		r.send(span{trace: 1, id: 1})
		pass(settled)
		r.send(span{trace: 2, id: 1, failed: true})
		r.shutdown()
		if got := r.trials("failing"); got.Successes != 0 || got.Failures != 1 || got.Pending != 0 || got.Lost == 0 {
			t.Errorf("the final counts are %+v", got)
		}
		r.wantDropped("shutdown", 1)
		if err := r.traces.ConsumeTraces(t.Context(), batchOf(span{trace: 3, id: 1})); !errors.Is(err, errNotRunning) {
			t.Errorf("a batch after shutdown gives %v", err)
		}
	})
}

func TestStuckExporterHoldsUpNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		unstuck := make(chan struct{})
		r := startWith(t, failing, &sink{before: func(context.Context) error { <-unstuck; return nil }})
		r.send(span{trace: 1, id: 1, failed: true})
		pass(settled)
		r.wantOwn("spans", map[string]int64{"accepted": 1})

		check(r.logs.Shutdown(t.Context()))
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if err := r.traces.Shutdown(ctx); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("Shutdown gives %v", err)
		}
		close(unstuck)
	})
}

func TestFailedExportLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var up atomic.Bool
		r := startWith(t, failing, &sink{before: func(context.Context) error {
			if !up.Load() {
				return errors.New("the backend is down")
			}
			return nil
		}})
		r.send(span{trace: 1, id: 1, failed: true})
		pass(20 * time.Second)
		up.Store(true)
		pass(time.Second)
		r.wantTrials("failing", trials{Successes: 1})
		r.wantOwn("failed_exports", map[string]int64{"": 21})
		if n := r.log.FilterMessage("Exporting metrics failed").Len(); n != 21 {
			t.Errorf("%d failures were logged", n)
		}
	})
}

func TestConcurrentConsumers(t *testing.T) {
	const senders, each = 16, 200
	simulate(t, failing, func(r *rig) {
		var wg sync.WaitGroup
		for sender := range senders {
			// Every trace has a span from each sender, and closes while others arrive.
			wg.Go(func() {
				for trace := 1; trace <= each; trace++ {
					r.send(span{trace: trace, id: sender + 1, parent: sender, failed: trace%4 == 0 && sender == 7})
					time.Sleep(sweepInterval)
				}
			})
		}
		wg.Wait()
		pass(settled)
		r.wantTrials("failing", trials{Successes: each / 4, Failures: each - each/4})
		r.wantOwn("spans", map[string]int64{"accepted": senders * each})
	})
}

func TestCountersAreCumulative(t *testing.T) {
	simulate(t, failing, func(r *rig) {
		began := time.Now()
		pass(5 * time.Second)
		resource, _ := r.latest()
		counters := map[string]bool{}
		for _, m := range resource.ScopeMetrics().At(0).Metrics().All() {
			counters[m.Name()] = m.Type() == pmetric.MetricTypeSum && m.Sum().IsMonotonic() && m.Sum().AggregationTemporality() == pmetric.AggregationTemporalityCumulative
		}
		for name, want := range map[string]bool{"trials": true, "doubted": true, "dropped": true, "model.scored": true, "pending": false} {
			if got, ok := counters["otelmon."+name]; !ok || got != want {
				t.Errorf("%s: exported is %v, and a cumulative counter %v", name, ok, got)
			}
		}
		p := r.points("trials", "outcome=success")[0]
		if !p.StartTimestamp().AsTime().Equal(began) || !p.Timestamp().AsTime().Equal(time.Now()) {
			t.Errorf("a point runs from %v to %v", p.StartTimestamp(), p.Timestamp())
		}
	})
}

func TestValueThatEndsIsMarked(t *testing.T) {
	const yaml = `
symbols: [{read: status}]
monitors: [{name: recent, expr: P(status=error), window: 2m}]`
	simulate(t, yaml, func(r *rig) {
		r.send(span{trace: 1, id: 1, failed: true})
		pass(15 * time.Second)
		if got := r.value("estimate"); got != 1 {
			t.Fatalf("the estimate is %v", got)
		}
		marked := 0
		for range 300 {
			pass(time.Second)
			if p := r.points("estimate"); len(p) == 1 && p[0].Flags().NoRecordedValue() {
				marked++
			}
		}
		if marked != 1 || len(r.points("estimate")) != 0 {
			t.Errorf("marked %d times, and %d points are left", marked, len(r.points("estimate")))
		}
	})
}
