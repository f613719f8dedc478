//go:build unix

package connector

import (
	"context"
	"encoding/binary"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/open-telemetry/opentelemetry-collector-contrib/connector/spanmetricsconnector"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/connector"
	"go.opentelemetry.io/collector/connector/connectortest"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

func startBench(b *testing.B, factory connector.Factory, yaml string) connector.Traces {
	c := must(factory.CreateTracesToMetrics(b.Context(), connectortest.NewNopSettings(factory.Type()), must(decode(factory, yaml)), new(sink)))
	check(c.Start(b.Context(), componenttest.NewNopHost()))
	b.Cleanup(func() { check(c.Shutdown(context.Background())) })
	return c
}

// cpuTime is that of the whole process, so it has background goroutines and the
// garbage collector in it.
func cpuTime() time.Duration {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// renumber gives a batch the trace ids of a later pass. Its spans would else all be
// repeats.
func renumber(batch ptrace.Traces, passes int) ptrace.Traces {
	eachSpan(batch, func(s ptrace.Span) {
		id := s.TraceID()
		binary.BigEndian.PutUint64(id[:], binary.BigEndian.Uint64(id[:])+uint64(passes))
		s.SetTraceID(id)
	})
	return batch
}

// source gives the batches of a capture, again and again.
type source struct {
	spans, batches int
	get            func(batch, pass int) ptrace.Traces
}

func fromMemory(b *testing.B, c capture) source {
	spans := c.spans(b)
	batches := inBatches(spans)
	return source{len(spans), len(batches), func(i, _ int) ptrace.Traces { return renumber(batches[i], 1) }}
}

func fromProtobuf(b *testing.B, c capture) source {
	spans := c.spans(b)
	var requests [][]byte
	for _, batch := range inBatches(spans) {
		requests = append(requests, must(new(ptrace.ProtoMarshaler).MarshalTraces(batch)))
	}
	return source{len(spans), len(requests), func(i, pass int) ptrace.Traces {
		return renumber(must(new(ptrace.ProtoUnmarshaler).UnmarshalTraces(requests[i])), pass)
	}}
}

// measure sends the batches from one goroutine a core, as a receiver does. An
// operation is one pass over the capture.
func (s source) measure(b *testing.B, to consumer.Traces, finish func()) {
	runtime.GC()
	began, cpu := time.Now(), cpuTime()
	for pass := 0; b.Loop(); pass++ {
		var next atomic.Int64
		var senders sync.WaitGroup
		for range runtime.GOMAXPROCS(0) {
			senders.Go(func() {
				for i := int(next.Add(1)) - 1; i < s.batches; i = int(next.Add(1)) - 1 {
					check(to.ConsumeTraces(b.Context(), s.get(i, pass)))
				}
			})
		}
		senders.Wait()
	}
	finish()
	spans := float64(b.N * s.spans)
	b.ReportMetric(float64(cpuTime()-cpu)/spans, "cpu-ns/span")
	b.ReportMetric(spans/time.Since(began).Seconds(), "spans/s")
}

// BenchmarkSpans passes each capture, in its own order and in batches of 512, to
// nothing, to contrib's span-metrics connector with its defaults, and to otelmon.
// Both export every second. otelmon's figures have all its work in them: traces
// wait for a second, all are ordered and counted before the clock stops, and the
// learner runs.
func BenchmarkSpans(b *testing.B) {
	const everySecond = "metrics_flush_interval: 1s\n"
	for _, c := range captures {
		for _, from := range []struct {
			name string
			load func(*testing.B, capture) source
		}{{"memory", fromMemory}, {"protobuf", fromProtobuf}} {
			b.Run(c.name+"/"+from.name, func(b *testing.B) {
				s := from.load(b, c)
				clear(loaded) // or the garbage collector would work on that
				b.Run("nothing", func(b *testing.B) { s.measure(b, consumertest.NewNop(), func() {}) })
				b.Run("spanmetrics", func(b *testing.B) {
					s.measure(b, startBench(b, spanmetricsconnector.NewFactory(), everySecond), func() {})
				})
				b.Run("otelmon", func(b *testing.B) {
					settings := c.settings + everySecond + "traces: {wait: 1s, root_wait: 1s}\nlimits: {held: 100000000}"
					in := startBench(b, NewFactory(), settings).(*share)
					s.measure(b, in, func() {
						in.traces.Load().sweepAt(time.Now().Add(time.Second))
						in.source.Tick()
					})
					if counts := in.traces.Load().snapshot(); counts.spans[accepted] < int64(b.N*s.spans)*99/100 {
						b.Fatalf("too many spans took a shortcut; by outcome: %v", counts.spans)
					}
				})
			})
		}
	}
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // empties pools
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// BenchmarkMemory measures the live heap with all traces of a capture open, first in
// fresh memory and then in what earlier passes have left to be recycled.
func BenchmarkMemory(b *testing.B) {
	const passes = 10
	for _, c := range captures {
		s := fromMemory(b, c)
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				to := startBench(b, NewFactory(), c.settings+"learner: {disabled: true}\ntraces: {wait: 1m}")
				traces := to.(*share).traces.Load()
				fill := func() {
					for _, i := range rand.Perm(s.batches) {
						check(to.ConsumeTraces(b.Context(), s.get(i, 0)))
					}
				}
				drain := func() { traces.sweepAt(time.Now().Add(time.Minute)) }

				empty := liveHeap()
				fill()
				fresh, counts := liveHeap()-empty, traces.snapshot()
				for range passes - 1 {
					drain()
					fill()
				}
				full := liveHeap()
				drain()
				remembered := (liveHeap() - empty) / passes
				recycled := full - empty - (passes-1)*remembered
				check(to.Shutdown(b.Context()))

				open := float64(counts.open)
				b.ReportMetric(float64(s.spans)/open, "spans/trace")
				b.ReportMetric(float64(counts.held)/float64(s.spans), "held-items/span")
				b.ReportMetric(fresh/open, "kB/1000-open-fresh")
				b.ReportMetric(recycled/open, "kB/1000-open-recycled")
				b.ReportMetric(remembered/open, "kB/1000-remembered")
			}
		})
	}
}
