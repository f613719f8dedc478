package baseline

import (
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/operations"
	"github.com/otelmon/otelmon-go/pfsa"
)

const (
	// DefaultAnomalyRate is the share of normal sequences called anomalous.
	DefaultAnomalyRate = 0.002
	// DefaultFalseDrift is the chance that drift is ever reported while traffic
	// stays as it was in training, however long that is.
	DefaultFalseDrift = 0.01
	// DefaultTolerance is the factor by which the odds of a transition may differ
	// from those in training and still be normal. Without one, a busy service
	// would be told of every change that is real but too small to matter.
	DefaultTolerance = 1.2
	// BlockLength is the number of symbols of a stream that count as a sequence.
	BlockLength = 64
)

// Baseline is what normal traffic looks like. It is immutable and safe for
// concurrent use. The zero value is only good for UnmarshalJSON.
type Baseline struct {
	automaton *pfsa.Automaton
	stored
}

// stored is all that a model file has beside the automaton.
type stored struct {
	Version int `json:"version"`
	Info
	// Alphabet numbers the symbols of the reference, and those of a Judge.
	Alphabet    []string    `json:"alphabet"`
	Calibration calibration `json:"calibration"`
	// Reference is that of all sequences. If there are Entries, it has no signs.
	Reference reference   `json:"reference"`
	Entries   list[entry] `json:"entries,omitempty"`
	// Openers are all the symbols that sequences began with, but for outcomes.
	// Headless asks whether one begins with an outcome, or another known symbol.
	Openers  []pfsa.Symbol `json:"openers,omitempty"`
	Headless sign          `json:"headless,omitzero"`
	Ignored  []string      `json:"ignored,omitempty"`
	// Operations is the reference for traces, if they were read.
	Operations *operations.Model `json:"operations,omitempty"`
	// Probe is the automaton whose surprise the reference describes, if that is
	// not the main one. It has not seen the sequences that were measured.
	Probe *pfsa.Automaton `json:"probe,omitempty"`
}

// Info tells where a baseline came from.
type Info struct {
	// Sequences and Symbols are the size of the corpus.
	Sequences int64 `json:"sequences"`
	Symbols   int64 `json:"symbols"`
	// Gain is the bits a step that the automaton saves over a first-order chain,
	// on data that neither has seen. It is near 0 if traffic is such a chain,
	// and can be a little below.
	Gain float64 `json:"gain"`
	// Uneven says that the mix of the corpus varied along it.
	Uneven bool `json:"uneven,omitempty"`
	// Covers, Trained and Stage are copied from [Options].
	Covers  time.Duration `json:"covers,omitempty"`
	Trained time.Time     `json:"trained,omitzero"`
	Stage   Stage         `json:"stage"`
}

// Stage tells how far a background learner has come with a baseline.
type Stage string

// The stages, in their order.
const (
	// Warming is a baseline that is good for scores, but may rest on untypical
	// traffic, so that a learner does not judge drift by it.
	Warming Stage = "warming"
	// Growing is a reference for drift that is replaced as normal traffic accrues.
	Growing Stage = "growing"
	// Frozen is a reference that stays until the user accepts a new normal.
	Frozen Stage = "frozen"
)

// AtStage returns a copy of b with another stage.
func (b *Baseline) AtStage(stage Stage) *Baseline {
	other := *b
	other.Stage = stage
	return &other
}

// WithOperations returns a copy of b that also holds a reference for traces.
func (b *Baseline) WithOperations(m *operations.Model) *Baseline {
	other := *b
	other.Operations = m
	return &other
}

// Automaton returns the learned automaton.
func (b *Baseline) Automaton() *pfsa.Automaton { return b.automaton }

// Stream reports whether b describes an endless stream, and not sequences.
func (b *Baseline) Stream() bool { return b.automaton.Stream() }
