package bounds

import (
	"math"
	"slices"
)

// maxVariables is the most leaves that are searched over together. Above such
// a part of an expression, interval arithmetic takes over.
const maxVariables = 8

// box gives an interval to each variable of a search.
type box [maxVariables]span

// searcher narrows the interval of a node whose arguments depend on each other,
// by branch and bound over the region. It keeps boxes that cover the region and
// an outer bound for each, so it is right whenever it stops.
type searcher struct {
	*model
	region         *region
	leavesOf       [][]int // by node: its leaves' nodes, cut off past maxVariables
	grouped        []bool  // by node: it contains a Min or Max over $g, or a leaf with no upper end
	inner          []bool  // by node: it is searched as part of each of its users
	values, slopes []span  // scratch, by node
	effort         int     // node evaluations left

	// The search in progress.
	order, variables []int
	limits           []limit // with positions in variables for nodes
	repeats          bool
	sign             float64
}

// candidate is a box that may hold the maximum.
type candidate struct {
	box   box
	upper float64
	split int // the variable to halve next, or -1 if that would gain nothing
}

func newSearcher(m *model, r *region) *searcher {
	n := len(m.nodes)
	s := &searcher{
		model: m, region: r, effort: 200_000,
		leavesOf: make([][]int, n), grouped: make([]bool, n), inner: make([]bool, n),
		values: make([]span, n), slopes: make([]span, n),
	}
	for id, n := range m.nodes {
		if n.op == Prob {
			s.leavesOf[id] = []int{id}
			s.grouped[id] = m.leaves[n.leaf].Amounts != nil && math.IsInf(r.values[id].hi, 1)
		}
		for i, arg := range n.args {
			s.grouped[id] = s.grouped[id] || s.grouped[arg] || n.groups != nil && n.groups[i] != ""
			for _, leaf := range s.leavesOf[arg] {
				if len(s.leavesOf[id]) <= maxVariables && !slices.Contains(s.leavesOf[id], leaf) {
					s.leavesOf[id] = append(s.leavesOf[id], leaf)
				}
			}
		}
	}
	for id, n := range m.nodes {
		if s.entangled(id) {
			for _, arg := range n.args {
				s.inner[arg] = true
			}
		}
	}
	return s
}

// entangled reports whether a node of few leaves has two arguments that share a
// leaf or a block. Otherwise interval arithmetic loses little at that node.
//
// Nothing over groups is searched: that would find max-min to be zero, and give
// a verdict, after one trial of the first group.
func (s *searcher) entangled(id int) bool {
	n := &s.nodes[id]
	if len(n.args) != 2 || s.isExtreme(id) || s.grouped[id] || len(s.leavesOf[id]) > maxVariables {
		return false
	}
	for _, a := range s.leavesOf[n.args[0]] {
		for _, b := range s.leavesOf[n.args[1]] {
			if limits := s.region.limits[a]; a == b || limits != nil && slices.Contains(limits[0].nodes, b) {
				return true
			}
		}
	}
	return false
}

func (s *searcher) worthwhile(id int) bool { return s.effort > 0 && !s.inner[id] && s.entangled(id) }

// bound returns an interval for a node over the region.
func (s *searcher) bound(id int) span {
	s.order, s.variables = s.under(id, nil), s.leavesOf[id]
	uses := 0
	for _, id := range s.order {
		for _, arg := range s.nodes[id].args {
			uses += min(1, len(s.leavesOf[arg]))
		}
		uses -= min(1, len(s.leavesOf[id]))
	}
	s.repeats = uses >= 0 // a tree has one edge fewer than nodes
	s.gatherLimits()
	lo, hi := -s.maximum(-1), s.maximum(1)
	return span{min(lo, hi), max(lo, hi)}
}

