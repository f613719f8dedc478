package bounds

import (
	"errors"
	"fmt"
	"slices"
)

// model is a Problem rewritten over the probabilities that its method
// measures, the leaves. Under AssumeMarkov a term can become several of them.
type model struct {
	*Problem
	nodes  []node // arguments come before their users; equal nodes are one
	root   int
	leaves []leaf
	walks  []*walk
	rows   []row  // for the methods that are defined on the chain
	atoms  []atom // the parts of the rows

	known     map[nodeKey]int
	termNodes map[int]int
	stepNodes map[string]int
	chain     *chain
	allWalks  bool // every term is a walk
	ranging   bool // some Min or Max ranges over $g
}

type node struct {
	op     Op
	value  float64
	span   span // of a Number, which is more than a point if it came from Bounded
	leaf   int
	args   []int
	groups []string // of the arguments of Min and Max
	chance bool     // known to be a probability
}

type nodeKey struct {
	op    Op
	a, b  int
	value float64
}

// leaf is a measured term, one step of the chain, or a start of a walk.
type leaf struct {
	*Term     // the term that first needed it
	term      int
	node      int
	condition []Symbol
	counts    Counts
	ranging   bool // belongs to a value of $g inside Min or Max

	oneStep bool
	class   class // of a single step
	atoms   []int // that make up the class

	walk  *walk
	start int32
}

// errNeedsWalk says that an outcome is no polynomial in named transitions.
var errNeedsWalk = errors.New("repeats without limit, passes through symbols that it does not name, or has too many paths")

func newModel(p *Problem) (*model, error) {
	m, err := build(p, false)
	if p.Method != Bayes && errors.Is(err, errNeedsWalk) {
		// All terms become walks, so that one draw of the matrix can serve them.
		return build(p, true)
	}
	return m, err
}

func build(p *Problem, allWalks bool) (*model, error) {
	m := &model{Problem: p, allWalks: allWalks, known: map[nodeKey]int{}, termNodes: map[int]int{}}
	var err error
	if m.root, err = m.lower(p.Expr, false); err != nil {
		return nil, err
	}
	for _, w := range m.walks {
		w.explore()
	}
	if p.Method != Anytime && !allWalks {
		err = m.divideRows()
	}
	return m, err
}

// lower adds the nodes of e, and returns the last.
func (m *model) lower(e *Expr, inExtreme bool) (int, error) {
	switch e.Op {
	case Number:
		return m.number(e.Value), nil
	case Bounded:
		return m.add(node{op: Number, value: e.Bounds.Estimate, span: span{e.Bounds.Lower, e.Bounds.Upper}}), nil
	case Prob:
		return m.lowerTerm(e.Term, inExtreme && m.Terms[e.Term].Grouped)
	}
	extreme := e.Op == Min || e.Op == Max
	// Beside a Bounded argument, the others stand for no further groups.
	inExtreme = inExtreme || extreme && (len(e.Args) == 0 || e.Args[0].Op != Bounded)
	args := make([]int, len(e.Args))
	for i, arg := range e.Args {
		var err error
		if args[i], err = m.lower(arg, inExtreme); err != nil {
			return 0, err
		}
	}
	if !extreme {
		return m.operation(e.Op, args...), nil
	}
	m.ranging = m.ranging || len(args) == 0
	groups := make([]string, len(args))
	for i, arg := range e.Args {
		groups[i] = arg.Group
	}
	return m.add(node{op: e.Op, args: args, groups: groups}), nil
}

func (m *model) lowerTerm(index int, ranging bool) (int, error) {
	if id, ok := m.termNodes[index]; ok {
		return id, nil
	}
	t := &m.Terms[index]
	m.ranging = m.ranging || ranging
	l := leaf{Term: t, term: index, condition: t.Condition, ranging: ranging}
	id, err := m.termNode(l)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", t.Text, err)
	}
	m.termNodes[index] = id
	return id, nil
}

func (m *model) termNode(l leaf) (int, error) {
	if l.Amounts != nil && m.AssumeMarkov {
		return 0, errors.New("the terms E and Q are measured directly, and cannot assume Markov")
	}
	if l.Amounts != nil && m.Method != Anytime {
		return 0, fmt.Errorf("the %s method is for probabilities; E and Q need the anytime method", m.Method)
	}
	if m.AssumeMarkov {
		return m.derive(l)
	}
	l.counts = l.Counts
	l.oneStep = !slices.ContainsFunc(l.Outcome.Next[0], func(to int32) bool { return to >= 0 })
	if m.Method == Anytime {
		return m.addLeaf(l), nil
	}
	if !l.oneStep {
		return 0, fmt.Errorf("the %s method is defined on the chain, so an outcome longer than one step needs assume Markov; "+
			"the anytime method measures it directly", m.Method)
	}
	l.class = l.Outcome.accepted(0, m.Stream)
	return m.addLeaf(l), nil
}

func (m *model) add(n node) int {
	m.nodes = append(m.nodes, n)
	return len(m.nodes) - 1
}

func (m *model) addLeaf(l leaf) int {
	l.node = m.add(node{op: Prob, leaf: len(m.leaves)})
	m.leaves = append(m.leaves, l)
	return l.node
}

func (m *model) intern(key nodeKey, n node) int {
	id, ok := m.known[key]
	if !ok {
		id = m.add(n)
		m.known[key] = id
	}
	return id
}

func (m *model) number(x float64) int {
	return m.intern(nodeKey{op: Number, value: x}, node{op: Number, value: x, span: point(x)})
}

func (m *model) operation(op Op, args ...int) int {
	return m.intern(nodeKey{op: op, a: args[0], b: args[len(args)-1]}, node{op: op, args: args})
}

// under returns the nodes that root depends on, and root, arguments first. It
// does not look below a node for which stop is true.
func (m *model) under(root int, stop func(id int) bool) []int {
	var order []int
	seen := map[int]bool{}
	var visit func(int)
	visit = func(id int) {
		if seen[id] {
			return
		}
		seen[id] = true
		if stop == nil || !stop(id) {
			for _, arg := range m.nodes[id].args {
				visit(arg)
			}
		}
		order = append(order, id)
	}
	visit(root)
	return order
}

// suffix reports whether one condition ends with the other, so that both can
// hold at one place in a sequence.
func suffix(a, b []Symbol) bool {
	n := min(len(a), len(b))
	return slices.Equal(a[len(a)-n:], b[len(b)-n:])
}
