package baseline

import (
	"bytes"
	"context"
	"errors"
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/otelmon/otelmon-go/pfsa"
)

func TestTinyCorpora(t *testing.T) {
	for _, stream := range []bool{false, true} {
		for _, sequences := range [][][]string{
			{{"a"}}, {{"a"}, {}}, {{}, {"a", "b"}, {"b"}}, {slices.Repeat([]string{"a", "b"}, 40)}, slices.Repeat([][]string{{"a"}}, 9),
		} {
			b, err := Read(bytes.NewReader(written(t, trainOn(t, stream, sequences))))
			check(t, err)
			j := judgeOf(t, b, Rates{})
			if n := countAnomalies(j, slices.Repeat(sequences, 100)); n > 0 || j.Drift().On {
				t.Errorf("stream %v, %q: the training data has %d anomalies, drift %v", stream, sequences, n, j.Drift().On)
			}
		}
		if _, err := Train(t.Context(), pfsa.NewCorpus(stream), Options{}); !errors.Is(err, pfsa.ErrNoData) {
			t.Errorf("an empty corpus: %v", err)
		}
	}
}

func TestSplitHoldsOutEachSymbolOnce(t *testing.T) {
	r := random(1)
	for _, stream := range []bool{false, true} {
		c := pfsa.NewCorpus(stream)
		for range 300 {
			var words []string
			for range r.IntN(30) {
				words = append(words, strconv.Itoa(c.Len()+len(words)))
			}
			c.Add(words)
		}
		s, times := newSplit(c), make([]int, c.Len())
		for part := range s.parts {
			rest, held := s.holdOut(part)
			out := slices.Concat(held...)
			for _, symbol := range out {
				times[symbol]++
			}
			for i := range rest.Sequences() {
				if piece := rest.Sequence(i); len(piece) > 0 && (slices.Contains(out, piece[0]) || int(piece[len(piece)-1]-piece[0]) != len(piece)-1) {
					t.Fatalf("stream %v: the piece %v is held out, or is spliced", stream, piece)
				}
			}
			if share := float64(len(out)) / float64(c.Len()); len(out)+rest.Len() != c.Len() || !(math.Abs(share-0.2) <= 0.12) {
				t.Errorf("stream %v: %d and %d symbols of %d", stream, len(out), rest.Len(), c.Len())
			}
		}
		if slices.Min(times) != 1 || slices.Max(times) != 1 {
			t.Errorf("stream %v: symbols are held out %d to %d times", stream, slices.Min(times), slices.Max(times))
		}
	}
}

func TestSmallCorpusIsLearnedWhole(t *testing.T) {
	b, _ := shopTraffic.train(t, 1, 1000)
	steps := int64(0)
	for _, arc := range b.Automaton().Arcs() {
		steps += arc.Count
	}
	if steps != b.Symbols+b.Sequences {
		t.Errorf("the automaton counts %d steps of %d", steps, b.Symbols+b.Sequences)
	}
}

func TestTrainStopsWhenCancelled(t *testing.T) {
	c := shopTraffic.corpus(usualShop.start(random(1)), 6000)
	all := 0
	_, err := Train(t.Context(), c, Options{Pause: func() { all++ }})
	check(t, err)
	for _, at := range []int{1, all / 3, all - 4, all} {
		ctx, cancel := context.WithCancel(t.Context())
		pauses := 0
		_, err := Train(ctx, c, Options{Pause: func() {
			if pauses++; pauses == at {
				cancel()
			}
		}})
		cancel()
		if !errors.Is(err, context.Canceled) || pauses > at+2 {
			t.Errorf("cancelled at pause %d of %d: error %v after %d", at, all, err, pauses)
		}
	}
}

func TestJudgeIsBoundedAndDoesNotAllocate(t *testing.T) {
	b, next := shopTraffic.train(t, 1, 1000)
	j, unit := judgeOf(t, b, Rates{}), make([]pfsa.Symbol, 0, 100)
	shopTraffic.until(j, next, 5000, drifts)
	if n := testing.AllocsPerRun(1000, func() { j.Score(next(unit)) }); n > 0 {
		t.Errorf("%v allocations a sequence", n)
	}
	for i := range 30_000 {
		j.Words([]string{"home", strconv.Itoa(-i), strconv.Itoa(i % 299), strconv.Itoa(i % 101)})
	}
	if len(j.texts) > len(b.Alphabet)+maxNewSymbols || len(j.detector.witness.tally) > talliedKept || !j.Drift().On {
		t.Errorf("it keeps %d symbols and %d paths", len(j.texts), len(j.detector.witness.tally))
	}
}

func TestBadRates(t *testing.T) {
	b := trainOn(t, false, [][]string{{"a"}})
	for _, rates := range []Rates{{Anomaly: -0.1}, {Anomaly: 1}, {Anomaly: math.NaN()}, {Drift: 2}, {Tolerance: 0.2}} {
		if _, err := b.NewJudge(rates); err == nil {
			t.Errorf("%+v was accepted", rates)
		}
	}
}

// BenchmarkTrain shows what calibration adds to learning 10^6 binary symbols.
func BenchmarkTrain(b *testing.B) {
	c := parityTraffic.corpus(parity.start(random(1)), 1_000_000/BlockLength)
	b.Run("Learn", func(b *testing.B) {
		for b.Loop() {
			_, err := pfsa.Learn(b.Context(), c)
			check(b, err)
		}
	})
	b.Run("Train", func(b *testing.B) {
		for b.Loop() {
			_, err := Train(b.Context(), c, Options{})
			check(b, err)
		}
	})
}

// BenchmarkJudge shows what a Judge adds to the automaton's scorer.
func BenchmarkJudge(b *testing.B) {
	model, next := shopTraffic.train(b, 1, 100_000)
	c := shopTraffic.corpus(next, 1<<14)
	run := func(name string, score func([]pfsa.Symbol)) {
		b.Run(name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				score(c.Sequence(i % c.Sequences()))
			}
		})
	}
	m, bits := newMeter(model.Automaton(), model.Alphabet), make([]float64, 0, 100)
	run("Scorer", func(symbols []pfsa.Symbol) { m.measure(bits, symbols) })
	j := judgeOf(b, model, Rates{})
	run("Judge", func(symbols []pfsa.Symbol) { j.Score(symbols) })
}
