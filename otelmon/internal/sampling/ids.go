package sampling

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

const (
	// Ids below 2^-octaves of their range were made by hand. The rest are counted in bins.
	octaves, binsPerOctave = 20, 4
	handMade               = 1.0 / (1 << octaves)
	// A sampled caller among many others shows only in this many ids.
	longBlock = 32 * blockSize
)

// ids describes the latest trace ids of one origin, in two blocks with the newer first.
type ids struct {
	// Some tracers draw only 63 bits at a time, which must not pass for a rate of a half. So wide
	// has the ids that begin with a set bit, and doubled has all without the top bit of their end.
	wide, doubled [2]draws
	// past has the wide ids before those, in two long blocks, for as long as the latest agree with it.
	past        [2]draws
	began, last symbol.Instant
}

func (s *ids) add(trace [16]byte, now symbol.Instant) {
	size := max(s.wide[0].n, s.doubled[0].n/2)
	if s.last.Add(stale) < now {
		*s, size = ids{}, 0
	}
	if size >= blockSize || size >= smallBlock/2 && s.began.Add(blockAge) < now {
		s.retire()
		s.wide, s.doubled, size = [2]draws{1: s.wide[0]}, [2]draws{1: s.doubled[0]}, 0
	}
	if s.last = now; size == 0 {
		s.began = now
	}
	end := binary.BigEndian.Uint64(trace[8:])
	if end>>62 != 0b10 { // as in every UUID
		s.doubled[0].add(end << 1)
	}
	if trace[0] >= 0x80 {
		s.wide[0].add(end)
	}
}

// retire moves the older block to the past.
func (s *ids) retire() {
	if latest := s.wide[0].with(&s.wide[1]); !s.wide[0].agrees(s.history(&latest)) {
		s.past = [2]draws{}
		return
	}
	if s.past[0].unsigned.n >= longBlock {
		s.past = [2]draws{1: s.past[0]}
	}
	s.past[0] = s.past[0].with(&s.wide[1])
}

// history returns the latest ids together with the past ones.
func (s *ids) history(latest *draws) *draws {
	all := latest.with(&s.past[0])
	all = all.with(&s.past[1])
	return &all
}

func (s *ids) rate(now symbol.Instant) Rate {
	if s.last.Add(stale) < now || s.wide[0].n+s.doubled[0].n == 0 && s.wide[1].n+s.doubled[1].n == 0 {
		return unknown
	}
	all, allDoubled := s.wide[0].with(&s.wide[1]), s.doubled[0].with(&s.doubled[1])
	if rate, mixed := all.mixedRate(); mixed {
		return rate
	}
	if history := s.history(&all); all.agrees(history) {
		if rate, mixed := history.mixedRate(); mixed {
			return rate
		}
	}
	wide, doubled := all.rate(), allDoubled.rate()
	if doubled.Most < 1 && doubled.Most/2 < wide.Most && wide.Least <= doubled.Most/2 {
		wide.Estimate, wide.Most = doubled.Estimate/2, doubled.Most/2
	}
	wide.Least = max(wide.Least, min(doubled.Least/2, wide.Most))
	return wide
}

// draws describes the last eight bytes of some ids.
type draws struct {
	// seen has a bit for each trace, since one may bring many requests.
	seen [32]uint64
	n    int
	// The samplers of Go and Python keep an id that is small as an unsigned number, and
	// Java's as a signed one. These are their shares of the range.
	unsigned, signed spread
}

func (d *draws) add(id uint64) {
	x, bit := float64(id)/(1<<64), id*0x9e3779b97f4a7c15>>53
	if x < handMade || 1-x < handMade || d.seen[bit/64]&(1<<(bit%64)) != 0 {
		return
	}
	d.seen[bit/64] |= 1 << (bit % 64)
	d.n++
	d.unsigned.add(x)
	d.signed.add(2 * min(x, 1-x))
}

func (d *draws) with(other *draws) draws {
	sum := draws{unsigned: d.unsigned, signed: d.signed}
	for i := range d.seen {
		sum.n += bits.OnesCount64(d.seen[i] | other.seen[i])
	}
	sum.unsigned.merge(&other.unsigned)
	sum.signed.merge(&other.signed)
	return sum
}

