package promql

import (
	"math"
	"slices"
	"strconv"

	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

// leaf is a term in a block, as scale·P + shift. A block is one term, or a pair
// whose evidence is multiplied, and has an equal share of δ. The expression alone
// decides the blocks.
type leaf struct {
	*term
	scale, shift float64
	number       string
	role         role
	mingled      bool // it may share sequences with its partner
}

type role int

const (
	alone role = iota
	firstOfPair
	secondOfPair
)

// plan finds the blocks of e.
func (m *monitor) plan(e syntax.Expr) {
	if m.blocks[e.String()] != nil {
		return
	}
	switch e := e.(type) {
	case *syntax.Term:
		m.addBlock(e, m.linear(e))
	case *syntax.Negation:
		m.plan(e.X)
	case *syntax.Call:
		for _, arg := range e.Args {
			m.plan(arg)
		}
	case *syntax.Binary:
		if x, y := m.linear(e.X), m.linear(e.Y); x != nil && y != nil && pairs(e.Op, x, y) {
			x.role, y.role = firstOfPair, secondOfPair
			x.mingled = !apart(x.term, y.term)
			y.mingled = x.mingled
			m.addBlock(e, x, y)
			return
		}
		m.plan(e.X)
		m.plan(e.Y)
	}
}

func (m *monitor) addBlock(e syntax.Expr, leaves ...*leaf) {
	m.blocks[e.String()] = leaves
	for _, l := range leaves {
		m.leaves = append(m.leaves, l)
		l.number = strconv.Itoa(len(m.leaves))
	}
}

// linear returns e as a leaf, or nil if it is not one term with numbers around it.
func (m *monitor) linear(e syntax.Expr) *leaf {
	switch e := e.(type) {
	case *syntax.Term:
		return &leaf{term: m.terms[e], scale: 1}
	case *syntax.Negation:
		return m.linear(e.X).times(-1, 0)
	case *syntax.Binary:
		if inner, scale, shift, ok := withNumber(e); ok {
			return m.linear(inner).times(scale, shift)
		}
	}
	return nil
}

func (l *leaf) times(scale, shift float64) *leaf {
	if l == nil {
		return nil
	}
	l.scale, l.shift = l.scale*scale, l.shift*scale+shift
	if !usable(l.scale, l.shift) {
		return nil
	}
	return l
}

func usable(scale, shift float64) bool {
	return scale != 0 && math.Abs(scale)+math.Abs(shift) <= math.MaxFloat64
}

// withNumber writes e as scale·inner + shift, if one of its operands is a number.
func withNumber(e *syntax.Binary) (inner syntax.Expr, scale, shift float64, ok bool) {
	c, onRight := syntax.Constant(e.Y)
	if inner = e.X; !onRight {
		if c, ok = syntax.Constant(e.X); !ok {
			return nil, 0, 0, false
		}
		inner = e.Y
	}
	switch {
	case e.Op == '+':
		scale, shift = 1, c
	case e.Op == '-' && onRight:
		scale, shift = 1, -c
	case e.Op == '-':
		scale, shift = -1, c
	case e.Op == '*':
		scale = c
	case onRight:
		scale = 1 / c
	}
	return inner, scale, shift, usable(scale, shift)
}

// pairs reports whether x op y can be one block: its terms have separate trials,
// and it is monotone in both, so that each of its ends needs one end of each.
func pairs(op byte, x, y *leaf) bool {
	neverNegative := min(x.shift, x.shift+x.scale, y.shift, y.shift+y.scale) >= 0
	return separate(x.term, y.term) && (op == '+' || op == '-' || neverNegative)
}

// separate reports whether no symbol can count towards trials of both terms:
// they are on different replicas, or else never open at one place, and what
// opens either settles the other.
func separate(a, b *term) bool {
	if apart(a, b) || a.grouped() || b.grouped() {
		return apart(a, b)
	}
	n := min(len(a.Condition), len(b.Condition))
	x, y := a.Condition[len(a.Condition)-n:], b.Condition[len(b.Condition)-n:]
	return !slices.EqualFunc(x, y, same) && !outlasts(a.Outcome, y[n-1]) && !outlasts(b.Outcome, x[n-1])
}

// apart reports whether no replica has both terms.
func apart(a, b *term) bool {
	for label, value := range a.labels {
		if other, ok := b.labels[label]; ok && other != value {
			return true
		}
	}
	return false
}

func same(a, b syntax.Symbol) bool { return a.String() == b.String() }

// outlasts reports whether a trial of p may still be open after s.
func outlasts(p *syntax.Pattern, s syntax.Symbol) bool {
	for i, part := range p.Parts {
		goesOn := p.Kind == syntax.Concat && i < len(p.Parts)-1 || p.Kind == syntax.Repeat && p.Max != 1
		if outlasts(part, s) || goesOn && takes(part, s) {
			return true
		}
	}
	return false
}

// takes reports whether s matches anywhere in p.
func takes(p *syntax.Pattern, s syntax.Symbol) (found bool) {
	p.Walk(func(p *syntax.Pattern) {
		named := slices.ContainsFunc(p.Symbols, func(other syntax.Symbol) bool { return same(s, other) })
		found = found || p.Kind == syntax.OneOf && named || p.Kind == syntax.NoneOf && !named && s.Kind != syntax.Start
	})
	return found
}
