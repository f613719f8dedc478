package pfsa_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/otelmon/otelmon-go/internal/testenv"
	"github.com/otelmon/otelmon-go/pfsa"
	"github.com/otelmon/otelmon-go/pfsa/internal/trial"
)

// sized returns the number of runs: one in a short test.
func sized(plain int) int {
	if testing.Short() {
		return 1
	}
	return plain
}

func outcome(t *testing.T, truth *pfsa.Automaton, seed, n int, options ...pfsa.Option) trial.Outcome {
	t.Helper()
	o, err := trial.Recover(truth, trial.Random(seed), n, options...)
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func TestFindsTheKnownMachines(t *testing.T) {
	for _, m := range trial.Machines {
		for seed := range sized(3) {
			if o := outcome(t, m.Automaton, seed, 10_000); o.States != o.TrueStates {
				t.Errorf("%s, seed %d, 10,000 symbols: %+v", m.Name, seed, o)
			}
			if testing.Short() {
				continue
			}
			if o := outcome(t, m.Automaton, seed, 100_000); !o.Exact() {
				t.Errorf("%s, seed %d, 100,000 symbols: %+v", m.Name, seed, o)
			}
		}
	}
}

func TestFindsRandomMachines(t *testing.T) {
	for _, f := range trial.Families[:sized(len(trial.Families))] {
		runs := sized(2)
		if f.Stream {
			runs = sized(5)
		}
		var missed []trial.Outcome
		for seed := range runs {
			if o := outcome(t, f.Draw(trial.Random(seed)), seed, f.Size()); !o.Close() {
				missed = append(missed, o)
			}
		}
		if len(missed) > runs/5 {
			t.Errorf("%s: missed %+v in %d runs", f.Name, missed, runs)
		}
	}
}

func TestBeatsNGramsOnRealLogs(t *testing.T) {
	// From a separate implementation of the baseline.
	known := map[string]trial.NGram{
		"sepsis": {Contexts: 1470, Bits: 1.435}, "fines": {Contexts: 119, Bits: 0.512}, "HDFS": {Contexts: 2937, Bits: 0.480},
	}
	for _, log := range trial.Logs[:sized(3)] {
		sequences, err := log.Read(testenv.Data(t, log.File))
		if err != nil {
			t.Fatal(err)
		}
		train, test := trial.Split(sequences, 0)
		gram, want := trial.BestNGram(train, test, 6), known[log.Name]
		if gram.Contexts != want.Contexts || !(math.Abs(gram.Bits-want.Bits) <= 0.0005) {
			t.Errorf("%s: the baseline is %+v, want %+v", log.Name, gram, want)
		}
		a := learn(t, train)
		if bits := trial.Bits(a, test); bits > 1.01*want.Bits || 4*a.States() > want.Contexts {
			t.Errorf("%s: %.3f bits with %d states, beside %+v", log.Name, bits, a.States(), want)
		}
	}
}

// cut returns the one sequence of c in pieces of the given length.
func cut(c *pfsa.Corpus, stream bool, length int) *pfsa.Corpus {
	pieces := pfsa.NewCorpus(stream)
	for _, text := range c.Alphabet() {
		pieces.Intern(text)
	}
	for piece := range slices.Chunk(c.Sequence(0), length) {
		pieces.AddSymbols(piece)
	}
	return pieces
}

func TestManyShortCutsOfAStream(t *testing.T) {
	for _, m := range []trial.Machine{trial.Parity, trial.XOR} {
		c := cut(trial.Generate(m.Automaton, trial.Random(1), 40_000), true, 50)
		if a := learn(t, c); a.States() != m.States() {
			t.Errorf("%s: %d states", m.Name, a.States())
		}
	}
}

func TestOneLongSequence(t *testing.T) {
	c := cut(trial.Generate(trial.Cycle.Automaton, trial.Random(1), 50_000), false, 50_000)
	a := learn(t, c)
	if excess := trial.Bits(a, c) - trial.Cycle.EntropyRate(); a.States() != 3 || excess > 0.01 {
		t.Errorf("%d states, %.4f bits in excess", a.States(), excess)
	}
}

func TestLostSymbolsDoNotHideAMachine(t *testing.T) {
	random := trial.Random(1)
	c := pfsa.NewCorpus(true)
	alphabet := []pfsa.Symbol{c.Intern("0"), c.Intern("1")}
	for _, s := range trial.Parity.Sample(random, 30_000) {
		if random.IntN(3000) > 0 {
			c.Extend(alphabet[s : s+1])
		}
	}
	if d, err := pfsa.Divergence(trial.Parity.Automaton, learn(t, c), random, 50_000); err != nil || d > 0.005 {
		t.Errorf("divergence %v, error %v", d, err)
	}
}

// The search reads a sample of a long tape, but the counts are of all of it, and
// a difference too fine for the sample is still found.
func TestLongTapesAreReadWhole(t *testing.T) {
	if testing.Short() {
		t.Skip("three million symbols")
	}
	const n = 3_000_000
	faint := build(t, true, "a b", "0 a 0 .503", "0 b 1 .497", "1 a 0 .497", "1 b 1 .503")
	a, total := learn(t, trial.Generate(faint, trial.Random(1), n)), int64(0)
	for _, arc := range a.Arcs() {
		total += arc.Count
	}
	if a.States() != 2 || total != n {
		t.Errorf("%d states, and counts that sum to %d", a.States(), total)
	}
}

func TestEpsilonRunsThePapersAlgorithm(t *testing.T) {
	for _, m := range []trial.Machine{trial.GoldenMean, trial.Even, trial.Coin} {
		if o := outcome(t, m.Automaton, 1, 100_000, pfsa.WithEpsilon(0.05)); !o.Exact() {
			t.Errorf("%s: %+v", m.Name, o)
		}
	}
	visits := build(t, false, "a b", "0 a 1 .8", "0 b 0 .2", "1 a 0 .3", "1 b 1 .3", "1 $ 0 .4")
	if o := outcome(t, visits, 1, 20_000, pfsa.WithEpsilon(0.05)); !o.Exact() {
		t.Errorf("sequences: %+v", o)
	}
	// It merges whatever is within epsilon, however plain the difference.
	if o := outcome(t, trial.GoldenMean.Automaton, 1, 100_000, pfsa.WithEpsilon(0.6)); o.States != 1 {
		t.Errorf("golden mean, epsilon 0.6: %+v", o)
	}
	// It only looks one symbol ahead, where three states of this machine agree.
	if o := outcome(t, trial.XOR.Automaton, 1, 100_000, pfsa.WithEpsilon(0.02)); o.Excess < 0.1 {
		t.Errorf("XOR: %+v", o)
	}
}

func TestLearnRefuses(t *testing.T) {
	words := func(stream bool, sequences ...[]string) *pfsa.Corpus {
		c := pfsa.NewCorpus(stream)
		for _, s := range sequences {
			c.Add(s)
		}
		return c
	}
	var distinct []string
	for i := range 2000 {
		distinct = append(distinct, strconv.Itoa(i))
	}
	for _, c := range []struct {
		corpus  *pfsa.Corpus
		options []pfsa.Option
		want    string
	}{
		{words(false), nil, "no data"},
		{words(true, nil, nil), nil, "no data"},
		{words(false, []string{"\xff"}), nil, "UTF-8"},
		{words(false, distinct), []pfsa.Option{pfsa.WithEpsilon(0.1)}, "too many states"},
		{words(false, nil), []pfsa.Option{pfsa.WithEpsilon(0)}, "between 0 and 1"},
		{words(false, nil), []pfsa.Option{pfsa.WithEpsilon(math.NaN())}, "between 0 and 1"},
	} {
		if _, err := pfsa.Learn(context.Background(), c.corpus, c.options...); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got the error %v, want %q", err, c.want)
		}
	}
	if a := learn(t, words(false, nil, nil)); !slices.Equal(a.Arcs(), []pfsa.Arc{{Symbol: pfsa.End, Probability: 1, Count: 2}}) {
		t.Errorf("two empty sequences gave %v", a.Arcs())
	}
}

func TestLearnIsRepeatable(t *testing.T) {
	for _, f := range []trial.Family{trial.Families[1], trial.Families[4]} {
		c := trial.Generate(f.Draw(trial.Random(1)), trial.Random(2), f.Size()/20)
		if !slices.Equal(learn(t, c).Arcs(), learn(t, c).Arcs()) {
			t.Errorf("%s: two runs differ", f.Name)
		}
	}
}

func TestLearnPausesAndStops(t *testing.T) {
	c := trial.Generate(trial.Cycle.Automaton, trial.Random(1), 50_000)
	pauses := 0
	learn(t, c, pfsa.WithPause(func() { pauses++ }))
	if pauses < 10 {
		t.Fatalf("only %d pauses", pauses)
	}
	for _, stopAt := range []int{1, pauses / 2, pauses} {
		ctx, cancel := context.WithCancel(context.Background())
		calls := 0
		_, err := pfsa.Learn(ctx, c, pfsa.WithPause(func() {
			if calls++; calls == stopAt {
				cancel()
			}
		}))
		cancel()
		if !errors.Is(err, context.Canceled) || calls != stopAt {
			t.Errorf("cancelled at pause %d: %d pauses, error %v", stopAt, calls, err)
		}
	}
}
