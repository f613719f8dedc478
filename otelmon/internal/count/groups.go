package count

import (
	"maps"
	"slices"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

const (
	// A group gives up its place after no trial for this long, or for its monitor's
	// window, or for ten times its longest gap, whichever is longest.
	groupLife = 7 * day
	// busyHalfLife is how fast sightings stop making a value busy.
	busyHalfLife = day
	// reviewInterval is how often groups are checked for silence.
	reviewInterval = 10 * time.Minute
	// A value without a place takes that of the quietest group once it is twice as
	// busy, and has this many sightings more.
	busyMargin = 4
	// maxCandidates bounds the values without a place whose sightings are counted.
	maxCandidates = 1 << 14
)

// grouping deals out a monitor's places to the values that variables range over.
type grouping struct {
	monitor *Monitor
	key     string   // as syntax.Term.GroupKey
	keys    []string // of each variable
	terms   []*term

	groups   []*group // the pool first
	byValues map[combination]*group
	free     int // places; named groups need none

	// candidates has how busy the values in the pool are, and bar what one must
	// pass to have a chance of a place.
	candidates map[combination]int64
	bar        int64
	reviewed   symbol.Instant
}

// group is one value of $g, or the pool of those without a place.
type group struct {
	value   string
	symbols combination
	pool    bool // it stands for many values
	named   bool
	rows    []*row // by term.index, for the terms of the grouping
	seen    activity
	busy    int64
}

func (g *group) row(t *term) *row { return g.rows[t.index] }

// grouping returns the monitor's grouping of a key.
func (m *Monitor) grouping(key string) *grouping {
	key = symbol.ValidText(key)
	if i := slices.IndexFunc(m.groupings, func(g *grouping) bool { return g.key == key }); i >= 0 {
		return m.groupings[i]
	}
	g := &grouping{
		monitor: m, key: key, keys: syntax.Keys(key), free: m.program.config.Groups,
		byValues: map[combination]*group{}, candidates: map[combination]int64{},
	}
	for _, key := range g.keys {
		m.program.alphabet.Key(key) // so that it has an overflow symbol of its own
	}
	m.groupings = append(m.groupings, g)
	return g
}

func (gs *grouping) newGroup(value string, c combination) *group {
	g := &group{value: value, symbols: c}
	gs.giveRows(g)
	gs.groups = append(gs.groups, g)
	return g
}

// giveRows gives a group an empty row for each term.
func (gs *grouping) giveRows(g *group) {
	g.rows = make([]*row, len(gs.monitor.terms))
	for _, t := range gs.terms {
		g.rows[t.index] = &row{monitor: gs.monitor, term: t, group: g, text: t.tree.ForGroup(g.value).String()}
	}
}

func (gs *grouping) pool() *group {
	if len(gs.groups) == 0 {
		gs.newGroup(symbol.Overflow, combination{anyGroup}).pool = true
	}
	return gs.groups[0]
}

// see notes n sightings of a value, and returns its group.
func (gs *grouping) see(c combination, at symbol.Instant, n int64) *group {
	g := gs.byValues[c]
	if g == nil {
		g = gs.place(c, n)
	}
	g.busy += n
	g.seen.note(at)
	gs.monitor.changed = true
	return g
}

// place finds a group for a value that has none: a new one, or the pool.
func (gs *grouping) place(c combination, sightings int64) *group {
	pool, named, busy := gs.pool(), gs.names(c), gs.candidates[c]
	var quietest *group
	if gs.free <= 0 && !named {
		if len(gs.candidates) >= maxCandidates {
			clear(gs.candidates) // a busy value is soon back
		}
		if gs.candidates[c] += sightings; busy+sightings <= gs.bar {
			return pool
		}
		if quietest = gs.quietest(); busy+sightings <= gs.bar {
			return pool
		}
	}
	values := gs.hold(c)
	if values == nil {
		delete(gs.candidates, c)
		return pool
	}
	if quietest != nil {
		pool.absorb(quietest)
		gs.retire(quietest)
	}
	g := gs.newGroup(syntax.GroupName(gs.keys, values), c)
	g.pool = gs.isPool(values)
	if g.named, g.busy, gs.byValues[c] = named, busy, g; !named {
		gs.free--
	}
	delete(gs.candidates, c)
	gs.bar = 0
	return g
}

// quietest returns the least busy group that may give up its place, and sets the bar. One
// that has fallen silent is not busy at all.
func (gs *grouping) quietest() (quietest *group) {
	p, least := gs.monitor.program, int64(0)
	for _, g := range gs.groups[1:] {
		busy := g.busy
		if g.seen.stopped(p.now, p.leastSilence()) {
			busy = 0
		}
		if !g.named && (quietest == nil || busy < least || busy == least && g.seen.Last < quietest.seen.Last) {
			quietest, least = g, busy
		}
	}
	gs.bar = 2*least + busyMargin
	return quietest
}

// absorb moves the counts of other to g, where its open trials will end too.
func (g *group) absorb(other *group) {
	g.seen.merge(other.seen)
	for i, from := range other.rows {
		if from == nil {
			continue
		}
		to := g.rows[i]
		for st := range from.strata() {
			to.record(st).merge(from.record(st))
		}
		to.sampled.merge(&from.sampled)
		to.total.open += from.total.open
		to.opened.merge(from.opened)
		from.pooled, from.records, from.levels = to, [strata]record{}, nil
	}
}

func (gs *grouping) retire(g *group) {
	m := gs.monitor
	gs.groups = slices.DeleteFunc(gs.groups, func(other *group) bool { return other == g })
	delete(gs.byValues, g.symbols)
	gs.free++
	gs.release(g.symbols[:len(gs.keys)])
	for _, t := range gs.terms {
		t.retired.add(Recorded, m.timeline.now, trials{lost: 1})
	}
}

// tidy lets sightings fade, and frees the places of groups that have long had no trial.
// A monitor of all time keeps those until a busier group needs the place.
func (gs *grouping) tidy(now symbol.Instant) {
	passed := func(d time.Duration) symbol.Instant {
		return floorDiv(now, symbol.Instant(d)) - floorDiv(gs.reviewed, symbol.Instant(d))
	}
	if passed(reviewInterval) == 0 {
		return
	}
	if halvings := min(passed(busyHalfLife), 63); halvings > 0 {
		for _, g := range gs.groups {
			g.busy >>= halvings
		}
		for c := range gs.candidates {
			gs.candidates[c] >>= halvings
		}
		maps.DeleteFunc(gs.candidates, func(_ combination, busy int64) bool { return busy == 0 })
	}
	gs.reviewed, gs.bar = now, 0
	m := gs.monitor
	if !m.recent && m.Window == 0 {
		return
	}
	for i, g := range slices.Backward(gs.groups) {
		open := slices.ContainsFunc(g.rows, func(r *row) bool { return r != nil && r.total.open > 0 })
		switch {
		case g.named || open || !g.seen.stopped(now, max(groupLife, m.Window)):
		case i > 0:
			gs.retire(g)
		default:
			g.seen, m.changed = activity{}, true
			for _, t := range gs.terms {
				g.row(t).records, g.row(t).levels, g.row(t).opened = [strata]record{}, nil, activity{}
			}
		}
	}
}
