package bounds

import (
	"math"
	"slices"
)

// maxBlock is the most leaves whose evidence is multiplied.
const maxBlock = 4

// block is a set of leaves with separate trials. Their evidence is multiplied,
// so that they share one part of δ. The expression alone decides the blocks.
type block []member

type member struct {
	leaf      int
	direction float64 // +1 or -1, as the expression rises or falls with the leaf
}

// limit says that the curves of some leaves add up to no more than height.
type limit struct {
	height float64
	nodes  []int
	curves []curve
}

// region holds the true probabilities at every look, with probability 1-δ.
type region struct {
	values []span    // by node
	limits [][]limit // by node: the two limits of a leaf's block, if it has partners
}

// anytime bounds the expression over the region.
func (m *model) anytime() span {
	r := m.region()
	s := newSearcher(m, r)
	for id := range m.nodes {
		r.values[id] = m.enclose(id, r.values)
		if s.worthwhile(id) {
			r.values[id] = s.bound(id).within(r.values[id])
		}
	}
	return r.values[m.root]
}

// region splits δ evenly over the blocks and walks. Groups, whose number grows,
// have half of it to themselves, or all if there is nothing else.
func (m *model) region() *region {
	r := &region{values: make([]span, len(m.nodes)), limits: make([][]limit, len(m.nodes))}
	blocks := m.blocks()
	var newcomers []int
	for i, l := range m.leaves {
		if l.ranging && l.walk == nil {
			newcomers = append(newcomers, i)
		}
	}
	delta, fixed := m.Delta, len(blocks)+len(m.walks)
	if m.ranging && fixed > 0 {
		delta /= 2
	}
	for _, b := range blocks {
		m.confine(r, b, delta/float64(fixed))
	}
	for _, w := range m.walks {
		w.confine(r.values, delta/float64(fixed), sample.lowerBound)
	}
	for _, i := range newcomers {
		m.confine(r, block{{i, 1}}, delta*newcomerShare(len(newcomers)+m.Retired))
	}
	return r
}

// newcomerShare returns the part of δ that each of k things may use when more
// of them can appear: 1/√k - 1/√(k+1). It falls with k, so the r-th to appear
// never uses more than newcomerShare(r), and these add up to 1.
func newcomerShare(k int) float64 {
	a, b := math.Sqrt(float64(k)), math.Sqrt(float64(k+1))
	return 1 / (a * b * (a + b))
}

// confine adds a block to the region. Half of delta goes to the evidence that
// the expression is no higher than a candidate, and half to the opposite.
func (m *model) confine(r *region, b block, delta float64) {
	if l := &m.leaves[b[0].leaf]; l.Amounts != nil {
		r.values[l.node] = m.boundAmounts(l, delta)
		return
	}
	height, idle, alone := math.Log(2/delta), 0.0, math.Log(2/delta)
	if len(b) > 1 {
		idle = abstention
		alone -= float64(len(b)-1) * math.Log(abstention)
	}
	limits := []limit{{height: height}, {height: height}}
	for _, x := range b {
		l := &m.leaves[x.leaf]
		extra := m.togetherness(b, x)
		for i, side := range [2]float64{x.direction, -x.direction} {
			e, edge := m.weigh(l, side, alone, idle, extra)
			if side > 0 {
				r.values[l.node].hi = edge
			} else {
				r.values[l.node].lo = math.Abs(edge)
			}
			if len(b) > 1 {
				limits[i].nodes = append(limits[i].nodes, l.node)
				limits[i].curves = append(limits[i].curves, e.curve(edge))
				r.limits[l.node] = limits
			}
		}
	}
}

// togetherness returns by what factor a member's variance must be raised to
// allow for errors of its partners that push the expression the same way.
func (m *model) togetherness(b block, x member) float64 {
	factor := 1.0
	for _, y := range b {
		if y != x {
			factor += max(0, x.direction*y.direction*m.correlation(&m.leaves[x.leaf], &m.leaves[y.leaf]))
		}
	}
	return factor
}

// blocks sorts the leaves, but for walks and ranging groups, into blocks. Only
// leaves that meet in arithmetic are joined: between arguments of Min and Max a
// product would cost more than it gains.
func (m *model) blocks() []block {
	placed := make([]bool, len(m.leaves))
	var blocks []block
	scopes := []int{m.root}
	for _, n := range m.nodes {
		if n.op == Min || n.op == Max {
			scopes = append(scopes, n.args...)
		}
	}
	for _, scope := range scopes {
		order := m.under(scope, m.isExtreme)
		first := len(blocks)
		for _, id := range order {
			if n := m.nodes[id]; n.op == Prob && !placed[n.leaf] && !m.leaves[n.leaf].ranging && m.leaves[n.leaf].walk == nil {
				placed[n.leaf] = true
				blocks = m.place(blocks, first, n.leaf)
			}
		}
		if slices.ContainsFunc(blocks[first:], func(b block) bool { return len(b) > 1 }) {
			m.orient(blocks[first:], order)
		}
	}
	return blocks
}

func (m *model) isExtreme(id int) bool { return m.nodes[id].op == Min || m.nodes[id].op == Max }

// place puts a leaf into a block from first on that it fits, or into a new one.
func (m *model) place(blocks []block, first, leaf int) []block {
	clashes := func(x member) bool { return !m.separate(&m.leaves[x.leaf], &m.leaves[leaf]) }
	for i := first; i < len(blocks); i++ {
		if len(blocks[i]) < maxBlock && !slices.ContainsFunc(blocks[i], clashes) {
			blocks[i] = append(blocks[i], member{leaf, 1})
			return blocks
		}
	}
	return append(blocks, block{{leaf, 1}})
}

// separate reports whether no symbol can count towards trials of both leaves:
// they never open at one place, and what opens either settles the other. A mean or
// a quantile always stands alone.
func (m *model) separate(a, b *leaf) bool {
	if suffix(a.condition, b.condition) || a.Amounts != nil || b.Amounts != nil {
		return false
	}
	if m.AssumeMarkov {
		return true
	}
	return !a.Grouped && !b.Grouped &&
		a.Outcome.settledBy(b.condition[len(b.condition)-1]) && b.Outcome.settledBy(a.condition[len(a.condition)-1])
}

// orient sets the members' directions to the signs of the derivative at a fixed
// point. Any fixed directions are sound, and the right ones are narrow.
func (m *model) orient(blocks []block, order []int) {
	values, slopes := make([]span, len(m.nodes)), make([]span, len(m.nodes))
	for i, id := range order {
		if m.nodes[id].op == Prob || m.isExtreme(id) {
			values[id] = point(0.2 + 0.6*math.Mod(float64(i+1)*math.Phi, 1))
		} else {
			values[id] = m.enclose(id, values)
		}
	}
	arithmetic := slices.DeleteFunc(slices.Clone(order), m.isExtreme)
	m.differentiate(arithmetic, values, slopes)
	for _, b := range blocks {
		for i, x := range b {
			if slopes[m.leaves[x.leaf].node].hi < 0 {
				b[i].direction = -1
			}
		}
	}
}
