package pfsa_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/otelmon/otelmon-go/pfsa"
	"github.com/otelmon/otelmon-go/pfsa/internal/trial"
)

// shape is awkward data: the symbol at each of n positions, given the one before.
type shape struct {
	name   string
	symbol func(r *rand.Rand, i, n, before int) int
	// The most states and bits a symbol for a stream of 30,000 symbols.
	states int
	bits   float64
}

var shapes = []shape{
	{"one symbol", func(*rand.Rand, int, int, int) int { return 0 }, 1, 0.001},
	{"all distinct", func(_ *rand.Rand, i, _, _ int) int { return i }, 1, 16},
	{"period 7", func(_ *rand.Rand, i, _, _ int) int { return i % 7 / 3 }, 7, 0.01},
	{"period 200", func(_ *rand.Rand, i, _, _ int) int { return i % 200 }, 200, 0.01},
	{"period 3000", func(_ *rand.Rand, i, _, _ int) int { return i % 3000 }, 1024, 12},
	{"one in 12", func(_ *rand.Rand, i, _, _ int) int { return min(i%12, 1) }, 12, 0.01},
	{"noise on 3000 symbols", func(r *rand.Rand, _, _, _ int) int { return r.IntN(3000) }, 1, 11.6},
	{"chain on 300 symbols", func(r *rand.Rand, _, _, before int) int { return (7*before + r.IntN(3)) % 300 }, 310, 1.7},
	{"chain on 3000 symbols", func(r *rand.Rand, _, _, before int) int { return (7*before + r.IntN(300)) % 3000 }, 1024, 11.6},
	{"ids between words", func(r *rand.Rand, i, _, _ int) int { return i%3 + i%3/2*r.IntN(3000) }, 4, 4},
	{"two regimes", func(_ *rand.Rand, i, n, _ int) int { return i%2 + 2*(2*i/n) }, 4, 0.01},
}

// corpus returns n symbols, in sequences of the given length.
func (s shape) corpus(stream bool, n, length int) *pfsa.Corpus {
	c, random, symbol := pfsa.NewCorpus(stream), trial.Random(1), 0
	var words []string
	for i := range n {
		symbol = s.symbol(random, i, n, symbol)
		if words = append(words, strconv.Itoa(symbol)); len(words) == length || i == n-1 {
			c.Add(words)
			words = words[:0]
		}
	}
	return c
}

func learn(tb testing.TB, c *pfsa.Corpus, options ...pfsa.Option) *pfsa.Automaton {
	tb.Helper()
	a, err := pfsa.Learn(context.Background(), c, options...)
	if err != nil {
		tb.Fatal(err)
	}
	return a
}

func TestAwkwardStreams(t *testing.T) {
	const n = 30_000
	for _, s := range shapes {
		t.Run(s.name, func(t *testing.T) {
			if testing.Short() && s.bits > 1 {
				t.Skip("a large alphabet")
			}
			c := s.corpus(true, n, n)
			a := learn(t, c)
			if bits := trial.Bits(a, c); a.States() > s.states || bits > s.bits {
				t.Errorf("%d states and %.4f bits, want at most %d and %v", a.States(), bits, s.states, s.bits)
			}
		})
	}
}

// Most symbols are seen once or twice, so that arcs could be set to foretell noise.
func TestFewSequencesOfManySymbols(t *testing.T) {
	noise := shape{symbol: func(r *rand.Rand, _, _, _ int) int { return r.IntN(900) }}
	pauses := 0 // they count work, not time
	a := learn(t, noise.corpus(false, 256*6, 6), pfsa.WithPause(func() { pauses++ }))
	// Seven states can count the symbols of a sequence.
	if a.States() > 10 || pauses > 150 {
		t.Errorf("%d states after %d pauses", a.States(), pauses)
	}
}

// Tiny corpora reach the corners: empty sequences, dead ends, states seen once.
func TestTinyCorporaGiveUsableModels(t *testing.T) {
	for seed := range 400 {
		random := trial.Random(seed)
		c, symbols := pfsa.NewCorpus(seed%2 == 0), 1+random.IntN(5)
		for c.Len() == 0 || random.IntN(4) > 0 {
			words := make([]string, random.IntN(1<<random.IntN(7)))
			for i := range words {
				words[i] = strconv.Itoa(min(i%symbols, random.IntN(3*symbols)))
			}
			c.Add(words)
		}
		for _, options := range [][]pfsa.Option{nil, {pfsa.WithEpsilon(0.01 + 0.5*random.Float64())}} {
			a := learn(t, c, options...)
			if bits := trial.Bits(a, c); math.IsNaN(bits) || math.IsInf(bits, 0) || math.IsNaN(a.EntropyRate()) {
				t.Fatalf("seed %d: %v bits, entropy rate %v", seed, bits, a.EntropyRate())
			}
		}
	}
}

// BenchmarkAwkward shows that a full buffer of any shape takes bounded time and
// gives a bounded model.
func BenchmarkAwkward(b *testing.B) {
	const n = 1_000_000
	for _, s := range shapes {
		for _, length := range []int{n, n / 3, 20} {
			b.Run(fmt.Sprintf("%s/length=%d", s.name, length), func(b *testing.B) {
				c := s.corpus(length == n, n, length)
				var a *pfsa.Automaton
				for b.Loop() {
					a = learn(b, c)
				}
				file, err := json.Marshal(a)
				if err != nil {
					b.Fatal(err)
				}
				b.ReportMetric(float64(a.States()), "states")
				b.ReportMetric(trial.Bits(a, c), "bits")
				b.ReportMetric(float64(len(file))/1e6, "file-MB")
			})
		}
	}
}

// The sample that the search reads may hold no symbol at all.
func TestMostlyEmptyCorpus(t *testing.T) {
	for _, stream := range []bool{true, false} {
		c := pfsa.NewCorpus(stream)
		for range 600_000 {
			c.Add(nil)
		}
		c.Add([]string{"a", "a"})
		if a := learn(t, c); a.States() > 3 || !slices.ContainsFunc(a.Arcs(), func(arc pfsa.Arc) bool { return arc.Symbol == 0 }) {
			t.Errorf("stream %v: %v", stream, a.Arcs())
		}
	}
}
