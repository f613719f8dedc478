package connector

import (
	"math/rand/v2"
	"testing"
	"time"
)

func TestTracePastALimitIsLostWhole(t *testing.T) {
	for reason, limit := range map[string]string{"length": "length: 20", "age": "age: 1m", "memory": "held: 40"} {
		simulate(t, failing+"limits: {"+limit+"}", func(r *rig) {
			for id := 1; id <= 30; id++ {
				r.send(span{trace: 1, id: id, parent: id - 1})
				pass(5 * time.Second)
			}
			pass(settled)
			if got := r.trials("failing"); got.Successes+got.Failures+got.Pending != 0 || got.Lost == 0 {
				t.Errorf("%s: the counts are %+v", reason, got)
			}
			r.wantDropped(reason, 1)
			r.wantOwn("spans", map[string]int64{"shed": 30})
			r.wantOwn("held_items", nil)
		})
	}
}

// TestOverloadDoesNotBias sends traffic on which careless shedding goes wrong.
// Failing traces are longer and slower, so limits hit them more, and their error
// is in their first span, so the rest of one would pass for a healthy trace.
func TestOverloadDoesNotBias(t *testing.T) {
	const (
		seconds, perSecond = 100, 50
		held               = 9000
	)
	for name, limits := range map[string]string{
		"no room for traces":  "limits: {held: 9000}",
		"no room to remember": "limits: {remembered: 3000}\ntraces: {wait: 2s, root_wait: 2s}",
		"no room for either":  "limits: {held: 9000, remembered: 3000}",
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, failing+limits, func(r *rig) {
				batches, failed := slowFailures(seconds, perSecond)
				for _, batch := range batches {
					r.send(batch...)
					if n := r.own("held_items")[""]; n > held {
						t.Fatalf("%d items are held", n)
					}
					pass(time.Second)
				}
				pass(settled)

				got, total := r.trials("failing"), seconds*perSecond
				if got.Lost+got.Doubted == 0 || got.Successes+got.Failures < total/4 {
					t.Errorf("the counts are %+v, want some lost or doubted, and many kept", got)
				}
				if got.Successes > failed || got.Failures > total-failed || got.Successes+got.Lost+got.Doubted < failed {
					t.Errorf("the counts are %+v, but %d of %d traces failed", got, failed, total)
				}
				if truth, lower, upper := float64(failed)/float64(total), r.value("lower"), r.value("upper"); truth < lower || truth > upper {
					t.Errorf("%v is outside [%v, %v]", truth, lower, upper)
				}
			})
		})
	}
}

// slowFailures returns a batch a second, and how many traces failed.
func slowFailures(seconds, perSecond int) (batches [][]span, failed int) {
	const pause, pieces = 8, 4
	random := rand.New(rand.NewPCG(1, 2))
	batches = make([][]span, seconds+pause*pieces)
	for i := range seconds * perSecond {
		trace, second := i+1, i/perSecond
		fails := random.Float64() < 0.3
		batches[second] = append(batches[second], span{trace: trace, id: 1, failed: fails})
		if fails {
			failed++
			for piece := 1; piece <= pieces; piece++ {
				at := second + pause*piece
				batches[at] = append(batches[at], span{trace: trace, id: 1 + piece, parent: 1})
			}
		}
	}
	return batches, failed
}

func TestForgottenRepeatDoesNotJoinItsKeyAgain(t *testing.T) {
	const yaml = `
symbols: [{read: name}]
sequences: {key: visitor, idle: 5m}
limits: {remembered: 1000}
monitors: [{name: again, expr: "P(buy | buy)"}]`
	simulate(t, yaml, func(r *rig) {
		buy := visit(1, "ann", "buy", 0)
		r.send(buy)
		for trace := 2; trace < 400; trace++ {
			r.send(visit(trace, "bo", "search", 0))
		}
		pass(settled)
		if r.own("forgotten_traces")[""] == 0 {
			t.Fatal("nothing was forgotten")
		}
		r.send(buy)
		pass(10 * time.Minute)
		if got := r.trials("again"); got.Successes != 0 || got.Lost == 0 {
			t.Errorf("the counts are %+v", got)
		}
	})
}

// A burst overfills the history, so that some new traces are taken for old ones.
func TestCountingRecoversAfterABurst(t *testing.T) {
	skipIfShort(t)
	simulate(t, failing+"limits: {remembered: 12500}\nlearner: {disabled: true}", func(r *rig) {
		id := 0
		counted := func(minutes, perBatch int) float64 {
			before := r.trials("failing")
			for range 12 * minutes {
				var batch []span
				for range perBatch {
					id++
					for k := range 20 {
						batch = append(batch, span{trace: id, id: k + 1, parent: k})
					}
				}
				r.send(batch...)
				pass(5 * time.Second)
			}
			after := r.trials("failing")
			return float64(after.Failures-before.Failures) / float64(12*minutes*perBatch)
		}
		pass(settled) // until the first export
		counted(20, 100)
		counted(5, 500)
		counted(30, 100)
		if share := counted(5, 100); share < 0.95 {
			t.Errorf("half an hour after the burst, %.0f%% of traces are counted", 100*share)
		}
	})
}

func TestLateSpanOfAnEndedVisitIsNoNewVisit(t *testing.T) {
	simulate(t, `
symbols: [{read: name}]
sequences: {key: visitor, idle: 1m}
monitors: [{name: buys, expr: "P(.* buy)"}]`, func(r *rig) {
		r.send(visit(1, "v1", "search", 0))
		pass(3 * time.Minute)
		late := visit(1, "v1", "buy", time.Second)
		late.id, late.parent = 7, 1
		r.send(late)
		pass(5 * time.Minute)
		if got := r.trials("buys"); got.Successes+got.Failures != 1 || r.value("dropped", "reason=late") != 1 || r.value("upper") != 1 {
			t.Errorf("got %+v, with the upper end %v", got, r.value("upper"))
		}
	})
}
