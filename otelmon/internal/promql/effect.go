package promql

import (
	"fmt"
	"strconv"
)

// guesses is the number of design effects that are tried, the ceiling included.
const guesses = 8

// leaning is the part of the way from the effect seen to the ceiling that remains
// for each sequence with the rarer outcome.
const leaning = 0.55

// unseenVisitors is how many sequences of a kind yet to come are allowed for.
const unseenVisitors = 2

// The margin of a pair whose terms may share sequences, and the variance at which
// it is half of that.
const (
	margin     = 0.2
	marginHalf = 100
)

// effect records the design effect of each leaf and side, much as package
// bounds does: that at the estimate, plus the scatter that the interval's end adds,
// held between 1 and the ceiling c = Σn²/N. It is at least what unseen sequences
// with only misses would add, which at the end p is c(c−1)/N · p/(1−p) for each.
//
// The end depends on the effect in turn, and PromQL cannot iterate. So several
// effects are tried at once. One that is at least what its own end asks for lies
// above the solution, and so does what it asks for.
func (m *monitor) effect(c counts, hits, trials, heights string) string {
	// Replicas export what each sum has over that for sequences of one trial.
	ss, sn, nn := c.of("ss", "success"), c.of("sn", "success"), c.of("nn", "success", "failure")
	hh := m.record("sum_hh", "%s", sided(ss, nn+" - 2 * "+sn+" + "+ss))
	hn := m.record("sum_hn", "%s", sided(sn, nn+" - "+sn))
	nn = m.record("sum_nn", "%s", both(nn))

	n := "clamp_min(" + trials + ", 1)"
	ceiling := m.record("ceiling", "clamp_min(%s / %s < %s or %[3]s, 1)", nn, n, trials)
	rate := m.record("hit_rate", "%s / %s", hits, n)
	scatter := m.record("scatter", "clamp_min(%[1]s - 2 * %[2]s * %[3]s + %[2]s ^ 2 * %[4]s, 0)", hh, rate, hn, nn)
	// While few sequences have shown the rarer outcome, the effect leans to the ceiling.
	lean := m.record("lean", "%s", both(fmt.Sprintf("max without (%s) (%v ^ (%s ^ 2 / clamp_min(%s, 1)) and %s <= 0.5)", sideLabel, leaning, hits, hh, rate)))
	seen := m.record("effect_seen", "%[1]s * %[2]s + (1 - %[1]s) * %[3]s / clamp_min(%[4]s * (1 - %[5]s), 0.5)", lean, ceiling, scatter, hits, rate)

	// The guesses lie closest together near the effect that was seen.
	least := m.record("effect_least", "clamp_min(%s < %s or %[2]s, 1)", seen, ceiling)
	var tried []string
	for k := 1; k < guesses; k++ {
		tried = append(tried, tag(fmt.Sprintf("%[1]s * (%[2]s / %[1]s) ^ (%[3]d/%[4]d)", least, ceiling, k*k, guesses*guesses), stepLabel, strconv.Itoa(k)))
	}
	guess := m.record("guess", "%s", union(tried...))
	p := m.edge("guess_edge", each("(0 * "+guess+")", "+", heights), guess, hits, "("+trials+" - "+hits+")")
	atEnd := each("("+each(p+" ^ 2", "*", nn)+" - 2 * "+each(p, "*", hn)+")", "+", "("+hh+" - "+scatter+")")
	added := fmt.Sprintf("clamp_min(%s, 0)\n  / clamp_min(%s, 1e-9)", atEnd, each("("+p+" * (1 - "+p+"))", "*", trials))
	unseen := fmt.Sprintf("(%[1]d * %[2]s * (%[2]s - 1) / %[3]s)", unseenVisitors, ceiling, n)
	floor := m.record("guess_floor", "%s", each("("+p+" / clamp_min(1 - "+p+", 1e-9))", "*", unseen))
	asked := m.record("guess_asks", "clamp_min((%s) > %s or %[2]s, 1)", each(added, "+", seen), floor)
	return m.record("effect", "min without (%s) (%s <= %s) or %s", stepLabel, asked, guess, ceiling)
}

// withMargin raises the design effect of pairs on the same replicas. A sequence
// may have trials of both terms that err in opposite ways, and no metric shows
// that. With few hits the bets lose enough to cover it. TestCoverage has the
// worst case.
func (m *monitor) withMargin(effect, hits, trials string) string {
	mingled := m.only(effect, func(l *leaf) bool { return l.mingled })
	if mingled == "" {
		return effect
	}
	variance := m.record("variance", "%[1]s * (%[2]s - %[1]s) / clamp_min(%[2]s, 1) / %[3]s", hits, trials, effect)
	return m.record("effect_raised", "%[1]s * (1 + %[2]v * %[3]s / (%[3]s + %[4]v)) or 1 * %[5]s", mingled, margin, variance, marginHalf, effect)
}
