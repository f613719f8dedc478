package count

import (
	"slices"
	"strings"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

func pairText(a, b string) string { return "pairs of " + min(a, b) + " and " + max(a, b) }

func chainText(m *syntax.Monitor) string {
	var terms []string
	for _, t := range m.Terms() {
		terms = append(terms, t.String())
	}
	slices.Sort(terms)
	return "transitions for " + strings.Join(slices.Compact(terms), " and ")
}

// Restore adds the valid saved counts that the program's monitors claim, and returns the
// rest. A monitor claims what was saved under its name for one of its new terms, from the same
// kind of sequence. Unless [Program.Reopen] gives it back its open trials, a new term has not seen the
// start of sequences that began before since. Call it once, after Advance and before any sequence.
func (p *Program) Restore(all []Saved, since symbol.Instant) (unclaimed []Saved) {
	byName := map[string]*Monitor{}
	for _, m := range p.monitors {
		byName[m.Name] = m
		for _, t := range m.terms {
			if t.edition == p.edition {
				t.since, t.savedSince = since, since
			}
		}
	}
	for _, s := range all {
		m := byName[s.Monitor]
		if m == nil || s.Sequences != p.sequences() && (s.Sequences != "" || p.config.Stream) || !m.claim(&s) {
			unclaimed = append(unclaimed, s)
		}
	}
	return unclaimed
}

func (m *Monitor) claim(s *Saved) bool {
	p := m.program
	var rowOf func(*savedRow) *row
	t := m.savedTerm(s.Of)
	if t == nil {
		t = m.underAnotherGoal(s)
	}
	switch i := slices.IndexFunc(m.pairs, func(p *pair) bool { return pairText(p.a.text, p.b.text) == s.Of }); {
	case t != nil && t.edition == p.edition:
		if rowOf = t.restoredRow; t.savedAs == s.Of {
			t.savedSince = s.Since
		}
		t.opened.merge(s.Opened.resumed(s.Claimed, p.now))
		t.place.merge(s.Place)
		t.numbers.merge(s.Numbers)
		t.hasNumbers = t.numbers.With > 0
	case i >= 0 && m.pairs[i].edition == p.edition:
		rowOf = func(*savedRow) *row { return m.pairs[i].row }
	case m.AssumeMarkov && m.chainEdition == p.edition && s.Of == chainText(m.tree):
		rowOf = m.restoredTransition
	default:
		return false
	}
	for _, text := range s.Seen {
		p.alphabet.Intern(text)
	}
	// Counts of no known time are taken to be as old as a stretch can be.
	starts := m.timeline.starts()
	oldest := starts[len(starts)-1]
	m.changed, m.first = true, min(m.first, max(s.First, oldest))
	for i := range s.Rows {
		saved := new(s.Rows[i])
		saved.Seen = saved.Seen.resumed(s.Claimed, p.now)
		counts, _ := saved.unpack() // validated
		if t != nil && t.savedAs != s.Of {
			counts.recount(t.amount)
		}
		counts.trials.move(undated, oldest)
		counts.sums.move(undated, oldest)
		r := rowOf(saved)
		if r == nil {
			continue
		}
		r.record(saved.Stratum).merge(&counts)
		r.sampled.merge(&saved.Sampled)
		r.numbers.merge(saved.Numbers)
		r.opened.merge(saved.Opened.resumed(s.Claimed, p.now))
		if sum := counts.trials.sum(ancient, symbol.Never); r.term != nil {
			t.met, t.succeeded = t.met || sum.settled() > 0, t.succeeded || sum.successes > 0
		}
	}
	return true
}

func (s series[T]) move(from, to symbol.Instant) {
	for i := range s {
		if s[i].start == from {
			s[i].start = to
		}
	}
}

func (t *term) restoredRow(saved *savedRow) *row {
	switch gs := t.grouping; {
	case saved.Kind == kindShared:
		return t.shared
	case saved.Kind == kindRetired:
		return t.retired
	case saved.Kind == kindUngrouped:
		return t.ungrouped
	case gs == nil:
		return t.plain
	default:
		g := gs.pool()
		if c, ok := gs.parse(saved.Group); ok {
			if g = gs.byValues[c]; g == nil {
				g = gs.place(c, 0)
			}
		}
		g.seen.merge(saved.Seen)
		g.busy = max(g.busy, saved.Busy)
		return g.row(t)
	}
}

func (m *Monitor) restoredTransition(saved *savedRow) *row {
	if saved.Kind != kindTransition {
		return nil
	}
	return m.transition(m.program.parseSymbol(saved.From), m.program.parseSymbol(saved.To))
}
