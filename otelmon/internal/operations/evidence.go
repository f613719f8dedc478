package operations

import "math"

// An allowance is how far the rate of an answer may rise and be normal: its odds
// by a factor, and in any case up to a floor.
type allowance struct{ factor, floor float64 }

func (a allowance) limit(rate float64) float64 {
	return max(a.floor, scaleOdds(rate, a.factor))
}

func scaleOdds(p, factor float64) float64 { return p * factor / (1 - p + p*factor) }

// likelihood is the log probability of a count's answers at a rate.
func (c count) likelihood(rate float64) (sum float64) {
	if c.Yes > 0 {
		sum += c.Yes * math.Log(rate)
	}
	if c.Of > c.Yes {
		sum += (c.Of - c.Yes) * math.Log1p(-rate)
	}
	return sum
}

// mixture is the log probability of a count's answers under a fixed prior on the
// rate. Half of it is on never, and the rest is Jeffreys's.
func (c count) mixture() float64 {
	lgamma := func(x float64) float64 { v, _ := math.Lgamma(x); return v }
	jeffreys := lgamma(c.Yes+0.5) + lgamma(c.Of-c.Yes+0.5) - lgamma(c.Of+1) - math.Log(math.Pi)
	if c.Yes == 0 {
		return math.Log1p(math.Exp(jeffreys)) - math.Ln2
	}
	return jeffreys - math.Ln2
}

// gain is the log likelihood ratio of a count's own rate to a lower one, or 0.
func (c count) gain(rate float64) float64 {
	if c.rate() <= rate {
		return 0
	}
	return c.likelihood(c.rate()) - c.likelihood(rate)
}

// evidence returns, in nats, the evidence that the rate behind now is above what
// the rate behind before allows.
//
// At the true rate p, the mixture of before over its likelihood has a mean of 1,
// and the like ratio of now, at the limit of p, is a supermartingale. So their
// product ever reaches e^h with probability at most e^−h. As p is unknown, this
// is the least product over all p: the reference's sampling error is paid for by
// the same budget as the test.
func evidence(before, now count, a allowance) float64 {
	if before.Of == 0 || now.rate() <= a.limit(before.rate()) {
		return 0
	}
	// Under the factor, the likelihood is greatest where the expected yeses are
	// those seen. That is a quadratic equation in the odds.
	yes, f := before.Yes+now.Yes, a.factor
	qa, qb := f*(before.Of+now.Of-yes), before.Of+f*now.Of-yes*(1+f)
	odds := 2 * yes / (qb + math.Sqrt(qb*qb+4*qa*yes))
	p := odds / (1 + odds)
	best := before.likelihood(p) + now.likelihood(scaleOdds(p, f))
	if a.floor > scaleOdds(before.rate(), f) {
		best = max(best, before.likelihood(before.rate())+now.likelihood(a.floor))
	}
	return max(0, before.mixture()+now.opposite().mixture()-best)
}

// burstDivisor is by how much evidence shrinks if answers clump. In bursts of a
// mean length r the clumping is 2(r−1), and one of L traces has a chance of
// about e^(−L/r). So a yes, worth ln(1/limit), must count for less than 1/r.
func burstDivisor(clumping, limit float64) float64 {
	return 1 + clumping*max(1, -0.75*math.Log(limit))
}

// questionsEach bounds the tests of one position: those of two times, those of
// its caller's calls of it in both directions, and seven more.
const questionsEach = 2*timeLevels + 2*len(callLevels) + 7

// bar is the evidence that raises an alarm at the position with the given index,
// in a run that began with its start-th trace. Over all positions, tests and
// starts, the chances e^−bar add up to at most the budget:
//
//	Σ 1/(index+1+a) ≤ ln(1 + maxPositions/a)    Σ 1/(u ln²u) ≤ 1/ln b, for u = start+b
func bar(budget float64, index int, start int64) float64 {
	const a, b = 32, 8
	u := float64(start + b)
	positions := float64(index+1+a) * math.Log(1+maxPositions/a)
	starts := u * math.Log(u) * math.Log(u) / math.Log(b)
	return math.Log(positions * float64(questionsEach) * starts / budget)
}
