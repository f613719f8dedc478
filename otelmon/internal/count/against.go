package count

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

// pull is a term on which an expression depends where it stands, and whether the
// expression rises with it.
type pull struct {
	term  *term
	group *groupView
	rises bool
}

// slope finds the pulls of an expression at given values of its terms.
type slope struct {
	monitor *Monitor
	value   func(*term, *groupView) float64
	groups  func(key string) []*groupView
	// extremes has the best group of each argument that ranges over groups, as found so far.
	extremes map[argument]*groupView
}

// argument is one of a call.
type argument struct {
	call  *syntax.Call
	index int
}

// subjects returns the terms that a monitor is about: those that its quantity rises with,
// if there are any. The others, such as a divisor, are what they are compared with.
func (s *slope) subjects(g *groupView) []pull {
	_, pulls := s.at(s.monitor.quantity, g)
	if slices.ContainsFunc(pulls, func(p pull) bool { return p.rises }) {
		pulls = slices.DeleteFunc(pulls, func(p pull) bool { return !p.rises })
	}
	var distinct []pull
	for _, p := range pulls {
		if !slices.Contains(distinct, p) {
			distinct = append(distinct, p)
		}
	}
	return distinct
}

// against reports whether it is the successes of a pull that count against the goal, or
// else its failures. An amount succeeds if it is small.
func (m *Monitor) against(p pull) (successes bool) {
	return p.rises == strings.HasPrefix(m.tree.Op, "<") == (p.term.amount == nil)
}

func (s *slope) at(e syntax.Expr, g *groupView) (float64, []pull) {
	switch e := e.(type) {
	case *syntax.Number:
		return e.Value, nil
	case *syntax.Term:
		t := s.monitor.termOf[e]
		if t.grouping == nil {
			g = noGroup
		}
		return s.value(t, g), []pull{{t, g, true}}
	case *syntax.Negation:
		x, pulls := s.at(e.X, g)
		return -x, turned(pulls, true)
	case *syntax.Binary:
		x, left := s.at(e.X, g)
		y, right := s.at(e.Y, g)
		switch e.Op {
		case '+':
			return x + y, append(left, right...)
		case '-':
			return x - y, append(left, turned(right, true)...)
		case '*':
			return x * y, append(turned(left, y < 0), turned(right, x < 0)...)
		}
		return x / y, append(turned(left, y < 0), turned(right, !(x < 0))...)
	case *syntax.Call:
		return s.call(e, g)
	}
	return math.NaN(), nil
}

func (s *slope) call(e *syntax.Call, bare *groupView) (best float64, pulls []pull) {
	if e.Func == "abs" {
		x, pulls := s.at(e.Args[0], bare)
		return math.Abs(x), turned(pulls, x < 0)
	}
	best = math.NaN()
	for i, arg := range e.Args {
		g := bare
		if e.GroupKeys[i] != "" {
			if g = s.extreme(argument{e, i}); g == nil {
				continue
			}
		}
		if x, its := s.at(arg, g); beats(e, x, best) {
			best, pulls = x, its
		}
	}
	return best, pulls
}

// extreme returns the group in which an argument is best, or nil if it has no value in any.
func (s *slope) extreme(a argument) *groupView {
	found, known := s.extremes[a]
	if known {
		return found
	}
	best := math.NaN()
	for _, g := range s.groups(a.call.GroupKeys[a.index]) {
		if x, _ := s.at(a.call.Args[a.index], g); beats(a.call, x, best) {
			best, found = x, g
		}
	}
	s.extremes[a] = found
	return found
}

// beats reports whether a min or max takes x in place of the best so far.
func beats(e *syntax.Call, x, best float64) bool {
	return !math.IsNaN(x) && (math.IsNaN(best) || x != best && x < best == (e.Func == "min"))
}

func turned(pulls []pull, turn bool) []pull {
	for i := range pulls {
		pulls[i].rises = pulls[i].rises != turn
	}
	return pulls
}

// watch marks the ends of each term that can count against the goal. Under abs, min and max
// that depends on the rates, so it tries many.
func (m *Monitor) watch() {
	random, rates := rand.New(rand.NewPCG(1, 1)), make([]float64, len(m.terms))
	s := slope{m, func(t *term, _ *groupView) float64 { return rates[t.index] }, func(string) []*groupView { return []*groupView{noGroup} }, nil}
	for try := 0; try < 32*len(m.terms) && m.tree.Op != ""; try++ {
		for i := range rates {
			rates[i] = 1 / (1 + math.Exp(8*random.NormFloat64())) // often near 0 or 1
		}
		s.extremes = map[argument]*groupView{}
		_, pulls := s.at(m.quantity, noGroup)
		for _, p := range pulls {
			m.rises, m.falls = m.rises || p.rises, m.falls || !p.rises
		}
		for _, p := range s.subjects(noGroup) {
			p.term.watched[side(m.against(p))], m.program.explains = true, true
		}
	}
}

// MayCross reports whether a result's interval could reach its threshold if a term were too low by a
// factor. That moves a sum by a part of the term, and a ratio by a part of itself.
func (m *Monitor) MayCross(r *Result, factor float64) bool {
	largest := 0.0
	for _, t := range r.Terms {
		largest = max(largest, float64(t.Used.Successes)/float64(max(1, t.Used.settled())))
	}
	reach := func(bound float64) float64 { return (factor - 1) * max(largest, math.Abs(bound)) }
	if r.Threshold >= r.Upper {
		return m.rises && r.Upper+reach(r.Upper) >= r.Threshold
	}
	return m.falls && r.Lower-reach(r.Lower) <= r.Threshold
}

// side is an index for how a trial ended.
func side(success bool) int {
	if success {
		return 1
	}
	return 0
}
