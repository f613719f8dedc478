package promql

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

// span is an interval and an estimate, as PromQL operands with a series for each
// result. The ends always exist and are never NaN; lower may be -Inf and upper
// +Inf. The estimate may be absent.
type span struct{ lower, upper, estimate string }

// enclose records a span that holds e, by interval arithmetic over its blocks.
func (m *monitor) enclose(e syntax.Expr) span {
	if value, ok := syntax.Constant(e); ok {
		c := m.constant(number(value))
		return span{c, c, c}
	}
	text := e.String()
	if _, done := m.spans[text]; !done {
		m.spans[text] = m.operate(e)
	}
	return m.spans[text]
}

func (m *monitor) operate(e syntax.Expr) span {
	block := m.blocks[e.String()]
	switch e := e.(type) {
	case *syntax.Negation:
		return m.enclose(e.X).times(-1, 0)
	case *syntax.Call:
		return m.call(e)
	case *syntax.Binary:
		if block == nil {
			return related(e, m.binary(e))
		}
		s := monotone(e.Op, m.leafSpan(block[0]), m.leafSpan(block[1]))
		return m.keep(span{
			fmt.Sprintf("min without (%s) (%s)", stepLabel, s.lower), fmt.Sprintf("max without (%s) (%s)", stepLabel, s.upper), s.estimate,
		})
	}
	return m.leafSpan(block[0])
}

// keep records a span, so that it can be used several times.
func (m *monitor) keep(s span) span {
	m.kept++
	name := "part" + strconv.Itoa(m.kept)
	return span{m.record(name+"_lower", "%s", s.lower), m.record(name+"_upper", "%s", s.upper), m.record(name+"_estimate", "%s", s.estimate)}
}

func (m *monitor) constant(value string) string { return "(" + value + " * " + m.present + ")" }

// times returns scale·s + shift, for a scale that is not zero.
func (s span) times(scale, shift float64) span {
	if scale == 1 && shift == 0 {
		return s
	}
	if scale < 0 {
		s.lower, s.upper = s.upper, s.lower
	}
	apply := func(x string) string { return fmt.Sprintf("(%s * %s + %s)", number(scale), x, number(shift)) }
	return span{apply(s.lower), apply(s.upper), apply(s.estimate)}
}

// monotone returns x op y. For * and / neither may be negative or infinite, and
// their upper ends must be positive.
func monotone(op byte, x, y span) span {
	if op == '-' || op == '/' {
		y.lower, y.upper = y.upper, y.lower
	}
	if op == '/' {
		y.estimate = "(" + y.estimate + " != 0)"
	}
	apply := func(a, b string) string { return fmt.Sprintf("(%s\n  %c %s)", a, op, b) }
	return span{apply(x.lower, y.lower), apply(x.upper, y.upper), apply(x.estimate, y.estimate)}
}

func (m *monitor) binary(e *syntax.Binary) span {
	if inner, scale, shift, ok := withNumber(e); ok {
		return m.enclose(inner).times(scale, shift)
	}
	x, y := m.enclose(e.X), m.enclose(e.Y)
	switch e.Op {
	case '*':
		return m.product(x, y)
	case '/':
		return m.product(x, m.reciprocal(y))
	}
	return m.keep(monotone(e.Op, x, y))
}

// related narrows s by what interval arithmetic forgets: that the least of some
// probabilities is at most their greatest.
func related(e *syntax.Binary, s span) span {
	x, xIsCall := e.X.(*syntax.Call)
	y, yIsCall := e.Y.(*syntax.Call)
	sameTerm := func(a, b syntax.Expr) bool {
		_, isTerm := a.(*syntax.Term)
		return isTerm && a.String() == b.String()
	}
	if !xIsCall || !yIsCall || !slices.EqualFunc(x.Args, y.Args, sameTerm) {
		return s
	}
	switch x.Func + string(e.Op) + y.Func {
	case "min/max":
		s.upper = "clamp_max(" + s.upper + ", 1)"
	case "max-min":
		s.lower = "clamp_min(" + s.lower + ", 0)"
	}
	return s
}

// product takes the least and greatest product of two ends. The filter drops
// NaN, so that zero times infinity is zero.
func (m *monitor) product(x, y span) span {
	var corners []string
	for i, c := range [][2]string{{x.lower, y.lower}, {x.lower, y.upper}, {x.upper, y.lower}, {x.upper, y.upper}} {
		corners = append(corners, tag(fmt.Sprintf("%s * %s >= -Inf or %s", c[0], c[1], m.constant("0")), stepLabel, strconv.Itoa(i+1)))
	}
	all := m.record("part"+strconv.Itoa(m.kept+1)+"_corners", "%s", union(corners...))
	return m.keep(span{
		fmt.Sprintf("min without (%s) (%s)", stepLabel, all), fmt.Sprintf("max without (%s) (%s)", stepLabel, all),
		x.estimate + " * " + y.estimate,
	})
}

// reciprocal is unbounded on each side from which s reaches zero.
func (m *monitor) reciprocal(s span) span {
	return m.keep(span{
		fmt.Sprintf("1 / (%[2]s < 0 or %[2]s > 0 and %[1]s >= 0) or %[3]s", s.lower, s.upper, m.constant("-Inf")),
		fmt.Sprintf("1 / (%[1]s > 0 or %[1]s < 0 and %[2]s <= 0) or %[3]s", s.lower, s.upper, m.constant("+Inf")),
		fmt.Sprintf("1 / (%s != 0)", s.estimate),
	})
}

func (m *monitor) call(c *syntax.Call) span {
	x := m.argument(c, 0)
	if c.Func == "abs" {
		return m.keep(span{
			fmt.Sprintf("clamp_min(%s, 0)", extreme(">", x.lower, "-"+x.upper)), extreme(">", "-"+x.lower, x.upper), "abs(" + x.estimate + ")",
		})
	}
	op := map[string]string{"min": "<", "max": ">"}[c.Func]
	for i := 1; i < len(c.Args); i++ {
		y := m.argument(c, i)
		x = m.keep(span{extreme(op, x.lower, y.lower), extreme(op, x.upper, y.upper), extreme(op, x.estimate, y.estimate)})
	}
	return x
}

// argument returns a span for an argument, or for its least or greatest over the groups.
func (m *monitor) argument(c *syntax.Call, i int) span {
	s := m.enclose(c.Args[i])
	if c.GroupKeys[i] == "" {
		return s
	}
	over := func(x string) string { return fmt.Sprintf("%s without (%s) (%s)", c.Func, groupLabel, x) }
	return span{over(s.lower), over(s.upper), over(s.estimate)}
}

// extreme returns x where x op y, and else y, if both exist.
func extreme(op, x, y string) string {
	return fmt.Sprintf("%[1]s %[2]s %[3]s or %[3]s and %[1]s", x, op, y)
}
