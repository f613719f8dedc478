package baseline

import (
	"fmt"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/otelmon/otelmon-go/pfsa"
)

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func corpusOf(stream bool, sequences [][]string) *pfsa.Corpus {
	c := pfsa.NewCorpus(stream)
	for _, words := range sequences {
		c.Add(words)
	}
	return c
}

func trainOn(tb testing.TB, stream bool, sequences [][]string) *Baseline {
	tb.Helper()
	b, err := Train(tb.Context(), corpusOf(stream, sequences), Options{})
	check(tb, err)
	return b
}

func judgeOf(tb testing.TB, b *Baseline, rates Rates) *Judge {
	tb.Helper()
	j, err := b.NewJudge(rates)
	check(tb, err)
	return j
}

func countAnomalies(j *Judge, sequences [][]string) (n int) {
	for _, words := range sequences {
		if j.Words(words).Anomalous {
			n++
		}
	}
	return n
}

// firstDrift returns after how many sequences drift came on, or 0.
func firstDrift(j *Judge, sequences [][]string) int {
	for i, words := range sequences {
		if j.Words(words).Drift {
			return i + 1
		}
	}
	return 0
}

func describe(c Change) string { return fmt.Sprintf("%v: %.2f to %.2f", c, c.Before, c.Now) }

// tooMany reports whether k events in n runs refute a rate, at the level 0.001.
func tooMany(k, n int, rate float64) bool {
	return k > 0 && distuv.Binomial{N: float64(n), P: rate}.Survival(float64(k-1)) < 0.001
}
