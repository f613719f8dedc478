package count

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

const twoCoins = "P(heads | coin1) - P(heads | coin2)"

// withIdle returns the two coins and n-1 monitors of other symbols, of every kind.
func withIdle(n int) []Spec {
	kinds := []Spec{
		{Expr: "P(ok# | a#) / P(ok# | b#) >= 0.8"},
		{Expr: "P(.{0,5} ok# within 5s | first a# b#)", Window: time.Hour},
		{Expr: "min(P(ok# | group#=$g)) > 0.5"},
		{Expr: "P(b# ok# | a#)", AssumeMarkov: true},
	}
	specs := exprs(twoCoins)
	for i := 1; i < n; i++ {
		spec := kinds[i%len(kinds)]
		spec.Expr = strings.ReplaceAll(spec.Expr, "#", strconv.Itoa(i))
		specs = append(specs, spec)
	}
	return specs
}

// tosses returns random pairs of a coin and a side, too many for a branch
// predictor to learn.
func (r *rig) tosses(coins ...string) *[1 << 16]symbol.ID {
	rng := rand.New(rand.NewPCG(1, 2))
	if coins == nil {
		coins = []string{"coin1", "coin2"}
	}
	var symbols [1 << 16]symbol.ID
	for i := range symbols {
		symbols[i] = r.alphabet.Intern([][]string{coins, {"heads", "tails"}}[i%2][rng.IntN(2)])
	}
	return &symbols
}

// tick advances a benchmark's clock four times in each million calls.
func (r *rig) tick(i int, s *Sequence) {
	if i%(1<<18) == 0 {
		s.Seen = epoch + Instant(i)*1000
		r.Advance(s.Seen)
	}
}

// recompute gives all results as if every monitor had changed.
func (r *rig) recompute() {
	for _, m := range r.monitors {
		m.changed = true
		m.Look().Results()
	}
}

// BenchmarkSymbol compares one symbol of the two coins with adding to an
// OpenTelemetry counter.
func BenchmarkSymbol(b *testing.B) {
	b.Run("counter", func(b *testing.B) {
		provider := sdkmetric.NewMeterProvider(sdkmetric.WithReader(sdkmetric.NewManualReader()))
		counter, err := provider.Meter("bench").Int64Counter("tosses")
		if err != nil {
			b.Fatal(err)
		}
		ctx := context.Background()
		options := []metric.AddOption{
			metric.WithAttributeSet(attribute.NewSet(attribute.String("coin", "1"), attribute.String("side", "heads"))),
		}
		b.ReportAllocs()
		for b.Loop() {
			counter.Add(ctx, 1, options...)
		}
	})
	run := func(name string, specs []Spec) {
		b.Run(name, func(b *testing.B) {
			r := newRig(b, Config{Stream: true}, specs...)
			s, symbols := r.NewSequence(), r.tosses()
			b.ReportAllocs()
			b.ResetTimer()
			for i := range b.N {
				r.tick(i, s)
				s.Step(symbol.Step{Symbol: symbols[uint16(i)]})
			}
		})
	}
	run("monitors=1", withIdle(1))
	run("monitors=100", withIdle(100))
	run("markov", []Spec{{Expr: twoCoins, AssumeMarkov: true}})
}

// BenchmarkRequest measures Start, two symbols and End.
func BenchmarkRequest(b *testing.B) {
	run := func(name string, specs []Spec, coins ...string) {
		b.Run(name, func(b *testing.B) {
			r := newRig(b, Config{}, specs...)
			s, symbols := r.NewSequence(), r.tosses(coins...)
			b.ReportAllocs()
			b.ResetTimer()
			for i := range b.N {
				r.tick(i, s)
				s.Start(0)
				s.Step(symbol.Step{Symbol: symbols[uint16(2*i)]})
				s.Step(symbol.Step{Symbol: symbols[uint16(2*i+1)]})
				s.End(0)
			}
		})
	}
	run("monitors=1", withIdle(1))
	run("monitors=100", withIdle(100))
	run("window", []Spec{{Expr: twoCoins, Window: time.Hour}})
	eventually := exprs(twoCoins)
	for i := range 99 {
		eventually = append(eventually, Spec{Expr: fmt.Sprintf("P(.* error%d)", i)})
	}
	run("concerned=100", eventually)
	run("groups", exprs("min(P(heads | coin=$g)) / max(P(heads | coin=$g))"), "coin=1", "coin=2")
}

// BenchmarkResults measures a look and the results of 100 two-term monitors
// after a year of traffic, with requests in flight.
func BenchmarkResults(b *testing.B) {
	for _, window := range []time.Duration{0, time.Hour} {
		b.Run(fmt.Sprint("window=", window), func(b *testing.B) {
			specs := make([]Spec, 100)
			for i := range specs {
				specs[i] = Spec{Expr: fmt.Sprintf("P(ok%[1]d | a%[1]d) / P(ok%[1]d | b%[1]d) >= 0.8", i), Window: window}
			}
			r := newRig(b, Config{Recent: true}, specs...)
			rng := rand.New(rand.NewPCG(5, 6))
			for age := year; age > time.Millisecond; age -= age / 50 {
				for i := range specs {
					for _, group := range []string{"a", "b"} {
						r.feed(after(-age), 1, fmt.Sprintf("%s%d %s%d", group, i, []string{"ok", "no"}[rng.IntN(2)], i))
					}
				}
			}
			for range 50 {
				r.InFlight(epoch, 1)
			}
			b.ReportAllocs()
			for b.Loop() {
				r.recompute()
			}
		})
	}
}

// BenchmarkGroupResults measures the results of one monitor over more and more groups.
func BenchmarkGroupResults(b *testing.B) {
	for _, spec := range []Spec{
		{Name: "extremes", Expr: impact}, {Name: "bare", Expr: "P(grant | k=$g)"},
		{Name: "against-best", Expr: "P(grant | k=$g) / max(P(grant | k=$g)) >= 0.8"},
	} {
		for _, groups := range []int{100, 1000} {
			b.Run(fmt.Sprintf("%s/groups=%d", spec.Name, groups), func(b *testing.B) {
				r := newRig(b, Config{Recent: true, Groups: groups}, spec)
				for age := 7 * 24 * time.Hour; age > time.Millisecond; age -= age / 5 {
					for g := range groups {
						r.grants(after(-age), strconv.Itoa(g), 20, 20+50*g/groups)
					}
				}
				b.ReportAllocs()
				for b.Loop() {
					r.recompute()
				}
			})
		}
	}
}
