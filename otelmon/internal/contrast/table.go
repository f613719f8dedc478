package contrast

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/example"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

const (
	// maxTables count at once in a book: those with the most failures of late.
	maxTables       = 256
	failureHalfLife = 10 * time.Minute
	// A table has maxPeriods, and remembers the features of maxFailures.
	maxPeriods, maxFailures = 12, 128
	shortestPeriod          = 250 * time.Millisecond
)

// Table has the counts of one term, or one group of it. The zero value is empty. It is
// guarded by the book that it is used with.
type Table struct {
	periods  []period  // the oldest first; none while the table has no place
	failures []failure // a ring
	next     int
	// lately counts recent failures, as of so many halvings.
	lately, halvings int64
}

// counts is a number of sequences, and how many of them failed.
type counts struct{ n, failed int64 }

func (a counts) plus(b counts) counts  { return counts{a.n + b.n, a.failed + b.failed} }
func (a counts) minus(b counts) counts { return counts{a.n - b.n, a.failed - b.failed} }
func (a counts) rate() float64         { return float64(a.failed) / float64(a.n) }

// period has the sequences that were counted from start to last.
type period struct {
	start, last    symbol.Instant
	all, withSpans counts
	with           []counts // by the place of a feature
}

func (p *period) grow(places int) {
	if missing := places - len(p.with); missing > 0 {
		p.with = append(p.with, make([]counts, missing)...)
	}
}

func (p *period) absorb(other *period) {
	p.last, p.all, p.withSpans = other.last, p.all.plus(other.all), p.withSpans.plus(other.withSpans)
	p.grow(len(other.with))
	for i, c := range other.with {
		p.with[i] = p.with[i].plus(c)
	}
}

// failure is a sequence that failed.
type failure struct {
	at      symbol.Instant
	ids     []id
	exit    id
	noSpans bool
	times   int64
	origin  example.Origin
}

// Sequence is a sequence whose trials of a term have ended.
type Sequence struct {
	*Set
	Failed bool
	// Times is how many equal sequences it stands for.
	Times  int64
	Origin *example.Origin
	// Exit is the last step that a failing sequence took before it gave up, if not zero.
	Exit symbol.ID
}

// Count adds a sequence to a table.
func (b *Book) Count(t *Table, now symbol.Instant, s Sequence) {
	b.mu.Lock()
	defer b.mu.Unlock()
	c := counts{n: s.Times}
	if s.Failed {
		c.failed, t.lately = s.Times, t.fade(now)+s.Times
	}
	if t.periods == nil && !b.tables.admit(t, now, s.Failed) {
		return
	}
	p := t.period(now)
	if p.all = p.all.plus(c); !s.noSpans {
		p.withSpans = p.withSpans.plus(c)
	}
	p.grow(len(b.features))
	for _, id := range s.ids {
		if b.features[id.place].id == id {
			p.with[id.place] = p.with[id.place].plus(c)
		}
	}
	if !s.Failed {
		return
	}
	if t.next == len(t.failures) {
		t.failures = append(t.failures, failure{})
	}
	f := &t.failures[t.next]
	*f = failure{at: max(now, p.start), ids: append(f.ids[:0], s.ids...), noSpans: s.noSpans, times: s.Times, origin: *s.Origin}
	if slot := s.Exit.Slot(); slot < len(b.symbols) && b.symbols[slot].symbol == s.Exit {
		f.exit = b.symbols[slot].feature
	}
	t.next = (t.next + 1) % maxFailures
}

func (t *Table) fade(now symbol.Instant) int64 {
	halvings := int64(now) / int64(failureHalfLife)
	t.lately, t.halvings = t.lately>>min(max(halvings-t.halvings, 0), 63), max(halvings, t.halvings)
	return t.lately
}

// tables has the tables that count.
type tables struct{ active []*Table }

// admit gives a table a free place, or that of one with far fewer failures.
func (ts *tables) admit(t *Table, now symbol.Instant, failed bool) bool {
	if len(ts.active) < maxTables {
		ts.active = append(ts.active, t)
		return true
	}
	const margin = 4
	if !failed || t.lately <= margin {
		return false
	}
	least := slices.MinFunc(ts.active, func(a, b *Table) int { return cmp.Compare(a.fade(now), b.fade(now)) })
	if t.lately <= 2*least.lately+margin {
		return false
	}
	least.periods, least.failures, least.next = nil, nil, 0
	ts.active[slices.Index(ts.active, least)] = t
	return true
}

// Drop gives up the places of tables that will count no more.
func (b *Book) Drop(tables ...*Table) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.tables.active = slices.DeleteFunc(b.tables.active, func(t *Table) bool { return slices.Contains(tables, t) })
}

// period returns the period of a time, which may be a little late.
func (t *Table) period(now symbol.Instant) *period {
	n := len(t.periods)
	if n == 0 || now >= t.periods[n-1].start.Add(shortestPeriod) {
		var spare []counts
		if n == maxPeriods {
			spare = t.merge(now)
		}
		t.periods = append(t.periods, period{start: now, last: now, with: spare[:0]})
	}
	i := len(t.periods) - 1
	for i > 0 && t.periods[i].start > now {
		i--
	}
	p := &t.periods[i]
	p.last = max(p.last, now)
	return p
}

// merge joins the two neighbouring periods that are shortest for their age, and returns
// the memory that is left over. It spares an edge at which the rate of failures has clearly
// changed, since a result's trials are likely to begin there.
func (t *Table) merge(now symbol.Instant) []counts {
	const chance = 8 // a gain in log-likelihood that chance seldom gives
	best, least := 0, math.Inf(1)
	for i := range len(t.periods) - 1 {
		a, b := &t.periods[i], &t.periods[i+1]
		gain := bestFit(a.all) + bestFit(b.all) - bestFit(a.all.plus(b.all))
		length, age := float64(b.last-a.start), float64(now-b.last)+float64(shortestPeriod)
		// The gain is capped, so that old changes cannot keep all the edges.
		if cost := math.Log1p(length/age) + min(max(0, gain-chance), 3); cost < least {
			best, least = i, cost
		}
	}
	spare := t.periods[best+1].with
	t.periods[best].absorb(&t.periods[best+1])
	t.periods = slices.Delete(t.periods, best+1, best+2)
	return spare
}

// since sums the periods that lie mostly after a time.
func (t *Table) since(from symbol.Instant) (sum period) {
	sum.start = symbol.Never
	for i := range t.periods {
		if p := &t.periods[i]; p.last-(p.last-p.start)/4*3 >= from {
			sum.start = min(sum.start, p.start)
			sum.absorb(p)
		}
	}
	return sum
}

func (t *Table) forget(place uint16) {
	for i := range t.periods {
		if with := t.periods[i].with; int(place) < len(with) {
			with[place] = counts{}
		}
	}
}
