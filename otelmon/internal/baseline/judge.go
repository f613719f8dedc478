package baseline

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/otelmon/otelmon-go/pfsa"
)

// maxNewSymbols is how many symbols outside the baseline a Judge can name.
const maxNewSymbols = 4096

// Rates are the false alarms that a [Judge] may raise on normal traffic.
type Rates struct {
	// Anomaly is the share of sequences; 0 means [DefaultAnomalyRate].
	Anomaly float64
	// Drift is the chance of ever reporting it; 0 means [DefaultFalseDrift].
	Drift float64
	// Tolerance is the factor by which odds may change and still be normal; 0
	// means [DefaultTolerance], or more while the reference covers less than a week.
	Tolerance float64
}

// Check returns an error unless both rates are at least 0 and below 1, and the
// tolerance is 0 or from 1 to 1,000.
func (r Rates) Check() error {
	if !(r.Anomaly >= 0 && r.Anomaly < 1) {
		return fmt.Errorf("the anomaly rate must be between 0 and 1, not %v", r.Anomaly)
	}
	if !(r.Drift >= 0 && r.Drift < 1) {
		return fmt.Errorf("the chance of false drift must be between 0 and 1, not %v", r.Drift)
	}
	if r.Tolerance != 0 && !(r.Tolerance >= 1 && r.Tolerance <= 1000) {
		return fmt.Errorf("the tolerance of drift is a factor from 1 to 1000, not %v", r.Tolerance)
	}
	return nil
}

// Score is the judgement of one sequence, or of one cut from a stream.
type Score struct {
	// Bits is −log₂ of its probability, with the END of a sequence. It is finite.
	Bits float64
	// Surprise is what anomalies are ranked by: the bits of the most surprising
	// step, less log₂ of the number of steps. It is raised above the threshold if
	// Bits is too high, and can be negative.
	Surprise float64
	// Step is the index of the most surprising symbol, or the length of the
	// sequence if that is its END. StepBits is the surprise of that step.
	Step     int
	StepBits float64
	// Anomalous tells whether Surprise is above that of nearly all normal traffic.
	Anomalous bool
	// Drift tells whether drift is on after this sequence.
	Drift bool
}

// Judge scores sequences in the order of their arrival, and watches them for
// drift. Its memory is bounded, and it does not allocate in steady state. It is
// not safe for concurrent use.
type Judge struct {
	baseline     *Baseline
	meter, probe *meter
	limit        oddness
	rate         float64
	detector     *detector
	texts        []string
	symbols      map[string]pfsa.Symbol
	roles        map[pfsa.Symbol]role

	bits   []float64
	words  []pfsa.Symbol
	heeded []pfsa.Symbol
}

// NewJudge returns a judge that has seen no traffic. It fails only on rates
// that [Rates.Check] refuses.
func (b *Baseline) NewJudge(rates Rates) (*Judge, error) {
	if err := rates.Check(); err != nil {
		return nil, err
	}
	t := tolerances{cmp.Or(rates.Tolerance, b.cycleTolerance()), cmp.Or(rates.Tolerance, DefaultTolerance)}
	j := &Judge{
		baseline: b, meter: newMeter(b.automaton, b.Alphabet),
		detector: newDetector(b, cmp.Or(rates.Drift, DefaultFalseDrift), t), roles: map[pfsa.Symbol]role{boundary: headless},
		texts: slices.Clip(b.Alphabet), symbols: make(map[string]pfsa.Symbol, len(b.Alphabet)),
	}
	j.limit, j.rate = b.Calibration.thresholds(cmp.Or(rates.Anomaly, DefaultAnomalyRate), b.Reference.burstiness())
	if b.Probe != nil {
		j.probe = newMeter(b.Probe, b.Alphabet)
	}
	for i, text := range b.Alphabet {
		if j.symbols[text], j.roles[pfsa.Symbol(i)] = pfsa.Symbol(i), headless; ignores(b.Ignored, text) {
			j.roles[pfsa.Symbol(i)] = ignored
		}
	}
	for _, s := range b.Openers {
		delete(j.roles, s)
	}
	return j, nil
}

// AnomalyRate returns the rate that holds. It is the one asked for, unless
// there was too little training data to place a threshold so far out.
func (j *Judge) AnomalyRate() float64 { return j.rate }

// Threshold returns the Surprise above which a sequence is anomalous.
func (j *Judge) Threshold() float64 { return j.limit.step }

