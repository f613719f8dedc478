package baseline

import (
	"math"
	"slices"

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

// score ranks units by how odd they are: the bits of the most surprising step,
// plus one for each multiple of the bits of a typical unit. The first term finds
// one wrong step among many right ones, which a total would drown. The second
// finds a loop that runs far too long, though each turn of it is likely.
func (s surprise) score(typical float64) float64 { return coarse(s.peak + s.total/typical) }

// coarse rounds a number that is compared with a stored one. Many sequences are
// equal, and must not all cross a threshold when a model moves to a processor
// that rounds differently.
func coarse(x float64) float64 { return math.Round(x*1024) / 1024 }

// typicalBits returns the mean bits of a unit, but no less than a few, so that
// the score keeps its meaning on nearly deterministic traffic.
func typicalBits(a *pfsa.Automaton, c *pfsa.Corpus) float64 {
	const few = 8
	steps := float64(BlockLength)
	if !c.Stream() {
		steps = 1 + float64(c.Len())/float64(c.Sequences())
	}
	return max(few, coarse(a.EntropyRate()*steps))
}

// calibration holds the upper quantiles of the scores of normal units.
type calibration struct {
	Scale float64    `json:"scale"` // the bits of a typical unit
	Units int        `json:"units"`
	Top   list[rank] `json:"top"` // by rising rank and falling score
}

// rank is the score of the unit with the given rank, 1 being the highest.
type rank struct {
	Rank  int     `json:"rank"`
	Score float64 `json:"score"`
}

// set keeps the ranks of the held-out scores, about 3% apart. After
// cross-validation the final automaton differs a little from those of the
// folds, so no quantile is put below that of its own training data, seen.
func (c *calibration) set(held, seen []float64) {
	if len(held) == 0 {
		held = seen
	}
	slices.Sort(held)
	slices.Sort(seen)
	c.Units = len(held)
	for k := 1; k <= len(held); k += 1 + k/32 {
		score := held[len(held)-k]
		if len(seen) > 0 {
			score = max(score, seen[len(seen)-max(1, k*len(seen)/len(held))])
		}
		if k == 1 || score < c.Top[len(c.Top)-1].Score {
			c.Top = append(c.Top, rank{k, score})
		}
	}
}

// threshold returns the score above which a unit is anomalous, and the rate
// that holds. A new unit that is exchangeable with the n held-out ones exceeds
// the k-th highest with probability at most k/(n+1), so k = ⌊rate·(n+1)⌋. With
// too few units for k = 1, the highest is used and the rate is 1/(n+1).
func (c *calibration) threshold(rate float64) (score, holds float64) {
	k := int(rate * float64(c.Units+1))
	score = c.Top[0].Score
	for _, r := range c.Top {
		if r.Rank <= k {
			score = r.Score
		}
	}
	return score, max(rate, 1/float64(c.Units+1))
}
