package markov

import (
	"fmt"
	"slices"
	"strconv"
)

// Save returns the counts of all monitors, restored ones included. Open trials
// and requests in flight are saved as lost.
func (l *Ledger) Save() State {
	var state State
	known := map[identity]bool{}
	for i, m := range l.program.monitors {
		saved := savedMonitor{identity: l.program.identify(m)}
		if known[saved.identity] {
			continue // the same expression twice, without names
		}
		known[saved.identity] = true
		for _, s := range m.named {
			if l.seen[s] {
				saved.Seen = append(saved.Seen, l.program.alphabet.Text(s))
			}
		}
		saved.Records = l.records(i)
		saved.normalize()
		state.monitors = append(state.monitors, saved)
	}
	return state
}

func (p *Program) identify(m *monitor) identity {
	return identity{m.Name, m.tree.String(), p.stream, m.AssumeMarkov, m.Window, len(m.pairs)}
}

func (l *Ledger) records(index int) []record {
	m := l.program.monitors[index]
	var records []record
	for _, t := range [...]*timeline{l.restored[index], l.timelines[m.scope]} {
		if t == nil {
			continue
		}
		for k, series := range t.series {
			subject, ok := l.program.describe(m, k)
			if !ok {
				continue
			}
			for _, e := range *series {
				if k.kind() != kindPair {
					e.counts[lost] += max(e.counts[pending], 0)
					e.counts[pending] = 0
					// Past the limit on transitions, a row can lose a visit before it has it.
					e.counts[successes] = max(e.counts[successes], 0)
				}
				if m.Window > 0 {
					subject.Bucket = e.start
				}
				if e.counts != (vector{}) {
					records = append(records, record{subject, e.counts})
				}
			}
		}
	}
	return records
}

// describe returns what a key means, if it concerns the monitor.
func (p *Program) describe(m *monitor, k key) (s subject, ok bool) {
	s = subject{Kind: kindNames[k.kind()], Lag: k.lag()}
	switch k.kind() {
	case kindTrials, kindPair:
		a, b := p.slots[k.a()], p.slots[k.a()]
		if k.kind() == kindPair {
			b = p.slots[k.b()]
			s.B = b.text
		}
		if !slices.Contains(m.terms, a) || a != b && !slices.Contains(m.pairs, [2]*term{a, b}) {
			return s, false
		}
		if s.A = a.text; a.grouping != nil {
			s.Group = p.alphabet.groups(a.grouping)[k.a()-a.slot].value
		}
	case kindTerm:
		if k.a() > 0 {
			t := p.terms[k.a()-1]
			s.A = t.text
			return s, slices.Contains(m.terms, t)
		}
		s.B = reachNames[k.b()]
	case kindGroup:
		g := groupID(k.a())
		i := slices.IndexFunc(m.terms, func(t *term) bool { return t.grouping != nil && t.grouping.has(g) })
		if i < 0 {
			return s, false
		}
		grouping := m.terms[i].grouping
		s.A, s.Group = grouping.key, p.alphabet.groups(grouping)[g-grouping.pool].value
	case kindRow, kindTransition:
		if !m.AssumeMarkov || !p.readsRow(m, Symbol(k.a())) {
			return s, false
		}
		if s.A = p.symbolText(Symbol(k.a())); k.kind() == kindTransition {
			s.B = p.symbolText(Symbol(k.b()))
		}
	}
	return s, true
}

// symbolText writes an ordinary symbol in quotes, so that it is never taken
// for START, END or the dot that stands for any unnamed symbol.
func (p *Program) symbolText(s Symbol) string {
	switch s {
	case Start, End:
		return p.alphabet.Text(s)
	case unnamed:
		return "."
	}
	return strconv.Quote(p.alphabet.Text(s))
}

func (p *Program) parseSymbolText(text string) Symbol {
	switch text {
	case "START":
		return Start
	case "END":
		return End
	case ".":
		return unnamed
	}
	text, _ = strconv.Unquote(text) // validated
	return p.alphabet.Intern(text)
}

