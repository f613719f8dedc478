package bounds

import (
	"math"
	"slices"
)

// mass is n amounts of one size.
type mass struct{ x, n float64 }

// meanEvidence is the case against a mean m of n amounts x, for bets t of one sign:
//
//	M(m) = Σ weight · Π(1 + t·x) / (1 + t·m)^n.
//
// With m the mean of the trials' own means, each summand is at most a martingale that starts
// at 1, since log(1 + t·m) is concave in m. Positive bets are against m being too low, and
// negative ones, down to -1/cap, against its being too high.
type meanEvidence struct {
	n    float64
	bets []meanBet
}

type meanBet struct {
	t   float64
	log float64 // of weight · Π(1 + t·x)
}

func (e *meanEvidence) bet(t, logWeight float64, amounts []mass, effect float64) {
	log := 0.0
	for _, a := range amounts {
		log += a.n * math.Log1p(t*a.x)
	}
	e.bets = append(e.bets, meanBet{t, logWeight + log/effect})
}

// rejects reports whether log M(m) reaches height.
func (e *meanEvidence) rejects(m, height float64) bool {
	const negligible = -16 // leaving a bet out only lowers M
	sum := 0.0
	for _, b := range e.bets {
		if log := b.log - e.n*math.Log1p(b.t*m) - height; log > negligible {
			if sum += math.Exp(log); sum >= 1 {
				return true
			}
		}
	}
	return false
}

// edge bisects from the outer end of the range, and returns that or a rejected mean.
func (e *meanEvidence) edge(outer, inner, height float64) float64 {
	centre := inner
	for range 80 {
		middle := outer + (inner-outer)/2
		if e.rejects(middle, height) {
			outer = middle
		} else {
			inner = middle
		}
		if math.Abs(outer-inner) <= 1e-4*math.Abs(outer-centre) {
			break
		}
	}
	return outer
}

// boundMean gives each end half of delta.
func (a *Amounts) boundMean(n, effect float64, upperBets []rung, delta float64) span {
	bounds, height := span{0, a.ceiling()}, math.Log(2/delta)
	if len(a.Bins) == 0 {
		return bounds
	}
	// The bets for the lower end are powers of two, in units of the cap if there is one.
	scale, first, last := 1.0, -40, 23
	if a.Cap > 0 {
		scale, first, last = a.Cap, -14, 17
	}
	least := a.spread(Unfinished)
	slices.Reverse(least)
	least = without(least, float64(a.Doubted)) // they are 0, as are all that are not listed
	e := meanEvidence{n: n / effect}
	for k := first; k <= last; k++ {
		e.bet(math.Ldexp(1/scale, k), -math.Log(float64(last-first+1)), least, effect)
	}
	bounds.lo = e.edge(0, total(least).x/n, height)
	if a.Cap == 0 {
		return bounds // one amount in a billion can carry any mean
	}

	most := without(a.spread(Exact), float64(a.Doubted))
	most = append(most, mass{a.Cap, n - total(most).n})
	e.bets = e.bets[:0]
	for _, r := range upperBets {
		e.bet(r.down/a.Cap, r.logWeight, most, effect)
	}
	bounds.hi = e.edge(a.Cap, total(most).x/n, height)
	return bounds
}

// spread moves the amounts of the bins up to an extent to the edges, in rising order, and
// keeps each bin's count and sum. As log(1 + t·x) is concave, that only lowers the evidence.
func (a *Amounts) spread(upTo Extent) (amounts []mass) {
	add := func(x, n float64) {
		i := len(amounts)
		for i > 0 && amounts[i-1].x > x {
			i--
		}
		if i > 0 && amounts[i-1].x == x {
			amounts[i-1].n += n
		} else if n > 0 {
			amounts = slices.Insert(amounts, i, mass{x, n})
		}
	}
	for _, b := range a.Bins {
		switch n := float64(b.N); {
		case b.Extent > upTo:
		case b.Extent != Exact || b.Low >= a.ceiling() || b.High == 0 || math.IsInf(b.High, 1):
			add(min(b.Low, a.ceiling()), n)
		default:
			high := span{0, n}.clamp((b.Sum - n*b.Low) / (b.High - b.Low))
			add(b.Low, n-high)
			add(b.High, high)
		}
	}
	return amounts
}

// without leaves out the first n amounts.
func without(amounts []mass, n float64) []mass {
	for len(amounts) > 0 && amounts[0].n <= n {
		n, amounts = n-amounts[0].n, amounts[1:]
	}
	if len(amounts) > 0 {
		amounts[0].n -= n
	}
	return amounts
}

// total returns the sum of the amounts, and their number.
func total(amounts []mass) (sum mass) {
	for _, a := range amounts {
		sum = mass{sum.x + a.x*a.n, sum.n + a.n}
	}
	return sum
}
