package learner

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/baseline"
	"github.com/otelmon/otelmon-go/otelmon/internal/operations"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/pfsa"
)

// Status is what a learner knows. Its slices are shared, and must not be changed.
// For a stream, sequences are blocks of [baseline.BlockLength] symbols.
type Status struct {
	// Automaton is the current model's, or nil before the first. The rest of
	// this group is then zero.
	Automaton   *pfsa.Automaton
	States      int
	EntropyRate float64 // bits a step
	// Gain is the bits a step that it saves over a first-order chain.
	Gain float64
	// ModelAge is the time since it was learned, or since the learner first
	// used it if its file does not say.
	ModelAge time.Duration
	// ModelSymbols is how much traffic it was learned from.
	ModelSymbols int64
	// AnomalyRate is the rate that holds for it: above the one asked for while
	// it rests on too few sequences. Threshold is the Surprise for that rate.
	AnomalyRate, Threshold float64

	// Stage is that of the model of sequences, which are not judged for drift
	// while it is Warming. Watching says that they are, or that operations are.
	Stage    baseline.Stage
	Watching bool
	// Drift is on if sequences or operations have changed. Its Alarms never decrease.
	Drift baseline.Drift
	// Suspects are the operations that changed, the likeliest cause first.
	Suspects []operations.Suspect
	// Graph is the operations that have been learned.
	Graph operations.Graph
	// Surprise is the mean bits a step of about the last 1,000 sequences, or NaN
	// before any is scored. On normal traffic it is near EntropyRate.
	Surprise float64

	// These never decrease. Sequences reached the worker, and Scored of them
	// found a model. Shed did not reach it; of a stream, that counts pieces.
	Sequences, Scored, Anomalies, Shed int64
	// Errors counts failures to learn, and panics. The worker goes on after both.
	Errors    int64
	LastError string

	// Chain counts the first 8,192 distinct transitions of all that reached the
	// worker, the most frequent first.
	Chain []Transition
	// Surprising are up to 10 distinct sequences, those of the most Bits first.
	// After an hour, one gives way to any other.
	Surprising []Sequence
	// Recent are the last few sequences, the newest first.
	Recent []Sequence
}

// Transition is how often one symbol followed another. START and END are
// written so, and symbols with those texts are put in quotes.
type Transition struct {
	From, To string
	Count    int64
}

// Sequence is an example of the traffic.
type Sequence struct {
	// Symbols are all Length of the sequence or, of a long one, the 64 from
	// Offset on, around the most surprising step.
	Symbols        []string
	Offset, Length int
	// Trace and Time are those of the latest of Count equal sequences.
	Trace [16]byte
	Time  time.Time
	Count int64
	// Scored is false if there was no model yet. Otherwise the step that
	// surprised is Symbols[Step−Offset], or END if Step equals Length.
	Scored bool
	baseline.Score
}

type snapshot struct {
	Status
	model   *baseline.Baseline
	trained time.Time
	accepts int64
}

// Status returns the worker's latest snapshot, which it takes a few times a
// second, and at once when drift or the model changes. It takes no lock.
func (l *Learner) Status() Status {
	s := l.latest.Load()
	status := s.Status
	status.Shed = l.shed.Load()
	if !s.trained.IsZero() {
		status.ModelAge = max(0, l.config.Now().Sub(s.trained))
	}
	if s.accepts != l.accepts.Load() {
		status.Stage, status.Drift = baseline.Warming, baseline.Drift{Alarms: status.Drift.Alarms}
		status.Watching, status.Suspects = false, nil
	}
	return status
}

func (w *worker) publish() {
	w.published, w.stale = time.Now(), false
	s := &snapshot{model: w.model, accepts: w.accepted, Status: Status{
		Stage: w.stage, Surprise: math.NaN(),
		Sequences: w.sequences, Scored: w.scored, Anomalies: w.anomalies, Errors: w.errors, LastError: w.lastError,
		Chain: w.chain.list(w.config.Alphabet),
	}}
	if w.steps > 0 {
		s.Surprise = w.bits / w.steps
	}
	if w.judge != nil {
		s.AnomalyRate, s.Threshold = w.judge.AnomalyRate(), w.judge.Threshold()
		if w.stage != baseline.Warming {
			s.Drift = w.judge.Drift()
		}
	}
	s.Drift.On, s.Drift.Alarms, s.Watching = w.alarmed, w.alarms, w.stage != baseline.Warming
	w.traced.report(s)
	if w.model != nil {
		w.describeModel(s)
	}
	w.listExamples(s)
	w.latest.Store(s)
}

func (w *worker) describeModel(s *snapshot) {
	a := w.model.Automaton()
	s.Automaton, s.States, s.Gain, s.ModelSymbols = a, a.States(), w.model.Gain, w.model.Symbols
	s.trained = w.model.Trained
	if last := w.latest.Load(); last != nil && last.Automaton == a {
		s.EntropyRate, s.trained = last.EntropyRate, last.trained
	} else {
		s.EntropyRate = a.EntropyRate()
	}
	if s.trained.IsZero() {
		s.trained = w.now
	}
}

func (w *worker) listExamples(s *snapshot) {
	alphabet := w.config.Alphabet
	w.expire(w.now)
	for i := range w.surprising {
		s.Surprising = append(s.Surprising, w.surprising[i].sequence(alphabet))
	}
	slices.SortStableFunc(s.Surprising, func(a, b Sequence) int { return cmp.Compare(b.Bits, a.Bits) })
	if len(w.block) > 0 {
		open := example{symbols: w.block, length: len(w.block), trace: w.blockTraces[len(w.block)-1], at: w.now, count: 1}
		s.Recent = append(s.Recent, open.sequence(alphabet))
	}
	for n := w.sequences - 1; n >= max(0, w.sequences-recentKept); n-- {
		if e := &w.recent[n%recentKept]; e.count > 0 {
			s.Recent = append(s.Recent, e.sequence(alphabet))
		}
	}
}

func (e *example) sequence(alphabet *symbol.Alphabet) Sequence {
	s := Sequence{
		Symbols: make([]string, len(e.symbols)), Offset: e.offset, Length: e.length,
		Trace: e.trace, Time: e.at, Count: e.count, Scored: e.scored, Score: e.score,
	}
	for i, symbol := range e.symbols {
		s.Symbols[i] = label(alphabet, symbol)
	}
	return s
}
