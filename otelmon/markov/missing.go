package markov

import (
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/markov/internal/bounds"
	"github.com/otelmon/otelmon-go/otelmon/markov/internal/outcome"
)

// reach says which terms a missing symbol can move, besides those that name it.
type reach uint32

const (
	// everyTerm is for symbols that are not known.
	everyTerm reach = iota
	// between reaches the terms that need symbols in a row.
	between
	// beforeEnd reaches the terms that notice one more symbol before END.
	beforeEnd
	// shed reaches none: no trial of the symbol's request was counted.
	shed
)

// reachNames are for saved counts.
var reachNames = []string{everyTerm: "", between: "between", beforeEnd: "before_end"}

// Miss records a symbol of a request that was shed: each trial that it could have
// opened is lost.
func (t *Tally) Miss(sym Symbol, at Instant) { t.missing(sym, at, shed) }

// Doubt records a symbol that is missing from a sequence which was counted, or
// will be. Besides what [Tally.Miss] does, it may have changed how one trial
// ended, of each term that names it or that needs symbols in a row. Intervals
// then treat one success and one failure as open.
func (t *Tally) Doubt(sym Symbol, at Instant) { t.missing(sym, at, between) }

// DoubtLast is [Tally.Doubt] for a symbol that belongs after all that were
// counted of its sequence, where it can part no others.
func (t *Tally) DoubtLast(sym Symbol, at Instant) { t.missing(sym, at, beforeEnd) }

// DoubtAll is [Tally.Doubt] for unknown symbols: one settled trial of every term
// may have ended the other way.
func (t *Tally) DoubtAll(at Instant) { t.cell(reachKey(everyTerm), tickOf(at))[doubted]++ }

// LoseEvents records n unknown events, each of which may have opened a trial of
// every term that events can open again and again. Call it with [Sequence.Gap].
func (t *Tally) LoseEvents(n int64, at Instant) { t.cell(lostEventsKey, tickOf(at))[lost] += n }

// lostEventsKey has the lost events, where doubts leave a place free.
var lostEventsKey = reachKey(everyTerm)

// lostFor returns the trials that are lost for all groups of a term.
func lostFor(t *term, counts func(key) vector) int64 {
	n := counts(termKey(t))[lost]
	if t.eventful {
		n += counts(lostEventsKey)[lost]
	}
	return n
}

func (t *Tally) missing(sym Symbol, at Instant, r reach) {
	p, tick := t.program, tickOf(at)
	if r != shed {
		t.cell(reachKey(r), tick)[doubted]++
	}
	use := &p.symbols[p.classOf(sym)]
	for _, term := range use.namedBy {
		t.missFrom(term, sym, 0, tick, r)
	}
	row := use.row || p.wholeRows
	if p.isGroup(sym) {
		g := p.alphabet.groupOf(sym)
		t.cell(groupKey(g), tick)[successes]++
		for _, term := range p.keyUses[g].namedBy {
			t.missFrom(term, pooled, g, tick, r)
		}
		row = row || p.keyUses[g].row
	}
	if row {
		t.cell(rowKey(sym), tick)[lost]++
	}
}

// missFrom accounts for a missing symbol in a term that names it, or has it as
// the group g.
func (t *Tally) missFrom(term *term, sym Symbol, g groupID, tick int64, r reach) {
	if r != shed && !term.reached[r] {
		t.cell(termKey(term), tick)[doubted]++
	}
	// A shed request has each condition's last symbol. A late one may complete
	// the condition from any place.
	if term.condition[len(term.condition)-1] != sym && (r == shed || !slices.Contains(term.condition, sym)) {
		return
	}
	if term.grouping != nil && g == 0 {
		t.cell(termKey(term), tick)[lost]++ // its group is unknown
	} else {
		t.cell(trialsKey(term.slotOf(g)), tick)[lost]++
	}
}

// indexNames files a term under each symbol and group that it names, and works
// out where other symbols matter to it.
func (c *compiler) indexNames(t *term) {
	t.reached = [shed]bool{everyTerm: true, between: len(t.condition) > 1}
	keys, last := c.config.EventKeys, t.tree.Condition[len(t.condition)-1]
	t.eventful = !t.fromStart && !t.first && (keys == nil || slices.Contains(keys, last.Key))
	next := t.outcome.automaton.Next
	for state, row := range next {
		after := row[outcome.Other]
		t.reached[between] = t.reached[between] || int(after) != state
		if after >= 0 {
			after = next[after][outcome.End]
		}
		t.reached[beforeEnd] = t.reached[beforeEnd] || after != row[outcome.End]
	}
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

// doubts returns how many settled trials of a term may have ended the other way.
// A doubt is filed when it arises, which may be after the prefix that has its trial.
func (v view) doubts(t *term) int64 {
	v.to = v.end
	return v.doubtsIn(t, v.sum)
}

func (v view) doubtsIn(t *term, counts func(key) vector) int64 {
	n := counts(termKey(t))[doubted]
	for r, reached := range t.reached {
		if reached || v.monitor.wanders {
			n += counts(reachKey(reach(r)))[doubted]
		}
	}
	return n
}

// mostDoubts returns the doubts of the monitor's term that has the most.
func (v view) mostDoubts() (n int64) {
	for _, t := range v.monitor.terms {
		n = max(n, v.doubts(t))
	}
	return n
}

// unsettle reopens as many successes, and as many failures, as may be wrong. The
// sums for the design effect stay as they are, so the caller also keeps all of the
// interval without doubts.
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
