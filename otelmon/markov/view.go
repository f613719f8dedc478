package markov

import (
	"math"
	"slices"
	"strings"

	"github.com/otelmon/otelmon-go/otelmon/markov/internal/bounds"
)

// view is the counts of one monitor in a range of cohorts.
type view struct {
	*Ledger
	monitor     *monitor
	live, saved *timeline
	overdue     int64 // requests still in flight in the cohorts before this one have hung
	from, to    int64 // the cohorts that start in [from, to)
	end         int64 // to, before it was cut to a prefix
}

func (l *Ledger) view(index int, now Instant) view {
	m := l.program.monitors[index]
	v := view{
		Ledger: l, monitor: m, live: l.timelines[m.scope], saved: l.restored[index],
		from: math.MinInt64, to: math.MaxInt64,
	}
	if s := &l.program.scopes[m.scope]; s.window > 0 {
		// The window has the buckets that lie wholly after its start, and allows
		// for clocks that run ahead by as much as its length.
		length := int64(s.window) >> tickShift
		v.from, v.to = s.bucket(tickOf(now)-length)+1, s.bucket(tickOf(now)+length)+1
	}
	v.end, v.overdue = v.to, tickOf(now-Instant(l.program.patience))
	if s := &l.program.scopes[m.scope]; s.window > 0 {
		v.overdue = s.bucket(v.overdue)
	}
	return v
}

// sum adds up a key's counts, other than pair sums. Pending is negative where
// a trial's end was absorbed before its opening, and counts as zero there.
func (v view) sum(k key) vector {
	var sum vector
	for _, t := range [...]*timeline{v.live, v.saved} {
		for _, e := range t.entries(k, v.from, v.to) {
			e.counts[pending] = max(e.counts[pending], 0)
			sum.add(e.counts)
		}
	}
	return sum
}

// pairSums adds up the pairs of which both trials are in the view.
func (v view) pairSums(a, b uint32) vector {
	var sum vector
	lags := int64(0)
	if v.monitor.Window > 0 {
		lags = windowBuckets
	}
	for lag := range lags + 1 {
		for _, t := range [...]*timeline{v.live, v.saved} {
			for _, e := range t.entries(pairKey(a, b, v.monitor.scope, lag), v.from+lag, v.to) {
				sum.add(e.counts)
			}
		}
	}
	return sum
}

// requests returns what is pending or lost for every term. Requests that hang
// count even where they are newer than the prefix.
func (v view) requests() vector {
	sum := v.sum(requestsKey)
	if v.to < min(v.overdue, v.end) {
		v.from, v.to = v.to, min(v.overdue, v.end)
		sum[pending] += v.sum(requestsKey)[pending]
	}
	return sum
}

func (v view) counts(slot uint32) Counts {
	c := newCounts(v.sum(trialsKey(slot)), v.requests(), v.pairSums(slot, slot))
	c.Lost += lostFor(v.program.slots[slot], v.sum)
	return c
}

// total returns what this ledger has absorbed of a slot, and its doubts.
func (v view) total(slot uint32) (c Counts, doubts int64) {
	t := v.program.slots[slot]
	c = newCounts(v.totals[trialsKey(slot)], v.totals[requestsKey], v.totals[pairKey(slot, slot, 0, 0)])
	totals := func(k key) vector { return v.totals[k] }
	c.Lost += lostFor(t, totals)
	return c, v.doubtsIn(t, totals)
}

func newCounts(trials, requests, pairs vector) Counts {
	return Counts{
		Successes: trials[successes],
		Failures:  trials[failures],
		Pending:   max(trials[pending], 0) + max(requests[pending], 0),
		Lost:      trials[lost] + requests[lost],
		SumSS:     trials[successes] + pairs[sumSS],
		SumSN:     trials[successes] + pairs[sumSN],
		SumNN:     trials.settled() + pairs[sumNN],
	}
}

// groups returns the values of a key that were seen in the view, sorted, with
// the pool last. If ever is set, those that have left the window are there too.
func (v view) groups(g *grouping, ever bool) []group {
	var seen []group
	for _, candidate := range v.program.alphabet.groups(g) {
		k := groupKey(candidate.id)
		if ever && v.totals[k][successes] > 0 || v.sum(k)[successes] > 0 {
			seen = append(seen, candidate)
		}
	}
	slices.SortFunc(seen, func(a, b group) int {
		switch g.pool {
		case a.id:
			return 1
		case b.id:
			return -1
		}
		return strings.Compare(a.value, b.value)
	})
	return seen
}

// chainKeys returns the sorted keys of a kind, of the rows that the monitor
// can read.
func (v view) chainKeys(kind kind) []key {
	var keys []key
	for _, t := range [...]*timeline{v.live, v.saved} {
		if t == nil {
			continue
		}
		for k := range t.series {
			if k.kind() == kind && v.program.readsRow(v.monitor, Symbol(k.a())) {
				keys = append(keys, k)
			}
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func (p *Program) readsRow(m *monitor, from Symbol) bool {
	if _, named := slices.BinarySearch(m.named, from); named || m.wanders {
		return true
	}
	g := p.alphabet.groupOf(from)
	return slices.ContainsFunc(m.terms, func(t *term) bool {
		return t.fromStart && from == Start || t.grouping != nil && t.grouping.has(g)
	})
}

func (v view) chain() bounds.Chain {
	requests := v.requests()
	requests[lost] += v.sum(lostEventsKey)[lost]
	chain := bounds.Chain{Rows: map[bounds.Symbol]bounds.Row{}, Open: requests[pending] + requests[lost]}
	for _, k := range v.chainKeys(kindRow) {
		sum := v.sum(k)
		chain.Rows[k.a()] = bounds.Row{Open: sum[pending] + sum[lost]}
	}
	for _, k := range v.chainKeys(kindTransition) {
		if n := v.sum(k)[successes]; n > 0 {
			row := chain.Rows[k.a()]
			row.Next = append(row.Next, bounds.Transition{To: k.b(), Count: n})
			chain.Rows[k.a()] = row
		}
	}
	return chain
}
