package bounds

import (
	"cmp"
	"slices"
)

// unknown is a target besides Accept and Reject: the trial goes on where
// nothing is known of the chain.
const unknown int32 = -3

// maxEdges limits the size of a walk. Places beyond it are unknown.
const maxEdges = 2_000_000

// chain holds the rows that walks pass through.
type chain struct {
	*Problem
	named    []Symbol // by any outcome
	bySymbol map[Symbol]*chainRow
	rows     []*chainRow
}

// chainRow lists the successors of a symbol that were seen or are named.
type chainRow struct {
	next           []Symbol
	counts, priors []float64
	total, open    float64

	// The transition probabilities to solve for: of each successor, of all
	// other symbols, and of a symbol that is not known.
	share                []float64
	restShare, openShare float64
}

func newChain(p *Problem) *chain {
	c := &chain{Problem: p, bySymbol: map[Symbol]*chainRow{}}
	for _, t := range p.Terms {
		c.named = append(c.named, t.Outcome.Symbols...)
	}
	slices.Sort(c.named)
	c.named = slices.DeleteFunc(slices.Compact(c.named), func(s Symbol) bool { return s == End && p.Stream })
	return c
}

func (c *chain) row(from Symbol) *chainRow {
	if r, ok := c.bySymbol[from]; ok {
		return r
	}
	named := class{named: slices.Concat(c.named, c.Prior.named(from))}
	slices.Sort(named.named)
	all := slices.Clone(c.Chain.Rows[from].Next)
	for _, s := range named.named {
		all = append(all, Transition{To: s})
	}
	slices.SortFunc(all, func(a, b Transition) int { return cmp.Compare(a.To, b.To) })
	r := &chainRow{open: float64(c.Chain.Rows[from].Open) + float64(c.Chain.Open)}
	for _, t := range all {
		prior := 0.0
		if named.has(t.To) {
			prior = c.Prior.weight(from, t.To)
		} else if t.Count <= 0 {
			continue
		}
		if len(r.next) == 0 || r.next[len(r.next)-1] != t.To {
			r.next, r.counts, r.priors = append(r.next, t.To), append(r.counts, 0), append(r.priors, prior)
		}
		r.counts[len(r.next)-1] += float64(t.Count)
		r.total += float64(t.Count)
	}
	r.share = make([]float64, len(r.next))
	c.bySymbol[from], c.rows = r, append(c.rows, r)
	return r
}

// normalize makes the shares add up to 1. A row with none is all unknown.
func (r *chainRow) normalize() {
	total := r.restShare + r.openShare
	for _, x := range r.share {
		total += x
	}
	if total == 0 {
		r.openShare = 1
		return
	}
	for i := range r.share {
		r.share[i] /= total
	}
	r.restShare, r.openShare = r.restShare/total, r.openShare/total
}

// walk is the chain times an outcome's automaton. The probability of the
// outcome is that of reaching Accept. Terms with one outcome share a walk.
type walk struct {
	model   *model
	outcome *Automaton
	places  []place
	index   map[place]int32
	steps   []steps // by place
	edges   int
	matrix  []float64 // scratch for eliminate
}

// steps tells where the successors of a place lead: to a place, or to Accept,
// Reject or unknown.
type steps struct {
	row  *chainRow
	to   []int32
	rest int32
}

func (m *model) walkNode(l leaf) int {
	if m.chain == nil {
		m.chain = newChain(m.Problem)
	}
	at := slices.IndexFunc(m.walks, func(w *walk) bool {
		return slices.Equal(w.outcome.Symbols, l.Outcome.Symbols) && slices.EqualFunc(w.outcome.Next, l.Outcome.Next, slices.Equal)
	})
	if at < 0 {
		at = len(m.walks)
		m.walks = append(m.walks, &walk{model: m, outcome: l.Outcome, index: map[place]int32{}})
	}
	l.walk = m.walks[at]
	l.start = l.walk.number(place{l.condition[0], 0})
	return m.addLeaf(l)
}

func (w *walk) leaves() []leaf {
	var leaves []leaf
	for _, l := range w.model.leaves {
		if l.walk == w {
			leaves = append(leaves, l)
		}
	}
	return leaves
}

func (w *walk) number(at place) int32 {
	i, ok := w.index[at]
	if !ok {
		i = int32(len(w.places))
		w.places, w.index[at] = append(w.places, at), i
	}
	return i
}

// explore finds the places that can be reached from the starts.
func (w *walk) explore() {
	for len(w.steps) < len(w.places) {
		if w.edges > maxEdges {
			w.steps = append(w.steps, steps{row: &chainRow{openShare: 1}, rest: unknown})
			continue
		}
		at := w.places[len(w.steps)]
		s := steps{row: w.model.chain.row(at.symbol), rest: w.outcome.otherwise(at.state)}
		if s.rest >= 0 {
			s.rest = unknown
		}
		s.to = make([]int32, len(s.row.next))
		for j, symbol := range s.row.next {
			if s.to[j] = w.outcome.step(at.state, symbol); s.to[j] >= 0 {
				s.to[j] = w.number(place{symbol, s.to[j]})
			}
		}
		w.steps, w.edges = append(w.steps, s), w.edges+len(s.to)
	}
}

// estimate sets the walk's leaves to their values in the observed chain.
func (w *walk) estimate(values []float64) {
	for _, s := range w.steps {
		copy(s.row.share, s.row.counts)
		s.row.restShare, s.row.openShare = 0, 0
		s.row.normalize()
	}
	fates := w.solve()
	for _, l := range w.leaves() {
		values[l.node] = fates[l.start].estimate()
	}
}
