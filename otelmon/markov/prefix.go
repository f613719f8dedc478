package markov

import "math"

// prefix returns the view without its newest cohorts, where so many of their
// trials are open that they would widen the interval more than they narrow it.
// keys are the counts that the interval rests on; all are cut at one time.
//
// An anytime interval holds for every prefix at once, so the choice may depend
// on the data. It still looks only at how many trials have settled, never at
// how, and so cannot hide a run of bad outcomes. Lost trials play no part,
// or one overload would freeze the monitor for good. With nothing open, the
// prefix is everything.
func (v view) prefix(keys []key) view {
	var ends []int64 // where a prefix may end
	for _, c := range v.live.cohorts {
		if c.start > v.from && c.start < v.to {
			ends = append(ends, c.start)
		}
	}
	ends = append(ends, v.to)

	requests, trials := make([]vector, len(ends)), make([]vector, len(ends))
	widths := make([]float64, len(ends))
	v.accumulate(requests, requestsKey, ends)
	for _, k := range keys {
		v.accumulate(trials, k, ends)
		for i, sum := range trials {
			widths[i] += roughWidth(sum.settled(), v.awaited(sum)+requests[i][pending])
		}
	}
	best := len(ends) - 1
	for i := best - 1; i >= 0; i-- {
		if widths[i] < widths[best] {
			best = i
		}
	}
	v.to = ends[best]
	return v
}

// awaited returns how many trials are open and can still settle. A stream has
// one open trial of a term at most, and the rest were left by cuts.
func (v view) awaited(trials vector) int64 {
	if v.program.stream {
		return 0
	}
	return trials[pending]
}

// accumulate sets sums[i] to a key's counts in the view before ends[i].
func (v view) accumulate(sums []vector, k key, ends []int64) {
	clear(sums)
	for _, t := range [...]*timeline{v.live, v.saved} {
		i := 0
		for _, e := range t.entries(k, v.from, v.to) {
			for e.start >= ends[i] {
				i++
			}
			e.counts[pending] = max(e.counts[pending], 0)
			sums[i].add(e.counts)
		}
	}
	for i := 1; i < len(sums); i++ {
		sums[i].add(sums[i-1])
	}
}

// roughWidth is about how wide a term's interval is: the share of open trials,
// plus the width for a fair coin. Up to nine trials count as no evidence, so
// that a few quick successes are never taken for a prefix.
func roughWidth(settled, open int64) float64 {
	if settled <= 0 {
		return 1
	}
	return min(1, float64(open)/float64(settled+open)+3/math.Sqrt(float64(settled)))
}

// mostlySettled reports whether the settled trials of each key are enough of
// its trials to estimate from: three quarters. Quick outcomes settle first, so
// the rate among fewer says more about speed than about probability. Requests
// that were shed whole are left out, as that does not depend on their outcome.
func (v view) mostlySettled(keys []key) bool {
	inFlight := v.sum(requestsKey)[pending]
	for _, k := range keys {
		sum := v.sum(k)
		if sum != (vector{}) && tooOpen(sum.settled(), v.awaited(sum)+sum[lost]+inFlight) {
			return false
		}
	}
	return true
}

func tooOpen(settled, open int64) bool { return 3*open > settled }
