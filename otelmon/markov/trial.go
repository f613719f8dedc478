package markov

// advance moves the open trials by a symbol.
func (s *Sequence) advance(t *Tally, class int) {
	kept, wake := 0, uint64(0)
	for i := range s.open {
		tr := &s.open[i]
		m := tr.term.outcome
		next := m.next[int(tr.state)*m.width+int(m.columns[class])]
		if next >= 0 {
			tr.state = next
			wake |= m.wakes[next]
			s.open[kept] = *tr
			kept++
			continue
		}
		s.settle(t, tr.term, tr.slot, tickOf(tr.opened), resultOf(next))
	}
	s.open, s.wake = s.open[:kept], wake
}

// resultOf returns successes for Accept and failures for Reject, without a
// branch that a processor could not predict.
func resultOf(target int32) uint8 { return uint8(^target & 1) }

func (s *Sequence) settleDirect(t *Tally, class int) {
	p := s.program
	d := &p.symbols[s.last].direct
	s.last = 0
	s.settle(t, p.terms[d.term], d.key.a(), s.lastTick, d.results[class])
}

// settle ends a trial that opened in a tick, with successes or failures.
func (s *Sequence) settle(t *Tally, term *term, slot uint32, tick int64, result uint8) {
	v := t.cell(trialsKey(slot), tick)
	v[pending]--
	v[result&1]++
	if checked := &t.checked[term.index]; *checked&checkedOutcome == 0 {
		if result == successes {
			*checked |= checkedOutcome
		} else if s.program.stream && len(s.trail) >= headOfTrail {
			s.checkOutcome(t, term) // a stream may never finish
		}
	}
	if term.remembered {
		s.remember(t, term, slot, tick, int32(failures-result))
	}
}

// offerGroup offers a group's symbol to the terms whose condition finishes with its
// key and $g. It reports whether they need the transitions from it.
func (s *Sequence) offerGroup(t *Tally, sym Symbol, at Instant) bool {
	g := s.program.alphabet.groupOf(sym)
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

// begin opens a trial.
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
