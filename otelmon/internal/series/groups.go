package series

import (
	"maps"
	"slices"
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
	exported, values := map[string]bool{}, map[string]bool{}
	for _, r := range results {
		for _, t := range r.Terms {
			exported[t.Term], values[t.Group] = true, true
		}
	}
	ranging := map[string]*syntax.Term{}
	for _, term := range tree.Terms() {
		if term.GroupKey() != "" {
			ranging[term.String()] = term
		}
	}
	for _, term := range tree.Terms() { // a group that is also written out has no Group
		for _, general := range ranging {
			values[general.GroupOf(term)] = true
		}
	}
	for _, text := range slices.Sorted(maps.Keys(ranging)) {
		seen := 0
		for value := range values {
			if exported[ranging[text].ForGroup(value).String()] {
				seen++
			}
		}
		p.add(Groups, float64(seen), attribute.String("monitor", results[0].Monitor), attribute.String("term", text))
	}
	return p
}