// gatherLimits restates the limits over the variables. A partner that is no
// variable takes as little as it can.
func (s *searcher) gatherLimits() {
	s.limits = s.limits[:0]
	var seen []*limit
	for _, v := range s.variables {
		for i := range s.region.limits[v] {
			whole := &s.region.limits[v][i]
			if slices.Contains(seen, whole) {
				continue
			}
			seen = append(seen, whole)
			part := limit{height: whole.height}
			for j, id := range whole.nodes {
				if at := slices.Index(s.variables, id); at >= 0 {
					part.nodes, part.curves = append(part.nodes, at), append(part.curves, whole.curves[j])
				} else {
					part.height -= whole.curves[j].floor
				}
			}
			s.limits = append(s.limits, part)
		}
	}
}

// maximum returns an upper bound of sign times the node.
func (s *searcher) maximum(sign float64) float64 {
	s.sign = sign
	var whole box
	for i, id := range s.variables {
		whole[i] = s.region.values[id]
	}
	splits := [...]int{40, 40, 120, 400}[min(len(s.variables), 4)-1]
	open := s.consider(make([]candidate, 0, splits+2), whole, math.Inf(1))
	for ; len(open) > 0; splits-- {
		top := 0
		for i := range open {
			if open[i].upper > open[top].upper {
				top = i
			}
		}
		c := open[top]
		if splits == 0 || c.split < 0 || s.effort <= 0 {
			return c.upper
		}
		open[top] = open[len(open)-1]
		left, right := c.box, c.box
		left[c.split].hi = c.box[c.split].middle()
		right[c.split].lo = left[c.split].hi
		open = s.consider(s.consider(open[:len(open)-1], left, c.upper), right, c.upper)
	}
	return math.Inf(1)
}

// consider adds a box to open, unless it lies outside the region.
func (s *searcher) consider(open []candidate, b box, ceiling float64) []candidate {
	if !s.contract(&b) {
		return open
	}
	c := candidate{box: b, upper: min(ceiling, s.over(&b))}
	if !s.differentiate(s.order, s.values, s.slopes) {
		c.split = s.widest(&b, func(id int) float64 { return 1 / s.region.values[id].width() })
		return append(open, c)
	}
	if s.repeats {
		c.upper = min(c.upper, s.meanValue(&c.box))
	}
	c.split = s.widest(&c.box, func(id int) float64 { return s.slopes[id].abs().hi })
	return append(open, c)
}

// contract shrinks a box to what the limits leave of it, and reports whether
// they leave anything.
func (s *searcher) contract(b *box) bool {
	for _, l := range s.limits {
		var least [maxBlock]float64
		slack := l.height
		for j, v := range l.nodes {
			least[j] = l.curves[j].least(b[v])
			slack -= least[j]
		}
		if slack < 0 {
			return false
		}
		for j, v := range l.nodes {
			b[v] = l.curves[j].below(b[v], least[j]+slack)
		}
	}
	return true
}

// over returns an upper bound on a box by interval arithmetic.
func (s *searcher) over(b *box) float64 {
	s.effort -= len(s.order)
	for i, id := range s.variables {
		s.values[id] = b[i]
	}
	for _, id := range s.order {
		s.values[id] = s.enclose(id, s.values)
	}
	x := s.values[s.order[len(s.order)-1]]
	if s.sign < 0 {
		return -x.lo
	}
	return x.hi
}

// meanValue returns an upper bound on a box by the mean value theorem, which
// knows that a repeated term has one value. A variable in which the node is
// monotone is taken at its better end, for good if no limit concerns it.
func (s *searcher) meanValue(b *box) float64 {
	var centre box
	rise := 0.0
	for i, id := range s.variables {
		switch slope := s.slopes[id].mul(point(s.sign)); {
		case slope.lo >= 0:
			centre[i] = point(b[i].hi)
		case slope.hi <= 0:
			centre[i] = point(b[i].lo)
		default:
			centre[i] = point(b[i].middle())
			rise += times(slope.abs().hi, b[i].width()/2)
			continue
		}
		if s.region.limits[id] == nil {
			b[i] = centre[i]
		}
	}
	return point(s.over(&centre)).add(point(rise)).hi
}

// widest returns the variable whose weighted width is greatest, or -1.
func (s *searcher) widest(b *box, weight func(id int) float64) int {
	best, most := -1, 0.0
	for i, id := range s.variables {
		if w := times(b[i].width(), weight(id)); w > most {
			best, most = i, w
		}
	}
	return best
}
