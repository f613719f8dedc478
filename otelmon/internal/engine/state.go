package engine

import (
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// State is an engine's saved counts. It has no key and no open sequence: trials
// that were open are in it as lost.
type State struct {
	Traced markov.State `json:"counts"`
	// Untraced is for the requests without a recorded span, which number Unsampled.
	Untraced  markov.State `json:"untraced_counts"`
	Unsampled int64        `json:"untraced_requests"`
	// Sampling says that only some requests had their spans recorded.
	Sampling bool `json:"sampling"`
}

// Save returns the counts, up to date.
func (e *Engine) Save() State {
	v := e.current()
	return State{v.ledgers[traced].Save(), v.ledgers[untraced].Save(), v.untraced, e.sampling()}
}

// Restore puts saved counts behind the engine's own, and returns the names of the
// monitors that start fresh. Call it once, before any telemetry.
func (e *Engine) Restore(s State) (fresh []string, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if _, err := e.ledgers[untraced].Restore(s.Untraced); err != nil {
		return nil, err
	}
	e.wasSampling.Store(s.Sampling)
	e.untraced += max(s.Unsampled, 0)
	return e.ledgers[traced].Restore(s.Traced)
}

// Merge returns the exact sum of two states.
func (s State) Merge(other State) (sum State, err error) {
	if sum.Traced, err = markov.MergeStates(s.Traced, other.Traced); err != nil {
		return State{}, err
	}
	sum.Untraced, err = markov.MergeStates(s.Untraced, other.Untraced)
	sum.Unsampled, sum.Sampling = s.Unsampled+other.Unsampled, s.Sampling || other.Sampling
	return sum, err
}
