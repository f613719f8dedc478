package connector

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"
)

// disk is a host with the storage extension "disk". Like a database, it has no locks.
type disk struct {
	component.StartFunc
	component.ShutdownFunc

	mu      sync.Mutex
	values  map[string][]byte
	clients int
	failure error
}

func (d *disk) GetExtensions() map[component.ID]component.Component {
	return map[component.ID]component.Component{component.MustNewID("disk"): d}
}

func (d *disk) GetClient(_ context.Context, _ component.Kind, id component.ID, _ string) (storage.Client, error) {
	d.do(func() { d.clients++ })
	return &diskClient{disk: d, prefix: id.String() + " "}, nil
}

func (d *disk) do(f func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	f()
}

// image returns the disk as a crash would leave it now.
func (d *disk) image() (image *disk) {
	d.do(func() { image = &disk{values: maps.Clone(d.values)} })
	return image
}

type diskClient struct {
	storage.Client // for the methods that the connector does not call
	disk           *disk
	prefix         string
}

func (c *diskClient) Get(ctx context.Context, key string) ([]byte, error) {
	op := storage.GetOperation(key)
	err := c.Batch(ctx, op)
	return op.Value, err
}

func (c *diskClient) Batch(_ context.Context, ops ...*storage.Operation) error {
	d := c.disk
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.failure != nil {
		return d.failure
	}
	for _, op := range ops {
		switch key := c.prefix + op.Key; op.Type {
		case storage.Get:
			op.Value = bytes.Clone(d.values[key])
		case storage.Set:
			d.values[key] = bytes.Clone(op.Value)
		case storage.Delete:
			delete(d.values, key)
		}
	}
	return nil
}

func (c *diskClient) Close(context.Context) error {
	c.disk.do(func() { c.disk.clients-- })
	return nil
}

func (d *disk) try(t *testing.T, name, yaml string) (*rig, error) {
	r, err := startIn(t, d, name, yaml+"\nstorage: disk", new(sink))
	synctest.Wait()
	return r, err
}

func (d *disk) start(t *testing.T, yaml string) *rig { return must(d.try(t, "", yaml)) }

func withDisk(t *testing.T, test func(*testing.T, *disk)) {
	synctest.Test(t, func(t *testing.T) { test(t, &disk{values: map[string][]byte{}}) })
}

func (r *rig) instance() string {
	resource, _ := r.latest()
	return resource.Resource().Attributes().AsRaw()["service.instance.id"].(string)
}

// kept returns the counts behind the first result, which unlike its metrics have the restored ones.
func (r *rig) kept() trials {
	c := r.traces.(*share).source.Report().Results[0].Terms[0].Counts
	return trials{Successes: int(c.Successes), Failures: int(c.Failures), Pending: int(c.Pending), Lost: int(c.Lost)}
}

func (r *rig) wantKept(want trials) {
	r.tb.Helper()
	if got := r.kept(); got != want {
		r.tb.Errorf("the connector has %+v, want %+v", got, want)
	}
}

// failures returns n traces, of which nine in ten fail.
func failures(n int) (spans []span) {
	for i := 1; i <= n; i++ {
		spans = append(spans, span{trace: i, id: 1, failed: i%10 != 0})
	}
	return spans
}

func TestFirstExportAfterARestartHasTheVerdictInTheSameSeries(t *testing.T) {
	withDisk(t, func(t *testing.T, d *disk) {
		r := d.start(t, failing)
		r.send(failures(200)...)
		pass(20 * time.Second)
		instance := r.instance()
		for range 3 {
			r.shutdown()
			r = d.start(t, failing)
			if verdict, estimate := r.value("verdict"), r.value("estimate"); verdict != -1 || estimate != 0.9 || r.instance() != instance {
				t.Errorf("the verdict is %v at %v, in instance %s for %s", verdict, estimate, r.instance(), instance)
			}
			r.wantKept(trials{Successes: 180, Failures: 20})
			r.wantTrials("failing", trials{}) // so that no sum over a fleet has them twice
		}
		if r.shutdown(); d.clients != 0 {
			t.Errorf("%d clients were not closed", d.clients)
		}
	})
}

