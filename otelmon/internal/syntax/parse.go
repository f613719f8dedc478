package syntax

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// Parse parses a monitor. A fault at some place in it is an *[Error].
func Parse(source string) (*Monitor, error) {
	if len(source) > MaxBytes {
		return nil, fmt.Errorf("the expression has %d bytes, and the limit is %d", len(source), MaxBytes)
	}
	m, f := parse(source)
	if f != nil {
		return nil, f.explained()
	}
	return m, nil
}

func parse(source string) (m *Monitor, f *fault) {
	defer func() {
		switch caught := recover().(type) {
		case nil:
		case *fault:
			m, f = nil, caught
		default:
			panic(caught)
		}
	}()
	p := &parser{source: source}
	for i, r := range source {
		if r == utf8.RuneError && !strings.HasPrefix(source[i:], string(utf8.RuneError)) {
			p.failAt(i, "expected UTF-8")
		}
	}
	return p.monitor(), nil
}

func (p *parser) monitor() *Monitor {
	m := &Monitor{Source: p.source, Left: p.sum()}
	for _, op := range []string{">=", "<=", ">", "<"} {
		if p.take(op) {
			m.Op, m.RightPos = op, p.here()
			m.Right = p.sum()
			break
		}
	}
	switch {
	case p.rest() != "" && m.Op == "":
		p.expected("+, -, *, /, >=, <=, >, < or the end")
	case p.sees("<") || p.sees(">") || connective.MatchString(p.rest()):
		p.failAt(p.pos, "a monitor makes one comparison: declare two, or use abs")
	case p.rest() != "":
		p.expected("+, -, *, / or the end")
	case p.terms == 0:
		p.failAt(0, "expected at least one term: P(...), E(...) or Q(...)")
	}
	m.GroupKey, m.HasDuration = groupKey(p.variables), p.timed
	return m
}

func (p *parser) sum() Expr { return p.chain("+-", p.product) }

func (p *parser) product() Expr { return p.chain("*/", p.factor) }

// maxOperands bounds a chain such as a+b+c, and so the depth of its tree.
const maxOperands = 2 * MaxTerms

// chain reads operands joined from the left by any of operators.
func (p *parser) chain(operators string, operand func() Expr) Expr {
	x := operand()
	for n := 1; p.rest() != "" && strings.IndexByte(operators, p.source[p.pos]) >= 0; n++ {
		pos := p.pos
		if n == maxOperands {
			p.failAt(pos, "the expression has more than %d operands in a row", maxOperands)
		}
		p.pos++
		b := &Binary{Op: p.source[pos], X: x, Y: operand()}
		if y, ok := Constant(b.Y); ok && y == 0 && b.Op == '/' {
			p.failAt(pos, "division by zero")
		}
		if value, ok := Constant(b); ok && math.IsInf(value, 0) {
			p.failAt(pos, "the number is too large")
		}
		x = b
	}
	return x
}

var connective = regexp.MustCompile(`^(&&|\|\||(?i:and|or)\b)`)

var namePattern = regexp.MustCompile(`^\w+`)

func (p *parser) factor() Expr {
	pos := p.here()
	if p.take("-") {
		defer p.nest()()
		return &Negation{X: p.factor()}
	}
	if p.take("(") {
		defer p.nest()()
		x := p.sum()
		p.need(")", "+, -, *, / or )")
		return x
	}
	if value, ok := p.number(); ok {
		return &Number{Value: value}
	}
	name := namePattern.FindString(p.rest())
	if !slices.Contains([]string{"P", "E", "Q", "abs", "min", "max"}, name) {
		p.expected("a number, P(...), E(...), Q(...), abs(...), min(...), max(...) or (")
	}
	p.pos += len(name)
	p.need("(", "( after "+name)
	defer p.nest()()
	switch name {
	case "P":
		return p.term(pos)
	case "E", "Q":
		return p.amountTerm(name, pos)
	case "abs":
		x := p.sum()
		p.need(")", ") after the one argument of abs")
		return &Call{Func: name, Args: []Expr{x}, GroupKeys: []string{""}}
	}
	return p.extreme(name)
}

// extreme reads the arguments of min or max, each with a $g of its own.
func (p *parser) extreme(name string) Expr {
	outer := p.variables
	c := &Call{Func: name}
	for more := true; more; more = p.take(",") {
		p.variables = nil
		c.Args = append(c.Args, p.sum())
		c.GroupKeys = append(c.GroupKeys, groupKey(p.variables))
	}
	p.variables = outer
	p.need(")", "+, -, *, /, a comma or )")
	return c
}
