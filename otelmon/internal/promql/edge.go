package promql

import (
	"fmt"
	"math"

	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

// The bets are λₖ = 8 · 2^((firstBet² − k²) / betScale²), for k from firstBet to lastBet.
// They lie closest where hits are few, and the smallest suits a variance of 10⁹. Any
// such numbers are sound; these keep the widths near those of package bounds, which
// mixes its bets.
const (
	firstBet, lastBet = 7, 26
	betScale          = 6.5
	// ratioTilt weighs each bet by λ to this power, where a term divides. An end then
	// grows exponentially with what a few hits must pay, so they get the weight.
	ratioTilt = 0.43
	// usualCost is about minus the log of a weight, and fewHits a correction, for choosing a bet.
	usualCost, fewHits = 2.6, 0.42
)

// ladderTop is λ₀.
var ladderTop = 8 * math.Exp2(firstBet*firstBet/(betScale*betScale))

func bet(k float64) float64 { return ladderTop * math.Exp2(-k*k/(betScale*betScale)) }

// totalWeight returns the log of the sum of the weights λ^tilt.
func totalWeight(tilt float64) float64 {
	sum := 0.0
	for k := float64(firstBet); k <= lastBet; k++ {
		sum += math.Pow(bet(k), tilt)
	}
	return math.Log(sum)
}

// edge records a p below which the hits are evidence of more than a height.
//
// With s hits in n trials, the evidence of a bet λ with weight w is
// w·e^(λs) / (1 − p + p·e^λ)^n. With p the mean of the trials' own probabilities, the
// sum over the bets is at most a martingale that starts at 1, so by Ville's inequality
// it ever reaches e^height with probability at most e^−height. With the counts divided
// by a design effect D, one bet alone reaches that at
//
//	p = (e^((λs − h)/n) − 1) / (e^λ − 1),  h = D·(height − log w).
//
// Every bet gives a valid p, so the choice may follow the data. It is the bet
// nearest to an approximation of the best λ, which is right for many trials, for
// few hits and for few misses.
//
// height and effect are series with the same steps. Without an effect, height is a number.
func (m *monitor) edge(name, height, effect, hits, misses string) string {
	rough, apply := fmt.Sprintf("(%s + %v)", height, usualCost), each
	if effect == "" {
		apply = func(x, op, y string) string { return fmt.Sprintf("(%s %s %s)", x, op, y) }
	} else {
		rough = m.record(name+"_rough", "%s * %s", rough, effect)
	}
	perHit, perMiss := apply(rough, "/", hits), apply(rough, "/", misses)
	best := fmt.Sprintf("ln(1 + sqrt(2 / (%[3]v + 1 / %[1]s)\n      + 2 * %[2]s)\n    + %[2]s)\n  + %[1]s", perHit, perMiss, fewHits)
	bet := m.record(name+"_bet", "%[1]v * 2 ^ -((clamp(round(%[2]v * sqrt(clamp_min(log2(%[1]v / (\n  %[3]s)), 0))), %[4]d, %[5]d) / %[2]v) ^ 2)",
		ladderTop, betScale, best, firstBet, lastBet)
	tilt := m.tilt()
	h := fmt.Sprintf("(%s + %s)", height, number(totalWeight(tilt)))
	if effect != "" {
		h = fmt.Sprintf("%s * (%s - %v * ln(%s))", effect, h, tilt, bet)
	}
	exponent := apply("("+apply(bet, "*", hits)+"\n    - "+h+")", "/", "(\n    "+hits+"\n    + "+misses+")")
	return m.record(name, "clamp_min((exp%s - 1)\n  / (exp(%s) - 1), 0)", exponent, bet)
}

// tilt returns the power of λ by which the monitor's bets are weighed.
func (m *monitor) tilt() (tilt float64) {
	syntax.Walk(m.quantity, func(e syntax.Expr) {
		if b, ok := e.(*syntax.Binary); ok && b.Op == '/' && m.compares() {
			if _, isNumber := syntax.Constant(b.Y); !isNumber {
				tilt = ratioTilt
			}
		}
	})
	return tilt
}
