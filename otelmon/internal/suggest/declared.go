package suggest

import (
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

// goals are the terms of the monitors that compare. One that only measures still lacks a threshold.
type goals struct {
	terms []*syntax.Term
	rules []rules.Rule
}

func goalsOf(d engine.Declared) goals {
	g := goals{rules: d.Rules}
	for _, m := range d.Monitors {
		if tree, err := syntax.Parse(m.Expr); err == nil && tree.Op != "" {
			g.terms = append(g.terms, tree.Terms()...)
		}
	}
	return g
}

// cover reports whether a goal is about the same as a term, however it is written.
func (g goals) cover(term string) bool {
	tree, err := syntax.Parse(term)
	if err != nil {
		return false
	}
	t := tree.Terms()[0]
	topics := g.topics(t)
	return slices.ContainsFunc(g.terms, func(goal *syntax.Term) bool {
		return meets(goal.Condition, t.Condition) && slices.ContainsFunc(g.topics(goal), func(topic string) bool { return slices.Contains(topics, topic) })
	})
}

// meets reports whether a goal's condition is another, but for its variables.
func meets(goal, condition []syntax.Symbol) bool {
	same := func(a, b syntax.Symbol) bool {
		return a.Kind == syntax.Group && a.Key == b.Key || a.Kind == b.Kind && a.Text() == b.Text()
	}
	for len(goal) > len(condition) && goal[0].Kind == syntax.Group {
		goal = goal[1:]
	}
	return slices.EqualFunc(goal, condition, same)
}

func (g goals) topics(t *syntax.Term) (topics []string) {
	prefix := ""
	if t.Amount != nil && t.Amount.Kind == syntax.Sum {
		return []string{firstName(t.Amount.Of.Value, g.rules)}
	} else if t.Amount != nil || t.Within > 0 {
		prefix = "time until "
	}
	t.Outcome.Walk(func(p *syntax.Pattern) {
		for _, s := range p.Symbols {
			topics = append(topics, prefix+wordOf(s.Text(), g.rules).topic())
		}
	})
	return topics
}
