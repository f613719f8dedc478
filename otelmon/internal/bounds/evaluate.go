package bounds

import (
	"math"
	"slices"
)

// enclose returns an interval for a node, given intervals for its arguments. A
// leaf keeps the interval that it has.
func (m *model) enclose(id int, values []span) span {
	n := &m.nodes[id]
	switch n.op {
	case Prob:
		return values[id]
	case Number:
		return n.span
	case Min, Max:
		if len(n.args) == 0 {
			return everything
		}
		x := values[n.args[0]]
		for _, arg := range n.args[1:] {
			x = apply(n.op, x, values[arg])
		}
		return x
	}
	a, b := n.args[0], n.args[len(n.args)-1]
	x := apply(n.op, values[a], values[b])
	switch {
	case n.chance:
		return x.within(unit)
	case n.op == Sub || n.op == Div:
		return x.within(m.related(n.op, a, b, values))
	}
	return x
}

// related returns what is known of a-b or a/b because a and b move together,
// which interval arithmetic forgets.
func (m *model) related(op Op, a, b int, values []span) span {
	y := &m.nodes[b]
	neutral := 0.0
	if op == Div {
		neutral = 1
	}
	switch {
	case a == b:
		return point(neutral)
	case op == Div && (values[a].lo < 0 || values[b].lo < 0):
	case m.atMost(a, b):
		return span{everything.lo, neutral}
	case m.atMost(b, a):
		return span{neutral, everything.hi}
	case op == Div && y.op == Add && slices.Contains(y.args, a):
		// a/(a+c) = 1/(1+c/a).
		if c := values[y.args[0]+y.args[1]-a]; c.lo >= 0 && values[a].hi > 0 {
			return point(1).div(point(1).add(c.div(values[a])))
		}
	}
	return everything
}

// atMost reports whether a Min or Max keeps node a from exceeding node b.
func (m *model) atMost(a, b int) bool {
	x, y := &m.nodes[a], &m.nodes[b]
	return x.op == Min && slices.Contains(x.args, b) ||
		y.op == Max && slices.Contains(y.args, a) ||
		x.op == Min && y.op == Max && slices.Equal(x.args, y.args)
}

// encloseAll fills in the intervals of all nodes from those of the leaves.
func (m *model) encloseAll(values []span) {
	for id := range m.nodes {
		values[id] = m.enclose(id, values)
	}
}

// ranges returns for each node what is known of it with no evidence.
func (m *model) ranges() []span {
	values := make([]span, len(m.nodes))
	for _, l := range m.leaves {
		values[l.node] = unit
	}
	m.encloseAll(values)
	return values
}

// differentiate encloses, in slopes, the derivative of the last node of order
// by each of the others, over the intervals in values. It reports false if the
// node may have a pole there, in which case the slopes mean nothing.
func (m *model) differentiate(order []int, values, slopes []span) bool {
	for _, id := range order {
		slopes[id] = span{}
	}
	slopes[order[len(order)-1]] = point(1)
	for _, id := range slices.Backward(order) {
		n := &m.nodes[id]
		if n.op == Div && values[n.args[1]].clamp(0) == 0 {
			return false
		}
		for i, arg := range n.args {
			slopes[arg] = slopes[arg].add(slopes[id].mul(m.partial(id, i, values)))
		}
	}
	return true
}

// partial encloses the derivative of a node by its i-th argument.
func (m *model) partial(id, i int, values []span) span {
	n := &m.nodes[id]
	x := values[n.args[i]]
	switch {
	case n.op == Add, n.op == Sub && i == 0, n.op == Abs && x.lo >= 0:
		return point(1)
	case n.op == Sub, n.op == Neg, n.op == Abs && x.hi <= 0:
		return point(-1)
	case n.op == Abs:
		return span{-1, 1}
	case n.op == Mul:
		return values[n.args[1-i]]
	case n.op == Div && i == 0:
		return point(1).div(values[n.args[1]])
	case n.op == Div:
		return values[id].div(x).neg()
	case x.lo > values[id].hi || x.hi < values[id].lo:
		return point(0) // never the Min or Max
	}
	return unit
}

// observed returns the value of each node at the observed frequencies, or NaN.
func (m *model) observed() []float64 {
	values := make([]float64, len(m.nodes))
	for _, w := range m.walks {
		w.estimate(values)
	}
	for id, n := range m.nodes {
		if n.op != Prob {
			values[id] = m.evaluate(id, values)
		} else if l := &m.leaves[n.leaf]; l.Amounts != nil {
			values[id] = l.Amounts.Estimate(l.counts)
		} else if l.walk == nil {
			s := float64(l.counts.Successes)
			values[id] = s / (s + float64(l.counts.Failures))
		}
	}
	return values
}

// evaluate returns the value of a node that is no leaf from those of its
// arguments. NaN stands for a value that does not exist.
func (m *model) evaluate(id int, values []float64) float64 {
	n := &m.nodes[id]
	switch n.op {
	case Number:
		return n.value
	case Min, Max:
		if i := n.attained(values); i >= 0 {
			return values[n.args[i]]
		}
		return math.NaN()
	}
	a, b := values[n.args[0]], values[n.args[len(n.args)-1]]
	switch {
	case n.op == Add:
		return a + b
	case n.op == Sub:
		return a - b
	case n.op == Mul:
		return times(a, b) // a path that is never entered needs no later step
	case n.op == Neg:
		return -a
	case n.op == Abs:
		return math.Abs(a)
	case b == 0:
		return math.NaN()
	}
	return a / b
}

// attained returns which argument is the Min or Max, or -1. Groups that have no
// value yet are passed over, so that a newcomer does not blank the estimate.
func (n *node) attained(values []float64) int {
	best := -1
	for i, arg := range n.args {
		switch x := values[arg]; {
		case math.IsNaN(x) && n.groups[i] == "":
			return -1
		case math.IsNaN(x):
		case best < 0, n.op == Min && x < values[n.args[best]], n.op == Max && x > values[n.args[best]]:
			best = i
		}
	}
	return best
}

func (m *model) worst(observed []float64) []string {
	var names []string
	for _, n := range m.nodes {
		if n.op != Min && n.op != Max {
			continue
		}
		if i := n.attained(observed); i >= 0 && n.groups[i] != "" {
			names = append(names, n.groups[i])
		}
	}
	return names
}
