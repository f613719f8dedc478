package pfsa

import "math"

const (
	// Every doubtEvery symbols, a scorer moves the part doubt of its
	// belief to the stationary distribution. Otherwise one lost symbol would
	// leave it in the wrong state of a non-synchronizable automaton for ever.
	doubtEvery = 64
	doubt      = 1e-5
	// negligible is the belief below which a state is dropped.
	negligible = 1e-8
)

// Scorer follows one sequence or stream through an automaton, and tells how
// surprising each symbol is. It keeps a belief over the states, so it can begin
// in the middle of a stream and finds its place again after a symbol that the
// automaton does not allow. Its probabilities are smoothed by the arcs' counts:
// they are never zero, and sum to 1 over the alphabet, [End] and [Unknown].
//
// Its methods do not allocate. It is not safe for concurrent use.
type Scorer struct {
	a      *Automaton
	m      *smoothed
	belief []weighted
	before int // the slot of the last symbol
	steps  int

	next  []weighted // the belief being built
	place []int32    // by state: 1 + its index in next, or 0
}

// NewScorer returns a scorer at the start of a sequence or, for a stream, at an
// unknown point.
func (a *Automaton) NewScorer() *Scorer {
	n := a.States()
	s := &Scorer{
		a: a, m: a.smoothed(),
		belief: make([]weighted, 0, n), next: make([]weighted, 0, n), place: make([]int32, n),
	}
	s.Reset()
	return s
}

// Reset forgets all symbols so far.
func (s *Scorer) Reset() {
	s.before, s.steps = slot(End), 0
	if s.a.stream {
		s.addStationary(1)
	} else {
		s.add(0, 1)
	}
	s.commit()
}

// Step reads one symbol and returns its surprise, −log₂ of its probability: 0 bits if
// it was certain, 10 if one in a thousand, and always finite. A symbol outside the
// alphabet counts as [Unknown].
func (s *Scorer) Step(symbol Symbol) (bits float64) {
	if symbol == End {
		return s.End()
	}
	if symbol < 0 || int(symbol) >= len(s.a.alphabet) {
		symbol = Unknown
	}
	p := s.advance(symbol)
	if s.steps++; s.steps%doubtEvery == 0 {
		s.addStationary(p * doubt)
	}
	s.commit()
	s.before = slot(symbol)
	return surprise(p)
}

// End returns the bits of ending the sequence here, or 0 for a stream, and
// resets the scorer.
func (s *Scorer) End() (bits float64) {
	if !s.a.stream {
		bits = surprise(s.Probability(End))
	}
	s.Reset()
	return bits
}

// Probability returns the probability that symbol comes next, without reading it.
func (s *Scorer) Probability(symbol Symbol) float64 {
	if symbol < End || int(symbol) >= len(s.a.alphabet) {
		symbol = Unknown
	}
	backoff, p := s.m.backoff(s.before, slot(symbol)), 0.0
	for _, b := range s.belief {
		p += b.weight * s.m.escape[b.id] * backoff
		if i := s.a.find(b.id, symbol); i >= 0 {
			p += b.weight * s.m.kept[i]
		}
	}
	return p
}

// State returns the likeliest current state.
func (s *Scorer) State() int {
	best := s.belief[0]
	for _, b := range s.belief[1:] {
		if b.weight > best.weight {
			best = b
		}
	}
	return best.id
}

func surprise(p float64) float64 { return max(0, -math.Log(max(p, 1e-300))*math.Log2E) }

// advance builds the next belief, scaled by the probability of symbol, and
// returns that probability.
func (s *Scorer) advance(symbol Symbol) float64 {
	backoff := s.m.backoff(s.before, slot(symbol))
	followed, lost := 0.0, 0.0
	for _, b := range s.belief {
		p := b.weight * s.m.escape[b.id] * backoff
		if i := s.a.find(b.id, symbol); i >= 0 {
			p += b.weight * s.m.kept[i]
			s.add(s.a.arcs[i].To, p)
			followed += p
		} else {
			lost += p
		}
	}
	if lost > followed*negligible || len(s.next) == 0 {
		s.relocate(symbol, max(lost, 1e-200))
	}
	return followed + lost
}

// relocate spreads the weight of the states that have no arc on symbol. A known
// symbol leads where it usually does. An unknown one was inserted, or took the
// place of another, or left the process anywhere.
func (s *Scorer) relocate(symbol Symbol, weight float64) {
	if landing := s.m.landing[slot(symbol)]; len(landing) > 0 {
		s.spread(landing, weight)
		return
	}
	const inserted, replaced, anywhere = 0.45, 0.45, 0.1
	q := s.State()
	s.add(q, weight*inserted)
	s.spread(s.m.onward[q], weight*replaced)
	s.spread(s.m.busiest, weight*anywhere)
}

func (s *Scorer) spread(states []weighted, weight float64) {
	for _, state := range states {
		s.add(state.id, weight*state.weight)
	}
}

func (s *Scorer) addStationary(weight float64) {
	for q, share := range s.m.share {
		s.add(q, weight*share)
	}
}

func (s *Scorer) add(q int, weight float64) {
	if i := s.place[q]; i > 0 {
		s.next[i-1].weight += weight
		return
	}
	s.next = append(s.next, weighted{q, weight})
	s.place[q] = int32(len(s.next))
}

// commit normalizes the belief that was built, and makes it the current one.
func (s *Scorer) commit() {
	total := 0.0
	for _, b := range s.next {
		total += b.weight
		s.place[b.id] = 0
	}
	s.belief = s.belief[:0]
	for _, b := range s.next {
		if b.weight >= total*negligible {
			s.belief = append(s.belief, weighted{b.id, b.weight / total})
		}
	}
	s.next = s.next[:0]
}