// Symbol returns this judge's number for a text, known to the baseline or not.
func (j *Judge) Symbol(text string) pfsa.Symbol {
	if s, ok := j.symbols[text]; ok {
		return s
	}
	if len(j.texts) >= len(j.baseline.Alphabet)+maxNewSymbols {
		return pfsa.Unknown
	}
	s, kept := pfsa.Symbol(len(j.texts)), strings.Clone(text)
	j.texts, j.symbols[kept] = append(j.texts, kept), s
	if ignores(j.baseline.Ignored, text) {
		j.roles[s] = ignored
	} else if outcome.MatchString(text) {
		j.roles[s] = headless
	}
	return s
}

// Words is [Judge.Score] for symbols given as text.
func (j *Judge) Words(words []string) Score {
	j.words = j.words[:0]
	for _, w := range words {
		j.words = append(j.words, j.Symbol(w))
	}
	return j.Score(j.words)
}

// Score judges the next sequence, or a new cut from a stream, which begins in an
// unknown state. The symbols must come from [Judge.Symbol].
func (j *Judge) Score(symbols []pfsa.Symbol) Score {
	if j.meter.stream {
		j.meter.scorer.Reset()
		if j.probe != nil {
			j.probe.scorer.Reset()
		}
		j.detector.restart()
	}
	return j.Continue(symbols)
}

// Continue judges the piece of a stream that directly follows the last one. For
// sequences it is the same as Score.
//
// A piece of n blocks is anomalous if most of them are, or if one exceeds the
// threshold by log₂ n bits, since n blocks have n chances of a rare step.
func (j *Judge) Continue(symbols []pfsa.Symbol) Score {
	var score Score
	units, over, excess := 0, 0, -j.limit.step
	for at := 0; at < len(symbols) || units == 0 && !j.meter.stream; units++ {
		end := len(symbols)
		if j.meter.stream {
			end = min(end, at+BlockLength)
		}
		s := j.read(symbols[at:end])
		above := s.oddness(j.meter.stream).against(j.limit)
		if score.Bits += s.total; units == 0 || above > excess {
			excess = above
		}
		if s.peak > score.StepBits {
			score.Step, score.StepBits = at+s.at, s.peak
		}
		if above > 0 {
			over++
		}
		at = end
	}
	score.Surprise = j.limit.step + excess
	score.Anomalous = 2*over > units || over > 0 && excess > math.Log2(float64(units))
	score.Drift = j.detector.on
	return score
}

// read measures one unit, and passes it on to the detector.
func (j *Judge) read(symbols []pfsa.Symbol) surprise {
	j.bits = j.meter.measure(j.bits[:0], symbols)
	s := summarize(j.bits)
	heeded := symbols
	if len(j.baseline.Ignored) > 0 {
		j.heeded = slices.DeleteFunc(append(j.heeded[:0], symbols...), func(s pfsa.Symbol) bool { return j.roles[s] == ignored })
		heeded = j.heeded
	}
	if j.probe != nil || len(heeded) < len(symbols) {
		j.bits = cmp.Or(j.probe, j.meter).measure(j.bits[:0], heeded)
	}
	j.detector.read(scored{heeded, j.bits}, j.roles[firstOf(heeded)])
	return s
}

// Drift returns the state of drift. While drift is on, working out what changed
// can take some milliseconds, so call it now and then, not for each sequence.
func (j *Judge) Drift() Drift {
	d := j.detector
	drift := Drift{On: d.on, Alarms: d.alarms, BitsBefore: j.baseline.Reference.Bits}
	if d.on {
		drift.Sequences, drift.Changes = j.Drifted(), d.changes(j.text)
		drift.BitsNow = d.witness.since.total / float64(max(1, d.witness.since.steps))
	}
	return drift
}

// Drifted returns the Sequences of [Judge.Drift], at no cost.
func (j *Judge) Drifted() int64 {
	if !j.detector.on {
		return 0
	}
	return j.detector.now - j.detector.began
}

// Pending returns how many of the latest sequences hold evidence of a change that
// has neither raised an alarm nor died away. It looks at every test of drift.
func (j *Judge) Pending() int64 { return j.detector.pending() }

// Unjudged returns how many sequences began with a symbol that has no reference.
// They are of a new or rare kind, which is a change in the mix and no drift.
func (j *Judge) Unjudged() int64 { return j.detector.unjudged }

func (j *Judge) text(s pfsa.Symbol) string {
	if uint(s) >= uint(len(j.texts)) {
		return "(another new symbol)"
	}
	return Label(j.texts[s])
}

// Label returns a symbol's text, in quotes if it could be taken for START or END.
func Label(text string) string {
	if text == "START" || text == "END" {
		return strconv.Quote(text)
	}
	return text
}