// Restore puts saved counts behind the ledger's own, in place of any that were
// restored before. They count in results, but not in [TermResult.Total].
//
// fresh names the monitors for which the state has no counts: new ones, and
// those whose expression, window or AssumeMarkov has changed. After an error
// the ledger is as it was.
func (l *Ledger) Restore(state State) (fresh []string, err error) {
	p := l.program
	saved := map[identity]*savedMonitor{}
	for i := range state.monitors {
		saved[state.monitors[i].identity] = &state.monitors[i]
	}
	for _, m := range p.monitors {
		if s := saved[p.identify(m)]; s == nil {
			fresh = append(fresh, m.Name)
		} else if i := slices.IndexFunc(s.Records, func(r record) bool { return !m.has(r.subject) }); i >= 0 {
			return nil, fmt.Errorf("the saved counts are damaged: monitor %q: record %d is of a term or key that it does not have", m.Name, i+1)
		}
	}
	for i, m := range p.monitors {
		l.restored[i] = nil
		if s := saved[p.identify(m)]; s != nil {
			l.restored[i] = p.rebuild(m, s.Records)
			for _, named := range m.named {
				l.seen[named] = l.seen[named] || slices.Contains(s.Seen, p.alphabet.Text(named))
			}
		}
	}
	return fresh, nil
}

// term returns the monitor's term with a canonical text, or nil.
func (m *monitor) term(text string) *term {
	if i := slices.IndexFunc(m.terms, func(t *term) bool { return t.text == text }); i >= 0 {
		return m.terms[i]
	}
	return nil
}

// has reports whether the monitor counts a subject.
func (m *monitor) has(s subject) bool {
	switch a, b := m.term(s.A), m.term(s.B); s.kind() {
	case kindTrials:
		return a != nil
	case kindTerm:
		return a != nil || s.A == ""
	case kindPair:
		return a != nil && (a == b || slices.Contains(m.pairs, [2]*term{a, b}) || slices.Contains(m.pairs, [2]*term{b, a}))
	case kindGroup:
		return slices.ContainsFunc(m.terms, func(t *term) bool { return t.grouping != nil && t.grouping.key == s.A })
	}
	return true
}

// rebuild turns a monitor's records into a timeline.
func (p *Program) rebuild(m *monitor, records []record) *timeline {
	t := newTimeline(p.scopes[m.scope])
	for _, r := range records {
		k, counts := p.resolve(m, r)
		if m.Window == 0 {
			r.Bucket = -1 << 62 // before any tick, and so in every prefix
		}
		t.add(k, r.Bucket, counts)
	}
	t.tidy()
	return t
}

// resolve returns a record's key in this program, and its counts for that key.
func (p *Program) resolve(m *monitor, r record) (key, vector) {
	groupOf := func(g *grouping) groupID {
		if g == nil {
			return 0
		}
		if id := p.alphabet.groupOf(p.alphabet.Key(g.key).Intern(r.Group)); g.has(id) {
			return id
		}
		return g.pool
	}
	slotOf := func(t *term) uint32 { return t.slotOf(groupOf(t.grouping)) }
	switch c := r.Counts; r.kind() {
	case kindTrials:
		return trialsKey(slotOf(m.term(r.A))), c
	case kindPair:
		a, b := slotOf(m.term(r.A)), slotOf(m.term(r.B))
		if a > b {
			a, b, c[sumSN], c[sumNS] = b, a, c[sumNS], c[sumSN]
		}
		return pairKey(a, b, m.scope, r.Lag), c
	case kindGroup:
		return groupKey(groupOf(p.groupingOf(r.A))), c
	case kindTerm:
		if r.A == "" {
			return reachKey(reach(slices.Index(reachNames, r.B))), c
		}
		return termKey(m.term(r.A)), c
	case kindRow:
		return rowKey(p.parseSymbolText(r.A)), c
	case kindTransition:
		return transitionKey(p.parseSymbolText(r.A), p.parseSymbolText(r.B)), c
	}
	return requestsKey, r.Counts
}
