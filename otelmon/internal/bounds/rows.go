package bounds

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// row is the distribution of the symbol after one condition.
type row struct {
	leaves []int
	atoms  []int // the first is for all symbols that no class names
	open   float64
}

// atom is a set of symbols of a row that no leaf tells apart.
type atom struct {
	row          int
	count, prior float64
}

// divideRows finds the rows of the leaves, and divides each into atoms.
func (m *model) divideRows() error {
	byLast := map[Symbol][]int{}
	for i := range m.leaves {
		l := &m.leaves[i]
		last := l.condition[len(l.condition)-1]
		r, err := m.findRow(byLast[last], l)
		if err != nil {
			return err
		}
		if r < 0 {
			r = len(m.rows)
			m.rows, byLast[last] = append(m.rows, row{}), append(byLast[last], r)
		}
		m.rows[r].leaves = append(m.rows[r].leaves, i)
	}
	for r := range m.rows {
		atomOf := m.divideRow(r)
		if m.AssumeMarkov {
			m.countFromChain(&m.rows[r], atomOf)
		} else if err := m.countFromTerms(&m.rows[r]); err != nil {
			return err
		}
	}
	return nil
}

// findRow returns which of the rows a leaf belongs to, or -1.
func (m *model) findRow(rows []int, l *leaf) (int, error) {
	for _, r := range rows {
		other := &m.leaves[m.rows[r].leaves[0]]
		switch {
		case !suffix(l.condition, other.condition):
		case m.AssumeMarkov || len(l.condition) == len(other.condition) && l.First == other.First && l.Within == other.Within:
			return r, nil
		default:
			return 0, fmt.Errorf("%s and %s share some of their trials but not all, which the %s method cannot describe; use anytime",
				other.Text, l.Text, m.Method)
		}
	}
	return -1, nil
}

// divideRow makes the atoms of a row, with their prior weights, and returns the
// atom of each symbol that a class names.
func (m *model) divideRow(r int) map[Symbol]int {
	row := &m.rows[r]
	condition := m.leaves[row.leaves[0]].condition
	from := condition[len(condition)-1]
	newAtom := func() int {
		m.atoms, row.atoms = append(m.atoms, atom{row: r}), append(row.atoms, len(m.atoms))
		return len(m.atoms) - 1
	}
	rest := newAtom()
	named, label := m.labelSymbols(row)
	atomOf := map[Symbol]int{}
	byLabel := map[int]int{}
	for _, s := range named {
		if _, ok := byLabel[label[s]]; !ok {
			byLabel[label[s]] = newAtom()
		}
		atomOf[s] = byLabel[label[s]]
		m.atoms[atomOf[s]].prior += m.Prior.weight(from, s)
	}
	m.atoms[rest].prior = m.Prior.other()
	for _, s := range m.Prior.named(from) {
		if label[s] == 0 {
			m.atoms[rest].prior += m.Prior.weight(from, s)
		}
	}
	for _, i := range row.leaves {
		l := &m.leaves[i]
		l.atoms = slices.DeleteFunc(slices.Clone(row.atoms), func(a int) bool {
			return slices.ContainsFunc(l.class.named, func(s Symbol) bool { return atomOf[s] == a }) == l.class.allBut
		})
	}
	return atomOf
}

// labelSymbols lists the symbols that a row's classes name, and gives them
// labels from 1 that are equal where no class tells two of them apart.
func (m *model) labelSymbols(r *row) (named []Symbol, label map[Symbol]int) {
	label = map[Symbol]int{}
	labels := 0
	for _, i := range r.leaves {
		relabel := map[int]int{}
		for _, s := range m.leaves[i].class.named {
			if label[s] == 0 {
				named = append(named, s)
			}
			if relabel[label[s]] == 0 {
				labels++
				relabel[label[s]] = labels
			}
			label[s] = relabel[label[s]]
		}
	}
	return named, label
}

func (m *model) countFromChain(r *row, atomOf map[Symbol]int) {
	l := &m.leaves[r.leaves[0]]
	r.open = float64(l.counts.Open)
	for _, t := range m.Chain.Rows[l.condition[0]].Next {
		a, named := atomOf[t.To]
		if !named {
			a = r.atoms[0]
		}
		m.atoms[a].count += float64(t.Count)
	}
}

// countFromTerms works out the atoms' counts by subtraction, which succeeds if
// the classes are disjoint or nested.
func (m *model) countFromTerms(r *row) error {
	leaves := slices.Clone(r.leaves)
	slices.SortStableFunc(leaves, func(a, b int) int { return len(m.leaves[a].class.named) - len(m.leaves[b].class.named) })
	counted := map[int]bool{}
	var sum, settled, total float64
	for k, i := range leaves {
		l := &m.leaves[i]
		n := float64(l.counts.Successes) + float64(l.counts.Failures)
		if k == 0 || n < settled {
			settled = n
		}
		total = max(total, n+float64(l.counts.Open))
		left := float64(l.counts.Successes)
		if l.class.allBut {
			left = float64(l.counts.Failures)
		}
		var unknown []int
		for _, a := range r.atoms {
			if slices.Contains(l.atoms, a) != l.class.allBut {
				left -= m.atoms[a].count
				if !counted[a] {
					unknown = append(unknown, a)
				}
			}
		}
		if len(unknown) > 1 {
			return fmt.Errorf("the outcome of %s partly overlaps that of another term with its condition, "+
				"so the %s method needs assume Markov; or use anytime", l.Text, m.Method)
		}
		for _, a := range unknown {
			m.atoms[a].count, counted[a] = max(0, left), true
			sum += max(0, left)
		}
	}
	m.atoms[r.atoms[0]].count = max(0, settled-sum)
	r.open = max(0, total-max(settled, sum))
	return nil
}

// total adds up a quantity over the atoms of a row.
func (r *row) total(of []float64) float64 {
	sum := 0.0
	for _, a := range r.atoms {
		sum += of[a]
	}
	return sum
}

// posterior returns the Dirichlet parameter of each atom.
func (m *model) posterior() []float64 {
	weights := make([]float64, len(m.atoms))
	for i, a := range m.atoms {
		weights[i] = a.count + a.prior
	}
	return weights
}

func (p Prior) weight(from, to Symbol) float64 { return cmp.Or(p.Weights[from][to], p.Named, 1) }

func (p Prior) other() float64 { return cmp.Or(p.Other, 1) }

// named returns the symbols that the prior names in a row, in order.
func (p Prior) named(from Symbol) []Symbol {
	return slices.Sorted(maps.Keys(p.Weights[from]))
}
