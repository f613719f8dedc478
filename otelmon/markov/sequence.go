package markov

import "math"

// Sequence follows one sequence of symbols, and writes what becomes of its
// trials to a [Tally], which may be another at each call. After End, Cut or
// Abandon it is ready for the next sequence, and it allocates only to grow.
//
// It is not safe for concurrent use. Times within a sequence must not decrease.
type Sequence struct {
	program  *Program
	heed     uint64 // the bits of the symbols that need more than their direct terms
	last     int    // the class whose direct term has an open trial, or 0
	lastTick int64
	open     []trial // of the other terms
	wake     uint64  // the bits of the symbols that may move an open trial
	due      Instant // no open trial reaches its age before this
	past     []run   // settled trials; see cluster.go

	context []Symbol // the last symbols, the newest last
	row     Symbol   // the symbol whose transition is pending, or nothing
	rowTick int64
	started bool
	gapped  bool

	trail []Symbol // for the checks in trail.go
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

const (
	never       = Instant(math.MaxInt64)
	everySymbol = ^uint64(0)
)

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
	s.heed = everySymbol
	s.last, s.open, s.wake, s.due, s.row = 0, s.open[:0], 0, never, nothing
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
	s.started, s.heed = true, everySymbol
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
	p := s.program
	class := p.classOf(sym)
	use := &p.symbols[class]
	t.seen[class] = true
	// Most symbols concern one direct term or none. That case is written out,
	// with calls only as the last thing done, so that it stays in registers.
	if s.heed&use.bit != 0 || use.busy || at >= s.due || p.isGroup(sym) {
		s.step(t, sym, at)
		return
	}
	if last := s.last; last != 0 {
		d := &p.symbols[last].direct
		c := &t.front[d.place]
		if d.remembered || t.checked[d.term]&checkedOutcome == 0 || !c.holds(d.key, s.lastTick) {
			s.step(t, sym, at)
			return
		}
		c.change[pending]--
		c.change[d.results[class]&1]++
		s.last = 0
	}
	if d := &use.direct; d.results != nil {
		s.last, s.lastTick = class, tickOf(at)
		if c := &t.front[d.place]; c.holds(d.key, s.lastTick) {
			c.change[pending]++
		} else {
			t.cell(d.key, s.lastTick)[pending]++
		}
	}
}

// step is Step in general.
func (s *Sequence) step(t *Tally, sym Symbol, at Instant) {
	if at >= s.due {
		s.Expire(t, at)
	}
	p := s.program
	class := p.classOf(sym)
	use := &p.symbols[class]
	if len(s.trail) < headOfTrail || s.mask&use.bit == 0 {
		s.note(sym, use.bit)
	}
	if s.last != 0 {
		s.settleDirect(t, class)
	}
	if s.wake&use.bit != 0 {
		s.advance(t, class)
	}
	if use.direct.results != nil {
		s.last, s.lastTick = class, tickOf(at)
		t.cell(use.direct.key, s.lastTick)[pending]++
	}
	for _, term := range use.opens {
		s.offer(t, term, 0, at)
	}
	row, busy := use.row, use.busy
	if p.isGroup(sym) {
		row, busy = s.offerGroup(t, sym, at) || row, true
	}
	if row || p.wholeRows || s.row != nothing {
		s.visit(t, sym, row, at)
	}
	s.push(sym)
	// The symbol after a busy one finishes its transition, and breaks its context.
	if s.heed = s.wake | ^s.mask; busy || len(s.trail) < headOfTrail {
		s.heed = everySymbol
	}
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
	if s.last != 0 {
		s.settleDirect(t, int(End))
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
	if s.last != 0 {
		t.cell(s.program.symbols[s.last].direct.key, s.lastTick)[pending]--
	}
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
			s.settle(t, tr.term, tr.slot, tickOf(tr.opened), failures)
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
	if s.last != 0 {
		lose(t.cell(s.program.symbols[s.last].direct.key, s.lastTick))
	}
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
