package count

import (
	"math"
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// The design effect needs, for s successes in n trials of each sequence, the sums of s²,
// s·n and n². Each is a sum over pairs of trials. A trial paired with itself follows from
// the counts, so only a sequence with several trials adds anything. Its pairs are filed
// whole, in the bucket of its newest trial.

// sums adds up x·y, x, y and 1 over the pairs of different trials in one sequence, whose
// results are x and y, each 0 or 1.
type sums struct {
	ss, sn, ns, nn int64
	// filed counts the trials of the sequences whose pairs are here, and opened those of
	// their kind that opened here. The two differ where sequences cross an edge.
	filed, opened int64
	largest       int64 // the most trials in one sequence
}

func (a sums) plus(b sums) sums {
	return sums{a.ss + b.ss, a.sn + b.sn, a.ns + b.ns, a.nn + b.nn, a.filed + b.filed, a.opened + b.opened, max(a.largest, b.largest)}
}

func (a sums) times(n int64) sums {
	return sums{a.ss * n, a.sn * n, a.ns * n, a.nn * n, a.filed * n, a.opened * n, 0}
}

// scaled returns a share of the pairs.
func (a sums) scaled(share float64) sums {
	if share != 1 {
		part := func(n int64) int64 { return int64(math.Round(share * float64(n))) }
		a.ss, a.sn, a.ns, a.nn = part(a.ss), part(a.sn), part(a.ns), part(a.nn)
	}
	return a
}

// shares tells how much of the sequences that are filed from a time on lies in a
// stretch: inside is the share of their trials that opened after its start, and before
// the share of those that opened before its cut.
func (r *record) shares(s stretch) (all sums, inside, before float64) {
	all, inside, before = r.sums.sum(s.from, s.end), 1, 1
	if all.opened < all.filed {
		inside = float64(all.opened) / float64(all.filed)
	}
	if s.cut < s.end && all.opened > 0 {
		before = float64(r.sums.sum(s.from, s.cut).opened) / float64(all.opened)
	}
	return all, inside, before
}

// maxCluster is how many trials of a term count as one sequence. The next then
// begins another, so that the sums grow no faster than 2^20 a trial.
const maxCluster = 1 << 20

// cluster is the settled trials of one row in a sequence.
type cluster struct {
	row    *row
	newest symbol.Instant
	s, n   int32
	value  symbol.ID // as in trial
}

func (c cluster) pairs() sums {
	s, n := int64(c.s), int64(c.n)
	if n < 2 {
		return sums{}
	}
	return sums{ss: s*s - s, sn: s*n - s, ns: s*n - s, nn: n*n - n, filed: n}
}

// pair keeps the sums over the trials of two terms whose evidence is multiplied.
type pair struct {
	a, b    *term
	row     *row
	edition Edition
}

func newPair(a, b *term) *pair {
	if a.text > b.text {
		a, b = b, a
	}
	p := &pair{a: a, b: b, row: &row{monitor: a.monitor}}
	a.pairs, b.pairs, a.remembered, b.remembered = append(a.pairs, p), append(b.pairs, p), true, true
	return p
}

// remember adds a trial that has just settled to its cluster, and files that anew.
func (s *Sequence) remember(tr *trial, success bool) {
	i := slices.IndexFunc(s.past, func(c cluster) bool { return c.row == tr.row && (c.row != c.row.term.unjudged || c.value == tr.value) })
	if i < 0 {
		i, s.past = len(s.past), append(s.past, cluster{})
	}
	c := &s.past[i]
	if c.n == 0 || c.n == maxCluster {
		*c = cluster{row: tr.row, newest: tr.seen, value: tr.value}
	}
	was := *c
	if c.n, c.newest = c.n+1, max(c.newest, tr.seen); success {
		c.s++
	}
	r := tr.row.current()
	if c.n > 1 {
		gone, come := was.pairs().times(-s.Times), c.pairs().times(s.Times)
		if come.opened, come.largest = s.Times, int64(c.n); c.n == 2 {
			gone.opened = s.Times // the first trial has become one of several
		}
		r.refile(s.Stratum, was.newest, gone, c.newest, come)
	}
	for _, p := range r.term.pairs {
		j := slices.IndexFunc(s.past, func(c cluster) bool { return c.row != r && (c.row == p.a.plain || c.row == p.b.plain) })
		if j >= 0 && r != r.term.unjudged && p.edition <= s.Edition {
			other := s.past[j]
			p.row.refile(s.Stratum, max(was.newest, other.newest), p.products(was, other).times(-s.Times),
				max(c.newest, other.newest), p.products(*c, other).times(s.Times))
		}
	}
}

func (p *pair) products(a, b cluster) sums {
	if a.row != p.a.plain {
		a, b = b, a
	}
	sa, na, sb, nb := int64(a.s), int64(a.n), int64(b.s), int64(b.n)
	return sums{ss: sa * sb, sn: sa * nb, ns: na * sb, nn: na * nb}
}

// refile takes a sequence's pairs from where they were, and files its new ones.
func (r *row) refile(st Stratum, was symbol.Instant, gone sums, now symbol.Instant, come sums) {
	s, tl := &r.record(st).sums, &r.monitor.timeline
	s.add(was, tl, gone)
	s.add(now, tl, come)
	if r.uses(st) {
		r.totalSums = r.totalSums.plus(gone).plus(come)
	}
}
