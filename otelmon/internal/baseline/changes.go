package baseline

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/otelmon/otelmon-go/pfsa"
)

const (
	recentSteps = 1 << 13 // kept to look back on when drift comes on
	talliedKept = 1 << 14 // distinct paths tallied while it is on
	fadeSteps   = 1 << 20 // the tally is halved after so many steps
	maxChanges  = 10
	// notable is the least deviance of a change that is named. Chance alone
	// gives that about once in a thousand transitions.
	notable = 11
)

// Drift tells whether traffic differs from the reference, and how.
type Drift struct {
	On bool
	// Alarms is how often drift has come on.
	Alarms int64
	// Sequences is how many sequences, or blocks of a stream, have been judged
	// since the change seems to have begun. It is 0 while drift is off.
	Sequences int64
	// Changes are the transitions that changed most, the clearest first. There
	// may be none if only a dependence on symbols further back has changed.
	Changes []Change
	// BitsBefore and BitsNow are the mean surprise of a step in the reference,
	// and since drift came on.
	BitsBefore, BitsNow float64
}

// Change is a transition whose probability differs from the reference.
type Change struct {
	// From is one or two symbols in a row, and To the next. START and END are
	// written so, and symbols with those texts are put in quotes.
	From []string
	To   string
	// Before and Now are the probabilities of To after From, in the reference
	// and since the change. Before is 0 for a transition that is new.
	Before, Now float64
	// Count is how often the transition was taken since the change.
	Count int64
}

// String returns the symbols, as in "cart → pay". They are not escaped.
func (c Change) String() string { return strings.Join(c.From, " ") + " → " + c.To }

// A step is a transition in a unit that the watch with the given index took.
type step struct {
	path  path
	watch int32
}

// noWatch takes the first step of a headless sequence.
const noWatch = -1

// A witness tallies the steps since a change, to tell what changed. It has no
// part in the decision.
type witness struct {
	recent [recentSteps]struct {
		step step
		unit int64
	}
	steps int64
	tally map[step]int64 // nil while drift is off
	// latest is the last piece, and since all pieces since drift came on.
	latest, since surprise
}

func (w *witness) add(p step, unit int64) {
	r := &w.recent[w.steps%recentSteps]
	r.step, r.unit = p, unit
	w.steps++
	if w.tally == nil {
		return
	}
	w.count(p)
	if w.steps%fadeSteps == 0 {
		for p, n := range w.tally {
			if w.tally[p] = n / 2; n == 1 {
				delete(w.tally, p)
			}
		}
		w.since.total, w.since.steps = w.since.total/2, w.since.steps/2
	}
}

func (w *witness) count(p step) {
	if len(w.tally) < talliedKept || w.tally[p] > 0 {
		w.tally[p]++
	}
}

func (w *witness) addBits(bits []float64) {
	w.latest = summarize(bits)
	w.since.total += w.latest.total
	w.since.steps += w.latest.steps
}

// open starts a tally with the recent steps of the units after began.
func (w *witness) open(began int64) {
	w.tally, w.since = map[step]int64{}, w.latest
	for _, r := range &w.recent {
		if r.unit > began {
			w.count(r.step)
		}
	}
}

func (w *witness) close() { w.tally = nil }

// A comparison is a transition's count and its context's visits, in the
// reference and since the change.
type comparison struct {
	path            path
	before, now     float64
	ofBefore, ofNow float64
}

// deviance is the G statistic of the two-by-two table.
func (c comparison) deviance() float64 {
	fit := func(k, n float64) float64 {
		if k <= 0 || k >= n {
			return 0
		}
		return k*math.Log(k/n) + (n-k)*math.Log1p(-k/n)
	}
	return 2 * (fit(c.before, c.ofBefore) + fit(c.now, c.ofNow) - fit(c.before+c.now, c.ofBefore+c.ofNow))
}

func (c comparison) beyond(tolerance float64) bool {
	was, is := c.before*(c.ofNow-c.now), c.now*(c.ofBefore-c.before)
	return max(was, is) > tolerance*min(was, is)
}

