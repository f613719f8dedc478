package promql

import (
	"fmt"
	"math"
	"strings"

	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// shares is the number of ways in which a pair's height is divided.
const shares = 16

// boundTerms records the ends of each leaf's interval, and its estimate.
//
// An upper end is one minus the lower end for failures, so all rules speak of
// hits: successes on the lower side, and failures on the upper.
func (m *monitor) boundTerms(c counts) {
	hits := m.record("hits", "%s", sided(c.of("success"), c.of("failure")))
	trials := m.record("trials", "%s", both(c.of("success")+" + "+c.of("failure")))
	heights := m.record("height", "%s", m.eachLeaf(func(l *leaf) string { return m.heightOf(l, pick(trials, leafLabel, l.number)) }))
	effect := m.withMargin(m.effect(c, hits, trials, heights), hits, trials)

	// At worst, all early and doubted trials were counted as hits, and all open,
	// lost and doubted ones are misses.
	sure := m.record("sure", "clamp_min(%s - ignoring (%s) group_left () (%s + %s), 0)", hits, sideLabel, c.of("early"), c.of("doubted"))
	unknown := c.of("pending") + " + " + c.of("lost") + " + " + c.of("doubted")
	all := m.record("all", "%s + %s - %s + ignoring (%s) group_left () (%s)", sure, trials, hits, sideLabel, unknown)
	if ranging := m.only(sure, m.ranges); ranging != "" {
		// The pool's rate says nothing of its best and worst members.
		sure = m.record("sure_of_groups", "0 * %s or 1 * %s", where(ranging, is(groupLabel, markov.Overflow)), sure)
	}
	levels := m.record("level", "%s", m.divide(heights))
	edge := m.edge("edge", levels, each("(0 * "+levels+")", "+", effect), sure, all)
	m.ends = m.record("ends", "%s", union(where(edge, is(sideLabel, "lower")), "1 - "+where(edge, is(sideLabel, "upper"))))

	// Quick outcomes settle first, so there is no estimate while many are unknown.
	settled := pick(trials, sideLabel, "lower")
	m.rates = m.record("rate", "%s / (%s > 0 >= 3 * (%s + %s))", c.of("success"), settled, c.of("pending"), c.of("lost"))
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
	expr := fmt.Sprintf("0 * %s + %s", series, number(height((1-m.Confidence)/float64(len(m.blocks)), l.role)))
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
	var steps []string
	if lone := m.only(heights, func(l *leaf) bool { return l.role == alone }); lone != "" {
		steps = append(steps, "1 * "+lone)
	}
	first := m.only(heights, func(l *leaf) bool { return l.role == firstOfPair })
	second := m.only(heights, func(l *leaf) bool { return l.role == secondOfPair })
	delta := (1 - m.Confidence) / float64(len(m.blocks))
	for k := 1.0; k <= shares && first != ""; k++ {
		parts := fmt.Sprintf("%s + %s or %s + %s", first, number(share(delta, k)), second, number(share(delta, shares+1-k)))
		steps = append(steps, tag(parts, stepLabel, number(k)))
	}
	return union(steps...)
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
	return where(series, leafLabel+"=~"+quote(strings.Join(numbers, "|")))
}
