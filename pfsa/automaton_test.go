package pfsa_test

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/otelmon/otelmon-go/pfsa"
	"github.com/otelmon/otelmon-go/pfsa/internal/trial"
)

// parse reads arcs written as "from symbol to probability", with $ for the end.
func parse(stream bool, alphabet string, lines ...string) (*pfsa.Automaton, error) {
	words, arcs := strings.Fields(alphabet), make([]pfsa.Arc, len(lines))
	for i, line := range lines {
		var word string
		if _, err := fmt.Sscan(line, &arcs[i].From, &word, &arcs[i].To, &arcs[i].Probability); err != nil {
			return nil, err
		}
		if arcs[i].Symbol = pfsa.Symbol(slices.Index(words, word)); word != "$" && arcs[i].Symbol < 0 {
			arcs[i].Symbol = pfsa.Symbol(len(words))
		}
	}
	return pfsa.New(stream, words, arcs)
}

func build(tb testing.TB, stream bool, alphabet string, lines ...string) *pfsa.Automaton {
	tb.Helper()
	a, err := parse(stream, alphabet, lines...)
	if err != nil {
		tb.Fatal(err)
	}
	return a
}

func near(a, b float64) bool { return math.Abs(a-b) < 1e-12 }

func TestNewRefuses(t *testing.T) {
	for _, c := range []struct {
		stream         bool
		alphabet, arcs string
		want           string
	}{
		{true, "a a", "0 a 0 1", "twice"},
		{true, "a", "0 b 0 1", "no such symbol"},
		{true, "a", "0 a -1 1", "states must be"},
		{true, "a", "0 a 99999999 1", "states must be"},
		{true, "a", "0 a 0 NaN", "probability NaN"},
		{true, "a b", "0 a 0 1,0 b 0 0", "probability 0"},
		{true, "a", "0 a 0 .9", "sum to 0.9"},
		{true, "a", "0 a 1 1", "state 1 sum to 0"},
		{true, "a", "0 a 0 .5,0 a 0 .5", "two arcs"},
		{true, "a", "0 $ 0 1", "a stream has no end"},
		{true, "a", "0 a 0 1,1 a 0 1", "state 1 cannot be reached"},
		{true, "a", "0 a 1 1,1 a 1 1", "state 1 never leads back"},
		{false, "a", "0 a 0 1", "no state can end"},
		{false, "a", "0 a 1 1,1 $ 1 1", "must lead to state 0"},
	} {
		if _, err := parse(c.stream, c.alphabet, strings.Split(c.arcs, ",")...); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q gave the error %v, want %q", c.arcs, err, c.want)
		}
	}
}

func TestStationaryAndEntropyRate(t *testing.T) {
	for _, c := range []struct {
		*pfsa.Automaton
		shares []float64
		rate   float64
	}{
		{trial.Even.Automaton, []float64{2. / 3, 1. / 3}, 2. / 3},
		{trial.XOR.Automaton, []float64{1. / 3, 1. / 6, 1. / 6, 1. / 6, 1. / 6}, 2. / 3},                    // periodic
		{build(t, false, "a", "0 a 1 1", "1 a 1 .5", "1 $ 0 .5"), []float64{1. / 3, 2. / 3}, 2. / 3},        // the end is a step
		{build(t, true, "a b", "0 a 0 1", "0 b 1 1e-20", "1 a 1 1", "1 b 0 3e-20"), []float64{.75, .25}, 0}, // hardly mixes
	} {
		if !floats.EqualApprox(c.Stationary(), c.shares, 1e-12) || !near(c.EntropyRate(), c.rate) {
			t.Errorf("got %v and %v, want %v and %v", c.Stationary(), c.EntropyRate(), c.shares, c.rate)
		}
	}
}

