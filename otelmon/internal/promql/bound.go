package promql

import (
	"fmt"
	"math"
	"time"
)

// How a pair's evidence is divided.
const (
	// shares is the number of ways, which are made in two rounds of strides each.
	strides = 8
	shares  = strides * strides
	// abstention is the weight of not betting, for each of its terms.
	abstention = 0.36
)

const year = 8766 * time.Hour

// yearly returns the δ of each start of a window. A year sees one for each step
// and those of its first window, so all are right together with the confidence.
func yearly(confidence float64, window, step time.Duration) float64 {
	return (1 - confidence) * step.Seconds() / (year.Seconds() + window.Seconds())
}

// delta returns the δ of each block.
func (m *monitor) delta() float64 {
	return yearly(m.Confidence, m.Window, m.step()) / float64(len(m.blocks))
}

// compares reports whether the expression has several terms, if only as the
// groups of one. It is then about visitors, and allows for the design effect.
func (m *monitor) compares() bool { return len(m.leaves) > 1 || m.ranges(m.leaves[0]) }

// boundTerms records the ends of each leaf's interval.
//
// An upper end is one minus the lower end for failures, so all rules speak of
// hits: successes on the lower side, and failures on the upper.
func (m *monitor) boundTerms(c counts) {
	// At worst, all early and doubted trials were counted as hits, and all overdue,
	// lost and doubted ones are misses.
	side := func(hit, miss string) string {
		return "\n  " + tag(fmt.Sprintf("clamp_min(%s\n    - %s, 0)", c.of(hit), c.of("early", "doubted")), countLabel, "hits") +
			"\n  or " + tag(c.of(miss, "overdue", "lost", "doubted"), countLabel, "misses")
	}
	worst := m.record("worst", "%s", sided(side("success", "failure"), side("failure", "success")))
	if ranging := m.only(worst, m.ranges); ranging != "" {
		// A pool's rate says nothing of its best and worst members.
		worst = m.record("worst_of_groups", "0 * (%s) or 1 * %s", m.pools(worst, m.ranges), worst)
	}
	level, effect := number(height(m.delta(), alone)), ""
	if m.compares() {
		hits := m.record("hits", "%s", sided(c.of("success"), c.of("failure")))
		trials := m.record("trials", "%s", both(c.of("success", "failure")))
		heights := m.record("height", "%s", m.eachLeaf(func(l *leaf) string { return m.heightOf(l, pick(trials, leafLabel, l.number)) }))
		level = m.divide(heights)
		effect = each("(0 * "+level+")", "+", m.withMargin(m.effect(c, hits, trials, heights), hits, trials))
	}
	m.edges = m.edge("edge", level, effect, pick(worst, countLabel, "hits"), pick(worst, countLabel, "misses"))
	m.counts = c
}

// leafSpan returns a leaf's interval and estimate.
func (m *monitor) leafSpan(l *leaf) span {
	own := is(leafLabel, l.number)
	edge := func(side string) string {
		return fmt.Sprintf("sum without (%s, %s) (%s)", leafLabel, sideLabel, where(m.edges, own, is(sideLabel, side)))
	}
	count := func(kinds ...string) string {
		return fmt.Sprintf("sum without (%s, %s) (%s)", leafLabel, countLabel, where(string(m.counts), own, is(countLabel, kinds...)))
	}
	// Quick outcomes settle first, so there is no estimate while many are unknown.
	rate := fmt.Sprintf("(%s\n  / (%s > 0\n    >= 3 * %s))", count("success"), count("success", "failure"), count("overdue", "lost"))
	return span{edge("lower"), "(1 - " + edge("upper") + ")", rate}.times(l.scale, l.shift)
}

func both(expr string) string { return sided(expr, expr) }

// height returns the log of the evidence at which a term is rejected, with half of
// delta for each side. In a pair that is when its partner's evidence is least.
func height(delta float64, r role) float64 {
	if r == alone {
		return math.Log(2 / delta)
	}
	return math.Log(2 / (delta * abstention * (1 - abstention)))
}

// heightOf returns a leaf's height for each of its series.
func (m *monitor) heightOf(l *leaf, series string) string {
	expr := fmt.Sprintf("0 * %s + %s", series, number(height(m.delta(), l.role)))
	if !m.ranges(l) {
		return expr
	}
	// Each of k groups has 1/√k − 1/√(k+1) of the leaf's δ, which leaves some for
	// any number of groups that appear later.
	k := fmt.Sprintf("count without (%s) (%s)", groupLabel, series)
	return fmt.Sprintf("%s - ignoring (%s) group_left () ln(%[3]s ^ -0.5 - (%[3]s + 1) ^ -0.5)", expr, groupLabel, k)
}

// share returns what a term of a pair may have at a step, from 1 to shares, less
// its height. The log of its evidence lies between that of abstention and the
// most that its partner leaves; the steps divide that range evenly.
func share(delta, step float64) float64 {
	return -math.Log(2/(delta*abstention*abstention)) * (shares - step) / shares
}

// divide gives a lone term its height, and a pair's terms their shares, rising
// for one and falling for the other. Evidence whose product is too little to
// reject is within both shares at some step.
func (m *monitor) divide(heights string) string {
	of := func(series string, r role) string { return m.only(series, func(l *leaf) bool { return l.role == r }) }
	if of(heights, firstOfPair) == "" {
		return heights
	}
	round := func(name, series string, added func(k float64) (first, second float64)) string {
		var steps []string
		if lone := of(series, alone); lone != "" {
			steps = append(steps, "1 * "+lone)
		}
		for k := range strides {
			first, second := added(float64(k))
			steps = append(steps, fmt.Sprintf(`label_replace(%s + %s or %s + %s, "%s", "${1}%d", "%[5]s", "(.*)")`,
				of(series, firstOfPair), number(first), of(series, secondOfPair), number(second), stepLabel, k))
		}
		return m.record(name, "%s", union(steps...))
	}
	delta := m.delta()
	gap := share(delta, 2) - share(delta, 1)
	coarse := round("stride", heights, func(k float64) (_, _ float64) { return share(delta, 1+strides*k), share(delta, shares-strides*k) })
	return round("level", coarse, func(k float64) (_, _ float64) { return k * gap, -k * gap })
}

// only narrows a selector to some leaves. It returns "" if there are none.
func (m *monitor) only(series string, keep func(*leaf) bool) string {
	var numbers []string
	for _, l := range m.leaves {
		if keep(l) {
			numbers = append(numbers, l.number)
		}
	}
	if numbers == nil {
		return ""
	}
	return where(series, is(leafLabel, numbers...))
}
