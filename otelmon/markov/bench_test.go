package markov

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
func (r *rig) tosses(coins ...string) *[1 << 16]Symbol {
	rng := rand.New(rand.NewPCG(1, 2))
	if coins == nil {
		coins = []string{"coin1", "coin2"}
	}
	var symbols [1 << 16]Symbol
	for i := range symbols {
		symbols[i] = r.alphabet.Intern([][]string{coins, {"heads", "tails"}}[i%2][rng.IntN(2)])
	}
	return &symbols
}

// tick advances a benchmark's clock by a microsecond, and absorbs the tally
// four times in each of its seconds.
func (r *rig) tick(i int) Instant {
	if i%(1<<18) == 0 {
		r.ledger.Absorb(r.tally)
	}
	return epoch + Instant(i)*1000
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
				s.Step(r.tally, symbols[uint16(i)], r.tick(i))
			}
		})
	}
	run("monitors=1", withIdle(1))
	run("monitors=100", withIdle(100))
	run("markov", []Spec{{Expr: twoCoins, AssumeMarkov: true}})
}

// BenchmarkRequest measures Begin, Start, two symbols, End and Finish.
func BenchmarkRequest(b *testing.B) {
	run := func(name string, specs []Spec, coins ...string) {
		b.Run(name, func(b *testing.B) {
			r := newRig(b, Config{}, specs...)
			s, symbols := r.NewSequence(), r.tosses(coins...)
			b.ReportAllocs()
			b.ResetTimer()
			for i := range b.N {
				t, at := r.tally, r.tick(i)
				t.Begin(at)
				s.Start(t, at)
				s.Step(t, symbols[uint16(2*i)], at)
				s.Step(t, symbols[uint16(2*i+1)], at)
				s.End(t, at)
				t.Finish(at)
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

// BenchmarkFile measures a two-symbol sequence of a file, with one absorption
// at the end, for each way in which its times can lie.
func BenchmarkFile(b *testing.B) {
	const year = 365 * 24 * int64(time.Hour)
	rng := rand.New(rand.NewPCG(3, 4))
	run := func(name string, clock func(i int) int64) {
		b.Run(name, func(b *testing.B) {
			r := newRig(b, Config{}, exprs(twoCoins)...)
			s, symbols := r.NewSequence(), r.tosses()
			b.ResetTimer()
			for i := range b.N {
				at := Instant(clock(i))
				s.Start(r.tally, at)
				s.Step(r.tally, symbols[uint16(2*i)], at)
				s.Step(r.tally, symbols[uint16(2*i+1)], at)
				s.End(r.tally, at)
			}
			r.ledger.Absorb(r.tally)
		})
	}
	run("times=none", func(int) int64 { return 0 })
	run("times=sorted", func(i int) int64 { return int64(i) * int64(time.Minute) })
	run("times=shuffled", func(int) int64 { return rng.Int64N(30 * year) })
}

// BenchmarkResults measures a clone and the results of 100 two-term monitors
// after a week of traffic, with requests in flight.
func BenchmarkResults(b *testing.B) {
	for _, window := range []time.Duration{0, time.Hour} {
		b.Run(fmt.Sprint("window=", window), func(b *testing.B) {
			specs := make([]Spec, 100)
			for i := range specs {
				specs[i] = Spec{Expr: fmt.Sprintf("P(ok%[1]d | a%[1]d) / P(ok%[1]d | b%[1]d) >= 0.8", i), Window: window}
			}
			r := newRig(b, Config{}, specs...)
			rng := rand.New(rand.NewPCG(5, 6))
			for age := 7 * 24 * time.Hour; age > time.Millisecond; age -= age / 100 {
				for i := range specs {
					for _, group := range []string{"a", "b"} {
						r.feed(after(-age), 1, fmt.Sprintf("%s%d %s%d", group, i, []string{"ok", "no"}[rng.IntN(2)], i))
					}
				}
			}
			for range 50 {
				r.tally.Begin(epoch)
			}
			r.ledger.Absorb(r.tally)
			b.ReportAllocs()
			for b.Loop() {
				r.ledger.Clone().Results(epoch)
			}
		})
	}
}

// BenchmarkGroupResults measures the results of one monitor over 100 groups.
func BenchmarkGroupResults(b *testing.B) {
	for _, spec := range []Spec{{Name: "extremes", Expr: impact}, {Name: "bare", Expr: "P(grant | k=$g)"}} {
		b.Run(spec.Name, func(b *testing.B) {
			r := newRig(b, Config{}, spec)
			for age := 7 * 24 * time.Hour; age > time.Millisecond; age -= age / 20 {
				for g := range 100 {
					r.grants(after(-age), strconv.Itoa(g), 5, 20+g/2)
				}
			}
			r.ledger.Absorb(r.tally)
			for b.Loop() {
				r.ledger.Clone().Results(epoch)
			}
		})
	}
}

var keptSequence *Sequence // makes a sequence live on the heap

// BenchmarkOpenSequence reports what a new sequence with an open trial allocates.
func BenchmarkOpenSequence(b *testing.B) {
	r := newRig(b, Config{}, Spec{Expr: "P(.* checkout | first search)", Window: time.Hour})
	search := r.alphabet.Intern("search")
	b.ReportAllocs()
	for b.Loop() {
		s := r.NewSequence()
		keptSequence = s
		s.Start(r.tally, epoch)
		s.Step(r.tally, search, epoch)
	}
}

func BenchmarkIntern(b *testing.B) {
	k := newRig(b, Config{MaxValuesPerKey: 1}).alphabet.Key("decision")
	for _, value := range []string{"known", "overflowing"} {
		b.Run(value, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				k.Intern(value)
			}
		})
	}
}
