package count

import (
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// Place says where symbols that were not counted belong.
type Place int

// The places.
const (
	// Anywhere is in a sequence that was counted without them, or will be.
	Anywhere Place = iota
	// Last is after all that was counted of their sequence, where they part no others.
	Last
	// Shed is in a sequence of which nothing is counted.
	Shed
)

// Missing describes symbols of one sequence that were not counted.
type Missing struct {
	Symbols []symbol.ID // in any order, and with gaps
	Events  int64       // that the SDK dropped among them
	Numbers []symbol.Number
	Place   Place
	// Times, unless zero, is how often each of Symbols is missing from a sequence that was shed.
	Times int64
	// If Known is set, Counted has all values of $g in the rest of the sequence. The
	// loss then concerns no other groups than those, and those among Symbols.
	Counted []symbol.ID
	Known   bool
}

// Miss accounts for missing symbols. Each trial that one could have opened is lost.
// Unless the sequence was shed, each may also have changed how one trial ended, of each
// term that names it or needs symbols in a row. Intervals then treat one success and one
// failure as open.
func (p *Program) Miss(at symbol.Instant, m Missing) {
	p.lose(Recorded, at, 0, m.Events)
	for _, id := range m.Symbols {
		if id == symbol.Gap || p.use(id) == nil {
			if m.Place != Shed {
				p.Lose(at, 1)
				p.Doubt(Recorded, at, 1)
			}
			m.Known = false
		}
	}
	for _, t := range p.terms {
		t.miss(at, &m)
	}
	for _, monitor := range p.chains {
		for _, id := range m.Symbols {
			if id != symbol.Gap && monitor.reads(id) {
				monitor.transition(id, nothing).add(Recorded, at, trials{lost: max(1, m.Times)})
			}
		}
	}
}

func (t *term) miss(at symbol.Instant, m *Missing) {
	counted, times := m.Place != Shed, max(1, m.Times)
	var unplaced trials // of any group that the sequence has
	if counted && t.amount.takes(m.Numbers) {
		unplaced.doubted++
	}
	for _, id := range m.Symbols {
		if id == symbol.Gap {
			continue
		}
		// A shed request has each condition's last symbol. A late one may complete
		// the condition from any place.
		opens := func(id symbol.ID) bool {
			return t.condition[len(t.condition)-1] == id || counted && slices.Contains(t.condition, id)
		}
		// Of several variables, one value does not tell the group.
		combines := t.ranges(id) && !t.grouping.single()
		if opens(id) || combines && opens(anyGroup) {
			unplaced.lost += times
		}
		doubts := counted && (t.moved[m.Place] || combines || t.amount.movedBy(id) || slices.Contains(t.condition, id) || slices.Contains(t.outcome.symbols, id))
		if doubts {
			unplaced.doubted++
		}
		if t.ranges(id) && !combines {
			var own trials
			if opens(anyGroup) {
				own.lost += times
			}
			if counted && !doubts {
				own.doubted++
			}
			t.grouping.see(combination{id}, at, 1).row(t).add(Recorded, at, own)
		}
	}
	if unplaced != (trials{}) {
		for _, r := range t.concerned(at, m) {
			r.add(Recorded, at, unplaced)
		}
	}
}

// concerned returns the rows of the groups that a sequence may have.
func (t *term) concerned(at symbol.Instant, m *Missing) (rows []*row) {
	switch {
	case t.grouping == nil:
		return []*row{t.plain}
	case !m.Known || !t.grouping.single():
		return []*row{t.shared}
	}
	for _, id := range slices.Concat(m.Counted, m.Symbols) {
		if t.monitor.program.use(id) == nil {
			return []*row{t.shared}
		}
		if t.ranges(id) {
			if r := t.grouping.see(combination{id}, at, 0).row(t); !slices.Contains(rows, r) {
				rows = append(rows, r)
			}
		}
	}
	return rows
}

// Lose accounts for n requests that were shed whole: each is a lost trial of every term.
func (p *Program) Lose(at symbol.Instant, n int64) { p.lose(Recorded, at, n, 0) }

// lose is Lose with unknown events, each of which may have opened a trial of every term
// that events can open again and again.
func (p *Program) lose(st Stratum, at symbol.Instant, requests, events int64) {
	for _, t := range p.terms {
		n := requests
		if t.eventful {
			n += events
		}
		if n > 0 {
			t.shared.add(st, at, trials{lost: n})
		}
	}
}

// Doubt accounts for n requests with unknown symbols that are missing from counted
// sequences: for each, one settled trial of every term may have ended the other way.
func (p *Program) Doubt(st Stratum, at symbol.Instant, n int64) {
	for _, t := range p.terms {
		t.shared.add(st, at, trials{doubted: n})
	}
}

// Keyless counts a request that should have had a key, and so may belong to any
// sequence or to none. For a term with first it opens no trial, but doubts one if it could
// have settled it. For the others it is a sequence whose end is not known.
func (s *Sequence) Keyless(steps []symbol.Step, m symbol.Measures) {
	for _, t := range s.program.terms {
		if !t.first {
			continue
		}
		named := t.amount.takes(m.Numbers) || slices.ContainsFunc(steps, func(step symbol.Step) bool {
			return step.Symbol == symbol.Gap || t.amount.movedBy(step.Symbol) || slices.Contains(t.outcome.symbols, step.Symbol)
		})
		// Other symbols can settle only a trial that outlasts its request. Whether there are
		// such may show later, and the counts must not depend on when.
		switch anySettles, _ := t.outcome.movedBy(); {
		case named || anySettles && t.lingers:
			t.shared.add(Recorded, s.Seen, trials{doubted: s.Times})
		case anySettles:
			t.ifLingers.add(s.Seen, &t.monitor.timeline, trials{doubted: s.Times})
		}
	}
	s.gapped = true
	if len(steps) == 0 {
		s.openSums(m)
	} else {
		s.Start(m.Start)
	}
	s.Read(steps, m)
	s.Abandon()
}