func TestBeliefFollowsGamma(t *testing.T) {
	for seed := range 20 {
		random := trial.Random(seed)
		a := trial.Families[seed%2].Draw(random)
		n, x := a.States(), a.Sample(random, 10)
		chain := mat.NewDense(n, n, nil)
		for s := range a.Alphabet() {
			chain.Add(chain, a.Gamma(pfsa.Symbol(s)))
		}
		var moved mat.VecDense
		want := mat.NewVecDense(n, a.Stationary())
		if moved.MulVec(chain.T(), want); !mat.EqualApprox(&moved, want, 1e-12) {
			t.Errorf("seed %d: the chain moves the stationary distribution", seed)
		}
		for _, s := range x {
			moved.MulVec(a.Gamma(s).T(), want)
			want.ScaleVec(1/mat.Sum(&moved), &moved)
		}
		if got := a.Belief(x); !floats.EqualApprox(got, want.RawVector().Data, 1e-12) {
			t.Errorf("seed %d: got %v, want %v", seed, got, want.RawVector().Data)
		}
	}
	if impossible := []pfsa.Symbol{0, 0, 1}; trial.GoldenMean.Belief(impossible) != nil || len(trial.GoldenMean.Derivative(impossible)) > 0 {
		t.Error("an impossible string has a belief or a derivative")
	}
}

func TestDerivativesOfACorpus(t *testing.T) {
	for stream, want := range map[bool]pfsa.Derivative{true: {0: .5, 1: .5}, false: {0: 1. / 3, 1: 1. / 3, pfsa.End: 1. / 3}} {
		c := pfsa.NewCorpus(stream)
		c.Add(strings.Fields("0 0 0 1 0 0"))
		c.Add(strings.Fields("1 0"))
		if got, count := c.Derivative([]pfsa.Symbol{0, 0}); !maps.Equal(got, want) || count != len(want) {
			t.Errorf("stream %v: got %v from %d, want %v", stream, got, count, want)
		}
	}
}

// The heap must agree with a direct count, and come near the source's own
// derivatives, which tests Sample too.
func TestHeapConverges(t *testing.T) {
	c := trial.Generate(trial.Parity.Automaton, trial.Random(1), 50_000)
	heap, err := c.Heap(3)
	if err != nil || len(heap) != 1+2+4+8 {
		t.Fatalf("%d strings, error %v", len(heap), err)
	}
	for _, entry := range heap {
		if d, count := c.Derivative(entry.String); !maps.Equal(d, entry.Derivative) || count != entry.Count {
			t.Errorf("the heap has %v, but a direct count gives %v from %d", entry, d, count)
		}
		if want := trial.Parity.Derivative(entry.String)[0]; !(math.Abs(entry.Derivative[0]-want) <= 2/math.Sqrt(float64(entry.Count))) {
			t.Errorf("%v, want P(0) near %v", entry, want)
		}
	}
}

func TestSynchronizingString(t *testing.T) {
	wide := build(t, true, "a b c", "0 a 0 .8", "0 b 1 .1", "0 c 0 .1", "1 a 1 .1", "1 b 0 .3", "1 c 1 .6")
	for _, a := range []*pfsa.Automaton{trial.Even.Automaton, trial.Parity.Automaton, wide} {
		x, err := trial.Generate(a, trial.Random(1), 200_000).SynchronizingString(0.05)
		if err != nil || floats.Max(a.Belief(x)) < 0.95 {
			t.Errorf("%v leaves the belief %v, error %v", x, a.Belief(x), err)
		}
	}
}

