package markov

import (
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
	"github.com/otelmon/otelmon-go/otelmon/markov/internal/bounds"
)

// expansion writes a monitor out for package bounds, with values in place of $g.
type expansion struct {
	program   *Program
	monitor   *monitor
	groupsOf  func(*grouping) []group // what min and max range over
	ranges    map[string][]group
	strangers []syntax.Expr
	instances []instance // as in Problem.Terms
	byText    map[string]int
	byGroup   map[instanceKey]int
}

// instance is a term with its $g filled in.
type instance struct {
	term  *term
	group group // zero without $g
	text  string
}

type instanceKey struct {
	term  *term
	group Symbol
}

// noGroup stands for values of $g of which nothing is known, so that an
// expression has its whole range for them.
var noGroup = group{symbol: unknown}

func (in instance) counted() bool { return in.term.grouping == nil || in.group.id != 0 }
func (in instance) slot() uint32  { return in.term.slotOf(in.group.id) }

func newExpansion(p *Program, m *monitor, groupsOf func(*grouping) []group) *expansion {
	return &expansion{
		program: p, monitor: m, groupsOf: groupsOf,
		ranges: map[string][]group{}, byText: map[string]int{}, byGroup: map[instanceKey]int{},
	}
}

// problem returns the monitor without counts, with bare for a $g that is
// outside min and max.
func (x *expansion) problem(bare group) *bounds.Problem {
	m := x.monitor
	p := &bounds.Problem{
		Expr:   x.expr(m.quantity, bare),
		Method: bounds.Method(m.Method), Delta: 1 - m.Confidence,
		Stream: x.program.stream, AssumeMarkov: m.AssumeMarkov, Prior: m.prior,
	}
	for _, in := range x.instances {
		t := in.term
		condition := make([]bounds.Symbol, len(t.condition))
		for i, s := range t.condition {
			if s == pooled {
				s = in.group.symbol
			}
			condition[i] = bounds.Symbol(s)
		}
		p.Terms = append(p.Terms, bounds.Term{
			Text: in.text, Condition: condition, Outcome: t.outcome.forBounds,
			First: t.first, Within: int64(t.within), Grouped: t.grouping != nil,
		})
	}
	return p
}

var (
	operators = map[byte]bounds.Op{'+': bounds.Add, '-': bounds.Sub, '*': bounds.Mul, '/': bounds.Div}
	functions = map[string]bounds.Op{"abs": bounds.Abs, "min": bounds.Min, "max": bounds.Max}
)

func (x *expansion) expr(e syntax.Expr, g group) *bounds.Expr {
	switch e := e.(type) {
	case *syntax.Number:
		return &bounds.Expr{Op: bounds.Number, Value: e.Value}
	case *syntax.Negation:
		return &bounds.Expr{Op: bounds.Neg, Args: []*bounds.Expr{x.expr(e.X, g)}}
	case *syntax.Binary:
		return &bounds.Expr{Op: operators[e.Op], Args: []*bounds.Expr{x.expr(e.X, g), x.expr(e.Y, g)}}
	case *syntax.Call:
		return x.call(e, g)
	}
	return &bounds.Expr{Op: bounds.Prob, Term: x.instance(x.monitor.termOf[e.(*syntax.Term)], g)}
}

func (x *expansion) call(c *syntax.Call, outer group) *bounds.Expr {
	e := &bounds.Expr{Op: functions[c.Func]}
	for i, arg := range c.Args {
		if c.GroupKeys[i] == "" {
			e.Args = append(e.Args, x.expr(arg, outer))
			continue
		}
		for _, g := range x.rangeOf(c.GroupKeys[i]) {
			if g == noGroup {
				g = x.stranger(arg)
			}
			filled := x.expr(arg, g)
			filled.Group = g.value
			e.Args = append(e.Args, filled)
		}
	}
	return e
}

// stranger returns an unknown group for an argument of min or max. Each has its
// own, as the best and the worst of the unknown groups need not be the same.
func (x *expansion) stranger(arg syntax.Expr) group {
	if !slices.Contains(x.strangers, arg) {
		x.strangers = append(x.strangers, arg)
	}
	return group{symbol: unknown - 1 - Symbol(slices.Index(x.strangers, arg))}
}

func (x *expansion) rangeOf(key string) []group {
	if x.ranges[key] == nil {
		if x.ranges[key] = x.groupsOf(x.program.groupingOf(key)); len(x.ranges[key]) == 0 {
			x.ranges[key] = []group{noGroup}
		}
	}
	return x.ranges[key]
}

// instance returns the index of a term for a group. One that is also written
// out in the monitor, as key=A beside key=$g, has the same trials and one index.
func (x *expansion) instance(t *term, g group) int {
	in := instance{term: t, text: t.text}
	if t.grouping != nil {
		in.group = g
	}
	k := instanceKey{t, in.group.symbol}
	if i, ok := x.byGroup[k]; ok {
		return i
	}
	if t.grouping != nil && g.id != 0 {
		in.text = t.tree.ForGroup(g.value).String()
	}
	i, ok := x.byText[in.text]
	if !ok || !in.counted() {
		i = len(x.instances)
		x.byText[in.text], x.instances = i, append(x.instances, in)
	} else if t.grouping == nil {
		x.instances[i] = in // only the plain term keeps pair sums
	}
	x.byGroup[k] = i
	return i
}
