package count

import (
	"cmp"
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/internal/bounds"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

// expansion writes an expression out for package bounds, with values in place of $g and
// the counts of a stretch.
type expansion struct {
	*View
	stretch stretch
	// ranges says what min and max make of a group: itself, nil to leave it out, or
	// noGroup. By default they have the groups that were seen in the stretch.
	ranges func(*groupView) *groupView
	// bounded has the intervals of the monitor's extremes, where they are known.
	bounded map[*syntax.Call]bounds.Result

	instances []instance // as in Problem.Terms
	byText    map[string]int
	pools     bool // whether a min or max has met a pool
	unknowns  []syntax.Expr
}

// instance is a term with its $g filled in.
type instance struct {
	term  *term
	group *groupView
	row   *rowView // nil for a group of which nothing is known
}

// noGroup stands for values of $g of which nothing is known, so that an expression has
// its whole range for them. Terms without $g have it too.
var noGroup = &groupView{symbols: combination{unknown}}

func (v *View) expand(s stretch) *expansion {
	x := &expansion{View: v, stretch: s, byText: map[string]int{}}
	x.ranges = x.ifSeen
	return x
}

// ifSeen returns a group if min and max have it. The data choose a recent stretch, which may
// be too short for a small group to have come in it, so there each group with a place counts.
func (x *expansion) ifSeen(g *groupView) *groupView {
	if (g.seen.Last >= x.stretch.from || x.monitor.recent && !g.pool) && g.seen.First < x.stretch.cut {
		return g
	}
	return nil
}

// problem returns an expression with its counts, with bare for a $g that is outside min
// and max.
func (x *expansion) problem(e syntax.Expr, bare *groupView) *bounds.Problem {
	m := x.monitor
	p := &bounds.Problem{
		Expr: x.expr(e, bare), Method: m.Method, Delta: x.stretch.delta, Yearly: m.yearly,
		Stream: m.program.config.Stream, AssumeMarkov: m.AssumeMarkov, Prior: m.prior,
	}
	for _, in := range x.instances {
		t := in.term
		condition, values := make([]bounds.Symbol, len(t.condition)), in.group.symbols[:]
		for i, id := range t.condition {
			if id == anyGroup {
				id, values = cmp.Or(values[0], in.group.symbols[0]), values[1:] // a stand-in serves all variables
			}
			condition[i] = bounds.Symbol(id)
		}
		p.Terms = append(p.Terms, bounds.Term{
			Text: t.text, Condition: condition, Outcome: t.outcome.forBounds,
			First: t.first, Within: int64(t.within), Grouped: t.grouping != nil, Counts: x.evidence(in),
			Amounts: x.amounts(in, x.stretch.from, x.stretch.cut),
		})
	}
	for i, t := range m.terms {
		if t.grouping != nil {
			p.Retired += int(x.terms[i].retired.sum(x.stretch.from, x.stretch.end).lost)
		}
	}
	p.Delta *= levelShare(x.instances)
	x.addPairs(p)
	if m.AssumeMarkov {
		p.Chain = x.transitions()
	}
	return p
}

// evidence returns the counts of an instance. The design effect allows for visitors who
// might have come, so it applies only where the question is about a population.
func (x *expansion) evidence(in instance) bounds.Counts {
	if in.row == nil {
		return bounds.Counts{}
	}
	c := x.counts(in, x.stretch)
	if !x.monitor.aboutPopulation() {
		c.SumSS, c.SumSN, c.SumNN = c.Successes, c.Successes, c.Successes+c.Failures
	}
	return bounds.Counts{Successes: c.Successes, Failures: c.Failures, Open: c.Pending + c.Lost, SumSS: c.SumSS, SumSN: c.SumSN, SumNN: c.SumNN}
}

func (m *Monitor) aboutPopulation() bool { return m.several || !m.recent && m.Window == 0 }

func (x *expansion) addPairs(p *bounds.Problem) {
	for i, pair := range x.monitor.pairs {
		a, hasA := x.byText[pair.a.text]
		b, hasB := x.byText[pair.b.text]
		if hasA && hasB {
			_, insideA, beforeA := x.instances[a].row.shares(x.stretch)
			_, insideB, beforeB := x.instances[b].row.shares(x.stretch)
			sum := x.pairs[i].sums.sum(x.stretch.from, x.stretch.end).scaled(insideA * insideB * max(beforeA, beforeB))
			p.Pairs = append(p.Pairs, bounds.Pair{A: a, B: b, SS: sum.ss, SN: sum.sn, NS: sum.ns, NN: sum.nn})
		}
	}
}

func (x *expansion) transitions() bounds.Chain {
	s, chain := x.stretch, bounds.Chain{Rows: map[bounds.Symbol]bounds.Row{}}
	for _, t := range x.terms {
		chain.Open = max(chain.Open, x.inFlight(s)+t.shared.trials.sum(s.from, s.cut).lost)
	}
	for key, r := range x.chain {
		sum, from := r.trials.sum(s.from, s.cut), chain.Rows[bounds.Symbol(key.from)]
		if key.to == nothing {
			from.Open = sum.open + sum.lost
		} else if sum.successes > 0 {
			to := bounds.Symbol(key.to)
			at, _ := slices.BinarySearchFunc(from.Next, to, func(t bounds.Transition, to bounds.Symbol) int { return int(t.To) - int(to) })
			from.Next = slices.Insert(from.Next, at, bounds.Transition{To: to, Count: sum.successes})
		}
		chain.Rows[bounds.Symbol(key.from)] = from
	}
	return chain
}

var (
	operators = map[byte]bounds.Op{'+': bounds.Add, '-': bounds.Sub, '*': bounds.Mul, '/': bounds.Div}
	functions = map[string]bounds.Op{"abs": bounds.Abs, "min": bounds.Min, "max": bounds.Max}
)

func (x *expansion) expr(e syntax.Expr, g *groupView) *bounds.Expr {
	switch e := e.(type) {
	case *syntax.Number:
		return &bounds.Expr{Op: bounds.Number, Value: e.Value}
	case *syntax.Negation:
		return &bounds.Expr{Op: bounds.Neg, Args: []*bounds.Expr{x.expr(e.X, g)}}
	case *syntax.Binary:
		return &bounds.Expr{Op: operators[e.Op], Args: []*bounds.Expr{x.expr(e.X, g), x.expr(e.Y, g)}}
	case *syntax.Call:
		if r, ok := x.bounded[e]; ok {
			return x.boundedCall(e, r, g)
		}
		return x.call(e, g)
	}
	return &bounds.Expr{Op: bounds.Prob, Term: x.instance(x.monitor.termOf[e.(*syntax.Term)], g)}
}

// boundedCall stands for a min or max whose interval is known. It keeps the bare group's
// own term as an argument, so that its ratio to the best group is at most 1.
func (x *expansion) boundedCall(c *syntax.Call, r bounds.Result, bare *groupView) *bounds.Expr {
	e := &bounds.Expr{Op: functions[c.Func], Args: []*bounds.Expr{{Op: bounds.Bounded, Bounds: &r, Group: "all"}}}
	for i, arg := range c.Args {
		if _, isTerm := arg.(*syntax.Term); isTerm && c.GroupKeys[i] == x.monitor.tree.GroupKey && bare != noGroup && x.ifSeen(bare) != nil {
			e.Args = append(e.Args, x.expr(arg, bare))
			e.Args[len(e.Args)-1].Group = bare.value
		}
	}
	return e
}

func (x *expansion) call(c *syntax.Call, outer *groupView) *bounds.Expr {
	e := &bounds.Expr{Op: functions[c.Func]}
	for i, arg := range c.Args {
		if c.GroupKeys[i] == "" {
			e.Args = append(e.Args, x.expr(arg, outer))
			continue
		}
		for _, g := range x.rangeOf(c.GroupKeys[i]) {
			if g == noGroup {
				g = x.unknownGroup(arg)
			}
			filled := x.expr(arg, g)
			filled.Group = g.value
			e.Args = append(e.Args, filled)
		}
	}
	return e
}

// unknownGroup returns a group without counts for an argument of min or max. Each has its
// own, as the best and the worst of the unknown groups need not be the same.
func (x *expansion) unknownGroup(arg syntax.Expr) *groupView {
	if !slices.Contains(x.unknowns, arg) {
		x.unknowns = append(x.unknowns, arg)
	}
	return &groupView{symbols: combination{unknown - 1 - symbol.ID(slices.Index(x.unknowns, arg))}}
}

func (x *expansion) rangeOf(key string) (groups []*groupView) {
	for _, g := range x.groups[x.monitor.grouping(key)] {
		if g = x.ranges(g); g != nil {
			groups, x.pools = append(groups, g), x.pools || g.pool
		}
	}
	if len(groups) == 0 {
		return []*groupView{noGroup}
	}
	return groups
}

// instance returns the index of a term for a group. One that is also written
// out in the monitor, as key=A beside key=$g, has the same trials and one index.
func (x *expansion) instance(t *term, g *groupView) int {
	in := instance{t, noGroup, x.terms[t.index].plain}
	if t.grouping != nil {
		if in.group, in.row = g, nil; g.rows != nil {
			in.row = g.rows[t.index]
		}
	}
	text := t.text + string(rune(unknown-g.symbols[0]))
	if in.row != nil {
		text = in.row.text
	}
	i, ok := x.byText[text]
	if !ok {
		i = len(x.instances)
		x.byText[text], x.instances = i, append(x.instances, in)
	} else if t.grouping == nil {
		x.instances[i] = in // only the plain term keeps pair sums
	}
	return i
}