func TestRemainderOfACutTraceIsNoTrace(t *testing.T) {
	for _, away := range []time.Duration{0, time.Hour} {
		withDisk(t, func(t *testing.T, d *disk) {
			r := d.start(t, paying)
			closedShop, closedCart, closedPay := order(1)
			r.send(closedShop, closedCart, closedPay)
			pass(settled)
			shop, cart, pay := order(2)
			r.send(cart, pay)
			r.shutdown()
			pass(away)
			d.start(t, paying).shutdown()

			r = d.start(t, paying)
			r.wantKept(trials{Successes: 1, Lost: 1})
			r.send(shop, closedShop) // alone, either would be a failure
			r.send(span{trace: 3, id: 1, name: "shop"})
			pass(settled)
			r.wantOwn("spans", map[string]int64{"shed": 1, "late": 1, "accepted": 1})
			if got := r.kept(); got.Successes != 1 || got.Failures != 1 {
				t.Errorf("after %v the counts are %+v", away, got)
			}
		})
	}
}

func TestCutTracesAreKnownAfterAnOverload(t *testing.T) {
	const yaml, traces = failing + "limits: {remembered: 4000}", 2000
	withDisk(t, func(t *testing.T, d *disk) {
		r := d.start(t, yaml)
		r.send(failures(traces)...)
		r.shutdown()
		r = d.start(t, yaml)
		r.send(failures(traces)...)
		pass(settled)
		if spans := r.own("spans"); spans["late"] == 0 || spans["late"]+spans["shed"] != traces {
			t.Errorf("the spans are %v", spans)
		}
	})
}

func TestCrashKeepsTheLastSaveAndLosesWhatMayBeCut(t *testing.T) {
	withDisk(t, func(t *testing.T, d *disk) {
		r := d.start(t, paying)
		shop, cart, pay := order(1)
		r.send(shop, cart, pay)
		pass(saveInterval + renewal)
		before := time.Since(origin)
		instance := r.instance()

		r = d.image().start(t, paying)
		r.wantKept(trials{Successes: 1})
		if r.instance() != instance {
			t.Error("the instance has changed")
		}
		now := func() time.Duration { return time.Since(origin) }
		r.send(span{trace: 2, id: 1, name: "shop", at: now() + time.Hour}) // soon, by a clock that is ahead
		pass(30 * time.Second)
		r.send(span{trace: 3, id: 1, name: "shop", at: before})           // retried
		r.send(span{trace: 4, id: 2, parent: 1, name: "shop", at: now()}) // without its root
		r.send(span{trace: 5, id: 1, name: "shop", at: now()})            // whole
		pass(2 * time.Minute)
		r.send(span{trace: 6, id: 1, name: "shop", at: before}, span{trace: 6, id: 2, parent: 1, at: now()}) // slow
		r.send(span{trace: 7, id: 1, name: "shop", at: before})                                              // whole, by a clock that is behind
		pass(settled)
		r.wantDropped("shutdown", 4)
		if got := r.kept(); got.Successes != 1 || got.Failures != 2 || got.Lost < 4 {
			t.Errorf("the counts are %+v", got)
		}
	})
}

func TestOpenKeyedTrialsGoOn(t *testing.T) {
	const visitors = 100
	for away, doubted := range map[time.Duration]int{time.Second: 0, 2 * time.Minute: visitors} {
		withDisk(t, func(t *testing.T, d *disk) {
			r := d.start(t, funnel)
			for i := range visitors {
				r.send(visit(1+i, fmt.Sprint("visitor", i), "search", 0))
			}
			pass(30 * time.Second)
			r.shutdown()
			for key, value := range d.values {
				if bytes.Contains(value, []byte("visitor7")) {
					t.Errorf("%s has the value of a key", key)
				}
			}
			pass(away)

			r = d.start(t, funnel)
			r.wantKept(trials{Pending: visitors})
			pass(settled)
			for i := range 30 {
				r.send(visit(1000+i, fmt.Sprint("visitor", i), "buy", time.Minute))
			}
			pass(10 * time.Minute)
			r.wantKept(trials{Successes: 30, Failures: visitors - 30})
			// Any of them may have bought while no Collector listened.
			if got := r.trials("buys").Doubted; got != doubted {
				t.Errorf("after %v, %d trials are in doubt, want %d", away, got, doubted)
			}
		})
	}
}

func TestModelIsKeptUntilItsReferenceIsRenamed(t *testing.T) {
	withDisk(t, func(t *testing.T, d *disk) {
		s := shoppers{rig: d.start(t, paying), random: rand.New(rand.NewPCG(7, 8))}
		s.run(180, 0.8)
		states := s.value("model.states")
		s.shutdown()

		r := d.start(t, paying)
		pass(2 * time.Second)
		if got := r.value("model.states"); got != states || states < 2 {
			t.Errorf("the model has %v states, and had %v", got, states)
		}
		counts := r.kept()
		r.shutdown()

		r = d.start(t, paying+"learner: {reference: v2}")
		pass(2 * time.Second)
		if r.wantKept(counts); len(r.points("model.states")) != 0 {
			t.Error("the old model is still there")
		}
	})
}

