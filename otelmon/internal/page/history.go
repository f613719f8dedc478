package page

import (
	"cmp"
	"maps"
	"slices"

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

// History keeps evenly spaced looks at results, in bounded memory. When it is
// full it doubles their spacing and forgets those in between; once the spacing
// is at its widest, it forgets the oldest. It is not safe for concurrent use.
type History struct {
	step, widest int64
	looks        []int64
	bands        map[Series][]Point
}

// NewHistory returns a history whose looks are at first step apart, and in the
// end widest.
func NewHistory(step, widest int64) *History {
	return &History{step: step, widest: widest, bands: map[Series][]Point{}}
}

// Next returns from when on another look is due: the start of the next step.
func (h *History) Next() int64 {
	if len(h.looks) == 0 {
		return 0
	}
	return (h.looks[len(h.looks)-1]/h.step + 1) * h.step
}

// due reports whether a time is in another step than the last look.
func (h *History) due(at int64) bool { return at >= h.Next() || at < h.Next()-h.step }

// Add keeps a look. If the clock went back, it forgets the looks that now lie ahead.
func (h *History) Add(at int64, results []markov.Result) {
	if n := len(h.looks); n > 0 && h.looks[n-1] >= at {
		h.looks = slices.DeleteFunc(h.looks, func(look int64) bool { return look >= at })
		h.forget()
	}
	for len(h.looks) >= maxLooks {
		h.thin()
	}
	h.looks = append(h.looks, at)
	var waiting []*markov.Result // groups without a band
	for i := range results {
		r := &results[i]
		if band, known := h.bands[seriesOf(r)]; known || r.Group == "" {
			h.bands[seriesOf(r)] = append(band, pointOf(at, r))
		} else {
			waiting = append(waiting, r)
		}
	}
	h.admit(at, waiting)
}

// admit gives bands to groups, the worst verdicts first. Without room, a group takes the
// band of one that has gone or has a better verdict.
func (h *History) admit(at int64, waiting []*markov.Result) {
	if len(waiting) == 0 {
		return
	}
	standing := func(s Series) markov.Verdict {
		last := h.bands[s][len(h.bands[s])-1]
		return either(last.At == at, last.Verdict, markov.Holds+1)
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

func (h *History) thin() {
	if h.step >= h.widest {
		h.looks = slices.Delete(h.looks, 0, 1)
	} else {
		h.step = min(2*h.step, h.widest)
		h.looks = slices.CompactFunc(h.looks, func(a, b int64) bool { return a/h.step == b/h.step })
	}
	h.forget()
}

// forget removes the points of looks that are gone, and bands that have no others.
func (h *History) forget() {
	for series, band := range h.bands {
		h.bands[series] = slices.DeleteFunc(band, func(p Point) bool {
			_, kept := slices.BinarySearch(h.looks, p.At)
			return !kept
		})
		if len(h.bands[series]) == 0 {
			delete(h.bands, series)
		}
	}
}

// Bands returns a copy of the band of each result, with the result as its last point.
func (h *History) Bands(at int64, results []markov.Result) map[Series][]Point {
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
