package markov

import (
	"math"

	"github.com/otelmon/otelmon-go/otelmon/markov/internal/outcome"
)

// Sequence follows one sequence of symbols, and writes what becomes of its
// trials to a [Tally], which may be another at each call. After End, Cut or
// Abandon it is ready for the next sequence, and it allocates only to grow.
//
// It is not safe for concurrent use. Times within a sequence must not decrease.
type Sequence struct {
	program *Program
	open    []trial
	wake    uint64  // the bits of the symbols that may move an open trial
	due     Instant // no open trial reaches its age before this
	past    []run   // settled trials; see cluster.go

	context []Symbol // the last symbols, the newest last
	row     Symbol   // the symbol whose transition is pending, or nothing
	rowTick int64
	started bool
	gapped  bool

	trail []Symbol // for the checks in doubt.go
	mask  uint64   // the bits of the symbols so far
	doubt *term    // a term whose condition was nearly met
}

// trial is an open trial.
type trial struct {
	term   *term
	opened Instant
	slot   uint32
	state  int32
}

const never = Instant(math.MaxInt64)

func (tr *trial) deadline() Instant {
	if within := tr.term.within; within > 0 && tr.opened < never-within {
		return tr.opened + within
	}
	return never
}

// NewSequence returns a sequence that has not started.
func (p *Program) NewSequence() *Sequence {
	s := &Sequence{program: p, context: make([]Symbol, p.context)}
	s.reset()
	return s
}

func (s *Sequence) reset() {
	s.past, s.trail = s.past[:0], s.trail[:0]
	s.mask, s.doubt, s.started, s.gapped = 0, nil, false, false
	s.forget()
}

// forget drops the open trials and the context.
func (s *Sequence) forget() {
	s.open, s.wake, s.due, s.row = s.open[:0], 0, never, nothing
	for i := range s.context {
		s.context[i] = nothing
	}
}

// Start reads START. On a stream it does nothing. A sequence that had not
// finished is abandoned first.
func (s *Sequence) Start(t *Tally, at Instant) {
	p := s.program
	if p.stream {
		return
	}
	if s.started {
		s.Abandon(t)
	}
	s.started = true
	t.seen[Start] = true
	for _, term := range p.symbols[Start].opens {
		s.begin(t, term, term.slot, at)
	}
	if p.chain {
		s.visit(t, Start, p.symbols[Start].row, at)
	}
	s.push(Start)
}

// Step reads a symbol of the program's alphabet, other than Start and End.
// Trials that have reached their age by at fail before it.
func (s *Sequence) Step(t *Tally, sym Symbol, at Instant) {
	if at >= s.due {
		s.Expire(t, at)
	}
	p := s.program
	class := p.classOf(sym)
	use := &p.symbols[class]
	t.seen[class] = true
	if len(s.trail) < headOfTrail || s.mask&use.bit == 0 {
		s.note(sym, use.bit)
	}
	if s.wake&use.bit != 0 {
		s.advance(t, class)
	}
	for _, term := range use.opens {
		s.offer(t, term, 0, at)
	}
	row := use.row
	if len(p.groupings) > 0 {
		row = s.offerGroup(t, sym, at) || row
	}
	if p.chain {
		s.visit(t, sym, row, at)
	}
	s.push(sym)
}

// End reads END, which settles every open trial. On a stream it is
// [Sequence.Cut].
func (s *Sequence) End(t *Tally, at Instant) {
	if at >= s.due {
		s.Expire(t, at)
	}
	if s.program.stream {
		s.Cut(t)
		return
	}
	if len(s.open) > 0 {
		s.advance(t, int(End))
	}
	if s.row != nothing {
		s.arrive(t, End)
	}
	s.finish(t)
}

// Cut finishes a recording of a stream. A trial whose outcome is a single step
// is discarded, and any other stays open for good.
func (s *Sequence) Cut(t *Tally) {
	for _, tr := range s.open {
		if tr.term.outcome.oneStep {
			t.cell(trialsKey(tr.slot), tickOf(tr.opened))[pending]--
		}
	}
	if s.row != nothing {
		t.cell(rowKey(s.row), s.rowTick)[pending]--
	}
	s.finish(t)
}

// Abandon finishes the sequence without END, as at shutdown or at a limit. Its
// open trials are lost.
func (s *Sequence) Abandon(t *Tally) {
	s.loseOpen(t)
	s.finish(t)
}

// Gap says that unknown symbols are missing at this point, and the sequence
// goes on. Open trials are lost, and every term loses one more, which may have
// opened in the gap. No condition spans a gap, and a term with first opens no
// trial after one, as it may not be the first.
func (s *Sequence) Gap(t *Tally, at Instant) {
	// The missing symbols may have settled a trial before it reached its age,
	// so none is expired here.
	s.loseOpen(t)
	s.forget()
	s.gapped = true
	t.Lose(at)
}

// Expire fails the trials that have reached the age of their within by now.
func (s *Sequence) Expire(t *Tally, now Instant) {
	if now < s.due {
		return
	}
	kept := s.open[:0]
	s.due = never
	for _, tr := range s.open {
		if deadline := tr.deadline(); deadline <= now && deadline != never {
			s.settle(t, &tr, false)
		} else {
			kept, s.due = append(kept, tr), min(s.due, deadline)
		}
	}
	s.open = kept
}

