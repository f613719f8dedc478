package words

import (
	"slices"
	"strings"

	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

// mostTerms is how many terms a reader can follow in one sentence.
const mostTerms = 4

// writer words one expression, from left to right.
type writer struct {
	Setting
	// last is the latest term, to which "the same" refers, and lastRanges whether it was in a min or max.
	last       *syntax.Term
	lastRanges bool
}

var operators = map[byte]string{'+': "plus", '-': "minus", '*': "times", '/': "divided by"}

// expr words an expression whose numbers have a unit. ranges says that its variables belong to
// a min or max.
func (w *writer) expr(e syntax.Expr, unit Unit, ranges bool) string {
	if x, ok := syntax.Constant(e); ok {
		return unit.exact(x)
	}
	switch e := e.(type) {
	case *syntax.Negation:
		return "the negative of " + w.operand(e.X, unit, ranges)
	case *syntax.Binary:
		if unit = w.unit(e); e.Op == '*' || e.Op == '/' {
			unit = Plain
		}
		x := w.operand(e.X, unit, ranges)
		if _, constant := syntax.Constant(e.X); !constant {
			x += ","
		}
		return x + " " + operators[e.Op] + " " + w.operand(e.Y, unit, ranges)
	case *syntax.Call:
		return w.call(e, ranges)
	}
	t := e.(*syntax.Term)
	phrase := w.same(t, ranges)
	if w.last, w.lastRanges = t, ranges; phrase == "" {
		phrase = w.term(t, ranges)
	}
	return phrase
}

// operand is expr, in brackets if its end would not be clear.
func (w *writer) operand(e syntax.Expr, unit Unit, ranges bool) string {
	_, constant := syntax.Constant(e)
	_, term := e.(*syntax.Term)
	if call, ok := e.(*syntax.Call); constant || term || ok && overGroups(call) {
		return w.expr(e, unit, ranges)
	}
	phrase := "(" + w.expr(e, unit, ranges) + ")"
	w.last = nil // "the same" would be taken for all of it
	return phrase
}

// same words a term by how it differs from the one before, or returns "".
func (w *writer) same(t *syntax.Term, ranges bool) string {
	if w.last == nil {
		return ""
	}
	like := *w.last
	like.Condition = t.Condition
	switch {
	case like.String() != t.String() || len(t.Condition) != len(w.last.Condition):
		return ""
	case t.ConditionText() == w.last.ConditionText() && (ranges == w.lastRanges || ranges || t.GroupKey() == ""):
		return "the same"
	case len(w.Labels) > 0 && (len(t.Condition) > 1 || t.Condition[0].Key != w.last.Condition[0].Key),
		t.Condition[0].Kind == syntax.Start || w.last.Condition[0].Kind == syntax.Start:
		return ""
	}
	return "the same for " + condition(t.Condition, ranges)
}

// overGroups reports whether a call is the min or max of one argument over groups.
func overGroups(c *syntax.Call) bool { return len(c.Args) == 1 && c.GroupKeys[0] != "" }

func (w *writer) call(c *syntax.Call, ranges bool) string {
	unit := w.unit(c)
	if c.Func == "abs" {
		if b, ok := c.Args[0].(*syntax.Binary); ok && b.Op == '-' {
			return "the gap between " + w.operand(b.X, unit, ranges) + " and " + w.operand(b.Y, unit, ranges)
		}
		return "the absolute value of " + w.operand(c.Args[0], unit, ranges)
	}
	var args []string
	for i, arg := range c.Args {
		phrase := w.operand(arg, unit, true)
		if key := c.GroupKeys[i]; key != "" {
			if phrase != "the same" {
				phrase += ","
			}
			phrase += " for the " + keyNames(key) + " where that is " + superlatives[c.Func]
		}
		args = append(args, phrase)
	}
	if len(args) == 1 {
		return args[0]
	}
	return "the " + superlatives[c.Func] + " of " + strings.Join(args, ", and ")
}

var superlatives = map[string]string{"min": "lowest", "max": "highest"}

func keyNames(groupKey string) string {
	keys := syntax.Keys(groupKey)
	for i, key := range keys {
		keys[i] = syntax.Quote(key)
	}
	return strings.Join(keys, " and ")
}

// extreme is a min or max over groups.
type extreme struct {
	superlative string
	keys        []string
}

// extremesOf returns those of an expression in order, or nil if one is inside another or has
// several arguments.
func extremesOf(e syntax.Expr) (all []extreme) {
	simple, end := true, 0
	syntax.Walk(e, func(e syntax.Expr) {
		c, ok := e.(*syntax.Call)
		if end--; !ok || strings.Join(c.GroupKeys, "") == "" {
			return
		}
		simple, end = simple && overGroups(c) && end <= 0, 0
		syntax.Walk(c, func(syntax.Expr) { end++ })
		all = append(all, extreme{superlatives[c.Func], syntax.Keys(c.GroupKeys[0])})
	})
	if !simple {
		return nil
	}
	return all
}

// unit returns that of an expression's value. Where it is in doubt it is Plain, which is
// never wrong.
func (w *writer) unit(e syntax.Expr) Unit {
	switch e := e.(type) {
	case *syntax.Negation:
		return w.unit(e.X)
	case *syntax.Call:
		return w.sharedUnit(e.Args...)
	case *syntax.Binary:
		x, fromConstant := syntax.Constant(e.X)
		_, byConstant := syntax.Constant(e.Y)
		switch unit := w.sharedUnit(e.X, e.Y); {
		case e.Op == '-' && unit == Percent && (!fromConstant || x != 1):
			return Points
		case e.Op == '+' || e.Op == '-', e.Op == '*' && unit == Percent && !fromConstant && !byConstant:
			return unit
		}
	case *syntax.Term:
		switch a := e.Amount; {
		case a == nil:
			return Percent
		case a.Kind == syntax.Time, a.Kind == syntax.Sum && slices.Contains(w.Seconds, a.Of.Value):
			return Seconds
		}
	}
	return Plain
}

// sharedUnit returns the unit of all the expressions that are not constant.
func (w *writer) sharedUnit(all ...syntax.Expr) Unit {
	var units []Unit
	for _, e := range all {
		if _, constant := syntax.Constant(e); !constant {
			units = append(units, w.unit(e))
		}
	}
	if units = slices.Compact(units); len(units) == 1 {
		return units[0]
	}
	return Plain
}