func TestDistance(t *testing.T) {
	swapped := build(t, true, "1 0", "0 1 1 .5", "0 0 0 .5", "1 1 0 1")
	for _, c := range []struct {
		a, b  *pfsa.Automaton
		depth int
		want  float64
	}{
		{trial.Coin.Automaton, trial.BiasedCoin.Automaton, 1000, 0.4},
		{trial.Even.Automaton, swapped, 10, 0}, // symbols match by text
		{trial.Coin.Automaton, build(t, true, "0 x", "0 0 0 .5", "0 x 0 .5"), 3, 0.5},
		{trial.Even.Automaton, trial.GoldenMean.Automaton, 0, 0},
		{trial.Even.Automaton, trial.GoldenMean.Automaton, 5, 0.25}, // after 0: ½ against 0
		{trial.Coin.Automaton, trial.XOR.Automaton, 1, 0},
		{trial.Coin.Automaton, trial.XOR.Automaton, 2, 1. / 24}, // after two: ½ against ⅔
	} {
		got, err := pfsa.Distance(c.a, c.b, c.depth)
		back, backErr := pfsa.Distance(c.b, c.a, c.depth)
		if err != nil || backErr != nil || !near(got, c.want) || !near(back, c.want) {
			t.Errorf("got %v and %v, error %v, want %v", got, back, err, c.want)
		}
	}
	if _, err := pfsa.Distance(trial.Coin.Automaton, trial.Coin.Automaton, 100); err == nil {
		t.Error("2¹⁰⁰ strings were compared")
	}
	if _, err := pfsa.Distance(trial.Coin.Automaton, build(t, false, "", "0 $ 0 1"), 1); err == nil {
		t.Error("a stream was compared with sequences")
	}
}

func TestDivergence(t *testing.T) {
	ends := func(p, q string) *pfsa.Automaton { return build(t, false, "a", "0 $ 0 "+p, "0 a 0 "+q) }
	coins := 0.5*math.Log2(0.5/0.9) + 0.5*math.Log2(0.5/0.1)
	for _, c := range []struct {
		a, b *pfsa.Automaton
		want float64
	}{
		{trial.Coin.Automaton, trial.BiasedCoin.Automaton, coins},
		{ends(".5", ".5"), ends(".9", ".1"), coins},
		{trial.XOR.Automaton, trial.Coin.Automaton, 1. / 3},
		{trial.Cycle.Automaton, trial.Cycle.Automaton, 0},
	} {
		if got, err := pfsa.Divergence(c.a, c.b, trial.Random(1), 100_000); err != nil || !(math.Abs(got-c.want) <= 0.02) {
			t.Errorf("got %v, error %v, want %v", got, err, c.want)
		}
	}
}

func TestMinimize(t *testing.T) {
	doubled := build(t, true, "0 1", "0 0 2 .5", "0 1 1 .5", "1 1 2 1", "2 0 0 .501", "2 1 3 .499", "3 1 0 1")
	for tolerance, want := range map[float64]int{0: 4, 0.01: 2} {
		small, err := doubled.Minimize(tolerance)
		if err != nil {
			t.Fatal(err)
		}
		if d, err := pfsa.Distance(small, trial.Even.Automaton, 6); err != nil || small.States() != want || !(d <= 0.001) {
			t.Errorf("tolerance %v: %d states, at a distance of %v, error %v", tolerance, small.States(), d, err)
		}
	}
	// Three of its states differ only in where they lead.
	if same, err := trial.XOR.Minimize(0.1); err != nil || !slices.Equal(same.Arcs(), trial.XOR.Arcs()) {
		t.Errorf("a minimal machine changed, error %v", err)
	}
}

func TestCorpusTakesPiecesAndRefusesForeignSymbols(t *testing.T) {
	c := pfsa.NewCorpus(true)
	a, b := c.Intern("a"), c.Intern("b")
	c.Extend([]pfsa.Symbol{a})
	c.Extend([]pfsa.Symbol{b})
	c.Add([]string{"b"})
	c.Extend([]pfsa.Symbol{a})
	if got := fmt.Sprint(c.Sequences(), c.Sequence(0), c.Sequence(1)); got != "2 [0 1] [1 0]" {
		t.Error(got)
	}
	defer func() {
		if recover() == nil {
			t.Error("a foreign symbol was taken")
		}
	}()
	c.AddSymbols([]pfsa.Symbol{2})
}
