package markov

import (
	"maps"
	"slices"
)

// Ledger holds the counts of a program's monitors, in bounded memory, and
// computes results from them. It is not safe for concurrent use, except that
// any number of goroutines may call Results, Save and Clone together.
type Ledger struct {
	program   *Program
	timelines []*timeline // by scope
	totals    map[key]vector
	restored  []*timeline // by monitor; nil or never changed again

	seen    []bool // by class
	samples map[sampleKey][]Symbol
}

// NewLedger returns a ledger with no counts.
func (p *Program) NewLedger() *Ledger {
	l := &Ledger{
		program:  p,
		totals:   map[key]vector{},
		restored: make([]*timeline, len(p.monitors)),
		seen:     make([]bool, len(p.symbols)),
		samples:  map[sampleKey][]Symbol{},
	}
	for _, s := range p.scopes {
		l.timelines = append(l.timelines, newTimeline(s))
	}
	return l
}

// Absorb moves a tally's changes to the ledger, and leaves it empty. Tallies
// may come in any order, even a trial's end before its opening.
func (l *Ledger) Absorb(t *Tally) {
	l.mustShare(t.program)
	if t.spill != nil {
		l.Add(t.spill)
		t.spill = nil
	}
	l.absorbCells(t)
	for i := range t.front {
		l.absorbCell(&t.front[i])
	}
	for _, timeline := range l.timelines {
		timeline.tidy()
	}
	l.see(t.seen)
	clear(t.seen)
	for _, s := range t.samples {
		if l.samples[s.sampleKey] == nil {
			l.samples[s.sampleKey] = s.trail
		}
	}
	t.samples = nil
}

// AbsorbTimes is [Ledger.Absorb] for n copies of a tally. It saves reading equal
// sequences again and again.
func (l *Ledger) AbsorbTimes(t *Tally, n int64) {
	for _, cells := range [...][]cell{t.front[:], t.cells} {
		for i := range cells {
			for j := range cells[i].change {
				cells[i].change[j] *= n
			}
		}
	}
	for ; t.spill != nil && n > 1; n-- {
		l.Add(t.spill)
	}
	l.Absorb(t)
}

func (l *Ledger) mustShare(p *Program) {
	if p != l.program {
		panic("markov: counts of another Program")
	}
}

func (l *Ledger) see(classes []bool) {
	for class, seen := range classes {
		l.seen[class] = l.seen[class] || seen
	}
}

func (l *Ledger) absorbCells(t *Tally) {
	if len(t.cells) == 0 {
		return
	}
	for i := range t.cells {
		l.absorbCell(&t.cells[i])
	}
	t.cells = t.cells[:0]
	clear(t.index)
}

// absorbCell moves a change to the totals, and to each scope that needs it.
func (l *Ledger) absorbCell(c *cell) {
	if c.change == (vector{}) {
		return
	}
	p := l.program
	switch kind := c.key.kind(); kind {
	case kindTrials:
		l.addTotal(c.key, c.change)
		t := p.slots[c.key.a()]
		for _, scope := range t.scopes {
			if scope > 0 || t.allTime {
				l.timelines[scope].record(c.key, c.tick, c.change)
			}
		}
	case kindPair:
		scope := c.key.scope()
		if scope == 0 {
			l.addTotal(c.key, c.change)
		}
		if scope > 0 || p.slots[c.key.a()].allTime {
			l.timelines[scope].record(c.key, c.tick, c.change)
		}
	default:
		chain := kind == kindRow || kind == kindTransition
		if !chain {
			l.addTotal(c.key, c.change)
		}
		for _, t := range l.timelines {
			if t.scope.used && (t.scope.chain || !chain) {
				t.record(c.key, c.tick, c.change)
			}
		}
	}
	c.change = vector{}
}

func (l *Ledger) addTotal(k key, change vector) {
	change.add(l.totals[k])
	l.totals[k] = change
}

// Add adds the counts of another ledger of the same program, exactly.
func (l *Ledger) Add(other *Ledger) {
	l.mustShare(other.program)
	if other == l {
		other = l.Clone()
	}
	for i, t := range other.timelines {
		l.timelines[i].merge(t)
	}
	for k, v := range other.totals {
		l.addTotal(k, v)
	}
	for i, t := range other.restored {
		if t != nil {
			sum := t.clone()
			if l.restored[i] != nil {
				sum.merge(l.restored[i])
			}
			l.restored[i] = sum
		}
	}
	l.see(other.seen)
	for k, trail := range other.samples {
		if l.samples[k] == nil {
			l.samples[k] = trail
		}
	}
}

// Clone returns a copy, from which results can be computed outside a lock.
func (l *Ledger) Clone() *Ledger {
	c := &Ledger{
		program:  l.program,
		totals:   maps.Clone(l.totals),
		restored: slices.Clone(l.restored),
		seen:     slices.Clone(l.seen),
		samples:  maps.Clone(l.samples),
	}
	for _, t := range l.timelines {
		c.timelines = append(c.timelines, t.clone())
	}
	return c
}
