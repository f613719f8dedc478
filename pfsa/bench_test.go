package pfsa_test

import (
	"fmt"
	"testing"

	"github.com/otelmon/otelmon-go/internal/testenv"
	"github.com/otelmon/otelmon-go/pfsa"
	"github.com/otelmon/otelmon-go/pfsa/internal/trial"
)

// BenchmarkLearn learns a binary stream. Its baseline is the CPU time of gzip -6
// on the same symbols as text.
func BenchmarkLearn(b *testing.B) {
	testenv.Program(b, "gzip")
	for _, m := range trial.Machines {
		for _, n := range []int{1e6, 1e7} {
			b.Run(fmt.Sprintf("%s/%d", m.Name, n), func(b *testing.B) {
				c := trial.Generate(m.Automaton, trial.Random(1), n)
				baseline, err := trial.Gzip(c)
				if err != nil {
					b.Fatal(err)
				}
				b.ReportAllocs()
				for b.Loop() {
					learn(b, c)
				}
				b.ReportMetric(b.Elapsed().Seconds()/float64(b.N)/baseline.Seconds(), "x-gzip")
			})
		}
	}
}

// BenchmarkStep scores one symbol. Its baseline looks up the bits of a pair of
// symbols in a map, as a first-order chain would.
func BenchmarkStep(b *testing.B) {
	const n = 1 << 16
	symbols, bits := trial.Cycle.Sample(trial.Random(1), n), 0.0
	b.Run("scorer", func(b *testing.B) {
		scorer := trial.Cycle.NewScorer()
		for i := 0; b.Loop(); i++ {
			bits += scorer.Step(symbols[i%n])
		}
	})
	b.Run("baseline", func(b *testing.B) {
		chain := map[[2]pfsa.Symbol]float64{{0, 0}: 1, {0, 1}: 1, {1, 0}: 1, {1, 1}: 1}
		for i := 0; b.Loop(); i++ {
			bits += chain[[2]pfsa.Symbol{symbols[i%n], symbols[(i+1)%n]}]
		}
	})
}
