package count

import (
	"slices"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/contrast"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

// Program is the monitors that read one kind of sequence.
type Program struct {
	started uint32 // sequences
	edition Edition

	// doubted has the rows in which the unsure request that is being read has a doubt.
	doubted []*row

	config   Config
	alphabet *symbol.Alphabet
	monitors []*Monitor
	terms    []*term    // of all monitors
	amounts  []*term    // those that are an E or a Q
	chains   []*Monitor // those with AssumeMarkov
	starters []*Monitor // those of them that count transitions from START
	context  int        // how many symbols a sequence must remember

	named map[symbol.ID]*use
	byKey map[string]*use // for the other values of the keys that $g ranges over
	uses  []slotUse       // by slot, for the symbols that have come
	// arrivals counts the distinct symbols that have come, and those that have become common.
	arrivals int
	// unproven has the terms that have only failed, and have no sample of why.
	unproven []*term
	// unplaced has those whose placement is not yet sure, and deciding those with a decision key.
	unplaced, deciding []*term

	now     symbol.Instant
	flights flights
	// numbers are those of the span or event that a sequence is reading.
	numbers []symbol.Number
	// pauses are those of [Sequence.PauseAt] that are still to come.
	pauses []symbol.Instant
	// explains says that some trials can count against a goal.
	explains bool
	book     *contrast.Book
	// spellings alone is safe for concurrent use.
	spellings spellings
}

// use is what must be done at a symbol.
type use struct {
	opens     []*term     // the terms whose condition it finishes
	key       string      // of which it is a value, if a variable ranges over that
	groupings []*grouping // that range over the key alone
}

type slotUse struct {
	id  symbol.ID
	key string
	*use
	readers []*Monitor // the chains that count transitions from it
	times   int64      // how often it has come, until it is common
}

var unused use

// Monitors returns the monitors, in the order of their specs.
func (p *Program) Monitors() []*Monitor { return p.monitors }

// Explains reports whether a monitor has a goal, and so has examples and differences.
func (p *Program) Explains() bool { return p.explains }

// Sums reports whether a term needs the numbers beside the steps.
func (p *Program) Sums() bool {
	return slices.ContainsFunc(p.amounts, func(t *term) bool { return t.amount.is(syntax.Sum) })
}

// Timed reports whether a term has within or is a time, and so needs the timestamps of steps.
func (p *Program) Timed() bool {
	return slices.ContainsFunc(p.terms, func(t *term) bool { return t.timed() })
}

// use returns what to do at a symbol, or nil if the alphabet has forgotten it.
func (p *Program) use(id symbol.ID) *use {
	if slot := id.Slot(); slot < len(p.uses) && p.uses[slot].id == id && p.uses[slot].use != nil {
		return p.uses[slot].use
	}
	text, ok := p.alphabet.Lookup(id)
	if !ok {
		return nil
	}
	u := p.named[id]
	if u == nil {
		u = p.useOfValue(text)
	}
	if missing := id.Slot() + 1 - len(p.uses); missing > 0 {
		p.uses = append(p.uses, make([]slotUse, missing)...)
	}
	p.uses[id.Slot()] = slotUse{id: id, key: symbolKey(text), use: u}
	p.uses[id.Slot()].readers = p.findReaders(id)
	p.arrivals++
	return u
}

func (p *Program) useOfValue(text string) *use {
	for i := range len(text) {
		if u := p.byKey[text[:i]]; text[i] == '=' && u != nil {
			return u
		}
	}
	return &unused
}

// index files each term under the symbol or key that can open its trials.
func (p *Program) index() {
	p.named, p.byKey = map[symbol.ID]*use{symbol.Start: {}}, map[string]*use{}
	for _, m := range p.monitors {
		for _, g := range m.groupings {
			p.indexGrouping(g)
		}
	}
	for _, m := range p.monitors {
		for _, id := range m.mentioned {
			if p.named[id] == nil {
				u := *p.useOfValue(p.alphabet.Text(id))
				u.opens = slices.Clone(u.opens)
				p.named[id] = &u
			}
		}
		if m.AssumeMarkov {
			p.chains = append(p.chains, m)
		}
		m.findRoles()
		p.terms = append(p.terms, m.terms...)
	}
	for _, t := range p.terms {
		if last := t.condition[len(t.condition)-1]; last != anyGroup {
			p.named[last].opens = append(p.named[last].opens, t)
		}
		p.context = max(p.context, len(t.condition)-1)
		t.findWantedKeys()
		t.findDecisionKey()
	}
	p.unplaced = slices.Clone(p.terms)
	p.starters, p.spellings.searches = p.findReaders(symbol.Start), map[string]*search{}
}

func (p *Program) indexGrouping(gs *grouping) {
	var last *use
	for _, key := range gs.keys {
		if last = p.byKey[key]; last == nil {
			last = &use{key: key}
			p.byKey[key] = last
		}
	}
	if gs.single() {
		last.groupings = append(last.groupings, gs)
		return
	}
	for _, t := range gs.terms {
		if t.condition[len(t.condition)-1] == anyGroup {
			last.opens = append(last.opens, t)
		}
	}
}

// tidyInterval is how often a monitor looks for edges and groups that can go.
const tidyInterval = 8 * time.Second

// Advance sets the clock. Nothing may be counted for a later time.
func (p *Program) Advance(now symbol.Instant) {
	if now == p.now {
		return
	}
	tidy := floorDiv(now, symbol.Instant(tidyInterval)) != floorDiv(p.now, symbol.Instant(tidyInterval))
	p.now = now
	for _, m := range p.monitors {
		if m.timeline.set(now); tidy {
			m.timeline.settled = max(m.timeline.settled, m.oldestOpen().Add(-time.Second))
			for _, g := range m.groupings {
				g.tidy(now)
			}
		}
	}
}

// oldestOpen returns a time at or before the opening of every open trial.
func (m *Monitor) oldestOpen() symbol.Instant {
	oldest := m.timeline.now + 1
	for cell := range m.program.flights.byCell {
		oldest = min(oldest, cell)
	}
	for r := range m.rows {
		if r.total.open == 0 {
			continue
		}
		s := r.records[Recorded].trials
		if i := slices.IndexFunc(s, func(b bucket[trials]) bool { return b.counts.open > 0 }); i >= 0 {
			oldest = min(oldest, s[i].start)
		}
	}
	return oldest
}

// flights counts the requests in flight, by when they began.
type flights struct {
	byCell  map[symbol.Instant]int64
	changes int
	// slowest has the longest that a request took, today and the day before.
	slowest [2]time.Duration
	day     symbol.Instant
}

// InFlight adds n requests that began at a time, or takes them away if n is negative.
// Each is an open trial of every term, also in groups that are not known yet.
func (p *Program) InFlight(began symbol.Instant, n int64) {
	f, cell := &p.flights, Cell(began)
	if f.byCell[cell] += n; f.byCell[cell] == 0 {
		delete(f.byCell, cell)
	}
	f.changes++
}

// Took notes how long a finished request was in flight, which tells slow requests
// from those that hang.
func (p *Program) Took(d time.Duration) {
	f := &p.flights
	if today := floorDiv(p.now, symbol.Instant(day)); today != f.day {
		f.slowest, f.day = [2]time.Duration{0, f.slowest[0]}, today
	}
	f.slowest[0] = max(f.slowest[0], d)
}

// series returns the requests as open trials, on a monitor's timeline.
func (f *flights) series(tl *timeline) (s series[trials]) {
	for cell, n := range f.byCell {
		s = append(s, bucket[trials]{cell, trials{open: n}})
	}
	s.compact(tl)
	return s
}
