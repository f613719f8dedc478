package baseline

import (
	"math"

	"github.com/otelmon/otelmon-go/pfsa"
)

// A meter measures the surprise of symbols that are numbered by an alphabet
// other than the automaton's.
type meter struct {
	scorer  *pfsa.Scorer
	symbols []pfsa.Symbol
	stream  bool
}

func newMeter(a *pfsa.Automaton, alphabet []string) *meter {
	m := &meter{scorer: a.NewScorer(), symbols: make([]pfsa.Symbol, len(alphabet)), stream: a.Stream()}
	for i, text := range alphabet {
		m.symbols[i] = a.Symbol(text)
	}
	return m
}

// measure appends the bits of each symbol, and of the end of a sequence.
func (m *meter) measure(bits []float64, symbols []pfsa.Symbol) []float64 {
	for _, s := range symbols {
		own := pfsa.Unknown
		if uint(s) < uint(len(m.symbols)) {
			own = m.symbols[s]
		}
		bits = append(bits, m.scorer.Step(own))
	}
	if !m.stream {
		bits = append(bits, m.scorer.End())
	}
	return bits
}

// surprise sums up the steps of a unit.
type surprise struct {
	total, peak float64
	at, steps   int
}

func summarize(bits []float64) (s surprise) {
	for _, b := range bits {
		s.add(b)
	}
	return s
}

func (s *surprise) add(bits float64) {
	if bits > s.peak {
		s.peak, s.at = bits, s.steps
	}
	s.total += bits
	s.steps++
}

// coarse rounds a number that is compared with a stored one. Many sequences are
// equal, and must not all cross a threshold when a model moves to a processor
// that rounds differently.
func coarse(x float64) float64 { return math.Round(x*1024) / 1024 }
