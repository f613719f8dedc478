package count

import (
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// transition names a row of a monitor with AssumeMarkov. Its successes are how often to
// followed from. With nothing for to, it has the visits to from: as successes if the next
// symbol came, and else as open or lost.
type transition struct{ from, to symbol.ID }

// held returns the symbol that a row of the chain keeps in the alphabet.
func (t transition) held() (id symbol.ID, ok bool) {
	if t.to == nothing {
		return t.from, true
	}
	return t.to, t.to != unnamed
}

// reads reports whether the monitor needs the transitions from a symbol.
func (m *Monitor) reads(from symbol.ID) bool {
	return m.wanders || slices.Contains(m.named, from) || slices.ContainsFunc(m.terms, func(t *term) bool {
		return t.fromStart && from == symbol.Start || t.ranges(from)
	})
}

func (p *Program) findReaders(from symbol.ID) (readers []*Monitor) {
	for _, m := range p.chains {
		if m.reads(from) {
			readers = append(readers, m)
		}
	}
	return readers
}

// readers returns the chains that count transitions from a symbol.
func (p *Program) readers(from symbol.ID) []*Monitor {
	switch {
	case from == symbol.Start:
		return p.starters
	case len(p.chains) == 0 || from == nothing || from == symbol.End || p.use(from) == nil:
		return nil
	}
	return p.uses[from.Slot()].readers
}

// transition returns a row of the chain. A transition past the limit has none.
func (m *Monitor) transition(from, to symbol.ID) *row {
	r := m.chain[transition{from, to}]
	if r == nil && (to == nothing || m.transitions < maxTransitions) {
		r = &row{monitor: m}
		m.chain[transition{from, to}] = r
		if id, held := (transition{from, to}).held(); held {
			m.program.alphabet.Hold(id)
		}
		if to != nothing {
			m.transitions++
		}
	}
	return r
}

// readers returns the chains that count the sequence's transitions from a symbol.
func (s *Sequence) readers(from symbol.ID) []*Monitor {
	if s.Scope == WithSums { // which no chain has
		return nil
	}
	readers := s.program.readers(from)
	if s.Edition < s.program.edition && len(readers) > 0 {
		return slices.DeleteFunc(slices.Clone(readers), func(m *Monitor) bool { return s.Edition < m.chainEdition })
	}
	return readers
}

// visit counts the transition to a symbol, and awaits the one from it.
func (s *Sequence) visit(id symbol.ID) {
	for _, m := range s.readers(s.last) {
		to, change := id, trials{lost: s.Times}
		if !m.wanders && id != symbol.End && !slices.Contains(m.mentioned, id) {
			to = unnamed
		}
		if r := m.transition(s.last, to); r != nil {
			change = trials{successes: s.Times}
			r.add(s.Stratum, s.lastSeen, change)
		}
		m.transition(s.last, nothing).end(s.Stratum, s.lastSeen, s.Times, change)
	}
	for _, m := range s.readers(id) {
		m.transition(id, nothing).add(s.Stratum, s.Seen, trials{open: s.Times})
	}
	s.last, s.lastSeen = id, s.Seen
}

// leave ends the visit to the last symbol without a next one.
func (s *Sequence) leave(change trials) {
	for _, m := range s.readers(s.last) {
		m.transition(s.last, nothing).end(s.Stratum, s.lastSeen, s.Times, change)
	}
}
