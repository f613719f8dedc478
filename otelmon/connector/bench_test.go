//go:build unix

package connector

import (
	"context"
	"encoding/binary"
	"math/rand/v2"
	"runtime"
	"slices"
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

// send makes one pass over the capture, from one goroutine a core, as a receiver does.
func (s source) send(to consumer.Traces, pass int) {
	var next atomic.Int64
	var senders sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		senders.Go(func() {
			for i := int(next.Add(1)) - 1; i < s.batches; i = int(next.Add(1)) - 1 {
				check(to.ConsumeTraces(context.Background(), s.get(i, pass)))
			}
		})
	}
	senders.Wait()
}

// eachSource runs a benchmark for each capture, in its own order and in batches of 512.
func eachSource(b *testing.B, run func(*testing.B, capture, source)) {
	for _, c := range captures {
		for _, from := range []struct {
			name string
			load func(*testing.B, capture) source
		}{{"memory", fromMemory}, {"protobuf", fromProtobuf}} {
			b.Run(c.name+"/"+from.name, func(b *testing.B) {
				s := from.load(b, c)
				clear(loaded) // or the garbage collector would work on that
				run(b, c, s)
			})
		}
	}
}

// rivals are contrib's span-metrics connector with its defaults, and otelmon with the capture's
// rules and with its own defaults. All export every second, and traces wait for a second.
var rivals = []string{"spanmetrics", "otelmon", "defaults"}

func startRival(b *testing.B, name string, c capture) consumer.Traces {
	const everySecond = "metrics_flush_interval: 1s\n"
	const settings = everySecond + "traces: {wait: 1s, root_wait: 1s}\nlimits: {held: 100000000}"
	switch name {
	case "spanmetrics":
		return startBench(b, spanmetricsconnector.NewFactory(), everySecond)
	case "otelmon":
		return startBench(b, NewFactory(), c.settings+settings)
	case "defaults":
		return startBench(b, NewFactory(), settings)
	}
	return consumertest.NewNop()
}

// finish has otelmon order and count all that it got, which must be so many spans.
func finish(b *testing.B, to consumer.Traces, spans int) {
	if in, ok := to.(*share); ok {
		in.traces.Load().sweepAt(time.Now().Add(time.Second))
		in.source.Tick()
		if counts := in.traces.Load().snapshot(); counts.spans[accepted] < int64(spans)*99/100 {
			b.Fatalf("too many spans took a shortcut; by outcome: %v", counts.spans)
		}
	}
}

// BenchmarkSpans runs each rival alone, from its start and with all of its garbage collection.
// An operation is one pass over the capture.
func BenchmarkSpans(b *testing.B) {
	eachSource(b, func(b *testing.B, c capture, s source) {
		for _, name := range append([]string{"nothing"}, rivals...) {
			b.Run(name, func(b *testing.B) {
				to := startRival(b, name, c)
				runtime.GC()
				began, cpu := time.Now(), cpuTime()
				for pass := 0; b.Loop(); pass++ {
					s.send(to, pass)
				}
				finish(b, to, b.N*s.spans)
				spans := float64(b.N * s.spans)
				b.ReportMetric(float64(cpuTime()-cpu)/spans, "cpu-ns/span")
				b.ReportMetric(spans/time.Since(began).Seconds(), "spans/s")
			})
		}
	})
}

// BenchmarkTurns lets the rivals take turns, a pass each, so that a machine's changes of speed hit
// all alike. An operation is one round. It gives the medians of CPU time, and of otelmon's
// throughput over that of span metrics in the same round, by CPU time and by the clock.
func BenchmarkTurns(b *testing.B) {
	eachSource(b, func(b *testing.B, c capture, s source) {
		var started []consumer.Traces
		for _, name := range rivals {
			started = append(started, startRival(b, name, c))
		}
		figures := map[string][]float64{}
		note := func(unit string, x float64) { figures[unit] = append(figures[unit], x) }
		for round := 0; b.Loop(); round++ {
			cpu, clock := make([]float64, len(rivals)), make([]float64, len(rivals))
			for _, i := range rand.Perm(len(rivals)) {
				began, used := time.Now(), cpuTime()
				s.send(started[i], round)
				finish(b, started[i], (round+1)*s.spans)
				cpu[i], clock[i] = float64(cpuTime()-used), float64(time.Since(began))
			}
			for i, name := range rivals {
				if note(name+"-cpu-ns/span", cpu[i]/float64(s.spans)); i > 0 {
					note(name+"-by-cpu", cpu[0]/cpu[i])
					note(name+"-by-clock", clock[0]/clock[i])
				}
			}
		}
		for unit, xs := range figures {
			slices.Sort(xs)
			b.ReportMetric(xs[len(xs)/2], unit)
		}
	})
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
