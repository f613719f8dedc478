package count

import (
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// To show that a term looks in the wrong place, a sequence keeps a trail: its first
// symbols, and after them the first sight of others. A term without successes takes the
// trail as its sample, if that holds what the term asks for.
const (
	headOfTrail = 16
	maxTrail    = 48
)

type trail struct {
	symbols []symbol.ID
	mask    uint64 // their bits
}

func (t *trail) add(id symbol.ID) {
	if n := len(t.symbols); n < headOfTrail || n < maxTrail && t.mask&bit(id) == 0 {
		t.symbols, t.mask = append(t.symbols, id), t.mask|bit(id)
	}
}

// checks is what traffic has shown of whether a term looks in the right place.
type checks struct {
	// skewed is when a trial was last lost to a wrong clock.
	skewed                 symbol.Instant
	witnesses              []witness
	met, succeeded, failed bool
	// hasNumbers says that a sum has had a number. spoilt counts the trials that met a bad one.
	hasNumbers bool
	numbers    presence
	spoilt     int64
	lastSpoilt symbol.Instant
	// The samples show the symbols of the outcome, or of the condition, in another order.
	outcomeSample, conditionSample []symbol.ID
	place                          placeCheck
}

// witness is a multiset of symbols that is enough for a success of a term, if
// they come in the right order.
type witness struct {
	symbols []symbol.ID
	mask    uint64
}

func (t *term) findWitnesses(alphabet *symbol.Alphabet) {
	for _, texts := range t.outcome.automaton.Witnesses(maxTrail) {
		w := witness{symbols: slices.DeleteFunc(slices.Clone(t.condition), func(id symbol.ID) bool { return id == symbol.Start || id == anyGroup })}
		for _, text := range texts {
			w.symbols = append(w.symbols, alphabet.Name(text))
		}
		for _, id := range w.symbols {
			w.mask |= bit(id)
		}
		t.witnesses = append(t.witnesses, w)
	}
}

func (t *trail) has(w witness) bool {
	if w.mask&^t.mask != 0 {
		return false
	}
	var used uint64
next:
	for _, want := range w.symbols {
		for i, have := range t.symbols {
			if have == want && used&(1<<i) == 0 {
				used |= 1 << i
				continue next
			}
		}
		return false
	}
	return true
}

// check notes how a trial ended.
func (s *Sequence) check(t *term, success bool) {
	if !success && !t.failed && !t.succeeded {
		s.program.unproven = append(s.program.unproven, t)
	}
	t.succeeded, t.failed = t.succeeded || success, t.failed || !success
	if !t.succeeded && s.endless() {
		s.review()
	}
}

// nearlyMet notes that the last symbol of a condition came without the rest.
func (s *Sequence) nearlyMet(t *term) {
	if !t.met && t.conditionSample == nil {
		if s.needAccount().nearly = t; s.endless() {
			s.review()
		}
	}
}

// endless reports whether the trail is worth a review now, as it may never finish.
func (s *Sequence) endless() bool {
	return s.program.config.Stream && len(s.trail.symbols) >= headOfTrail
}

// review gives the trail to the terms that it is a sample for.
func (s *Sequence) review() {
	p := s.program
	if len(p.unplaced) > 0 {
		s.reviewPlaces()
	}
	p.unproven = slices.DeleteFunc(p.unproven, func(t *term) bool {
		if !t.succeeded && slices.ContainsFunc(t.witnesses, s.trail.has) {
			t.outcomeSample, t.monitor.changed = slices.Clone(s.trail.symbols), true
		}
		return t.succeeded || t.outcomeSample != nil
	})
	if s.account == nil {
		return
	}
	if t := s.nearly; t != nil && t.conditionSample == nil {
		t.conditionSample, t.monitor.changed = slices.Clone(s.trail.symbols), true
	}
}