func TestConnectorsDoNotShareState(t *testing.T) {
	withDisk(t, func(t *testing.T, d *disk) {
		first := d.start(t, failing)
		first.send(failures(10)...)
		pass(2 * saveInterval)

		other := must(d.try(t, "other", failing))
		if other.wantKept(trials{}); other.instance() == first.instance() {
			t.Error("a connector of another name has the same instance")
		}
		if _, err := d.try(t, "", failing); !errors.Is(err, errTaken) {
			t.Errorf("a second connector of the same name gives %v", err)
		}
		first.shutdown()
		d.start(t, failing).wantKept(trials{Successes: 9, Failures: 1})
	})
}

func TestOfTwoThatStartAtOnceOneSaves(t *testing.T) {
	withDisk(t, func(t *testing.T, d *disk) {
		d.start(t, failing).shutdown()
		first := d.start(t, failing)
		d.do(func() { delete(d.values, "otelmon "+leaseKey) }) // as if both had read before either wrote
		second := d.start(t, failing)
		first.send(failures(10)...)
		second.send(failures(20)...)
		pass(2 * saveInterval)
		if first.log.FilterMessageSnippet("no longer saves").Len() != 1 || first.instance() == second.instance() {
			t.Errorf("the instances are %s and %s, and the log has %v", first.instance(), second.instance(), first.log.All())
		}
		second.shutdown()
		first.shutdown()
		d.start(t, failing).wantKept(trials{Successes: 18, Failures: 2})
	})
}

func TestDamagedStateIsRefusedAndLeftAlone(t *testing.T) {
	withDisk(t, func(t *testing.T, d *disk) {
		r := d.start(t, failing)
		r.send(failures(10)...)
		pass(settled)
		r.shutdown()
		for _, key := range []string{runKey, stateKey, tracesKey} {
			for name, damage := range map[string]func([]byte) []byte{
				"empty":   func([]byte) []byte { return []byte{} },
				"cut":     func(b []byte) []byte { return b[:len(b)/2] },
				"changed": func(b []byte) []byte { b[len(b)/2] ^= 1; return b },
			} {
				damaged := d.image()
				damaged.values["otelmon "+key] = damage(bytes.Clone(d.values["otelmon "+key]))
				before := damaged.image()
				_, err := damaged.try(t, "", failing)
				if err == nil || !strings.Contains(err.Error(), "damaged") || !strings.Contains(err.Error(), `otelmon in storage "disk"`) {
					t.Errorf("%s %s gives %v", name, key, err)
				}
				if pass(2 * saveInterval); !maps.EqualFunc(damaged.values, before.values, bytes.Equal) || damaged.clients != 0 {
					t.Errorf("%s %s: the storage was changed, or is still open", name, key)
				}
			}
		}
	})
}

func TestFailingStorageIsLoggedAndTriedAgain(t *testing.T) {
	withDisk(t, func(t *testing.T, d *disk) {
		r := d.start(t, failing)
		d.do(func() { d.failure = storage.ErrStorageFull })
		r.send(failures(10)...)
		pass(5 * saveInterval)
		r.wantTrials("failing", trials{Successes: 9, Failures: 1})
		if n := r.log.FilterMessageSnippet("Saving state failed").Len(); n != 1 {
			t.Errorf("%d failures were logged", n)
		}
		d.do(func() { d.failure = nil })
		pass(2 * renewal)
		d.image().start(t, failing).wantKept(trials{Successes: 9, Failures: 1})

		d.do(func() { d.failure = storage.ErrStorageFull })
		if err := errors.Join(r.logs.Shutdown(t.Context()), r.traces.Shutdown(t.Context())); !errors.Is(err, storage.ErrStorageFull) {
			t.Errorf("Shutdown gives %v", err)
		}
	})
}

func TestUnknownStorageFailsStart(t *testing.T) {
	_, err := startIn(t, new(disk), "", failing+"storage: file_storage", new(sink))
	if err == nil || !strings.Contains(err.Error(), `"file_storage": service::extensions has no`) {
		t.Errorf("Start gives %v", err)
	}
}