// Deadline returns when [Sequence.Expire] will next fail a trial, if ever.
func (s *Sequence) Deadline() (Instant, bool) {
	if s.due != never {
		s.due = never
		for i := range s.open {
			s.due = min(s.due, s.open[i].deadline())
		}
	}
	return s.due, s.due != never
}

func (s *Sequence) finish(t *Tally) {
	s.review(t)
	s.reset()
}

func (s *Sequence) loseOpen(t *Tally) {
	lose := func(v *vector) { v.add(vector{pending: -1, lost: 1}) }
	for _, tr := range s.open {
		lose(t.cell(trialsKey(tr.slot), tickOf(tr.opened)))
	}
	if s.row != nothing {
		lose(t.cell(rowKey(s.row), s.rowTick))
	}
}

func (s *Sequence) push(sym Symbol) {
	if n := len(s.context); n > 0 {
		copy(s.context, s.context[1:])
		s.context[n-1] = sym
	}
}

// advance moves the open trials by a symbol.
func (s *Sequence) advance(t *Tally, class int) {
	kept, wake := 0, uint64(0)
	for i := range s.open {
		tr := &s.open[i]
		m := tr.term.outcome
		next := m.next[int(tr.state)*m.width+int(m.columns[class])]
		if next < 0 {
			s.settle(t, tr, next == outcome.Accept)
			continue
		}
		tr.state = next
		wake |= m.wakes[next]
		if kept != i {
			s.open[kept] = *tr
		}
		kept++
	}
	s.open, s.wake = s.open[:kept], wake
}

func (s *Sequence) settle(t *Tally, tr *trial, success bool) {
	term := tr.term
	v := t.cell(trialsKey(tr.slot), tickOf(tr.opened))
	v[pending]--
	if success {
		v[successes]++
		t.checked[term.index] = checkedOutcome | checkedCondition
	} else {
		v[failures]++
		if s.program.stream && t.checked[term.index]&checkedOutcome == 0 && len(s.trail) >= headOfTrail {
			s.checkOutcome(t, term) // a stream may never finish
		}
	}
	if term.remembered {
		s.remember(t, tr, success)
	}
}

// offerGroup offers a symbol to the terms whose condition finishes with its
// key and $g. It reports whether they need the transitions from it.
func (s *Sequence) offerGroup(t *Tally, sym Symbol, at Instant) bool {
	g := s.program.alphabet.groupOf(sym)
	if g == 0 {
		return false
	}
	t.cell(groupKey(g), tickOf(at))[successes]++
	use := s.program.keyUses[g]
	for _, term := range use.opens {
		s.offer(t, term, g, at)
	}
	return use.row
}

// offer opens a trial of a term whose condition's last symbol has just come,
// if the rest of the condition came before it and the term may have one now.
func (s *Sequence) offer(t *Tally, term *term, g groupID, at Instant) {
	if len(term.condition) > 1 {
		var ok bool
		if g, ok = s.meets(t, term, g, at); !ok {
			s.nearlyMet(t, term)
			return
		}
	}
	slot := term.slotOf(g)
	if term.first && (s.gapped || len(s.runs(slot, 0)) > 0) {
		return
	}
	if !term.outcome.oneStep {
		for i := range s.open {
			if s.open[i].slot == slot {
				return
			}
		}
	}
	s.begin(t, term, slot, at)
}

// meets reports whether the context has all of a condition but its last
// symbol. If $g is in that part, it returns its group in place of g.
func (s *Sequence) meets(t *Tally, term *term, g groupID, at Instant) (groupID, bool) {
	want := term.condition[:len(term.condition)-1]
	have := s.context[len(s.context)-len(want):]
	for i, sym := range have {
		if sym != want[i] && (want[i] != pooled || sym == nothing) {
			return 0, false
		}
	}
	if term.grouping != nil && term.groupAt < len(want) {
		if g = s.program.alphabet.groupOf(have[term.groupAt]); !term.grouping.has(g) {
			return 0, false
		}
		t.cell(groupKey(g), tickOf(at))[successes]++ // a window with the trial has its group
	}
	t.checked[term.index] |= checkedCondition
	return g, true
}

func (s *Sequence) begin(t *Tally, term *term, slot uint32, at Instant) {
	s.open = append(s.open, trial{term: term, opened: at, slot: slot})
	s.wake |= term.outcome.wakes[0]
	if term.within > 0 {
		s.due = min(s.due, s.open[len(s.open)-1].deadline())
	}
	t.cell(trialsKey(slot), tickOf(at))[pending]++
}

// visit counts the transition to a symbol, and awaits the one from it if its
// row is counted.
func (s *Sequence) visit(t *Tally, sym Symbol, row bool, at Instant) {
	if s.row != nothing {
		s.arrive(t, sym)
	}
	if row || s.program.wholeRows {
		s.row, s.rowTick = sym, tickOf(at)
		t.cell(rowKey(sym), s.rowTick)[pending]++
	}
}

func (s *Sequence) arrive(t *Tally, to Symbol) {
	if p := s.program; !p.wholeRows && int(to) >= len(p.symbols)-1 {
		to = unnamed
	}
	t.cell(rowKey(s.row), s.rowTick).add(vector{successes: 1, pending: -1})
	t.cell(transitionKey(s.row, to), s.rowTick)[successes]++
	s.row = nothing
}
