package markov

import "slices"

// The design effect needs, for s successes in n trials of each sequence, the
// sums of s², s·n and n². Each is a sum over pairs of trials. A trial paired
// with itself follows from the counts, and the other pairs are added when the
// second of them settles. A window must hold just the pairs of which it holds
// both trials, so there a sequence remembers its trials by bucket, and a pair
// is filed under both its buckets.

// maxCluster is how many trials of a term count as one sequence. The next then
// begins another, so that the sums grow no faster than 2^20 a trial.
const maxCluster = 1 << 20

// run is the settled trials of one slot in one bucket of a scope.
type run struct {
	owner  uint32 // slot and scope; a sequence's runs are sorted by it, then by bucket
	s, n   int32
	bucket int64
}

func ownerOf(slot uint32, scope int) uint32 { return slot<<8 | uint32(scope) }

// find returns where the runs of an owner are, or would be.
func (s *Sequence) find(owner uint32) (from, to int) {
	for to = len(s.past); from < to; {
		if middle := int(uint(from+to) / 2); s.past[middle].owner < owner {
			from = middle + 1
		} else {
			to = middle
		}
	}
	for to < len(s.past) && s.past[to].owner == owner {
		to++
	}
	return from, to
}

func (s *Sequence) runs(slot uint32, scope int) []run {
	from, to := s.find(ownerOf(slot, scope))
	return s.past[from:to]
}

// remember pairs a trial that has just given x, 1 or 0, with the earlier ones of
// its term and its partners, and adds it to them.
func (s *Sequence) remember(t *Tally, term *term, slot uint32, tick int64, x int32) {
	now := run{s: x, n: 1}
	for _, scope := range term.scopes {
		now.owner, now.bucket = ownerOf(slot, scope), s.program.scopes[scope].bucket(tick)
		if len(s.past) == 0 {
			s.past = append(s.past, now)
			continue
		}
		for _, partner := range term.partners {
			t.pair(now, s.runs(partner, scope), tick)
		}
		from, to := s.find(now.owner)
		if scope == 0 && from < to && s.past[from].n == maxCluster {
			end, _ := s.find(ownerOf(slot+1, 0))
			s.past, to = slices.Delete(s.past, from, end), from
		}
		t.pair(now, s.past[from:to], tick)
		s.extend(now, from, to)
	}
}

// extend adds a trial to the runs of its owner, and drops those that can share
// no window with it.
func (s *Sequence) extend(now run, from, to int) {
	if from < to && s.past[to-1].bucket >= now.bucket {
		s.past[to-1].s += now.s
		s.past[to-1].n++
		return
	}
	stale := from
	for stale < to && now.bucket-s.past[stale].bucket > windowBuckets {
		stale++
	}
	s.past = slices.Insert(s.past, to, now)
	if stale > from {
		s.past = slices.Delete(s.past, from, stale)
	}
}

// pair counts the pairs that a trial makes with earlier runs in its scope.
func (t *Tally) pair(now run, earlier []run, tick int64) {
	scope := int(now.owner & 0xff)
	for _, r := range earlier {
		at, lag := tick, now.bucket-r.bucket
		if lag < 0 { // the partner's trials opened later, and settled sooner
			at, lag = r.bucket*t.program.scopes[scope].ticks, -lag
		}
		if lag > windowBuckets {
			continue
		}
		x, s, n := int64(now.s), int64(r.s), int64(r.n)
		a, b := now.owner>>8, r.owner>>8
		if a <= b {
			t.cell(pairKey(a, b, scope, lag), at).add(pairSums(x, s, n, a == b))
		} else {
			t.cell(pairKey(b, a, scope, lag), at).add(vector{sumSS: x * s, sumSN: s, sumNS: x * n, sumNN: n})
		}
	}
}

// pairSums returns the sums over the pairs of a trial with result x and n
// others with s successes, in both orders if they are of one term.
func pairSums(x, s, n int64, bothOrders bool) vector {
	if bothOrders {
		return vector{sumSS: 2 * x * s, sumSN: x*n + s, sumNS: x*n + s, sumNN: 2 * n}
	}
	return vector{sumSS: x * s, sumSN: x * n, sumNS: s, sumNN: n}
}
