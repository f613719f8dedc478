package trial

import (
	"bytes"
	"context"
	"math"
	"math/rand/v2"
	"os/exec"
	"time"

	"github.com/otelmon/otelmon-go/pfsa"
)

// Random returns the generator for a seed.
func Random(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 0x9e3779b97f4a7c15)) }

// Generate returns a stream of n symbols from a, or n sequences.
func Generate(a *pfsa.Automaton, random *rand.Rand, n int) *pfsa.Corpus {
	c := pfsa.NewCorpus(a.Stream())
	for _, text := range a.Alphabet() {
		c.Intern(text)
	}
	if a.Stream() {
		c.AddSymbols(a.Sample(random, n))
		return c
	}
	for range n {
		c.AddSymbols(a.Sample(random, math.MaxInt))
	}
	return c
}

// Bits returns a's mean surprise on a corpus, in bits a symbol, counting ends.
func Bits(a *pfsa.Automaton, c *pfsa.Corpus) float64 {
	var own []pfsa.Symbol
	for _, text := range c.Alphabet() {
		own = append(own, a.Symbol(text))
	}
	scorer, bits, steps := a.NewScorer(), 0.0, c.Len()
	for i := range c.Sequences() {
		for _, s := range c.Sequence(i) {
			bits += scorer.Step(own[s])
		}
		bits += scorer.End()
	}
	if !c.Stream() {
		steps += c.Sequences()
	}
	return bits / float64(steps)
}

// Outcome compares a learned automaton with the one that made the data.
type Outcome struct {
	States, TrueStates int
	// Excess is the learned automaton's surprise on fresh data less the true
	// one's, in bits a symbol.
	Excess float64
}

// Exact reports whether the states are right in number, and the excess at most
// a millibit.
func (o Outcome) Exact() bool { return o.States == o.TrueStates && o.Excess <= 0.001 }

// Close reports whether the excess is at most 0.01 bit, with at most 1.5 times
// the states.
func (o Outcome) Close() bool { return 2*o.States <= 3*o.TrueStates && o.Excess <= 0.01 }

// Recover learns from n symbols or sequences of truth, and tests on as many.
func Recover(truth *pfsa.Automaton, random *rand.Rand, n int, options ...pfsa.Option) (Outcome, error) {
	learned, err := pfsa.Learn(context.Background(), Generate(truth, random, n), options...)
	if err != nil {
		return Outcome{}, err
	}
	fresh := Generate(truth, random, n)
	return Outcome{learned.States(), truth.States(), Bits(learned, fresh) - Bits(truth, fresh)}, nil
}

// Gzip returns the CPU time of gzip -6 on the first sequence, with a space
// after each symbol.
func Gzip(c *pfsa.Corpus) (time.Duration, error) {
	var text bytes.Buffer
	for _, s := range c.Sequence(0) {
		text.WriteString(c.Alphabet()[s])
		text.WriteByte(' ')
	}
	gzip := exec.Command("gzip", "-6")
	gzip.Stdin = &text
	if err := gzip.Run(); err != nil {
		return 0, err
	}
	return gzip.ProcessState.UserTime() + gzip.ProcessState.SystemTime(), nil
}
