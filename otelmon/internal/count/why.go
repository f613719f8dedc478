package count

import (
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/internal/bounds"
	"github.com/otelmon/otelmon-go/otelmon/internal/contrast"
	"github.com/otelmon/otelmon-go/otelmon/internal/example"
	"github.com/otelmon/otelmon-go/otelmon/internal/sightings"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// Request is what a source knows of a request besides its steps.
type Request struct {
	example.Origin
	// Detailed says that the sequence which the request begins was chosen to be contrasted, with
	// no regard to how it goes. Traits are what was read of the request without a rule.
	Detailed bool
	Traits   []symbol.Trait
	Keys     sightings.Keys
	// NoSpans says that it lacks its spans.
	NoSpans bool
}

// dossier is what a row knows of its trials that ended one way. Unlike the rest of a row, it
// may be read while counting goes on.
type dossier struct {
	recent   example.Recent
	extremes example.Extremes // in its place, for an E or a Q
	table    contrast.Table
}

// account is what only some sequences need. Very many can be open, so the others have none.
type account struct {
	story  example.Story // for examples, if a monitor can be violated
	nearly *term         // one whose condition was nearly met, which wants the trail
	// profile is nil until a sequence is chosen for the contrast.
	*profile
}

// profile is what a sequence keeps for the contrast.
type profile struct {
	features contrast.Set
	marks    []mark
	// filed is how many marks the contrast has.
	filed int
}

// mark says that a sequence has had trials for a dossier, and whether one went against the goal.
type mark struct {
	dossier *dossier
	failed  bool
	exit    symbol.ID
}

// Request says where the next steps come from. Without it a sequence gives no examples. The
// steps must stay valid until the sequence pauses or finishes.
func (s *Sequence) Request(r *Request, steps []symbol.Step) {
	p := s.program
	if !p.explains {
		return
	}
	s.needAccount()
	// A stream is one sequence, with nothing to contrast it with.
	if s.contrasted() || r.Detailed && !s.story.Begun() && !p.config.Stream {
		if s.profile == nil {
			s.profile = new(profile)
		}
		p.book.Read(&s.features, steps, r.Traits, r.Keys, r.NoSpans)
	}
	s.story.Begin(&r.Origin, steps)
}

// note keeps a trial that has just ended.
func (s *Sequence) note(r *row, tr *trial, success bool) {
	t := r.term
	if !s.told() || r == t.unjudged || !t.watched[side(success)] && !s.contrasted() {
		return
	}
	if r.dossiers == nil {
		r.dossiers = new([2]dossier)
	}
	for i, watched := range t.watched {
		d, failed := &r.dossiers[i], i == side(success)
		if watched && failed && t.amount == nil {
			d.recent.Add(tr.seen, &s.story)
		}
		if !watched || !s.contrasted() {
			continue
		}
		at := slices.IndexFunc(s.marks, func(m mark) bool { return m.dossier == d })
		if at < 0 {
			at, s.marks = len(s.marks), append(s.marks, mark{dossier: d})
		}
		if m := &s.marks[at]; failed && !m.failed {
			if m.failed = true; !success && !t.outcome.oneStep && t.amount == nil {
				m.exit = s.lastStep(t)
			}
		}
	}
}

// noteAmount is note for a trial of an E or a Q that has ended, or has just passed its limit.
func (s *Sequence) noteAmount(tr *trial, x float64, unfinished bool) {
	r, t := tr.row.current(), tr.row.term
	if !s.told() || r == t.unjudged {
		return
	}
	again, small := tr.passed && !unfinished, x <= t.amount.pivot
	if !again {
		s.note(r, tr, small)
	}
	for i, watched := range t.watched {
		if !watched || t.amount.compared && i != side(small) || unfinished && i == side(true) {
			continue
		}
		if r.dossiers == nil {
			r.dossiers = new([2]dossier)
		}
		r.dossiers[i].extremes.Add(example.Offer{Opened: tr.seen, Amount: x, Smallest: i == side(true), Unfinished: unfinished, Again: again}, &s.story)
	}
}

// lastStep returns the last symbol of a key that the term's outcome names, or zero.
func (s *Sequence) lastStep(t *term) symbol.ID {
	for id := range s.story.Backward {
		text, known := s.program.alphabet.Lookup(id)
		if known && slices.ContainsFunc(t.outcome.automaton.Symbols, func(named string) bool { return sameKey(named, text) }) {
			return id
		}
	}
	return 0
}

// sameKey reports whether two symbols are values of one key, or both bare words.
func sameKey(a, b string) bool { return keyOf(a) == keyOf(b) || keyOf(a) == a && keyOf(b) == b }

// file gives the contrast the sequence, once for each row: as it stands after the first
// request or timeout in which a trial of that row ended.
func (s *Sequence) file() {
	if !s.contrasted() {
		return
	}
	at := s.program.now
	if s.story.Reading() {
		at = s.Seen
	}
	for ; s.filed < len(s.marks); s.filed++ {
		m := &s.marks[s.filed]
		s.program.book.Count(&m.dossier.table, at, contrast.Sequence{
			Set: &s.features, Failed: m.failed, Times: s.Times, Origin: s.story.Origin(), Exit: m.exit,
		})
	}
}

func (s *Sequence) needAccount() *account {
	if s.account == nil {
		s.account = new(account)
	}
	return s.account
}

// The methods of an account take nil for one that has read nothing.

func (a *account) told() bool       { return a != nil && a.story.Begun() }
func (a *account) reading() bool    { return a != nil && a.story.Reading() }
func (a *account) contrasted() bool { return a != nil && a.profile != nil && a.features.Begun() }

func (a *account) next() {
	if a != nil {
		a.story.Next()
	}
}

func (a *account) pause() {
	if a != nil {
		a.story.Pause()
	}
}

func (a *account) reset() {
	if a.contrasted() {
		a.features.Reset()
		a.marks, a.filed = a.marks[:0], 0
	}
	if a != nil {
		a.story.Reset()
		a.nearly = nil
	}
}

// explain gives a result its examples, and a violated one what is different about its failures.
func (j *judge) explain(r *Result, used stretch) {
	m, p := j.monitor, j.monitor.program
	rowOf := func(t *term, g *groupView) *rowView {
		switch {
		case t.grouping == nil:
			return j.terms[t.index].plain
		case t.index < len(g.rows):
			return g.rows[t.index]
		}
		return nil
	}
	if j.pulling[used] == nil {
		j.pulling[used] = map[argument]*groupView{}
	}
	s := slope{monitor: m, extremes: j.pulling[used], groups: func(key string) []*groupView { return j.groups[m.grouping(key)] }}
	s.value = func(t *term, g *groupView) float64 {
		var c trials
		if row := rowOf(t, g); row != nil {
			c = row.trials.sum(used.from, used.end)
		}
		if t.amount != nil {
			return j.amounts(instance{t, g, rowOf(t, g)}, used.from, used.cut).Estimate(bounds.Counts{})
		}
		return float64(c.successes) / float64(c.settled())
	}
	for _, subject := range s.subjects(j.bare) {
		row := rowOf(subject.term, subject.group)
		if row == nil || row.dossiers == nil {
			continue
		}
		d := &row.dossiers[side(m.against(subject))]
		since := d.recent.Since
		if subject.term.amount != nil {
			since = d.extremes.Since
		}
		r.Examples = example.Best(append(r.Examples, since(used.from, row.text, p.alphabet, p.config.TraceURL)...))
		if r.Verdict == Violated {
			q := contrast.Question{Since: used.from, Term: row.text, Outcome: subject.term.outcome.automaton.Symbols, UI: p.config.TraceURL}
			q.Wanted = subject.term.amount == nil && !m.against(subject)
			differences, exits := p.book.Explain(&d.table, q)
			r.Differences, r.Exits = append(r.Differences, differences...), append(r.Exits, exits...)
		}
	}
}
