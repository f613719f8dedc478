package count

import (
	"math"
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// cut returns the time from which trials are left out, because so many of them are open
// that they would widen the interval more than they narrow it. All records that the
// interval rests on are cut there.
//
// An anytime interval holds for every prefix at once, so the choice may depend on the
// data. It still looks only at how many trials have settled, never at how, and so cannot
// hide a run of bad outcomes. Lost trials play no part, or one overload would freeze the
// monitor for good. With nothing open, nothing is left out.
func (v *View) cut(records []*record, s stretch) symbol.Instant {
	var candidates []symbol.Instant
	note := func(buckets series[trials]) {
		for _, b := range buckets {
			if b.counts.open > 0 && b.start > s.from && b.start < s.end {
				candidates = append(candidates, b.start)
			}
		}
	}
	note(v.flights)
	for _, r := range records {
		if !v.monitor.program.config.Stream { // see awaited
			note(r.trials)
		}
	}
	slices.Sort(candidates)
	best, starts := s.end, v.timeline.starts()
	for _, c := range slices.Backward(slices.Compact(candidates)) {
		from := s.from
		if v.monitor.recent {
			// The start is chosen later, and may be recent. Beside a year of trials
			// a delay of hours would seem to cost nothing.
			twice := c - (v.timeline.now - c)
			if i := slices.IndexFunc(starts, func(start symbol.Instant) bool { return start <= twice }); i >= 0 {
				from = starts[i]
			}
		}
		// A quiet group has too few recent trials to tell. The requests that are in flight
		// for the others must not keep it undecided.
		with, without := v.roughWidth(records, from, best), v.roughWidth(records, from, c)
		if with == without {
			with, without = v.roughWidth(records, s.from, best), v.roughWidth(records, s.from, c)
		}
		if without < with {
			best = c
		}
	}
	return best
}

// roughWidth is about how wide the records' intervals are together: for each the share of
// open trials, plus the width for a fair coin. Up to nine trials count as no evidence, so
// that a few quick successes are never taken for all.
func (v *View) roughWidth(records []*record, from, to symbol.Instant) (width float64) {
	inFlight := v.flights.sum(from, to).open
	for _, r := range records {
		sum := r.trials.sum(from, to)
		settled, open := float64(sum.settled()), float64(v.awaited(sum)+inFlight)
		width += min(1, open/max(1, settled+open)+3/math.Sqrt(settled))
	}
	return width
}

// awaited returns how many trials are open and can still settle. A stream has
// one open trial of a term at most, and the rest were left by cuts.
func (v *View) awaited(t trials) int64 {
	if v.monitor.program.config.Stream {
		return 0
	}
	return t.open
}

// estimable reports whether three quarters of the trials of each instance have settled
// beyond doubt. Quick outcomes settle first, so the rate among fewer says more about speed
// than about probability.
func (x *expansion) estimable() bool {
	s := x.stretch
	for _, in := range x.instances {
		records := []*record{x.chain[transition{in.term.condition[0], nothing}]}
		if in.term.condition[0] == anyGroup {
			records[0] = x.chain[transition{in.group.symbols[0], nothing}]
		}
		if in.row != nil {
			records = append(records, &in.row.record)
		}
		unsure := x.doubts(in, s) + x.flights.sum(s.from, s.cut).open + x.terms[in.term.index].shared.trials.sum(s.from, s.cut).lost
		for _, r := range records {
			if r == nil {
				continue
			}
			if sum := r.trials.sum(s.from, s.cut); sum != (trials{}) && tooOpen(sum.settled(), x.awaited(sum)+sum.lost+unsure) {
				return false
			}
		}
	}
	return true
}

func tooOpen(settled, open int64) bool { return 3*open > settled }
