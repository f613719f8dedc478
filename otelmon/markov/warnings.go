package markov

import (
	"fmt"
	"slices"
	"strings"

	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

// monitorWarnings reports the signs that an expression does not say what its
// author meant. It is silent until there has been traffic.
func (v view) monitorWarnings() []string {
	if !slices.Contains(v.seen, true) {
		return nil
	}
	var warnings []string
	for _, s := range v.monitor.named {
		if !v.seen[s] && !v.merelyAbsent(s) {
			warnings = append(warnings, v.unseenWarning(s))
		}
	}
	for _, t := range v.monitor.terms {
		for _, w := range [...]string{v.groupWarning(t.grouping), v.termWarning(t)} {
			if w != "" && !slices.Contains(warnings, w) {
				warnings = append(warnings, w)
			}
		}
	}
	if v.monitor.AssumeMarkov && v.live.transitions >= maxTransitions {
		warnings = append(warnings, fmt.Sprintf(
			"there are more than %d distinct transitions, and the rest count as lost: use fewer symbols", maxTransitions))
	}
	return warnings
}

// merelyAbsent reports whether an unseen symbol is of a closed key that has occurred.
func (v view) merelyAbsent(s Symbol) bool {
	p := v.program
	for _, key := range p.closed {
		if !strings.HasPrefix(p.alphabet.Text(s), key+"=") {
			continue
		}
		for other := End + 1; int(other) < p.alphabet.Len(); other++ {
			// A symbol that no expression names is in the alphabet because it occurred.
			if v.seen[p.classOf(other)] && strings.HasPrefix(p.alphabet.Text(other), key+"=") {
				return true
			}
		}
	}
	return false
}

func (v view) unseenWarning(s Symbol) string {
	warning := "the symbol " + v.program.quote(s) + " has never been seen"
	if near, ok := v.program.nearestTo(s, v.seen); ok {
		warning += "; the nearest is " + v.program.quote(near)
	}
	return warning
}

func (p *Program) quote(s Symbol) string { return syntax.QuoteSymbol(p.alphabet.Text(s)) }

func (v view) groupWarning(g *grouping) string {
	switch {
	case g == nil:
	case len(v.groups(g, true)) == 0:
		return "no value of " + Quote(g.key) + " has been seen"
	case v.sum(groupKey(g.pool))[successes] > 0:
		return fmt.Sprintf("some values of %s are past the limits on groups or symbols: they are pooled as %s, and min and max allow them any rate",
			Quote(g.key), Overflow)
	}
	return ""
}

// termWarning reports a condition that never occurs, or an outcome that occurs
// only elsewhere.
func (v view) termWarning(t *term) string {
	var ever vector
	for slot := range uint32(t.slotCount()) {
		ever.add(v.totals[trialsKey(t.slot+slot)])
		for _, e := range v.saved.entries(trialsKey(t.slot+slot), v.from, v.to) {
			ever.add(e.counts)
		}
	}
	if trail := v.samples[sampleKey{t.index, checkedOutcome}]; trail != nil && ever[successes] == 0 && ever[failures] > 0 {
		return fmt.Sprintf("%s has never succeeded, though the symbols of its outcome occur in the same sequences, in another place or order, as in: %s",
			t.text, v.program.trailText(trail))
	}
	unseen := func(s Symbol) bool { return s != pooled && !v.seen[s] }
	if ever != (vector{}) || len(t.condition) == 1 || slices.ContainsFunc(t.condition, unseen) ||
		t.grouping != nil && len(v.groups(t.grouping, true)) == 0 {
		return "" // any symbol that is missing has a warning of its own
	}
	warning := "the condition " + t.tree.ConditionText() + " has never occurred, though each of its symbols has: they must come in a row, in this order"
	if trail := v.samples[sampleKey{t.index, checkedCondition}]; trail != nil {
		warning += ", unlike in: " + v.program.trailText(trail)
	}
	return warning
}

func (p *Program) trailText(trail []Symbol) string {
	var words []string
	for i, s := range trail {
		if i >= headOfTrail {
			words = append(words, "...")
		}
		words = append(words, p.quote(s))
	}
	if len(trail) >= headOfTrail {
		words = append(words, "...")
	}
	return strings.Join(words, " ")
}

// A term's trials come from a few very long sequences if they are worth fewer
// than fewSequences equal ones, of at least longSequence trials each.
const (
	fewSequences = 20
	longSequence = 100
)

// countWarnings reports why an interval is wider than its counts suggest.
func (v view) countWarnings(terms []TermResult) []string {
	var few, slow string
	m := v.monitor
	for _, t := range terms {
		n := float64(t.Successes + t.Failures)
		if size := float64(t.SumNN) / n; few == "" && !m.AssumeMarkov && size >= longSequence && n/size < fewSequences {
			few = t.Term + " has its trials from a few very long sequences, and the interval allows for sequences that differ: " +
				"if they are cuts from one process, treat them as a stream or assume Markov"
		}
		if m.Window == 0 || slow != "" || v.program.stream {
			continue
		}
		if t.Total.Pending > t.Pending && tooOpen(t.Successes+t.Failures, t.Pending) {
			slow = fmt.Sprintf("trials of %s stay open for longer than the window of %v, and leave it unsettled: lengthen the window, or use within", t.Term, m.Window)
		}
	}
	return slices.DeleteFunc([]string{few, slow}, func(w string) bool { return w == "" })
}
