package count

import (
	"cmp"
	"slices"
	"sort"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// trials counts the trials that opened in a span of time.
type trials struct {
	successes, failures, open, lost int64
	// doubted counts the signs that some settled trial ended the other way.
	doubted int64
}

func (a trials) plus(b trials) trials {
	return trials{a.successes + b.successes, a.failures + b.failures, a.open + b.open, a.lost + b.lost, a.doubted + b.doubted}
}

// grow is plus in place, which is quicker for each trial.
func (a *trials) grow(b *trials) {
	a.successes += b.successes
	a.failures += b.failures
	a.open += b.open
	a.lost += b.lost
	a.doubted += b.doubted
}

func (a trials) settled() int64 { return a.successes + a.failures }

// summable is what a bucket can hold.
type summable[T any] interface {
	comparable
	plus(T) T
}

// series holds counts by time, in order. A bucket reaches up to the next edge of its
// monitor's timeline.
type series[T summable[T]] []bucket[T]

type bucket[T any] struct {
	start  symbol.Instant
	counts T
}

// at returns the place of the bucket that holds t, which it makes if need be.
func (s *series[T]) at(t symbol.Instant, tl *timeline) int {
	edge, i := tl.floor(t), len(*s)
	if i > 0 && (*s)[i-1].start > t {
		i = s.search(t + 1)
	}
	if i > 0 && (*s)[i-1].start >= edge {
		return i - 1
	}
	if len(*s) == cap(*s) {
		if s.compact(tl); cap(*s)-len(*s) <= len(*s)/8 {
			*s = append(make(series[T], 0, len(*s)+len(*s)/4+2), *s...)
		}
		if i = s.search(edge); i < len(*s) && (*s)[i].start == edge {
			return i
		}
	}
	*s = slices.Insert(*s, i, bucket[T]{start: edge})
	return i
}

func (s *series[T]) add(t symbol.Instant, tl *timeline, change T) {
	i := s.at(t, tl)
	(*s)[i].counts = (*s)[i].counts.plus(change)
}

// search returns the place of the first bucket that starts at or after t.
func (s series[T]) search(t symbol.Instant) int {
	return sort.Search(len(s), func(i int) bool { return s[i].start >= t })
}

// sum adds up the buckets that start in [from, to).
func (s series[T]) sum(from, to symbol.Instant) (sum T) {
	for i := s.search(from); i < len(s) && s[i].start < to; i++ {
		sum = sum.plus(s[i].counts)
	}
	return sum
}

// compact merges the buckets whose edges have gone.
func (s *series[T]) compact(tl *timeline) {
	for i := range *s {
		(*s)[i].start = tl.floor((*s)[i].start)
	}
	s.join()
}

// merge adds the counts of other.
func (s *series[T]) merge(other series[T]) {
	*s = append(*s, other...)
	s.join()
}

// join sorts, makes one bucket of those with one start, and drops empty ones.
func (s *series[T]) join() {
	slices.SortFunc(*s, func(a, b bucket[T]) int { return cmp.Compare(a.start, b.start) })
	var empty T
	kept := (*s)[:0]
	for _, b := range *s {
		if n := len(kept); n > 0 && kept[n-1].start == b.start {
			kept[n-1].counts = kept[n-1].counts.plus(b.counts)
		} else if b.counts != empty {
			kept = append(kept, b)
		}
	}
	*s = kept
}

// Stratum keeps apart counts that only some monitors may use.
type Stratum uint8

// The strata.
const (
	// Recorded is for what every monitor uses.
	Recorded Stratum = iota
	// Unsampled is for sequences that lack their spans. A monitor that needs spans
	// leaves them out.
	Unsampled
	// Holes is for the doubts from unsampled requests in longer sequences. Only a
	// monitor that needs spans has them.
	Holes
	strata
)

// record is the counts of one row, by time.
type record struct {
	trials  series[trials]
	sums    series[sums]
	amounts series[*histogram] // of an E or a Q
}

func (r *record) merge(other *record) {
	r.trials.merge(other.trials)
	r.sums.merge(other.sums)
	r.mergeAmounts(other)
}

func (r *record) compact(tl *timeline) {
	r.trials.compact(tl)
	r.sums.compact(tl)
	r.amounts.compact(tl)
}

// row is the unit of the store: the counts of a term, or of one group of it.
type row struct {
	monitor *Monitor
	term    *term
	text    string // of the term, with $g filled in
	group   *group
	records [strata]record
	levels  []record // the further strata: see Leveled
	sampled sampled
	opened  activity
	numbers presence // of a sum
	// pooled is the row that has the counts, once the group has given up its place.
	pooled *row
	// dossiers are by side, and nil until a trial has needed them.
	dossiers *[2]dossier

	// total has what this process has counted, at any time, and settled what was last
	// reported of it.
	total     trials
	totalSums sums
	settled   Counts
}

// add counts something that belongs to a time.
func (r *row) add(st Stratum, at symbol.Instant, change trials) {
	s := &r.record(st).trials
	i := s.at(at, &r.monitor.timeline)
	(*s)[i].counts.grow(&change)
	r.note(st, at, &change)
}

// end turns n open trials into what they have become.
func (r *row) end(st Stratum, opened symbol.Instant, n int64, change trials) {
	s := &r.record(st).trials
	i := s.at(opened, &r.monitor.timeline)
	for j := i; j >= 0; j-- { // only a clock that went back can have moved them
		if (*s)[j].counts.open >= n {
			i = j
			break
		}
	}
	change.open = -n
	(*s)[i].counts.grow(&change)
	r.note(st, opened, &change)
}

func (r *row) note(st Stratum, at symbol.Instant, change *trials) {
	m := r.monitor
	m.changed, m.first = true, min(m.first, at)
	if r.uses(st) {
		r.total.grow(change)
	}
}

// current returns the row that now has r's counts.
func (r *row) current() *row {
	if r.pooled != nil {
		return r.pooled
	}
	return r
}
