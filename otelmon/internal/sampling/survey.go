package sampling

import (
	"maps"
	"math"
	"slices"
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
	// Requests that are sampled more fully than the rest of their route make it unequal
	// from one in this many of those that are seen.
	negligible = 32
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
	free   []Route
	swept  symbol.Instant
}

type route struct {
	blocks [2]block // the newer first
	last   symbol.Instant
	// The local sampler chooses the traces that begin here, and callers choose the rest.
	roots, called ids
}

type block struct {
	began symbol.Instant
	// Of its requests, served ones came through a middleware, and unsampled ones of those
	// had no span. stated ones had a threshold, of which lowest kept the most.
	requests, served, unsampled, stated int64
	lowest                              Threshold
	// roots began their traces, and drawn had their ids noted.
	roots, drawn int64
}

// Count notes n requests, and returns the place of their route.
func (s *Survey) Count(m Mark, unsampled bool, n int64, now symbol.Instant) Route {
	if len(s.routes) == maxRoutes-1 && s.swept.Add(blockAge) < now {
		s.sweep(now)
	}
	place := s.Place(m.Route)
	if place == 0 {
		return 0
	}
	r := s.routes[place-1]
	b := &r.blocks[0]
	if r.last.Add(blockAge) < now && b.requests+r.blocks[1].requests >= blockSize {
		*r = route{} // a busy route has paused, as for a new release
	}
	if size := max(b.drawn/2, b.served-b.unsampled, b.stated); size >= blockSize || b.requests >= smallBlock && b.began.Add(blockAge) < now {
		r.blocks[1], *b = *b, block{}
	}
	if b.requests == 0 {
		b.began = now
	}
	r.last, b.requests = now, b.requests+n
	if m.Root {
		b.roots += n
	}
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

// sweep frees the places of stale routes. A row that has had such a route is then taken to have
// its successor too, which can only take a verdict away.
func (s *Survey) sweep(now symbol.Instant) {
	s.swept = now
	maps.DeleteFunc(s.places, func(_ uint32, place Route) bool {
		r := s.routes[place-1]
		if place == maxRoutes-1 || r.last.Add(stale) >= now {
			return false
		}
		*r, s.free = route{}, append(s.free, place)
		return true
	})
}

// Copy returns a survey that shares nothing with s.
func (s *Survey) Copy() Survey {
	c := Survey{places: maps.Clone(s.places), free: slices.Clone(s.free), swept: s.swept}
	for _, r := range s.routes {
		c.routes = append(c.routes, new(*r))
	}
	return c
}

// Place returns the place of a route.
func (s *Survey) Place(hash uint32) Route {
	place, known := s.places[hash]
	switch {
	case known || hash == 0:
		return place
	case len(s.free) > 0:
		s.places[hash], s.free = s.free[0], s.free[1:]
		return s.places[hash]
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
func (s *Survey) Draw(m Mark, trace [16]byte) {
	place := s.Place(m.Route)
	if place == 0 {
		return
	}
	r := s.routes[place-1]
	if r.blocks[0].drawn++; m.Root {
		r.roots.add(trace, r.last)
	} else {
		r.called.add(trace, r.last)
	}
}

// Rate is the share of a route's requests that are seen. It is all but sure to be between
// Least and Most. Where some of them are sampled more fully than others, Least is about those,
// and so it may be above Most.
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
			rate = r.rate(spansAlone, now)
		}
		rates = append(rates, rate)
	}
	return rates
}

func (r *route) rate(spansAlone bool, now symbol.Instant) Rate {
	a, b := &r.blocks[0], &r.blocks[1]
	if served := a.served + b.served; served > 0 {
		if !spansAlone {
			return whole
		}
		return share(served-a.unsampled-b.unsampled, served)
	}
	if rate := r.statedRate(); rate.Stated {
		return rate
	}
	requests, roots := a.requests+b.requests, a.roots+b.roots
	thin, full, fuller := r.roots.rate(now), r.called.rate(now), requests-roots
	if full.Most < thin.Most || full.Most == thin.Most && fuller > roots {
		thin, full, fuller = full, thin, roots
	}
	if negligible*fuller >= requests {
		thin.Least = max(thin.Least, full.Least)
	}
	return thin
}

// statedRate returns the rate that thresholds show, if they do.
func (r *route) statedRate() Rate {
	stated, requests := r.stated()
	if stated == 0 {
		return unknown
	}
	// A service that records all it gets still passes on its caller's threshold, but
	// only for the share of traces that the caller kept.
	kept := r.lowest().Kept()
	if share(stated, requests).Least > kept || stated == requests && -float64(stated)*math.Log(kept) > evidence {
		return Rate{Estimate: kept, Most: kept, Stated: true}
	}
	return unknown
}

// stated returns how many of how many requests had a threshold above zero.
func (r *route) stated() (stated, requests int64) {
	return r.blocks[0].stated + r.blocks[1].stated, r.blocks[0].requests + r.blocks[1].requests
}

// lowest returns the lowest threshold above zero, if there is one.
func (r *route) lowest() (lowest Threshold) {
	for _, b := range r.blocks {
		if b.stated > 0 && (lowest == 0 || b.lowest < lowest) {
			lowest = b.lowest
		}
	}
	return lowest
}

// ByOutcome returns the largest threshold that a route has for some requests while it keeps all
// of others, as under a tail sampler. It is zero if there is none.
func (s *Survey) ByOutcome(now symbol.Instant) (largest Threshold) {
	keepsSome := func(hash uint32) bool {
		place := s.places[hash]
		if place == 0 {
			return false
		}
		stated, requests := s.routes[place-1].stated()
		return negligible*(requests-stated) >= requests
	}
	for hash, place := range s.places {
		if r := s.routes[place-1]; now <= r.last.Add(stale) && r.statedRate().Stated && (keepsSome(hash) || keepsSome(hash^FailedRoute)) {
			largest = max(largest, r.lowest())
		}
	}
	return largest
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
	high.Estimate = max(high.Estimate, high.Least)
	return low, high, low.Most < high.Least
}

// SomeSampled reports whether some route's rate is surely below one.
func (r Rates) SomeSampled() bool {
	_, sampled := r.Thinnest(nil)
	return sampled
}
