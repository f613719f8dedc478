package sampling

import (
	"encoding/binary"
	"math"
	"math/bits"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

const (
	maxRoutes = 512 // further ones share the last place
	// A route's rate comes from its last two blocks of requests. A block ends when it is
	// full, or old and not too small.
	blockSize, smallBlock = 256, 32
	blockAge              = time.Hour
	// A route that has had no request for this long has no rate.
	stale = 24 * time.Hour

	// A rate is taken to be below one where chance would give its sign less than once in
	// e^evidence. Counts are trusted to this distance between their square roots, which is
	// eight standard deviations.
	evidence, rootMargin = 27, 4
	// Ids below this share of their range were made by hand.
	handMade = 1.0 / (1 << 20)
)

// Route is the place of a route in a [Survey]. Zero is no route.
type Route uint16

// Routes is a set of routes.
type Routes [maxRoutes / 64]uint64

// Add puts a route in the set.
func (s *Routes) Add(r Route) { s[r/64] |= 1 << (r % 64) }

// Has reports whether a route is in the set.
func (s *Routes) Has(r Route) bool { return s[r/64]&(1<<(r%64)) != 0 }

// Merge adds all of other.
func (s *Routes) Merge(other *Routes) {
	for i := range s {
		s[i] |= other[i]
	}
}

// Survey estimates what share of each route's requests is sampled. The zero value is ready
// to use. It is not safe for concurrent use.
type Survey struct {
	places map[uint32]Route
	routes []*route // by place, less one
}

type route struct {
	blocks [2]block // the newer first
	last   symbol.Instant
}

type block struct {
	began symbol.Instant
	// Of its requests, served ones came through a middleware, and unsampled ones of those
	// had no span. stated ones had a threshold, of which lowest kept the most.
	requests, served, unsampled, stated int64
	lowest                              Threshold

	// Some tracers draw only 63 bits at a time, which must not pass for a rate of a half. So wide
	// has the ids that begin with a set bit, and doubled has all without the top bit of their end.
	wide, doubled draws
}

// draws describes the last eight bytes of some ids.
type draws struct {
	// ids has a bit for each trace, since one may bring many requests.
	ids [32]uint64
	n   int
	// The samplers of Go and Python keep an id that is small as an unsigned number, and
	// Java's as a signed one. These are their shares of the range.
	unsigned, signed extent
}

func (d *draws) add(id uint64) {
	x := float64(id) / (1 << 64)
	if x < handMade || 1-x < handMade {
		return
	}
	if bit := id * 0x9e3779b97f4a7c15 >> 53; d.ids[bit/64]&(1<<(bit%64)) == 0 {
		d.ids[bit/64] |= 1 << (bit % 64)
		d.n++
	}
	y := 2 * min(x, 1-x)
	d.unsigned, d.signed = d.unsigned.with(extent{x, x}), d.signed.with(extent{y, y})
}

// rate returns the share of the range that d and other fill.
func (d *draws) rate(other *draws) Rate {
	n := 0
	for i := range d.ids {
		n += bits.OnesCount64(d.ids[i] | other.ids[i])
	}
	ids := d.unsigned.with(other.unsigned)
	if signed := d.signed.with(other.signed); signed.most < ids.most {
		ids = signed
	}
	if n == 0 || ids.least > ids.most/4 { // as where some bits of an id are fixed
		return unknown
	}
	return Rate{Least: ids.most, Estimate: min(1, ids.most*float64(n+1)/float64(n)), Most: min(1, ids.most*math.Exp(evidence/float64(n)))}
}

type extent struct{ least, most float64 }

func (e extent) with(other extent) extent {
	if e == (extent{}) {
		return other
	} else if other == (extent{}) {
		return e
	}
	return extent{min(e.least, other.least), max(e.most, other.most)}
}

// Count notes n requests, and returns the place of their route.
func (s *Survey) Count(m Mark, unsampled bool, n int64, now symbol.Instant) Route {
	place := s.Place(m.Route)
	if place == 0 {
		return 0
	}
	r := s.routes[place-1]
	b := &r.blocks[0]
	if r.last.Add(blockAge) < now && b.requests+r.blocks[1].requests >= blockSize {
		r.blocks = [2]block{} // a busy route has paused, as for a new release
	}
	if size := max(int64(b.wide.n), int64(b.doubled.n/2), b.served-b.unsampled, b.stated); size >= blockSize || b.requests >= smallBlock && b.began.Add(blockAge) < now {
		r.blocks[1], *b = *b, block{}
	}
	if b.requests == 0 {
		b.began = now
	}
	r.last, b.requests = now, b.requests+n
	switch {
	case m.Served:
		if b.served += n; unsampled {
			b.unsampled += n
		}
	case m.Threshold > 0 && !m.Impossible:
		if b.stated == 0 || m.Threshold < b.lowest {
			b.lowest = m.Threshold
		}
		b.stated += n
	}
	return place
}

// Place returns the place of a route.
func (s *Survey) Place(hash uint32) Route {
	place, known := s.places[hash]
	switch {
	case known || hash == 0:
		return place
	case len(s.routes) == maxRoutes-1:
		return maxRoutes - 1
	case s.places == nil:
		s.places = map[uint32]Route{}
	}
	s.routes = append(s.routes, new(route))
	s.places[hash] = Route(len(s.routes))
	return s.places[hash]
}

// Draw notes the id of a request that no middleware saw. Any may be left out, whatever its id.
func (s *Survey) Draw(place Route, trace [16]byte) {
	if place == 0 {
		return
	}
	b, end := &s.routes[place-1].blocks[0], binary.BigEndian.Uint64(trace[8:])
	if end>>62 != 0b10 { // as in every UUID
		b.doubled.add(end << 1)
	}
	if trace[0] >= 0x80 {
		b.wide.add(end)
	}
}

// Rate is the share of a route's requests that are seen. It is all but sure to be between
// Least and Most.
type Rate struct {
	Least, Estimate, Most float64
	// Stated says that thresholds show the rate.
	Stated bool
}

var whole, unknown = Rate{Least: 1, Estimate: 1, Most: 1}, Rate{Estimate: 1, Most: 1}

// Rates has a rate for each place of a survey.
type Rates []Rate

// Rates returns the rates. With spansAlone, what only a middleware saw counts as not seen.
func (s *Survey) Rates(spansAlone bool, now symbol.Instant) Rates {
	rates := Rates{unknown}
	for _, r := range s.routes {
		rate := unknown
		if now <= r.last.Add(stale) {
			rate = r.rate(spansAlone)
		}
		rates = append(rates, rate)
	}
	return rates
}

func (r *route) rate(spansAlone bool) Rate {
	a, b := &r.blocks[0], &r.blocks[1]
	if served := a.served + b.served; served > 0 {
		if !spansAlone {
			return whole
		}
		return share(served-a.unsampled-b.unsampled, served)
	}
	if stated := a.stated + b.stated; stated > 0 {
		// A service that records all it gets still passes on its caller's threshold, but
		// only for the share of traces that the caller kept.
		kept := 0.0
		for _, each := range r.blocks {
			if each.stated > 0 {
				kept = max(kept, each.lowest.Kept())
			}
		}
		if requests := a.requests + b.requests; share(stated, requests).Least > kept || stated == requests && -float64(stated)*math.Log(kept) > evidence {
			return Rate{Estimate: kept, Most: kept, Stated: true}
		}
	}
	wide, doubled := a.wide.rate(&b.wide), a.doubled.rate(&b.doubled)
	if doubled.Most < 1 && doubled.Most/2 < wide.Most && wide.Least <= doubled.Most/2 {
		wide.Estimate, wide.Most = doubled.Estimate/2, doubled.Most/2
	}
	wide.Least = max(wide.Least, min(doubled.Least/2, wide.Most))
	return wide
}

// share returns the rate of something that happened in k of n requests.
func share(k, n int64) Rate {
	bound := func(count int64, margin float64) float64 {
		root := max(0, math.Sqrt(float64(count))+margin)
		return root * root / float64(n)
	}
	return Rate{
		Least: max(bound(k, -rootMargin), 1-bound(n-k, rootMargin)), Estimate: float64(k) / float64(n),
		Most: min(bound(k, rootMargin), 1-bound(n-k, -rootMargin)),
	}
}

// Thinnest returns the lowest rate among some routes, or among all if they are nil, and
// whether that is surely below one.
func (r Rates) Thinnest(routes *Routes) (thinnest Rate, sampled bool) {
	thinnest = unknown
	for place, rate := range r {
		if rate.Most < thinnest.Most && (routes == nil || routes.Has(Route(place))) {
			thinnest = rate
		}
	}
	return thinnest, thinnest.Most < 1
}

// Unequal returns the lowest and the highest rate among some routes, or among all if they
// are nil, and whether those surely differ. It leaves out the rates that thresholds show,
// which an interval can allow for.
func (r Rates) Unequal(routes *Routes) (low, high Rate, unequal bool) {
	low, high = unknown, unknown
	for place, rate := range r {
		if rate.Stated || routes != nil && !routes.Has(Route(place)) {
			continue
		}
		if rate.Most < low.Most {
			low = rate
		}
		if rate.Least > high.Least {
			high = rate
		}
	}
	return low, high, low.Most < high.Least
}

// SomeSampled reports whether some route's rate is surely below one.
func (r Rates) SomeSampled() bool {
	_, sampled := r.Thinnest(nil)
	return sampled
}
