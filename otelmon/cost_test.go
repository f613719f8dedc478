package otelmon_test

import (
	"fmt"
	"runtime"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/otelmon/otelmon-go/otelmon"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// crowdedRig has one-hour monitors of 100 groups, after 150 minutes of traffic in each.
func crowdedRig(b *testing.B, monitors int, opts ...otelmon.Option) *rig {
	for m := range monitors {
		expr := fmt.Sprintf("P(decision=%d | group=$g) < 0.5", m)
		opts = append(opts, otelmon.WithMonitor(strconv.Itoa(m), expr, otelmon.Window(time.Hour)))
	}
	r := newRig(b, loanRules, nil, append(opts, otelmon.WithoutLearning())...)
	for n := range 150 * 6 {
		for g := range 100 {
			r.Record(str("group", strconv.Itoa(g)), str("decision", strconv.Itoa((n+g)%monitors)))
		}
		r.Advance(10 * time.Second)
		if err := r.ForceFlush(background); err != nil {
			b.Fatal(err)
		}
	}
	return r
}

type countingWriter struct{ atomic.Int64 }

func (w *countingWriter) Write(p []byte) (int, error) { w.Add(int64(len(p))); return len(p), nil }

// BenchmarkSave reports the size of the state beside all that saving it allocates.
func BenchmarkSave(b *testing.B) {
	for _, monitors := range list(30, 100) {
		b.Run(fmt.Sprint("monitors=", monitors), func(b *testing.B) {
			r, file := crowdedRig(b, monitors), new(countingWriter)
			b.ReportAllocs()
			for b.Loop() {
				if file.Store(0); r.SaveState(file) != nil {
					b.Fatal("saving failed")
				}
			}
			b.ReportMetric(float64(file.Load())/1e6, "file-MB")
			b.ReportMetric(float64(liveHeap())/1e6, "heap-MB")
			runtime.KeepAlive(r)
		})
	}
}

// BenchmarkIdle measures what OnVerdict does in each second after the traffic has stopped,
// beside what it would do if every monitor had changed. The first hour costs most, as the
// windows still slide.
func BenchmarkIdle(b *testing.B) {
	for _, name := range list("busy", "idle") {
		b.Run(name, func(b *testing.B) {
			r := crowdedRig(b, 30, otelmon.OnVerdict(func(markov.Verdict, markov.Result) {}))
			for b.Loop() {
				if name == "busy" {
					r.Record(str("group", "0"), str("decision", "0"))
				}
				r.Advance(time.Second)
				r.CheckVerdicts()
			}
			b.ReportMetric(100*b.Elapsed().Seconds()/float64(b.N), "%core")
		})
	}
}

// BenchmarkActiveKeys reports the memory of 100 keys that stay active for three hours.
func BenchmarkActiveKeys(b *testing.B) {
	for b.Loop() {
		before := liveHeap()
		r := newRig(b, loanRules, nil, byVisitor, otelmon.WithoutLearning(),
			otelmon.WithMonitor("m", "P(decision=grant | group=$g)", otelmon.Window(time.Hour)))
		for n := range 180 {
			for key := range 100 {
				r.visit("", visitor(key), str("group", strconv.Itoa(key)), str("decision", list("grant", "deny")[n%2]))
			}
			r.Advance(time.Minute)
			r.Snapshot()
		}
		b.ReportMetric(float64(liveHeap()-before)/1e6, "heap-MB")
	}
}
