package series

import (
	"strings"

	"go.opentelemetry.io/otel/attribute"

	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// groupsOf counts the groups of each term with $g in one monitor's results. Rules
// over a fleet can then tell whether they have the series of all.
func groupsOf(results []*markov.Result) (p points) {
	if !strings.Contains(results[0].Expr, "$") {
		return nil
	}
	tree, err := syntax.Parse(results[0].Expr)
	if err != nil {
		return nil // it has been compiled
	}
	groups := map[string]string{} // by term
	for _, r := range results {
		for _, t := range r.Terms {
			groups[t.Term] = t.Group
		}
	}
	done := map[string]bool{}
	for _, term := range tree.Terms() {
		if term.GroupKey() == "" || done[term.String()] {
			continue
		}
		done[term.String()] = true
		seen := 0
		for text, group := range groups {
			if term.ForGroup(group).String() == text {
				seen++
			}
		}
		p.add(Groups, float64(seen), attribute.String("monitor", results[0].Monitor), attribute.String("term", term.String()))
	}
	return p
}
