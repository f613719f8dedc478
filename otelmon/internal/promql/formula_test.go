package promql

import (
	"math"
	"time"
)

// This file has the rules' formulas in Go, for simulations.
// TestRulesComputeTheFormula holds the two together.

// tally is a term's counts in a window.
type tally struct{ s, f, ss, sn, nn, lost, overdue, doubted, early, tilt float64 }

// add counts a sequence with s successes in n trials.
func (c *tally) add(s, n float64) {
	c.s, c.f, c.ss, c.sn, c.nn = c.s+s, c.f+n-s, c.ss+s*s, c.sn+s*n, c.nn+n*n
}

func (c tally) minus(o tally) tally {
	return tally{s: c.s - o.s, f: c.f - o.f, ss: c.ss - o.ss, sn: c.sn - o.sn, nn: c.nn - o.nn}
}

// singles are sequences of one trial each.
func singles(s, f float64) tally { return tally{s: s, f: f, ss: s, sn: s, nn: s + f} }

func (c tally) flipped() tally {
	c.s, c.f, c.ss, c.sn = c.f, c.s, c.nn-2*c.sn+c.ss, c.nn-c.sn
	return c
}

// hourly is the δ of a window of an hour, at 95%.
var hourly = yearly(0.95, time.Hour, time.Minute)

func edge(height, effect, tilt, s, n float64) float64 {
	h := (height + usualCost) * effect
	best := math.Log(1+math.Sqrt(2*h/(s+fewHits*h)+2*h/(n-s))+h/(n-s)) + h/s
	λ := bet(max(firstBet, min(lastBet, math.Round(betScale*math.Sqrt(max(0, math.Log2(ladderTop/best)))))))
	return max(0, math.Expm1((λ*s-effect*(height+totalWeights[tilt]-tilt*math.Log(λ)))/n)/math.Expm1(λ))
}

var totalWeights = map[float64]float64{0: totalWeight(0), ratioTilt: totalWeight(ratioTilt)}

// inRatio gives the counts the bets of an expression in which a term divides.
func (c tally) inRatio() tally {
	c.tilt = ratioTilt
	return c
}

func (c tally) effect(h float64) float64 {
	n := c.s + c.f
	ceiling, rate := max(1, min(c.nn/max(n, 1), n)), c.s/max(n, 1)
	if ceiling == 1 {
		return 1
	}
	scatter := func(p float64) float64 { return c.ss - 2*p*c.sn + p*p*c.nn }
	lean := 0.0
	for _, side := range []tally{c, c.flipped()} {
		if side.s <= side.f {
			lean = max(lean, math.Pow(leaning, side.s*side.s/max(side.ss, 1)))
		}
	}
	here := max(scatter(rate), 0)
	seen := lean*ceiling + (1-lean)*here/max(c.s*(1-rate), 0.5)
	least, effect := max(1, min(seen, ceiling)), ceiling
	for k := 1.0; k < guesses; k++ {
		guess := least * math.Pow(ceiling/least, k*k/(guesses*guesses))
		p := edge(h, guess, c.tilt, c.s, n)
		floor := unseenVisitors * ceiling * (ceiling - 1) / n * p / max(1-p, 1e-9)
		if asks := max(1, floor, seen+max(scatter(p)-here, 0)/max(p*(1-p)*n, 1e-9)); asks <= guess {
			effect = min(effect, asks)
		}
	}
	return effect
}

// lowerEnds returns the lower end for any share of the height h.
func (c tally) lowerEnds(h, margin float64) func(share float64) float64 {
	effect, sure := c.effect(h), max(c.s-c.early-c.doubted, 0)
	variance := c.s * c.f / max(c.s+c.f, 1) / effect
	effect *= 1 + margin*variance/(variance+marginHalf)
	return func(share float64) float64 {
		return edge(h+share, effect, c.tilt, sure, sure+c.f+c.overdue+c.lost+c.doubted)
	}
}

type interval struct{ lo, hi float64 }

func (i interval) width() float64       { return i.hi - i.lo }
func (i interval) holds(x float64) bool { return i.lo <= x && x <= i.hi }

// interval is that of a monitor's only term, which has no design effect.
func (c tally) interval(delta float64) interval {
	c.ss, c.sn, c.nn = c.s, c.s, c.s+c.f
	return c.among(delta)
}

// among is the interval of one of several terms.
func (c tally) among(delta float64) interval {
	h := height(delta, alone)
	return interval{c.lowerEnds(h, 0)(0), 1 - c.flipped().lowerEnds(h, 0)(0)}
}

func minus(a, b float64) float64 { return a - b }
func over(a, b float64) float64  { return a / b }

// pair is the interval of an op that rises with a and falls with b, on the same replicas.
func pair(a, b tally, op func(a, b float64) float64, delta float64) interval {
	return pairWith(a, b, op, delta, margin)
}

func pairWith(a, b tally, op func(a, b float64) float64, delta, margin float64) interval {
	if op(6, 2) == over(6, 2) {
		a, b = a.inRatio(), b.inRatio()
	}
	h := height(delta, firstOfPair)
	aLow, aHigh, bLow, bHigh := a.lowerEnds(h, margin), a.flipped().lowerEnds(h, margin), b.lowerEnds(h, margin), b.flipped().lowerEnds(h, margin)
	hull := interval{math.Inf(1), math.Inf(-1)}
	for k := 1.0; k <= shares; k++ {
		x, y := share(delta, k), share(delta, shares+1-k)
		hull = interval{min(hull.lo, op(aLow(x), 1-bHigh(y))), max(hull.hi, op(1-aHigh(x), bLow(y)))}
	}
	return hull
}
