package count

import (
	"fmt"
	"slices"
	"strings"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

// monitorWarnings reports the signs that an expression does not say what its
// author meant. It is silent until there has been traffic.
func (v *View) monitorWarnings() (warnings []string) {
	if !v.traffic {
		return nil
	}
	m := v.monitor
	add := func(w string) {
		if w != "" && !slices.Contains(warnings, w) {
			warnings = append(warnings, w)
		}
	}
	for _, id := range m.named {
		add(m.unseenWarning(id))
	}
	if slip := m.percentSlip(); slip != "" {
		add(syntax.WithFix(slip, m.tree.Hundredth()))
	}
	add(v.millisWarning())
	for _, t := range m.terms {
		add(v.groupWarning(t.grouping))
		add(v.termWarning(t))
		if at := v.terms[t.index].skewed; at != 0 && at >= v.all.from {
			add("some trials of " + t.text + " are lost, because spans start before their parents or after their callers had the answer: synchronise the hosts' clocks")
		}
	}
	if v.manyTransitions {
		add(fmt.Sprintf("there are more than %d distinct transitions, and the rest count as lost: use fewer symbols", maxTransitions))
	}
	return warnings
}

func (m *Monitor) unseenWarning(id symbol.ID) string {
	p := m.program
	if p.alphabet.Seen(id) {
		return ""
	}
	text := p.alphabet.Text(id)
	near := p.nearest(text)
	if near.sibling && p.closed(text) {
		return ""
	}
	warning, meant := "the symbol "+syntax.QuoteSymbol(text)+" has never been seen", ""
	if all := near.candidates(); len(all) > 0 {
		meant = all[0]
		if warning += "; the nearest is " + syntax.QuoteSymbol(meant); len(near.keyed) > 1 {
			warning += ", or else " + syntax.QuoteSymbol(all[1])
		}
	}
	return syntax.WithFix(warning, m.respelt(text, meant, &near))
}

func (v *View) groupWarning(gs *grouping) string {
	switch groups := v.groups[gs]; {
	case gs == nil:
	case len(groups) == 0 && !gs.single():
		return "no values of " + quoteKeys(gs) + " have been seen in a row, as the condition has them"
	case len(groups) == 0:
		return "no value of " + syntax.Quote(gs.key) + " has been seen"
	case groups[len(groups)-1].symbols[0] == anyGroup && groups[len(groups)-1].seen.Last >= v.all.from:
		return fmt.Sprintf("some values of %s are past the limits on groups or symbols: they are pooled as %s, and min and max allow them any rate",
			quoteKeys(gs), symbol.Overflow)
	}
	return ""
}

func quoteKeys(gs *grouping) string {
	var keys []string
	for _, key := range gs.keys {
		keys = append(keys, syntax.Quote(key))
	}
	return strings.Join(keys, " and ")
}

// termWarning reports a condition that never occurs, or an outcome that occurs
// only elsewhere.
func (v *View) termWarning(t *term) string {
	p, tv := v.monitor.program, &v.terms[t.index]
	if tv.outcomeSample != nil && !tv.succeeded {
		return syntax.WithFix(fmt.Sprintf("%s has never succeeded, though the symbols of its outcome occur in the same sequences, in another place or order, as in: %s",
			t.text, p.trailText(tv.outcomeSample)), t.skipping(tv.outcomeSample))
	}
	unseen := func(id symbol.ID) bool { return id != anyGroup && !p.alphabet.Seen(id) }
	if tv.met || tv.conditionSample == nil || slices.ContainsFunc(t.condition, unseen) ||
		t.grouping != nil && t.grouping.single() && len(v.groups[t.grouping]) == 0 {
		return "" // any symbol that is missing has a warning of its own
	}
	return "the condition " + t.tree.ConditionText() + " has never occurred, though each of its symbols has: they must come in a row, in this order, unlike in: " +
		p.trailText(tv.conditionSample)
}

func (p *Program) trailText(trail []symbol.ID) string {
	var words []string
	for i, id := range trail {
		if i >= headOfTrail {
			words = append(words, "...")
		}
		words = append(words, syntax.QuoteSymbol(p.alphabet.Text(id)))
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
func (v *View) countWarnings(instances []instance, terms []TermResult, used stretch) []string {
	var long, slow string
	m := v.monitor
	for i, t := range terms {
		n := float64(t.Used.Successes + t.Used.Failures)
		size := float64(t.Used.SumNN) / n
		all, _, _ := instances[i].row.shares(used)
		tree := instances[i].term.tree
		switch largest := float64(all.largest); {
		case long != "" || m.AssumeMarkov || m.Method != Anytime || !m.aboutPopulation() || !(size >= 2):
		case largest >= longSequence && largest < n/2 && largest*largest > float64(all.nn)/2:
			long = syntax.WithFix(fmt.Sprintf("one sequence has %d trials of %s, and the interval is wide to allow for more of its kind: "+
				"write the term with first, to count each sequence once", all.largest, t.Term), tree.WithFirst())
		case size >= longSequence && n/size < fewSequences:
			long = syntax.WithFix(t.Term+" has its trials from a few very long sequences, and the interval allows for sequences that differ: "+
				"if they are cuts from one process, treat them as a stream or assume Markov; if they are visitors, write the term with first", tree.WithFirst())
		}
		if m.Window > 0 && slow == "" && !m.program.config.Stream && t.Total.Pending > t.Pending && tooOpen(t.Successes+t.Failures, t.Pending) {
			slow = fmt.Sprintf("trials of %s stay open for longer than the window of %v, and leave it unsettled: lengthen the window, or use within", t.Term, m.Window)
		}
	}
	return slices.DeleteFunc([]string{long, slow}, func(w string) bool { return w == "" })
}
