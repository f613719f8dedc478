package otelmon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/baseline"
	"github.com/otelmon/otelmon-go/otelmon/internal/learner"
	"github.com/otelmon/otelmon-go/pfsa"
)

// Learning holds the settings of the background learner. A zero field means its
// default.
type Learning struct {
	// BufferSymbols bounds the traffic kept to learn from. Default 524,288.
	BufferSymbols int
	// CPUShare is the part of one core for scoring and learning. Default 0.02.
	CPUShare float64
	// AnomalyRate is the share of normal sequences that are called anomalous.
	// Default 0.002.
	AnomalyRate float64
	// Tolerance is the factor by which the odds of a transition may change
	// without being drift. Default 1.2, and more for what varies with the hour,
	// until the reference has seen a week.
	Tolerance float64
	// Warmup is how long after the first sequence drift is not judged; negative
	// for no time. Default 1 minute.
	Warmup time.Duration
	// Growth is how long the reference for drift goes on to take in traffic that
	// is no drift; negative for no time. Default 1 week.
	Growth time.Duration
}

type learningConfig struct {
	Learning
	off   bool
	model *baseline.Baseline
}

// WithLearning changes the settings of the learner, which runs by default.
func WithLearning(l Learning) Option { return func(c *config) { c.learning.Learning = l } }

// WithoutLearning turns the learner off.
func WithoutLearning() Option { return func(c *config) { c.learning.off = true } }

// WithModel starts the learner from a model that `otelmon learn` or
// [Observer.SaveModel] wrote, in place of any in saved state.
func WithModel(r io.Reader) Option {
	return func(c *config) {
		var err error
		if c.learning.model, err = baseline.Read(r); err != nil {
			c.fail(fmt.Errorf("WithModel: %w", err))
		}
	}
}

// resolve returns the learner's settings, or nil for none.
func (l *learningConfig) resolve() *learner.Config {
	if l.off {
		return nil
	}
	return &learner.Config{
		BufferSymbols: l.BufferSymbols, CPUShare: l.CPUShare, AnomalyRate: l.AnomalyRate,
		Tolerance: l.Tolerance, Warmup: l.Warmup, Growth: l.Growth, Model: l.model,
	}
}

// Model is what has been learned of the service, and how traffic compares with it.
type Model struct {
	// Automaton is nil until one has been learned.
	Automaton *pfsa.Automaton
	// States is the number of its states.
	States int
	// EntropyRate is the model's own surprise, and Surprise that of recent
	// traffic, in bits a step.
	EntropyRate, Surprise float64
	// Gain is the bits a step that the model saves over a first-order chain.
	// [AssumeMarkov] is unsafe unless it is near 0.
	Gain float64
	// Age is the time since the automaton was learned.
	Age time.Duration

	// Scored counts the sequences that got a score, and Anomalies those of them
	// that were called anomalous.
	Scored, Anomalies int64
	// Surprising are the most surprising sequences of about the last hour.
	Surprising []Surprise

	// Watching says that there is a reference for drift, and Drift that traffic
	// differs from it. Changes are then the transitions that changed most.
	Watching, Drift bool
	Changes         []Change
	// Suspects are up to ten operations that changed, the likeliest cause first.
	// There are none without drift.
	Suspects []Suspect
}

// Suspect is an operation that differs from the reference.
type Suspect struct {
	// Service is the service.name of the resource, and Operation the span's name.
	Service, Operation string
	// Change tells how, as in "self time 4 ms → 210 ms in 62% of calls".
	Change string
	// TraceIDs are those of up to three requests that show it, the newest first.
	TraceIDs []trace.TraceID
}

// Surprise is a sequence that the model did not expect.
type Surprise struct {
	// Symbols are the sequence, or the part of a long one around Step.
	Symbols []string
	// Step is the place in Symbols that surprised most, or len(Symbols) for END,
	// and Bits is by how much.
	Step int
	Bits float64
	// Anomalous says that it is rarer than [Learning] AnomalyRate allows a normal one to be.
	Anomalous bool
	// TraceID and Time are those of the latest of Count equal sequences.
	TraceID trace.TraceID
	Time    time.Time
	Count   int64
}

// Change is a transition whose probability differs from the reference.
type Change struct {
	// From is one or two symbols in a row, and To the next.
	From []string
	To   string
	// Before and Now are the probability of To after From, in the reference and in recent traffic.
	Before, Now float64
}

func modelOf(s *learner.Status) Model {
	if s == nil {
		return Model{}
	}
	m := Model{Watching: s.Watching, Drift: s.Drift.On}
	for _, from := range s.Suspects {
		suspect := Suspect{Service: from.Service, Operation: from.Operation, Change: from.Change}
		for _, id := range from.Traces {
			suspect.TraceIDs = append(suspect.TraceIDs, id)
		}
		m.Suspects = append(m.Suspects, suspect)
	}
	if s.Automaton == nil {
		return m
	}
	m.Automaton, m.States, m.EntropyRate, m.Surprise = s.Automaton, s.States, s.EntropyRate, s.Surprise
	m.Gain, m.Age, m.Scored, m.Anomalies = s.Gain, s.ModelAge, s.Scored, s.Anomalies
	for _, q := range s.Surprising {
		m.Surprising = append(m.Surprising, Surprise{
			Symbols: slices.Clone(q.Symbols), Step: q.Step - q.Offset, Bits: q.StepBits, Anomalous: q.Anomalous,
			TraceID: q.Trace, Time: q.Time, Count: q.Count,
		})
	}
	for _, c := range s.Drift.Changes {
		m.Changes = append(m.Changes, Change{slices.Clone(c.From), c.To, c.Before, c.Now})
	}
	return m
}

// AcceptDrift declares that traffic from now on is normal, as after a planned
// change. Drift goes off, and is judged again once there is a new reference.
func (o *Observer) AcceptDrift() {
	if l := o.source.Learner(); l != nil {
		o.source.Tick()
		l.Accept()
	}
}

// Learn waits until the learner has caught up with all finished sequences, and
// lets it use a whole core meanwhile. It is for tests and tools: a service need
// not call it.
func (o *Observer) Learn(ctx context.Context) error {
	l := o.source.Learner()
	if l == nil {
		return errNoModel
	}
	o.source.Tick()
	return l.Flush(ctx)
}

var errNoModel = errors.New("otelmon: there is no model: learning is off, or has seen too little traffic")

// SaveModel writes the current model, for [WithModel], `otelmon score` or package pfsa.
func (o *Observer) SaveModel(w io.Writer) error {
	if m := o.model(); m != nil {
		return m.Write(w)
	}
	return errNoModel
}

func (o *Observer) model() *baseline.Baseline {
	if l := o.source.Learner(); l != nil {
		return l.Model()
	}
	return nil
}
