package bounds

import (
	"math"
	"slices"
)

// rung is one bet of the mixture: that the odds of success are not those of
// the candidate, but e^rate times as high or as low.
type rung struct {
	rate      float64
	logWeight float64
	up, down  float64 // e^rate - 1 and e^-rate - 1
}

// ladder has the rates 4, 2, 1, 1/2, …. The rate that tells best after n
// trials is near 3.5/√(n·p·(1-p)), so the weights favour variances from 50 to
// a million, and the last rung serves 10¹³. They do not depend on the candidate,
// which is what keeps the bound true when the probability drifts.
var ladder = newLadder(4, 2, []float64{3, 4, 5, 9, 10, 10, 10, 10, 10, 10, 7, 3.5, 2, 1.3, 1, .8, .7, .6, .5, .4, .4, .4, .4})

// yearlyLadder has the rates 8·2^(-k/2) with equal weights. Beside a δ of 10⁻⁶ or less
// the weights cost little, and a rate that fits saves much.
var yearlyLadder = newLadder(8, math.Sqrt2, slices.Repeat([]float64{1}, 32))

func newLadder(top, ratio float64, weights []float64) []rung {
	total := 0.0
	for _, w := range weights {
		total += w
	}
	rungs := make([]rung, len(weights))
	for k, w := range weights {
		rate := top / math.Pow(ratio, float64(k))
		rungs[k] = rung{rate, math.Log(w / total), math.Expm1(rate), math.Expm1(-rate)}
	}
	return rungs
}

// abstention is the weight of not betting at all, which a term gets when it is
// multiplied with others. It limits what one term can cost the product.
const abstention = 0.1

// maxTrials is the count beyond which trials are scaled down, which only widens
// an interval, to keep the exponents accurate.
const maxTrials = 1e15

// evidence is the case against a term's probability being as high as a
// candidate p (side +1), or as low (side -1), after s successes in n trials:
//
//	M(p) = idle + (1-idle) · Σ weight · e^(λs) / (1 - p + p·e^λ)^n,  λ = -side·rate.
//
// With p the mean of the trials' own probabilities, each summand is at most a
// martingale that starts at 1, since log(1 - p + p·e^λ) is concave in p. By
// Ville's inequality M ever reaches 1/δ with probability at most δ.
//
// The methods take x = side·p, in which log M is increasing and convex, so each
// tangent lies below it and gives an outer bound.
type evidence struct {
	side float64
	s, n float64
	idle float64
	bets []rung
}

// newEvidence divides the counts by effect, and ends the open trials in the way
// that weakens every bet the most.
func newEvidence(c Counts, side, effect, idle float64) evidence {
	s := float64(c.Successes)
	n := s + float64(c.Failures) + float64(c.Open)
	if side > 0 {
		s += float64(c.Open)
	}
	effect = max(effect, n/maxTrials)
	return evidence{side, s / effect, n / effect, idle, ladder}
}

// domain returns the values that x can take.
func (e evidence) domain() span { return unit.mul(point(e.side)) }

// tangent is a line that lies nowhere above log M.
type tangent struct{ x, height, slope float64 }

// reach returns where the line has a given height.
func (t tangent) reach(height float64) float64 { return t.x + (height-t.height)/t.slope }

func (e evidence) tangent(x float64) tangent {
	const negligible = 16 // leaving a bet out only lowers M
	p := math.Abs(x)
	var logs, slopes [32]float64
	top, used := math.Inf(-1), 0
	for k := len(e.bets) - 1; k >= 0; k-- {
		r := &e.bets[k]
		change := r.up
		if e.side > 0 {
			change = r.down
		}
		log := r.logWeight - e.side*r.rate*e.s - e.n*math.Log1p(p*change)
		if log < top-negligible {
			break // the exponent is concave in the rate
		}
		logs[used], slopes[used] = log, e.n*math.Abs(change)/(1+p*change)
		top = max(top, log)
		used++
	}
	sum, slope := 0.0, 0.0
	if e.idle > 0 {
		top = max(top, 0)
		sum = e.idle * math.Exp(-top)
	}
	for k, log := range logs[:used] {
		if log > top-negligible {
			share := (1 - e.idle) * math.Exp(log-top)
			sum += share
			slope += share * slopes[k]
		}
	}
	return tangent{x, top + math.Log(sum), slope / sum}
}

// edge returns an x beyond which log M exceeds height. Newton's method gives
// such an x at every step, so stopping early is safe.
func (e evidence) edge(height float64) float64 {
	domain := e.domain()
	if e.n == 0 {
		return domain.hi
	}
	// Start at the end of Wilson's score interval.
	z2 := 2 * (height + 2)
	x := domain.clamp((e.side*(e.s+z2/2) + math.Sqrt(z2*(e.s*(e.n-e.s)/e.n+z2/4))) / (e.n + z2))
	for range 40 {
		t := e.tangent(x)
		if !(t.slope > 0) {
			return domain.hi
		}
		x = domain.clamp(t.reach(height))
		if x == t.x || math.Abs(t.height-height) < 0.02 {
			break
		}
	}
	return domain.clamp(outward(x))
}

// outward moves x up by more than the rounding error behind it.
func outward(x float64) float64 { return x + 1e-15*math.Abs(x) }

// curve is a convex, piecewise linear function that lies nowhere above log M.
type curve struct {
	side     float64
	floor    float64
	tangents []tangent
}

// curve follows log M inwards from an edge, about half a standard error at a time.
func (e evidence) curve(edge float64) curve {
	const maxTangents = 20
	c := curve{side: e.side, floor: math.Log(e.idle), tangents: make([]tangent, 0, maxTangents)}
	if e.n == 0 {
		c.floor = 0
	}
	for x := edge; len(c.tangents) < maxTangents; {
		t := e.tangent(x)
		if !(t.slope > 0) {
			break
		}
		c.tangents = append(c.tangents, t)
		above := t.height - c.floor
		x = e.domain().clamp(t.reach(t.height - min(0.55*math.Sqrt(above), 0.4*above)))
		if above < 0.3 || x == t.x {
			break
		}
	}
	return c
}

// least returns the lowest height of the curve over candidates p.
func (c *curve) least(p span) float64 {
	x := p.lo
	if c.side < 0 {
		x = -p.hi
	}
	height := c.floor
	for _, t := range c.tangents {
		if h := t.height + t.slope*(x-t.x); h > height {
			height = h
		}
	}
	return height
}

// below returns the part of p in which the curve is at most height.
func (c *curve) below(p span, height float64) span {
	x := math.Inf(1)
	for _, t := range c.tangents {
		if r := t.reach(height); r < x {
			x = r
		}
	}
	if c.side < 0 {
		return span{p.clamp(-outward(x)), p.hi}
	}
	return span{p.lo, p.clamp(outward(x))}
}