// compare lists each transition whose context occurs both before and now.
func (w *watch) compare(tally map[path]int64) map[path]comparison {
	before, now := map[path]float64{}, map[path]float64{}
	for _, t := range w.ref.Transitions {
		before[t.Path] = float64(t.Count)
	}
	for p, n := range tally {
		if now[p.pair()] += float64(n); p.order() == 1 {
			now[p] += float64(n)
		}
	}
	ofBefore, ofNow := visitsOf(before), visitsOf(now)
	all := map[path]comparison{}
	for _, counts := range []map[path]float64{before, now} {
		for p := range counts {
			if c := (comparison{p, before[p], now[p], ofBefore[p.stem()], ofNow[p.stem()]}); c.ofBefore > 0 && c.ofNow > 0 {
				all[p] = c
			}
		}
	}
	return all
}

func visitsOf(counts map[path]float64) map[path]float64 {
	visits := map[path]float64{}
	for p, n := range counts {
		visits[p.stem()] += n
	}
	return visits
}

// A ranked comparison adds up those of the entries in which a transition moved the same way.
type ranked struct {
	comparison
	deviance float64
}

// notables returns the transitions that changed, given their entry. A triple is
// among them only if it says more than its pair does.
func (d *detector) notables() []ranked {
	tallies := map[int32]map[path]int64{}
	for s, n := range d.witness.tally {
		if tallies[s.watch] == nil {
			tallies[s.watch] = map[path]int64{}
		}
		tallies[s.watch][s.path] = n
	}
	type move struct {
		path  path
		rises bool
	}
	sums := map[move]ranked{}
	for _, index := range slices.Sorted(maps.Keys(tallies)) {
		all := map[path]comparison{}
		if index != noWatch {
			all = d.watches[index].compare(tallies[index])
		} else {
			for p, n := range tallies[index] {
				all[p] = comparison{p, 0, float64(n), float64(d.baseline.Reference.Units), float64(d.now - d.began)}
			}
		}
		for p, c := range all {
			deviance := c.deviance()
			if deviance >= notable && c.beyond(d.watches[0].transitions.constant) && (p.order() == 0 || deviance > all[p.pair()].deviance()+notable) {
				// Where entries share a symbol, the entry before it says which is meant.
				if index != noWatch && len(d.watches) > 1 && p.order() == 0 {
					triple := path{d.baseline.Entries[index].Symbol, p[1], p[2]}
					if t := all[triple]; t.ofNow == c.ofNow && d.shares(p[1], index) {
						p = triple
					}
				}
				m := move{p, c.now*c.ofBefore > c.before*c.ofNow}
				s := sums[m]
				sums[m] = ranked{comparison{p, s.before + c.before, s.now + c.now, s.ofBefore + c.ofBefore, s.ofNow + c.ofNow}, s.deviance + coarse(deviance)}
			}
		}
	}
	return slices.Collect(maps.Values(sums))
}

// shares reports whether an entry other than the given one has a symbol.
func (d *detector) shares(s pfsa.Symbol, index int32) bool {
	return slices.ContainsFunc(d.watches, func(w *watch) bool { return w.index != index && w.counter.symbolContext(s) >= 0 })
}

// changes ranks transitions by their deviance.
func (d *detector) changes(text func(pfsa.Symbol) string) (changes []Change) {
	list := d.notables()
	slices.SortFunc(list, func(a, b ranked) int {
		return cmp.Or(cmp.Compare(b.deviance, a.deviance),
			cmp.Compare(a.before/a.ofBefore, b.before/b.ofBefore), slices.Compare(a.path[:], b.path[:]))
	})
	for _, c := range list[:min(len(list), maxChanges)] {
		change := Change{To: "END", Before: c.before / c.ofBefore, Now: c.now / c.ofNow, Count: int64(c.now)}
		for _, s := range c.path[1-c.path.order() : 2] {
			if s == boundary {
				change.From = append(change.From, "START")
			} else {
				change.From = append(change.From, text(s))
			}
		}
		if c.path[2] != boundary {
			change.To = text(c.path[2])
		}
		changes = append(changes, change)
	}
	return changes
}
