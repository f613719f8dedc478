package count

import (
	"fmt"
	"math"
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/internal/bounds"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

// Amounts describes the trials behind the interval of an E or Q term. The term's successes
// are the trials with an amount up to Limit, and its failures the rest.
type Amounts struct {
	// Func is "E" or "Q". For a P term it is empty, and all else is zero.
	Func string
	// Value is the mean of the cut amounts, or the quantile to within 2.2%. It is NaN without
	// a settled trial, and may be infinite.
	Value float64
	// Limit is the cap of an E, or the largest amount that is within the number that a Q is
	// compared with. Without either it is infinite.
	Limit float64
	// Cut is the share of amounts that the cap of an E has cut, and Uncut their mean without it.
	Cut, Uncut float64
}

// Goal returns which amounts are successes of a Q that is compared with a number, as in " < 0.3".
// It is empty for any other term.
func (a Amounts) Goal() string {
	if a.Func != "Q" || math.IsInf(a.Limit, 1) {
		return ""
	}
	return GoalText(a.Limit)
}

// Capped reports whether the term is an E with a cap.
func (a Amounts) Capped() bool { return a.Func == "E" && !math.IsInf(a.Limit, 1) }

// amounts returns those of an instance in a stretch, or nil for a P term.
func (v *View) amounts(in instance, from, to symbol.Instant) *bounds.Amounts {
	a := in.term.amount
	if a == nil {
		return nil
	}
	amounts := &bounds.Amounts{Level: a.Level, Cap: a.Cap, Whole: a.Kind == syntax.Count, Goal: a.goal}
	if r := in.row; r != nil {
		if span := [2]symbol.Instant{from, to}; r.binned == nil || r.binnedSpan != span {
			r.binned, r.binnedSpan = r.bins(a.grid, from, to), span
		}
		amounts.Bins = r.binned
	}
	return amounts
}

func (v *View) amountsResult(in instance, used stretch, c Counts) (r Amounts) {
	a := in.term.amount
	if a == nil {
		return r
	}
	amounts := v.amounts(in, used.from, used.cut)
	r = Amounts{Func: a.Func(), Value: amounts.Estimate(bounds.Counts{Successes: c.Successes, Failures: c.Failures}), Limit: a.limit}
	if a.limit == math.MaxFloat64 {
		r.Limit = math.Inf(1)
	}
	if a.Cap > 0 {
		r.Cut, r.Uncut = float64(c.Failures)/float64(max(1, c.Successes+c.Failures)), amounts.Uncut()
	}
	return r
}

// Cut returns the largest share of a term's amounts that its cap has cut.
func (r Result) Cut() (share float64) {
	for i := range r.Terms {
		share = max(share, r.Terms[i].Amounts.Cut)
	}
	return share
}

// awaitsAmounts says what an undecided result lacks that only means and quantiles can.
func (j *judge) awaitsAmounts(r *Result) string {
	m := j.monitor
	good := m.verdict(bounds.Result{Lower: r.Estimate, Upper: r.Estimate}) == Holds
	if !math.IsInf(r.Upper, 1) && !math.IsInf(r.Lower, -1) {
		return ""
	}
	for _, t := range m.terms {
		if a := t.amount; a != nil && a.Level == 0 && a.Cap == 0 && (good || m.several) {
			return noCap(t)
		}
	}
	if slices.ContainsFunc(m.terms, func(t *term) bool { return t.amount != nil && t.amount.Level > 0 && t.amount.goal == nil }) {
		return "too few amounts have come for a quantile to have an upper end"
	}
	return ""
}

func noCap(t *term) string {
	return t.text + " has no upper end, since one rare amount can carry any mean: give it a cap, the most that one trial may count for"
}

// moreTrials is [bounds.MoreTrials]. For a Q with a goal it goes by the share of successes,
// which has an interval long before the quantile has an upper end.
func (j *judge) moreTrials(found bounds.Result, s stretch) float64 {
	m := j.monitor
	t := m.terms[0]
	if _, lone := m.quantity.(*syntax.Term); lone && t.amount == nil {
		return bounds.MoreTrialsOfRate(found, m.threshold)
	}
	if m.several || t.amount == nil || t.amount.goal == nil {
		return bounds.MoreTrials(found, m.threshold)
	}
	p := j.expand(s).problem(m.quantity, j.bare)
	p.Terms[0].Amounts, p.Delta = nil, p.Delta/2
	return bounds.MoreTrialsOfRate(bounds.Compute(p), t.amount.Level)
}

// absentNumber says which number of a result's sums has never come or has stopped, if any. A
// group that has never had it goes by the others. Only a monitor that follows time sees it stop.
func (j *judge) absentNumber(instances []instance) string {
	for _, in := range instances {
		a, tv := in.term.amount, &j.terms[in.term.index]
		if !a.is(syntax.Sum) || !tv.opened.Known {
			continue
		}
		name, p := "the number "+syntax.Quote(a.Of.Value), &in.row.numbers
		if !tv.hasNumbers {
			return name + " has never been seen, so all its sums are 0: check the attribute's name, and record 0 where there is no amount"
		}
		if p.With == 0 {
			p = &tv.numbers
		} else if in.group != noGroup {
			name += " of " + nameGroups([]*groupView{in.group})
		}
		if j.monitor.program.config.Recent && p.stopped() {
			return name + " has stopped coming, for far more trials than ever before, so their sums are 0: see whether the attribute was renamed, and record 0 where there is no amount"
		}
	}
	return ""
}

// amountWarnings reports numbers that were bad, and a mean without an upper end.
func (j *judge) amountWarnings(r *Result, used stretch) (warnings []string) {
	for _, t := range j.monitor.terms {
		tv, a := &j.terms[t.index], t.amount
		if a == nil {
			continue
		}
		if tv.spoilt > 0 && tv.lastSpoilt >= used.from {
			warnings = append(warnings, fmt.Sprintf("%d trials of %s count as lost, because a number was negative, infinite or unreadable, or the SDK dropped attributes or events that may have had one",
				tv.spoilt, t.text))
		}
		if a.Level == 0 && a.Cap == 0 && r.Verdict == Undecided {
			warnings = append(warnings, noCap(t))
		}
	}
	return slices.Compact(warnings)
}

// sizes returns, for the choice of a start, the share of a row's amounts up to each edge of its
// bins in each stretch. A change in the amounts shows as a change in one of them. A mean can
// also move inside a bin, so it has each share again, with the bin's amounts spread to its edges.
func (b *basis) sizes(in instance) (all [][]rate) {
	a := in.term.amount
	if a == nil {
		return nil
	}
	buckets := in.row.amounts[:in.row.amounts.search(b.stretches[0].cut)]
	buckets = buckets[buckets.search(b.stretches[len(b.stretches)-1].from):]
	keys := slices.DeleteFunc(sumOf(buckets).keys, func(k binKey) bool { return k.extent() > bounds.Passed })
	// upper is how many of a key's amounts spreading puts at the upper edge.
	counts, upper, total := make([]int64, len(keys)), make([]float64, len(keys)), int64(0)
	shares, spread := make([][]rate, len(keys)), make([][]rate, len(keys))
	for i, key := range keys {
		shares[i] = make([]rate, len(b.stretches))
		if high := a.grid.Edge(key.bin()); a.Level == 0 && key.extent() == bounds.Exact && high > 0 && high <= a.limit {
			spread[i] = make([]rate, len(b.stretches))
		}
	}
	for j, s := range b.stretches {
		for n := len(buckets); n > 0 && buckets[n-1].start >= s.from; n = len(buckets) {
			h, i := buckets[n-1].counts, 0
			for at, key := range h.keys {
				for i < len(keys) && keys[i] < key {
					i++
				}
				if c := h.bins[at]; i < len(keys) && keys[i] == key {
					if counts[i], total = counts[i]+c.n, total+c.n; spread[i] != nil {
						low, high := a.grid.Edge(key.bin()-1), a.grid.Edge(key.bin())
						upper[i] += min(max((c.sum-float64(c.n)*low)/(high-low), 0), float64(c.n))
					}
				}
			}
			buckets = buckets[:n-1]
		}
		var upTo int64
		for i := range keys {
			upTo += counts[i]
			if shares[i][j] = (rate{upTo, total}); spread[i] != nil {
				spread[i][j] = rate{upTo - int64(math.Round(upper[i])), total}
			}
		}
	}
	for i, key := range keys {
		if i+1 < len(keys) && keys[i+1].bin() != key.bin() {
			all = append(all, shares[i])
		}
		if spread[i] != nil {
			all = append(all, spread[i])
		}
	}
	return all
}

// chooseForGoal is choose where a Q has a goal. Its verdict is that of the share of amounts
// within the goal, and is found as for any probability. Where the amounts have changed in
// a way that this share does not show, a newer stretch with the same verdict tells more.
func (j *judge) chooseForGoal() (stretch, interval) {
	used, found := j.choose()
	b := j.basis
	if b.bySize == nil || j.monitor.verdict(found.Result) == Violated {
		return used, found
	}
	if s := b.stretches[b.bySize.steady]; s.from > used.from {
		if newer := j.interval(s); j.monitor.verdict(newer.Result) != Undecided {
			return s, newer
		}
	}
	return used, found
}

// measureSizes adds the sizes of amounts to what shows a change.
func (b *basis) measureSizes(m *Monitor, instances []instance) {
	to := b
	if a := m.terms[0].amount; a != nil && a.goal != nil {
		to = &basis{stretches: b.stretches, terms: make([][][]rate, len(b.terms))}
	}
	for _, in := range instances {
		to.terms[in.term.index] = append(to.terms[in.term.index], b.sizes(in)...)
	}
	if to != b {
		to.steady, b.bySize = to.findSteady(), to
	}
}
