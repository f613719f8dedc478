package count

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/bounds"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// View is a copy of a monitor's counts at one time. It is safe for concurrent use.
type View struct {
	monitor  *Monitor // of which only what never changes is read
	stamp    stamp
	timeline timeline
	// These are as in the monitor.
	first, watermark symbol.Instant
	// all is every trial that the monitor is about, at its whole confidence.
	all stretch

	terms   []termView // by term.index
	groups  map[*grouping][]*groupView
	pairs   []record // as in monitor.pairs
	chain   map[transition]*record
	flights series[trials]
	// Requests in flight since before overdue count wherever the cut is, and those since
	// before hung are a change in the service. Those since before passed are not waited for.
	overdue, hung, passed symbol.Instant

	traffic, manyTransitions bool

	once    sync.Once
	results []Result
}

// stamp is all that makes results change while no trial does.
type stamp struct {
	step                  symbol.Instant
	arrivals, flights     int
	overdue, hung, passed int64
}

type termView struct {
	plain, shared      *rowView
	retired, ungrouped series[trials]
	opened             activity
	checks
}

type groupView struct {
	value   string
	symbols combination
	pool    bool
	seen    activity
	rows    []*rowView // by term.index
}

type rowView struct {
	record
	text           string
	opened         activity
	numbers        presence
	total, settled Counts
	doubted        int64
	// every has the counts of all levels, if the row uses only some.
	every    *record
	taint    taint
	dossiers *[2]dossier
	// binned has the amounts of the span of time that was last asked for.
	binned     []bounds.Bin
	binnedSpan [2]symbol.Instant
}

// Look returns the counts as of the program's clock. While nothing has changed it returns
// the same view, whose results need not be computed again.
func (m *Monitor) Look() *View {
	p, tl := m.program, &m.timeline
	flights := p.flights.series(tl)
	overdue := tl.now.Add(-p.config.Patience)
	hung := min(overdue, tl.now.Add(-2*max(p.flights.slowest[0], p.flights.slowest[1])))
	passed := ancient
	if p.config.Wait > 0 {
		passed = tl.now.Add(-p.config.Wait)
	}
	now := stamp{
		floorDiv(tl.now, symbol.Instant(time.Minute)), p.arrivals, p.flights.changes,
		flights.sum(ancient, overdue).open, flights.sum(ancient, hung).open, flights.sum(ancient, passed).open,
	}
	if m.Window > 0 {
		now.step = tl.windowStart()
	}
	if !m.changed && m.view != nil && m.view.stamp == now {
		return m.view
	}

	m.watermark = max(m.watermark, m.oldestOpen(), tl.floor(overdue.Add(-p.config.Idle)))
	v := m.newView()
	v.stamp, v.flights, v.overdue, v.hung, v.passed = now, flights, overdue, hung, passed
	m.view, m.changed = v, false
	return v
}

func (m *Monitor) newView() *View {
	tl := m.timeline
	v := &View{
		monitor: m, timeline: tl, first: m.first, watermark: m.watermark, groups: map[*grouping][]*groupView{}, chain: map[transition]*record{},
		traffic: m.program.arrivals > 0 || m.first != symbol.Never, manyTransitions: m.transitions >= maxTransitions,
		all: stretch{from: ancient, cut: symbol.Never, end: symbol.Never, delta: 1 - m.Confidence},
	}
	if m.Window > 0 {
		v.all.from, v.all.cut, v.all.end = tl.windowStart(), tl.end(), tl.end()
		if m.coarser != nil {
			v.first = max(v.first, m.coarser.ceiling(v.all.from, tl.step))
		}
	}
	for _, t := range m.terms {
		v.terms = append(v.terms, termView{t.plain.view(), t.shared.view(), t.retired.copy().trials, t.ungrouped.copy().trials, t.opened, t.checks})
	}
	for _, gs := range m.groupings {
		v.groups[gs] = gs.view()
	}
	for _, p := range m.pairs {
		v.pairs = append(v.pairs, p.row.copy())
	}
	for key, r := range m.chain {
		v.chain[key] = new(r.copy())
	}
	return v
}

