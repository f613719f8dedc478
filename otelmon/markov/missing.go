package markov

import (
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/markov/internal/bounds"
)

// Miss records a symbol of a request that was shed: each trial that it could have
// opened is lost.
func (t *Tally) Miss(sym Symbol, at Instant) { t.missing(sym, at, false) }

// Doubt records a symbol that is missing from a sequence which was counted, or
// will be. Besides what [Tally.Miss] does, it may have changed how one trial of
// each term that names it ended. Intervals then treat one success and one
// failure as open.
func (t *Tally) Doubt(sym Symbol, at Instant) { t.missing(sym, at, true) }

// DoubtAll is [Tally.Doubt] for unknown symbols: one settled trial of every term
// may have ended the other way.
func (t *Tally) DoubtAll(at Instant) { t.cell(everyTermKey, tickOf(at))[doubted]++ }

func (t *Tally) missing(sym Symbol, at Instant, counted bool) {
	p, tick := t.program, tickOf(at)
	use := &p.symbols[p.classOf(sym)]
	for _, term := range use.namedBy {
		t.missFrom(term, sym, 0, tick, counted)
	}
	row := use.row || p.wholeRows
	if p.isGroup(sym) {
		g := p.alphabet.groupOf(sym)
		t.cell(groupKey(g), tick)[successes]++
		for _, term := range p.keyUses[g].namedBy {
			t.missFrom(term, pooled, g, tick, counted)
		}
		row = row || p.keyUses[g].row
	}
	if row {
		t.cell(rowKey(sym), tick)[lost]++
	}
}

// missFrom accounts for a missing symbol in a term that names it, or has it as
// the group g.
func (t *Tally) missFrom(term *term, sym Symbol, g groupID, tick int64, counted bool) {
	if counted {
		t.cell(termKey(term), tick)[doubted]++
	}
	// A shed request has each condition's last symbol. A late one may complete
	// the condition from any place.
	if term.condition[len(term.condition)-1] != sym && (!counted || !slices.Contains(term.condition, sym)) {
		return
	}
	if term.grouping != nil && g == 0 {
		t.cell(termKey(term), tick)[lost]++ // its group is unknown
	} else {
		t.cell(trialsKey(term.slotOf(g)), tick)[lost]++
	}
}

// indexNames files a term under each symbol and group that it names.
func (c *compiler) indexNames(t *term) {
	add := func(list *[]*term) {
		if !slices.Contains(*list, t) {
			*list = append(*list, t)
		}
	}
	for _, text := range t.outcome.automaton.Symbols {
		add(&c.symbols[c.name(text)].namedBy)
	}
	for _, s := range t.condition {
		if s == pooled {
			add(&c.keyUses[t.grouping.pool].namedBy)
		} else {
			add(&c.symbols[s].namedBy)
		}
	}
}

// AddDoubt puts n more settled trials of each term of one monitor in doubt. They
// belong to no time, never leave a window and are not saved: add them to a clone.
func (l *Ledger) AddDoubt(monitor int, n int64) { l.extraDoubt[monitor] += max(n, 0) }

// doubts returns how many settled trials of a term may have ended the other way.
// A doubt is filed when it arises, which may be after the prefix that has its trial.
func (v view) doubts(t *term) int64 {
	v.to = v.end
	return v.sum(termKey(t))[doubted] + v.sum(everyTermKey)[doubted] + v.extra
}

// mostDoubts returns the doubts of the monitor's term that has the most.
func (v view) mostDoubts() (n int64) {
	for _, t := range v.monitor.terms {
		n = max(n, v.doubts(t))
	}
	return n
}

// unsettle reopens as many successes, and as many failures, as may be wrong. The
// sums for the design effect stay, and over fewer trials can only raise it.
func (v view) unsettle(p *bounds.Problem, instances []instance) {
	reopen := func(settled, open *int64, doubts int64) {
		n := min(*settled, doubts)
		*settled, *open = *settled-n, *open+n
	}
	for i, in := range instances {
		c, n := &p.Terms[i].Counts, v.doubts(in.term)
		reopen(&c.Successes, &c.Open, n)
		reopen(&c.Failures, &c.Open, n)
	}
	n := v.mostDoubts()
	for from, row := range p.Chain.Rows {
		for i := range row.Next {
			reopen(&row.Next[i].Count, &row.Open, n)
		}
		row.Next = slices.DeleteFunc(row.Next, func(t bounds.Transition) bool { return t.Count == 0 })
		p.Chain.Rows[from] = row
	}
}
