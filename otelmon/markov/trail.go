package markov

import "slices"

// To show that a term looks in the wrong place, a sequence keeps a trail: its
// first symbols, and after them the first sight of each named one. A tally
// takes the trail as a sample, once for each term, when it holds what a term
// without successes asks for.
const (
	headOfTrail = 16
	maxTrail    = 48
)

// check is a set of the doubts about a term that a tally is done with, having
// seen them refuted or taken a sample.
type check uint8

const (
	checkedOutcome check = 1 << iota
	checkedCondition
)

type sampleKey struct {
	term  int
	about check
}

type sample struct {
	sampleKey
	trail []Symbol
}

// witness is a multiset of symbols that is enough for a success of a term, if
// they come in the right order.
type witness struct {
	symbols []Symbol
	mask    uint64
}

func (p *Program) newWitness(symbols []Symbol) witness {
	w := witness{symbols: symbols}
	for _, s := range symbols {
		w.mask |= p.symbols[s].bit
	}
	return w
}

func (w *witness) in(trail []Symbol) bool {
	var used uint64
next:
	for _, want := range w.symbols {
		for i, have := range trail {
			if have == want && used&(1<<i) == 0 {
				used |= 1 << i
				continue next
			}
		}
		return false
	}
	return true
}

func (s *Sequence) note(sym Symbol, bit uint64) {
	if len(s.trail) < maxTrail {
		s.trail = append(s.trail, sym)
	}
	s.mask |= bit
}

// nearlyMet notes that the last symbol of a condition came without the rest.
func (s *Sequence) nearlyMet(t *Tally, term *term) {
	if t.checked[term.index]&checkedCondition != 0 {
		return
	}
	s.doubt = term
	if s.program.stream && len(s.trail) >= headOfTrail {
		s.takeSample(t, term, checkedCondition)
	}
}

// review checks the terms that had trials in a sequence that is finishing.
func (s *Sequence) review(t *Tally) {
	p := s.program
	for _, term := range p.symbols[Start].opens {
		s.checkOutcome(t, term)
	}
	for i := range s.past {
		s.checkOutcome(t, p.slots[s.past[i].owner>>8])
	}
	if p.stream { // it keeps no past
		for _, sym := range s.trail {
			use := &p.symbols[p.classOf(sym)]
			if use.direct.results != nil {
				s.checkOutcome(t, p.terms[use.direct.term])
			}
			for _, term := range use.opens {
				s.checkOutcome(t, term)
			}
		}
	}
	if s.doubt != nil && t.checked[s.doubt.index]&checkedCondition == 0 {
		s.takeSample(t, s.doubt, checkedCondition)
	}
}

func (s *Sequence) checkOutcome(t *Tally, term *term) {
	if t.checked[term.index]&checkedOutcome == 0 {
		s.seekWitness(t, term)
	}
}

func (s *Sequence) seekWitness(t *Tally, term *term) {
	for i := range term.witnesses {
		if w := &term.witnesses[i]; w.mask&^s.mask == 0 && w.in(s.trail) {
			s.takeSample(t, term, checkedOutcome)
			return
		}
	}
}

func (s *Sequence) takeSample(t *Tally, term *term, about check) {
	t.checked[term.index] |= about
	t.samples = append(t.samples, sample{sampleKey{term.index, about}, slices.Clone(s.trail)})
}
