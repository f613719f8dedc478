package page

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/markov"
)

const (
	// maxLooks is how many points a band has at most.
	maxLooks = 240
	// maxGroupBands is how many groups of all monitors together have a band.
	maxGroupBands = 256
)

// Series names the band of a monitor, or of one of its groups.
type Series struct{ Monitor, Group string }

func seriesOf(r *markov.Result) Series { return Series{r.Monitor, r.Group} }

// Point is a result at one look.
type Point struct {
	At                     int64
	Estimate, Lower, Upper float64
	Verdict                markov.Verdict
}

func pointOf(at int64, r *markov.Result) Point {
	return Point{at, r.Estimate, r.Lower, r.Upper, r.Verdict}
}

// History keeps evenly spaced looks at each monitor, in bounded memory. When a monitor has
// too many, it doubles their spacing and forgets those in between; once the spacing is at its
// widest, it forgets the oldest. It is not safe for concurrent use.
type History struct {
	step, widest int64
	last         int64              // look
	courses      map[string]*course // by monitor
	bands        map[Series][]Point
}

// A course is the looks at a monitor since it was declared as it is now.
type course struct {
	declared declaration
	step     int64
	looks    []int64
}

// A declaration is what a result measures. Two that differ never share a band.
type declaration struct {
	expr, sequences string
	method          markov.Method
	confidence      float64
	window          time.Duration
	recent          bool
}

func declarationOf(r *markov.Result) declaration {
	return declaration{r.Expr, r.Sequences, r.Method, r.Confidence, r.Window, r.Recent}
}

// NewHistory returns a history whose looks at a monitor are at first step apart, and in the
// end widest.
func NewHistory(step, widest int64) *History {
	return &History{step: step, widest: widest, courses: map[string]*course{}, bands: map[Series][]Point{}}
}

// Next returns from when on another look is due.
func (h *History) Next() (next int64) {
	for i, c := range slices.Collect(maps.Values(h.courses)) {
		next = either(i == 0, c.next(), min(next, c.next()))
	}
	return next
}

// next returns the start of the next step.
func (c *course) next() int64 {
	if len(c.looks) == 0 {
		return 0
	}
	return (c.looks[len(c.looks)-1]/c.step + 1) * c.step
}

// due reports whether a time is in another step than the last look.
func (c *course) due(at int64) bool { return at >= c.next() || at < c.next()-c.step }

func (h *History) due(at int64) bool {
	for _, c := range h.courses {
		if c.due(at) {
			return true
		}
	}
	return at/h.widest != h.last/h.widest // a first monitor may have come
}

// follow forgets the monitors that have gone or changed, and gives new ones a course.
func (h *History) follow(results []markov.Result) {
	courses := make(map[string]*course, len(h.courses))
	for i := range results {
		r := &results[i]
		if c := h.courses[r.Monitor]; c != nil && c.declared == declarationOf(r) {
			courses[r.Monitor] = c
		} else if courses[r.Monitor] == nil {
			courses[r.Monitor] = &course{declared: declarationOf(r), step: h.step}
		}
	}
	maps.DeleteFunc(h.bands, func(s Series, _ []Point) bool { return courses[s.Monitor] != h.courses[s.Monitor] })
	h.courses = courses
}

// Add keeps a look at the monitors for which one is due. If the clock went back, it forgets
// the looks that now lie ahead.
func (h *History) Add(at int64, results []markov.Result) {
	h.follow(results)
	h.last = at
	due, thinned := map[string]bool{}, map[string]bool{}
	for name, c := range h.courses {
		if due[name] = c.due(at); due[name] {
			thinned[name] = c.add(at, h.widest)
		}
	}
	h.forget(thinned, at)
	var waiting []*markov.Result // groups without a band
	for i := range results {
		r := &results[i]
		switch band, known := h.bands[seriesOf(r)]; {
		case !due[r.Monitor]:
		case known || r.Group == "":
			h.bands[seriesOf(r)] = append(band, pointOf(at, r))
		default:
			waiting = append(waiting, r)
		}
	}
	h.admit(at, waiting)
}

// add notes a look, and reports whether others had to go.
func (c *course) add(at, widest int64) bool {
	before := len(c.looks)
	c.looks = slices.DeleteFunc(c.looks, func(look int64) bool { return look >= at })
	for len(c.looks) >= maxLooks {
		if c.step >= widest {
			c.looks = slices.Delete(c.looks, 0, 1)
		} else {
			c.step = min(2*c.step, widest)
			c.looks = slices.CompactFunc(c.looks, func(a, b int64) bool { return a/c.step == b/c.step })
		}
	}
	c.looks = append(c.looks, at)
	return len(c.looks) <= before
}

// admit gives bands to groups, the worst verdicts first. Without room, a group takes the
// band of one that has gone or has a better verdict.
func (h *History) admit(at int64, waiting []*markov.Result) {
	if len(waiting) == 0 {
		return
	}
	standing := func(s Series) markov.Verdict {
		last, looks := h.bands[s][len(h.bands[s])-1], h.courses[s.Monitor].looks
		return either(last.At == looks[len(looks)-1], last.Verdict, markov.Holds+1)
	}
	holders := slices.DeleteFunc(slices.Collect(maps.Keys(h.bands)), func(s Series) bool { return s.Group == "" })
	slices.SortFunc(holders, func(a, b Series) int {
		return cmp.Or(cmp.Compare(standing(b), standing(a)), cmp.Compare(b.Monitor, a.Monitor), cmp.Compare(b.Group, a.Group))
	})
	slices.SortStableFunc(waiting, func(a, b *markov.Result) int { return cmp.Compare(a.Verdict, b.Verdict) })
	room := maxGroupBands - len(holders)
	for _, r := range waiting {
		if room--; room < 0 {
			if len(holders) == 0 || standing(holders[0]) <= r.Verdict {
				return
			}
			delete(h.bands, holders[0])
			holders = holders[1:]
		}
		h.bands[seriesOf(r)] = []Point{pointOf(at, r)}
	}
}

// forget leaves some monitors the points of their looks before a time, and no band without any.
func (h *History) forget(monitors map[string]bool, before int64) {
	for series, band := range h.bands {
		if !monitors[series.Monitor] {
			continue
		}
		h.bands[series] = slices.DeleteFunc(band, func(p Point) bool {
			_, kept := slices.BinarySearch(h.courses[series.Monitor].looks, p.At)
			return !kept || p.At >= before
		})
		if len(h.bands[series]) == 0 {
			delete(h.bands, series)
		}
	}
}

// Bands returns a copy of the band of each result, with the result as its last point.
func (h *History) Bands(at int64, results []markov.Result) map[Series][]Point {
	h.follow(results)
	bands := make(map[Series][]Point, len(results))
	for i := range results {
		series := seriesOf(&results[i])
		band := h.bands[series]
		for len(band) > 0 && band[len(band)-1].At >= at {
			band = band[:len(band)-1]
		}
		bands[series] = slices.Concat(band, []Point{pointOf(at, &results[i])})
	}
	return bands
}
