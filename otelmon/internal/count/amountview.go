package count

import (
	"fmt"
	"math"
	"math/bits"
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

// guardCap takes holds from a goal on a single E while the mean of the uncut amounts breaks it.
// The interval is for the cut amounts, so a low cap would hide the trials that run away.
func (j *judge) guardCap(r *Result, used stretch) {
	m := j.monitor
	if r.Verdict != Holds || len(m.terms) > 1 || m.terms[0].amount == nil || m.terms[0].amount.Cap == 0 {
		return
	}
	for _, to := range slices.Compact([]symbol.Instant{used.cut, used.end}) {
		s := used
		s.cut = to
		x := j.expand(s)
		uncut := bounds.Uncut(x.problem(m.quantity, j.bare))
		if math.IsNaN(uncut) { // the cap alone meets the goal
			r.Upper = math.Inf(1)
			if m.tree.Op[0] == '>' {
				r.Lower, r.Upper = math.Inf(-1), m.whole.Upper
			}
			r.Verdict = Undecided
			return
		}
		if m.verdict(bounds.Result{Lower: uncut, Upper: uncut}) == Violated {
			r.Lower, r.Upper, r.Verdict = min(r.Lower, uncut), max(r.Upper, uncut), Undecided
			r.Waiting = fmt.Sprintf("the goal holds only for the amounts as cut to the cap: uncut they give %.6g, so raise the cap or see to the largest", uncut)
			r.Warnings = append(r.Warnings, r.Waiting)
			return
		}
	}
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

// amountWarnings reports numbers that were bad or never came, and a mean without an upper end.
func (j *judge) amountWarnings(r *Result, used stretch) (warnings []string) {
	for _, t := range j.monitor.terms {
		tv, a := &j.terms[t.index], t.amount
		if a == nil {
			continue
		}
		if a.Kind == syntax.Sum && !tv.hasNumbers && tv.opened.Known {
			warnings = append(warnings, "the number "+syntax.Quote(a.Of.Value)+" has never been seen, so all its sums are 0")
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

// sizes returns, for the choice of a start, the share of a row's amounts that lie above each
// power of two in each stretch. A change in the amounts shows as a change in one of them.
func (b *basis) sizes(in instance) (all [][]rate) {
	a := in.term.amount
	if a == nil {
		return nil
	}
	perOctave := a.grid.PerOctave()
	shift := bits.TrailingZeros(uint(perOctave))
	counts, octaves := make([][]int64, len(b.stretches)), bounds.MaxBin/perOctave+3
	sum, lowest, highest := make([]int64, octaves), octaves, 0
	buckets := in.row.amounts[:in.row.amounts.search(b.stretches[0].cut)]
	for j, s := range b.stretches {
		for n := len(buckets); n > 0 && buckets[n-1].start >= s.from; n = len(buckets) {
			h := buckets[n-1].counts
			for i, key := range h.keys {
				if key.extent() != bounds.Unfinished {
					octave := (key.bin() + 2*perOctave - 2) >> shift
					sum[octave], lowest, highest = sum[octave]+h.bins[i].n, min(lowest, octave), max(highest, octave)
				}
			}
			buckets = buckets[:n-1]
		}
		counts[j] = slices.Clone(sum[:highest+1])
	}
	rates := make([]rate, len(b.stretches))
	for j := range counts {
		for _, n := range counts[j] {
			rates[j].n += n
		}
	}
	for octave := lowest; octave < highest; octave++ {
		for j := range rates {
			if octave < len(counts[j]) {
				rates[j].s += counts[j][octave]
			}
		}
		if sum[octave] > 0 {
			all = append(all, slices.Clone(rates))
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
