package otelmon_test

import (
	"context"
	"fmt"
	"strconv"
	"testing"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon"
)

const parity = "P(decision=grant | group=A) / P(decision=grant | group=B) >= 0.8"

var loanRules = list(otelmon.Attr("group"), otelmon.Attr("decision"))

type noopProcessor struct{}

func (noopProcessor) OnStart(context.Context, sdktrace.ReadWriteSpan) {}
func (noopProcessor) OnEnd(sdktrace.ReadOnlySpan)                     {}
func (noopProcessor) Shutdown(context.Context) error                  { return nil }
func (noopProcessor) ForceFlush(context.Context) error                { return nil }

// counterProcessor is what one would write by hand: a counter by two attributes.
type counterProcessor struct {
	noopProcessor
	counter metric.Int64Counter
}

func (p counterProcessor) OnEnd(s sdktrace.ReadOnlySpan) {
	var group, decision attribute.KeyValue
	for _, kv := range s.Attributes() {
		switch kv.Key {
		case "group":
			group = kv
		case "decision":
			decision = kv
		}
	}
	p.counter.Add(background, 1, metric.WithAttributes(group, decision))
}

func newObserver(tb testing.TB, opts ...otelmon.Option) *otelmon.Observer {
	tb.Helper()
	o, err := otelmon.New(opts...)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = o.Shutdown(background) })
	return o
}

// processor returns one of the three that are compared. The observer has its
// defaults, so it is learning.
func processor(tb testing.TB, name string) sdktrace.SpanProcessor {
	meters := sdkmetric.NewMeterProvider(sdkmetric.WithReader(sdkmetric.NewManualReader()))
	switch name {
	case "counter":
		counter, _ := meters.Meter("bench").Int64Counter("decisions")
		return counterProcessor{counter: counter}
	case "otelmon":
		return newObserver(tb, otelmon.WithMeterProvider(meters), otelmon.WithSymbols(loanRules...), otelmon.WithMonitor("parity", parity))
	default:
		return noopProcessor{}
	}
}

var decisions = func() (all [4][]trace.SpanStartOption) {
	for i := range all {
		all[i] = list[trace.SpanStartOption](trace.WithAttributes(str("group", list("A", "B")[i%2]), str("decision", list("grant", "deny")[i/2])))
	}
	return all
}()

func oneTrace(tracer trace.Tracer, n, spans int) {
	ctx, root := tracer.Start(background, "decide", decisions[n%4]...)
	for i := 1; i < spans; i++ {
		_, child := tracer.Start(ctx, "decide", decisions[(n+i)%4]...)
		child.End()
	}
	root.End()
}

func compare(b *testing.B, run func(*testing.B, trace.Tracer)) {
	for _, name := range list("noop", "counter", "otelmon") {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			run(b, sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(processor(b, name))).Tracer("bench"))
		})
	}
}

func serially(spans int) func(*testing.B, trace.Tracer) {
	return func(b *testing.B, tracer trace.Tracer) {
		for n := 0; b.Loop(); n++ {
			oneTrace(tracer, n, spans)
		}
	}
}

func BenchmarkSpan(b *testing.B) { compare(b, serially(1)) }

func BenchmarkTenSpans(b *testing.B) { compare(b, serially(10)) }

func BenchmarkSpanParallel(b *testing.B) {
	compare(b, func(b *testing.B, tracer trace.Tracer) {
		b.ResetTimer()
		b.RunParallel(func(pb *testing.PB) {
			for n := 0; pb.Next(); n++ {
				oneTrace(tracer, n, 1)
			}
		})
	})
}

// BenchmarkCollect exports 100 two-term monitors, beside the SDK exporting as
// many series of a plain counter.
func BenchmarkCollect(b *testing.B) {
	const monitors, seriesEach = 100, 14
	collect := func(b *testing.B, reader sdkmetric.Reader) {
		var data metricdata.ResourceMetrics
		for b.Loop() {
			if err := reader.Collect(background, &data); err != nil {
				b.Fatal(err)
			}
		}
	}
	b.Run("counter", func(b *testing.B) {
		reader := sdkmetric.NewManualReader()
		counter, _ := sdkmetric.NewMeterProvider(sdkmetric.WithReader(reader)).Meter("bench").Int64Counter("plain")
		for n := range monitors * seriesEach {
			counter.Add(background, 1, metric.WithAttributes(attribute.Int("n", n)))
		}
		collect(b, reader)
	})
	b.Run("otelmon", func(b *testing.B) {
		reader := sdkmetric.NewManualReader()
		opts := list(otelmon.WithMeterProvider(sdkmetric.NewMeterProvider(sdkmetric.WithReader(reader))), otelmon.WithSymbols(loanRules...), otelmon.WithoutLearning())
		for m := range monitors {
			opts = append(opts, otelmon.WithMonitor(strconv.Itoa(m), fmt.Sprintf("P(decision=0 | group=%d) / P(decision=0 | group=%d) >= 0.8", 2*m, 2*m+1)))
		}
		o := newObserver(b, opts...)
		for n := range 2 * monitors * 2000 {
			o.Record(attribute.Int("group", n%(2*monitors)), attribute.Int("decision", n%3))
		}
		collect(b, reader)
	})
}
