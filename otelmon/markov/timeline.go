package markov

import (
	"cmp"
	"maps"
	"slices"
	"sort"
)

const (
	// cohortsPerLevel is how many cohorts of all time have each width, so that
	// a cohort spans about an eighth of its age or less.
	cohortsPerLevel = 8
	// keptBuckets is how many of a window's newest buckets survive. It is twice
	// what a window spans, so that times from a clock that runs ahead do not
	// push out the present.
	keptBuckets = 2*windowBuckets + 8
	// slack is how many cohorts may be added between two compactions, and
	// batchSlack how many more within one batch, as from a file.
	slack      = 32
	batchSlack = 1024
)

// timeline holds the counts of one scope by cohort, in bounded memory. A
// window forgets its oldest cohorts. All time merges them instead, and never
// splits one, so a trial's opening and its end always meet in one cohort,
// whichever arrives first.
type timeline struct {
	scope       scope
	cohorts     []cohort // sorted and disjoint
	limit       int      // compact when there are more
	series      map[key]*series
	transitions int // keys of kindTransition
}

// cohort is 2^level ticks from start, which is a multiple of that, so two
// cohorts are nested or disjoint. In a window it is the bucket start.
type cohort struct {
	start int64
	level uint8
}

func (c cohort) end() int64 { return c.start + 1<<c.level }

// series holds the counts of one key, sorted by cohort.
type series []entry

type entry struct {
	start  int64
	counts vector
}

func newTimeline(s scope) *timeline {
	return &timeline{scope: s, limit: keptBuckets + slack, series: map[key]*series{}}
}

// record adds a change that belongs to a tick.
func (t *timeline) record(k key, tick int64, change vector) {
	if t.scope.window > 0 {
		tick = t.scope.bucket(tick)
	}
	t.add(k, tick, change)
}

// add adds a change to the cohort that holds a tick, or in a window a bucket.
func (t *timeline) add(k key, at int64, change vector) {
	i := len(t.cohorts) - 1
	if i >= 0 && at < t.cohorts[i].start {
		i = sort.Search(i, func(j int) bool { return t.cohorts[j].start > at }) - 1
	}
	if i < 0 && t.scope.window > 0 && len(t.cohorts) >= keptBuckets {
		return
	}
	if i < 0 || at >= t.cohorts[i].end() {
		i++
		t.cohorts = slices.Insert(t.cohorts, i, cohort{start: at})
	}
	if k.kind() == kindTransition && t.series[k] == nil {
		if t.transitions < maxTransitions {
			t.transitions++
		} else {
			k, change = rowKey(Symbol(k.a())), vector{successes: -change[successes], lost: change[successes]}
		}
	}
	s := t.series[k]
	if s == nil {
		s = new(series)
		t.series[k] = s
	}
	s.add(t.cohorts[i].start, change)
	if len(t.cohorts) > t.limit+batchSlack {
		t.compact()
	}
}

// tidy ends a batch of additions.
func (t *timeline) tidy() {
	if len(t.cohorts) > t.limit {
		t.compact()
	}
}

func (s *series) add(start int64, change vector) {
	i := len(*s)
	if i > 0 && start <= (*s)[i-1].start {
		if i--; start < (*s)[i].start {
			i = sort.Search(i, func(j int) bool { return (*s)[j].start >= start })
		}
		if (*s)[i].start == start {
			(*s)[i].counts.add(change)
			return
		}
	}
	*s = slices.Insert(*s, i, entry{start, change})
}

func (t *timeline) compact() {
	if t.scope.window > 0 {
		t.cohorts = slices.Delete(t.cohorts, 0, max(0, len(t.cohorts)-keptBuckets))
	} else {
		t.widen()
	}
	t.limit = max(len(t.cohorts), keptBuckets) + slack
	t.refile()
}

// widen merges cohorts so that, going back from the newest, their width
// doubles every cohortsPerLevel. It goes by rank, not by the clock, so neither
// a stray time nor years of silence cost resolution.
func (t *timeline) widen() {
	kept := len(t.cohorts) // cohorts[kept:] are done
	for i := len(t.cohorts) - 1; i >= 0; i-- {
		c, done := t.cohorts[i], t.cohorts[kept:]
		if len(done) > 0 && c.start >= done[0].start {
			continue
		}
		for level := uint8(min(len(done)/cohortsPerLevel, 64-tickShift)); level > c.level; level-- {
			if wide := (cohort{c.start >> level << level, level}); wide.end() <= done[0].start {
				c = wide
			}
		}
		kept--
		t.cohorts[kept] = c
	}
	t.cohorts = slices.Delete(t.cohorts, 0, kept)
}

// refile moves each entry to the cohort that now holds it, and drops it if
// there is none.
func (t *timeline) refile() {
	for k, s := range t.series {
		kept, i := (*s)[:0], 0
		for _, e := range *s {
			for e.start >= t.cohorts[i].end() {
				i++
			}
			switch start := t.cohorts[i].start; {
			case e.start < start:
			case len(kept) > 0 && kept[len(kept)-1].start == start:
				kept[len(kept)-1].counts.add(e.counts)
			default:
				kept = append(kept, entry{start, e.counts})
			}
		}
		if *s = kept; len(kept) == 0 {
			delete(t.series, k)
			if k.kind() == kindTransition {
				t.transitions--
			}
		}
	}
}

// merge adds another timeline of the same scope.
func (t *timeline) merge(other *timeline) {
	all := slices.Concat(t.cohorts, other.cohorts)
	slices.SortFunc(all, func(a, b cohort) int { return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(b.level, a.level)) })
	t.cohorts = all[:0]
	for _, c := range all {
		if n := len(t.cohorts); n == 0 || c.start >= t.cohorts[n-1].end() {
			t.cohorts = append(t.cohorts, c)
		}
	}
	t.compact()
	for _, k := range slices.Sorted(maps.Keys(other.series)) {
		for _, e := range *other.series[k] {
			t.add(k, e.start, e.counts)
		}
	}
	t.tidy()
}

func (t *timeline) clone() *timeline {
	c := *t
	c.cohorts, c.series = slices.Clone(t.cohorts), make(map[key]*series, len(t.series))
	for k, s := range t.series {
		entries := slices.Clone(*s)
		c.series[k] = &entries
	}
	return &c
}

// entries returns a key's entries in the cohorts that start in [from, to). A
// nil timeline has none.
func (t *timeline) entries(k key, from, to int64) []entry {
	if t == nil || t.series[k] == nil {
		return nil
	}
	s := *t.series[k]
	s = s[:sort.Search(len(s), func(i int) bool { return s[i].start >= to })]
	return s[sort.Search(len(s), func(i int) bool { return s[i].start >= from }):]
}
