package promql

import (
	"errors"
	"fmt"
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/internal/count"
	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

// restateQuantiles turns a comparison of quantiles with a number into one of shares with their
// level. Replicas export how many amounts were on the low side of that number, and a quantile is
// on that side if so large a share is. The largest quantile goes with the least share.
func (m *monitor) restateQuantiles() error {
	terms := m.tree.Terms()
	at := slices.IndexFunc(terms, func(t *syntax.Term) bool { return t.Amount != nil })
	if at < 0 {
		return nil
	}
	if i := slices.IndexFunc(terms, func(t *syntax.Term) bool { return t.Amount != nil && t.Amount.Level == 0 }); i >= 0 {
		return fmt.Errorf("rules cannot give the mean %v, as replicas export no amounts; for an E over the fleet, use the Collector connector", terms[i])
	}
	goal := count.QuantileGoal(m.tree)
	if _, isNumber := syntax.Constant(m.tree.Right); goal == nil || !isNumber {
		return fmt.Errorf("rules give only the verdict of a Q that is compared with a number, alone or in min or max, as in %v < 300ms; "+
			"for its value or for arithmetic, use the Collector connector", terms[at])
	}
	level := terms[0].Amount.Level
	if slices.ContainsFunc(terms, func(t *syntax.Term) bool { return t.Amount.Level != level }) {
		return errors.New("rules need one level for each Q in a min or max; declare a monitor for each level")
	}
	syntax.Walk(m.tree.Left, func(e syntax.Expr) {
		if c, ok := e.(*syntax.Call); ok {
			c.Func = map[string]string{"min": "max", "max": "min"}[c.Func]
		}
	})
	m.goal, m.tree.Op, m.tree.Right = count.GoalText(goal.Limit), ">=", &syntax.Number{Value: level}
	if goal.Above {
		m.tree.Op = "<"
	}
	return nil
}