// view returns the groups that have been seen, sorted, with the pool last.
func (gs *grouping) view() (groups []*groupView) {
	for _, g := range gs.groups {
		if !g.seen.Known {
			continue
		}
		gv := &groupView{g.value, g.symbols, g.pool, g.seen, make([]*rowView, len(g.rows))}
		for _, t := range gs.terms {
			gv.rows[t.index] = g.row(t).view()
		}
		groups = append(groups, gv)
	}
	last := func(g *groupView) int {
		if g.symbols[0] == anyGroup {
			return 1
		}
		return 0
	}
	slices.SortFunc(groups, func(a, b *groupView) int { return cmp.Or(last(a)-last(b), cmp.Compare(a.value, b.value)) })
	return groups
}

func (r *row) view() *rowView {
	v := &rowView{record: r.copy(), text: r.text, opened: r.opened, numbers: r.numbers, total: newCounts(r.total, r.totalSums), doubted: r.total.doubted, dossiers: r.dossiers}
	if v.taint = r.sampled.Taint; r.level() > 0 {
		v.every = new(r.copyFrom(0))
	}
	// Counts that were restored, or came from another group, are in no total.
	newer, s := v.trials.sum(r.monitor.watermark, symbol.Never), &r.settled
	s.Successes = max(s.Successes, r.total.successes-newer.successes)
	s.Failures = max(s.Failures, r.total.failures-newer.failures)
	s.Lost, s.Pending = max(s.Lost, r.total.lost-newer.lost), max(0, r.total.open-newer.open)
	v.settled = newCounts(trials{s.Successes, s.Failures, s.Pending, s.Lost, 0}, r.totalSums)
	return v
}

func newCounts(t trials, pairs sums) Counts {
	return Counts{
		Successes: t.successes, Failures: t.failures, Pending: max(t.open, 0), Lost: t.lost,
		SumSS: t.successes + pairs.ss, SumSN: t.successes + pairs.sn, SumNN: t.settled() + pairs.nn,
	}
}

// stretch is the trials that opened in [from, cut), and the δ that an interval of them may
// use. Those in [cut, end) are left out, as too many of them are open.
type stretch struct {
	from, cut, end symbol.Instant
	delta          float64
}

// inFlight returns the requests that count as open trials of a stretch.
func (v *View) inFlight(s stretch) int64 {
	return v.flights.sum(s.from, max(s.cut, min(v.overdue, s.end))).open
}

// counts returns the trials of a term's row in a stretch, with all that is open or lost
// for every group.
func (v *View) counts(in instance, s stretch) Counts {
	all, inside, before := in.row.shares(s)
	c := newCounts(in.row.trials.sum(s.from, s.cut), all.scaled(inside*inside*before))
	c.Pending += v.inFlight(s)
	c.Lost += v.terms[in.term.index].shared.trials.sum(s.from, s.cut).lost
	return c
}

// doubts returns how many settled trials of a row may have ended the other way. A doubt
// is filed when it arises, which may be after the cut. A request that its key's sequence
// no longer waits for is one too.
func (v *View) doubts(in instance, s stretch) int64 {
	n := v.terms[in.term.index].shared.trials.sum(s.from, s.end).doubted
	if in.row != nil {
		n += in.row.trials.sum(s.from, s.end).doubted
	}
	return n + v.flights.sum(s.from, v.passed).open
}

func (v *View) termResult(in instance, used stretch) TermResult {
	shared := v.terms[in.term.index].shared
	t := TermResult{
		Term: in.row.text, Group: in.group.value, Counts: v.counts(in.unthinned(), v.all), Used: v.counts(in, used),
		Total: in.row.total, Settled: in.row.settled, Doubted: in.row.doubted + shared.doubted,
	}
	t.Amounts = v.amountsResult(in, used, t.Used)
	t.Total.Lost += shared.total.Lost
	t.Total.Pending += v.flights.sum(ancient, symbol.Never).open
	t.Settled.Lost += shared.settled.Lost
	t.Settled.Pending += v.flights.sum(ancient, v.watermark).open
	return t
}
