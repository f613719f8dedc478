package promql

import (
	"fmt"
	"math"
)

// The bets are λₖ = largestBet · 2^−(fall·k + bend·k²), for k from 0 to bets−1,
// with weights in proportion to decay^k. They lie closest and weigh most where
// hits are few, as a ratio's width is most sensitive there. The smallest suits a
// variance of 10⁹. Any such numbers are sound; these keep the widths near those
// of package bounds, which mixes its bets.
const (
	bets       = 15
	largestBet = 4.5
	fall       = 0.35
	bend       = 0.055
	decay      = 0.9
	// abstention is the weight of not betting, for a term of a pair.
	abstention = 0.3
	// usualCost is about what a bet costs, for choosing one.
	usualCost = 2.5
)

// cost returns minus the log of the k-th bet's weight.
func cost(k float64) float64 {
	return math.Log((1-math.Pow(decay, bets))/(1-decay)) - k*math.Log(decay)
}

// edge records, for each height and design effect D, a p below which s hits in n
// trials are evidence of more than that height.
//
// The evidence of a bet λ with weight w is w·e^(λs) / (1 − p + p·e^λ)^n. With p the
// mean of the trials' own probabilities, the sum over the bets is at most a
// martingale that starts at 1, so by Ville's inequality it ever reaches e^height
// with probability at most e^−height. With the counts divided by D, one bet
// alone reaches that at
//
//	p = (e^((λs − h)/n) − 1) / (e^λ − 1),  h = D·(height − log w).
//
// Every bet gives a valid p, so the choice may follow the data. It is the bet
// nearest to an approximation of the best λ, which is right for many trials, for
// few hits and for few misses.
func (m *monitor) edge(name, height, effect, hits, trials string) string {
	rough := m.record(name+"_rough", "(%s + %v) * %s", height, usualCost, effect)
	perHit, perMiss := each(rough, "/", hits), each(rough, "/", "("+trials+" - "+hits+")")
	best := fmt.Sprintf("ln(1 + sqrt(2 * %[1]s + 2 * %[2]s)\n    + %[2]s)\n  + %[1]s", perHit, perMiss)
	k := m.record(name+"_rung", "clamp_max(round((sqrt(%[1]v ^ 2 + 4 * %[2]v * clamp_min(log2(%[3]v / (\n  %[4]s)), 0)) - %[1]v) / (2 * %[2]v)), %[5]d)",
		fall, bend, largestBet, best, bets-1)
	bet := fmt.Sprintf("(%v * 2 ^ -(%v * %s + %v * %[3]s ^ 2))", largestBet, fall, k, bend)
	h := fmt.Sprintf("%s * (%s + %s + %s * %s)", effect, height, number(cost(0)), number(-math.Log(decay)), k)
	return m.record(name, "clamp_min((exp(%s) - 1)\n  / (exp%s - 1), 0)", each("("+each(bet, "*", hits)+"\n  - "+h+")", "/", trials), bet)
}
