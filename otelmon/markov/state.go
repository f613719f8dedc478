package markov

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"
)

const stateVersion = 1

// State is saved counts, from [Ledger.Save]. It names symbols and terms by
// their text, so another process can restore it. It is stored as versioned
// JSON, and the zero value has no counts.
type State struct{ monitors []savedMonitor }

type stateFile struct {
	Version  int            `json:"version"`
	Monitors []savedMonitor `json:"monitors"`
}

type savedMonitor struct {
	identity
	Seen    []string `json:"seen,omitempty"` // the named symbols that have occurred
	Records []record `json:"records,omitempty"`
}

// identity is all that must be the same for counts to carry over.
type identity struct {
	Name         string        `json:"name"`
	Quantity     string        `json:"expression"` // canonical
	Stream       bool          `json:"stream,omitempty"`
	AssumeMarkov bool          `json:"assume_markov,omitempty"`
	Window       time.Duration `json:"window_ns,omitempty"`
	Pairs        int           `json:"pairs,omitempty"` // how many pairs of terms keep sums
}

// record is the vector of one key in one bucket. Nothing in it is pending.
type record struct {
	subject
	Counts vector `json:"counts"`
}

// subject is a key and a bucket, in terms that mean the same in any process.
// A and B are terms (with $g), the key of a group, or symbols as symbolText
// writes them.
type subject struct {
	Kind   string `json:"kind"`
	A      string `json:"a,omitempty"`
	B      string `json:"b,omitempty"`
	Group  string `json:"group,omitempty"`
	Bucket int64  `json:"bucket,omitempty"`
	Lag    int64  `json:"lag,omitempty"`
}

var kindNames = []string{
	kindTrials: "trials", kindRequests: "requests", kindGroup: "group",
	kindRow: "row", kindTransition: "transition", kindPair: "pair", kindTerm: "term",
}

func (s subject) kind() kind { return kind(slices.Index(kindNames, s.Kind)) }

// MarshalJSON implements [json.Marshaler].
func (s State) MarshalJSON() ([]byte, error) {
	return json.Marshal(stateFile{stateVersion, s.monitors})
}

// UnmarshalJSON implements [json.Unmarshaler]. It refuses another version, and
// counts that no ledger could have saved.
func (s *State) UnmarshalJSON(data []byte) error {
	var file stateFile
	err := json.Unmarshal(data, &file)
	switch {
	case file.Version > stateVersion:
		return fmt.Errorf("the saved counts have version %d, and this release reads version %d", file.Version, stateVersion)
	case err == nil && file.Version != stateVersion:
		err = errors.New("there is no valid version")
	case err == nil:
		err = State{file.Monitors}.validate()
	}
	if err != nil {
		return fmt.Errorf("the saved counts are damaged: %w", err)
	}
	s.monitors = file.Monitors
	return nil
}

func (s State) validate() error {
	known := map[identity]bool{}
	for _, m := range s.monitors {
		if known[m.identity] {
			return fmt.Errorf("monitor %q is there twice", m.Name)
		}
		known[m.identity] = true
		if err := m.validate(); err != nil {
			return fmt.Errorf("monitor %q: %w", m.Name, err)
		}
	}
	return nil
}

// maxSaved bounds the sum of a term's saved numbers, so that live counts can
// be added to them without overflow.
const maxSaved = math.MaxInt64 / 4

func (m *savedMonitor) validate() error {
	if m.Quantity == "" || m.Window != 0 && m.Window < MinWindow {
		return errors.New("it has no expression, or an impossible window")
	}
	sums := map[string]int64{}
	for i, r := range m.Records {
		if !m.possible(r) {
			return fmt.Errorf("record %d, of kind %q, is impossible", i+1, r.Kind)
		}
		for _, n := range r.Counts {
			if n < 0 || n > maxSaved-sums[r.Kind] {
				return fmt.Errorf("record %d has a count that is negative or too large", i+1)
			}
			sums[r.Kind] += n
		}
	}
	return nil
}

func (m *savedMonitor) possible(r record) bool {
	const lastTick = 1 << (63 - tickShift)
	if m.Window == 0 && (r.Bucket != 0 || r.Lag != 0) || r.Bucket < -lastTick || r.Bucket > lastTick ||
		r.Lag < 0 || r.Lag > windowBuckets || r.Lag != 0 && r.kind() != kindPair {
		return false
	}
	c := r.Counts
	switch r.kind() {
	case kindTrials:
		return c[pending] == 0
	case kindRequests:
		return c == vector{lost: c[lost]}
	case kindTerm:
		return c == vector{doubted: c[doubted], lost: c[lost]} && slices.Contains(reachNames, r.B)
	case kindGroup:
		return c == vector{successes: c[successes]}
	case kindRow:
		return m.AssumeMarkov && c == vector{successes: c[successes], lost: c[lost]} && isSymbolText(r.A, "START")
	case kindTransition:
		return m.AssumeMarkov && c == vector{successes: c[successes]} && isSymbolText(r.A, "START") && isSymbolText(r.B, "END", ".")
	case kindPair:
		return !m.Stream && c[sumSS] <= min(c[sumSN], c[sumNS]) && max(c[sumSN], c[sumNS]) <= c[sumNN] && (r.A != r.B || c[sumSN] == c[sumNS])
	}
	return false
}

func isSymbolText(text string, markers ...string) bool {
	_, err := strconv.Unquote(text)
	return err == nil || slices.Contains(markers, text)
}

// MergeStates returns the exact sum of saved states, such as those of a
// service's replicas. Monitors with one name and different expressions stay
// apart, and [Ledger.Restore] takes the one that it has. It is an error if the
// sum is too large to hold.
func MergeStates(states ...State) (State, error) {
	var sum State
	places := map[identity]int{}
	for _, s := range states {
		for _, m := range s.monitors {
			i, ok := places[m.identity]
			if !ok {
				i, places[m.identity] = len(sum.monitors), len(sum.monitors)
				sum.monitors = append(sum.monitors, savedMonitor{identity: m.identity})
			}
			into := &sum.monitors[i]
			into.Seen, into.Records = append(into.Seen, m.Seen...), append(into.Records, m.Records...)
		}
	}
	if err := sum.validate(); err != nil {
		return State{}, fmt.Errorf("merging saved counts: %w", err)
	}
	for i := range sum.monitors {
		sum.monitors[i].normalize()
	}
	return sum, nil
}

// normalize sorts, and adds up records with one subject.
func (m *savedMonitor) normalize() {
	slices.Sort(m.Seen)
	m.Seen = slices.Compact(m.Seen)
	slices.SortFunc(m.Records, func(a, b record) int {
		return cmp.Or(cmp.Compare(a.Bucket, b.Bucket), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.A, b.A),
			cmp.Compare(a.B, b.B), cmp.Compare(a.Group, b.Group), cmp.Compare(a.Lag, b.Lag))
	})
	kept := m.Records[:0]
	for _, r := range m.Records {
		if n := len(kept); n > 0 && kept[n-1].subject == r.subject {
			kept[n-1].Counts.add(r.Counts)
		} else {
			kept = append(kept, r)
		}
	}
	m.Records = kept
}
