package count

import (
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// Monitors change by compiling a new program, to which the old one hands over the rows of each
// term that stays. A row is not copied, so the open trials that point to it go on. The old
// program is otherwise left as it is, since results may still be computed from its views.

// Edition numbers the sets of rules and monitors that a process has had. A term has seen the
// start only of the sequences that began under its edition or a later one. For the others, see
// [Sequence.outlives].
type Edition uint32

// Handover moves the open sequences of one program to its successor.
type Handover struct {
	to    *Program
	heirs map[*term]*term
}

// Inherit makes a program that has counted nothing go on from old, which is nil if there is none.
// A monitor keeps the terms that it had under its name, unless their symbols mean something else
// now. The others count from an edition on.
// left has what the new terms may still claim through [Program.Restore].
func (p *Program) Inherit(old *Program, edition Edition, sameMeaning func(keys []string) bool) (h *Handover, left []Saved) {
	h, p.edition = &Handover{p, map[*term]*term{}}, edition
	was := map[string]*Monitor{}
	if old != nil {
		p.started, p.flights, p.book = old.started, old.flights, old.book
		for _, m := range old.monitors {
			was[m.Name] = m
		}
	}
	for _, m := range p.monitors {
		m.chainEdition = edition
		for _, t := range m.terms {
			t.edition = edition
		}
		for _, pair := range m.pairs {
			pair.edition = edition
		}
		if before := was[m.Name]; before != nil && sameMeaning(before.Keys()) {
			left = append(left, h.inherit(m, before)...)
			delete(was, m.Name)
		}
	}
	for _, m := range was {
		h.release(m, nil)
	}
	return h, left
}

func (h *Handover) inherit(m, old *Monitor) (left []Saved) {
	for _, was := range old.terms {
		if t := m.savedTerm(was.savedAs); t != nil {
			h.heirs[was] = t
		} else if m.term(was.text) != nil { // a Q under another goal
			left = append(left, was.saved())
		}
	}
	for _, was := range old.terms {
		if t := h.heirs[was]; t != nil {
			t.inherit(was)
			m.first, m.watermark, m.timeline.settled = old.first, old.watermark, old.timeline.settled
		}
	}
	if m.coarser = old.coarser; m.Window != old.Window && m.first != symbol.Never {
		m.coarser = new(old.timeline)
	}
	m.needsSpans, m.level = old.needsSpans, old.level
	for _, was := range old.pairs {
		for _, pair := range m.pairs {
			if pair.a == h.heirs[was.a] && pair.b == h.heirs[was.b] {
				pair.row, pair.edition, was.row.monitor = was.row, was.edition, m
			}
		}
	}
	if m.AssumeMarkov && old.AssumeMarkov && chainText(m.tree) == chainText(old.tree) {
		m.chain, m.transitions, m.chainEdition = old.chain, old.transitions, old.chainEdition
		for _, r := range m.chain {
			r.monitor = m
		}
	}
	h.release(old, m)
	for _, was := range old.groupings {
		if h.keeps(was) {
			h.inheritGroups(m.grouping(was.key), was)
		}
	}
	return left
}

func (h *Handover) keeps(gs *grouping) bool {
	return slices.ContainsFunc(gs.terms, func(t *term) bool { return h.heirs[t] != nil })
}

// release gives back the places that a monitor holds, but for what goes to its heir, which may be nil.
func (h *Handover) release(old, heir *Monitor) {
	p := h.to
	for _, was := range old.terms {
		t := h.heirs[was]
		if t != nil && (t.amount == nil || t.amount.pivot == was.amount.pivot) {
			continue
		}
		for r := range was.rows { // its failures are no longer those that were contrasted
			if r.dossiers != nil {
				p.book.Drop(&r.dossiers[0].table, &r.dossiers[1].table)
				r.dossiers = nil
			}
		}
	}
	for _, gs := range old.groupings {
		for i := 1; i < len(gs.groups) && !h.keeps(gs); i++ {
			gs.release(gs.groups[i].symbols[:len(gs.keys)])
		}
	}
	if heir == nil || heir.chainEdition == p.edition {
		for key := range old.chain {
			if id, held := key.held(); held {
				p.alphabet.Release(id)
			}
		}
	}
}

func (t *term) inherit(was *term) {
	t.plain, t.shared, t.retired, t.ungrouped, t.unjudged = was.plain, was.shared, was.retired, was.ungrouped, was.unjudged
	for _, r := range []*row{t.plain, t.shared, t.retired, t.ungrouped, t.unjudged} {
		r.monitor = t.monitor
	}
	t.plain.term, t.unjudged.term, t.edition, t.since, t.opened = t, t, was.edition, was.since, was.opened
	t.lingers, t.ifLingers, t.checks = was.lingers, was.ifLingers, was.checks
	if p := t.monitor.program; t.failed && !t.succeeded && t.outcomeSample == nil {
		p.unproven = append(p.unproven, t)
	}
}

func (h *Handover) inheritGroups(gs, was *grouping) {
	gs.groups, gs.byValues, gs.candidates, gs.reviewed = was.groups, was.byValues, was.candidates, was.reviewed
	for i, g := range gs.groups {
		rows := g.rows
		gs.giveRows(g)
		for _, r := range rows {
			if r != nil && h.heirs[r.term] != nil {
				r.monitor, r.term = gs.monitor, h.heirs[r.term]
				g.rows[r.term.index] = r
			}
		}
		if i == 0 {
			continue // the pool needs no place
		}
		if g.named = gs.names(g.symbols); !g.named {
			gs.free--
		}
	}
}

// Move makes an open sequence of the old program one of the new, without the trials of terms
// that are gone.
func (h *Handover) Move(s *Sequence) {
	s.program = h.to
	s.open = slices.DeleteFunc(s.open, func(tr trial) bool { return !h.stays(tr.row) })
	s.past = slices.DeleteFunc(s.past, func(c cluster) bool { return !h.stays(c.row) })
	for len(s.context) < h.to.context {
		s.context = slices.Insert(s.context, 0, nothing)
	}
	if s.context = s.context[len(s.context)-h.to.context:]; s.account != nil {
		s.nearly = nil
	}
}

func (h *Handover) stays(r *row) bool {
	if heir := h.heirs[r.term]; heir != nil { // the row of a group that has given up its place
		r.monitor, r.term = heir.monitor, heir
	}
	return r.term.monitor.program == h.to
}

// Renew lets a stream, which never begins again, count for the terms of an edition from here on.
func (s *Sequence) Renew(edition Edition) {
	for _, m := range s.program.readers(s.last) {
		if s.Edition < m.chainEdition && m.chainEdition <= edition {
			m.transition(s.last, nothing).add(s.Stratum, s.lastSeen, trials{open: s.Times})
		}
	}
	s.Edition = max(s.Edition, edition)
}

// Edition returns the one from which the monitor's oldest term counts.
func (m *Monitor) Edition() Edition {
	edition := m.program.edition
	for _, t := range m.terms {
		edition = min(edition, t.edition)
	}
	return edition
}

// Named returns the symbols that the program's expressions and priors name.
func (p *Program) Named() (ids []symbol.ID) {
	for _, m := range p.monitors {
		ids = append(ids, m.mentioned...)
	}
	return ids
}