// rate returns the share of the range that the ids fill.
func (d *draws) rate() Rate {
	s, n := &d.unsigned, float64(d.n)
	if d.signed.most < s.most {
		s = &d.signed
	}
	if n == 0 || s.least > s.most/4 { // as where some bits of an id are fixed
		return unknown
	}
	return Rate{Least: s.most, Estimate: min(1, s.most*(n+1)/n), Most: min(1, s.most*math.Exp(evidence/n))}
}

// mixedRate returns the rate if the ids crowd below some value and yet do not end there, as when
// a ratio sampler chose some of them and something else the rest.
func (d *draws) mixedRate() (rate Rate, mixed bool) {
	s := &d.unsigned
	if d.signed.crowd(1).evidence > s.crowd(1).evidence {
		s = &d.signed
	}
	c := s.crowd(s.most)
	if c.evidence <= evidence {
		return Rate{}, false
	}
	rate = Rate{Least: c.edge / 2, Estimate: c.edge, Most: min((1+c.edge)/2, c.edge*math.Exp(math.Ln2/binsPerOctave+evidence/c.below))}
	if negligible*(s.n-c.below) >= s.n {
		if d.signed.most < s.most/2 { // the rest are Java's negative ids
			return Rate{}, false
		}
		rate.Least = s.most
	}
	return rate, true
}

// agrees reports whether the ids crowd as much as some others, which include them, as far as chance lets one tell.
func (d *draws) agrees(others *draws) bool {
	return d.unsigned.agrees(&others.unsigned) && d.signed.agrees(&others.signed)
}

// spread is how some numbers in (0, 1] are distributed.
type spread struct {
	least, most, n float64
	bins           [octaves*binsPerOctave + 1]uint16 // the largest numbers first
}

func (s *spread) add(x float64) {
	if s.n == 0 || x < s.least {
		s.least = x
	}
	s.most, s.n = max(s.most, x), s.n+1
	s.bins[int(-binsPerOctave*math.Log2(x))]++
}

func (s *spread) merge(other *spread) {
	if s.n == 0 || other.n > 0 && other.least < s.least {
		s.least = other.least
	}
	s.most, s.n = max(s.most, other.most), s.n+other.n
	for i, n := range other.bins {
		s.bins[i] += n
	}
}

func (s *spread) agrees(others *spread) bool {
	var mine, theirs float64
	for i := len(s.bins) - 1; i > 0; i-- {
		mine, theirs = mine+float64(s.bins[i]), theirs+float64(others.bins[i])
		if share := theirs / others.n; others.bins[i] > 0 && max(s.excess(mine, share), s.excess(s.n-mine, 1-share)) > evidence/2 {
			return false
		}
	}
	return true
}

// crowd says that more numbers are below an edge than if all were uniform, with the
// log-likelihood ratio as its evidence.
type crowd struct{ edge, below, evidence float64 }

// crowd returns the strongest sign that the numbers are not uniform up to top.
func (s *spread) crowd(top float64) (best crowd) {
	var below [len(s.bins) + 2*binsPerOctave]float64
	for i := len(s.bins) - 1; i > 0; i-- {
		if below[i] = below[i+1] + float64(s.bins[i]); s.bins[i] == 0 {
			continue
		}
		k, half, quarter := below[i], below[i+binsPerOctave], below[i+2*binsPerOctave]
		edge := math.Exp2(-float64(i) / binsPerOctave)
		share := edge / top
		// A sampler's ids fill the range below its rate, while those with fixed bits gather in a
		// part. So the upper half and each of the lower quarters must have more than its share too.
		fills := func(k float64) bool { return k > s.n*share/4 && (share > 0.4 || s.excess(k, share/4) > evidence/8) }
		even := 8*min(quarter, half-quarter) >= k && fills(quarter) && fills(half-quarter) && k-half > s.n*share/2
		if ratio := s.excess(k, share); ratio > best.evidence && even {
			best = crowd{edge, k, ratio}
		}
	}
	return best
}

// excess returns the log-likelihood ratio by which k of the numbers are more than a share.
func (s *spread) excess(k, share float64) float64 {
	if k <= s.n*share {
		return 0
	}
	return k*math.Log(k/s.n/share) + (s.n-k)*math.Log(max(1, s.n-k)/s.n/(1-share))
}
