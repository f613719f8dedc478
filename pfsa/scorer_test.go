package pfsa_test

import (
	"math"
	"strings"
	"testing"

	"github.com/otelmon/otelmon-go/pfsa"
	"github.com/otelmon/otelmon-go/pfsa/internal/trial"
)

// checkScorer feeds a scorer random symbols, and checks that it always offers a
// distribution, and scores by it.
func checkScorer(t *testing.T, a *pfsa.Automaton, steps int) {
	t.Helper()
	random, scorer, size := trial.Random(1), a.NewScorer(), len(a.Alphabet())
	for range steps {
		total := 0.0
		for s := pfsa.Unknown; int(s) < size; s++ {
			total += scorer.Probability(s)
		}
		if !(math.Abs(total-1) < 1e-5) {
			t.Fatalf("the probabilities sum to %v", total)
		}
		s := pfsa.Unknown + pfsa.Symbol(random.IntN(size+3))
		if s == pfsa.End && a.Stream() {
			continue
		}
		want := -math.Log2(max(scorer.Probability(s), 1e-300))
		if bits := scorer.Step(s); !(math.Abs(bits-want) < 1e-4) {
			t.Fatalf("symbol %d scored %v bits, want %v", s, bits, want)
		}
	}
}

func TestScorerOffersADistribution(t *testing.T) {
	for seed, f := range trial.Families {
		truth := f.Draw(trial.Random(seed))
		checkScorer(t, truth, 500)
		checkScorer(t, learn(t, trial.Generate(truth, trial.Random(seed), 300)), 500)
	}
}

func TestScorerFollowsTheCanonicalRepresentation(t *testing.T) {
	for _, m := range trial.Machines {
		x, scorer := m.Sample(trial.Random(1), 60), m.NewScorer()
		for i, s := range x {
			if got, want := scorer.Step(s), -math.Log2(m.Derivative(x[:i])[s]); !(math.Abs(got-want) <= 1e-5) {
				t.Fatalf("%s, step %d: %v bits, want %v", m.Name, i, got, want)
			}
		}
		if belief := m.Belief(x); belief[scorer.State()] < 0.9 {
			t.Errorf("%s: in state %d, but the belief is %v", m.Name, scorer.State(), belief)
		}
	}
}

func TestScorerBlamesOneStepAndRecovers(t *testing.T) {
	c := pfsa.NewCorpus(false)
	for range 1000 {
		c.Add(strings.Fields("open read check write check close"))
	}
	a := learn(t, c)
	scorer := a.NewScorer()
	for _, sequence := range []string{
		"open read !new check write check close",        // inserted
		"open read check !new check close",              // replaced
		"open read !write check close",                  // skipped
		"open read check !read check write check close", // repeated
	} {
		for _, word := range strings.Fields(sequence) {
			text, odd := strings.CutPrefix(word, "!")
			if bits := scorer.Step(a.Symbol(text)); odd && bits < 10 || !odd && bits > 2 {
				t.Errorf("%s: %s scored %.1f bits", sequence, word, bits)
			}
		}
		if bits := scorer.End(); bits > 0.1 {
			t.Errorf("%s: the end scored %.1f bits", sequence, bits)
		}
	}
}

// No string synchronizes the parity machine, so only doubt can undo a lost symbol.
func TestScorerRecoversFromALostSymbol(t *testing.T) {
	scorer, lost, bits := trial.Parity.NewScorer(), false, 0.0
	const n = 20_000
	for i, s := range trial.Parity.Sample(trial.Random(1), n) {
		if i > 1000 && s == 1 && !lost {
			lost = true
			continue
		}
		bits += scorer.Step(s)
	}
	if excess := bits/n - trial.Parity.EntropyRate(); !lost || !(excess <= 0.03) {
		t.Errorf("%.3f bits a symbol in excess", excess)
	}
}

func TestScorerDoesNotAllocate(t *testing.T) {
	scorer := trial.XOR.NewScorer()
	if n := testing.AllocsPerRun(10, func() {
		for i := range 200 {
			scorer.Step(pfsa.Symbol(i % 3))
			scorer.State()
		}
		scorer.End()
	}); n > 0 {
		t.Errorf("%v allocations", n)
	}
}
