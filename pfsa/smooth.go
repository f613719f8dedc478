package pfsa

import (
	"cmp"
	"slices"
)

const (
	// discount is taken from a count and given to the next lower level, where
	// nothing speaks for another amount.
	discount = 0.6
	// exactCount is the number of visits assumed for a state with no counts.
	exactCount = 1e9
	// shortlist bounds the successors and landing states kept for a symbol.
	shortlist = 32
)

// smoothed holds the tables of a Scorer. Probabilities are interpolated over
// three levels, as in Kneser–Ney smoothing:
//
//	P(σ | q, τ) = kept(q,σ) + escape(q) · P(σ | τ)
//	P(σ | τ)    = kept(τ,σ) + escape(τ) · P(σ)
//
// where τ is the symbol before σ. The lower levels count states and not visits,
// since they only matter where a state has not seen a symbol. Tables by symbol
// are indexed by slot, and End also stands for the start of a sequence.
//
// Users store thresholds on scores, so a change here is a change of formatVersion.
type smoothed struct {
	kept    []float64  // by arc
	escape  []float64  // by state
	share   []float64  // by state: its part of all visits
	busiest []weighted // the states with the largest shares
	after   []successors
	base    []float64    // P(σ)
	landing [][]weighted // the states that a symbol leads to
	onward  [][]weighted // by state: the states that follow it
}

type successors struct {
	kept   []weighted // by slot
	escape float64
}

type weighted struct {
	id     int
	weight float64
}

func slot(s Symbol) int { return int(s - Unknown) }

func (a *Automaton) smooth() *smoothed {
	slots := slot(Symbol(len(a.alphabet)))
	m := &smoothed{
		kept: make([]float64, len(a.arcs)), escape: make([]float64, a.States()), share: a.stationary(),
		after: make([]successors, slots), base: make([]float64, slots), landing: make([][]weighted, slots),
		onward: make([][]weighted, a.States()),
	}
	likeliest := make([][]weighted, a.States())
	for q := range a.States() {
		visits, d := a.evidence(q)
		for i, arc := range a.out(q) {
			taken := d * min(1/visits, arc.Probability)
			m.kept[a.first[q]+i] = arc.Probability - taken
			m.escape[q] += taken
			s := slot(arc.Symbol)
			m.landing[s] = append(m.landing[s], weighted{arc.To, max(m.share[q]*arc.Probability, 1e-300)})
			likeliest[q] = append(likeliest[q], weighted{s, arc.Probability})
			m.onward[q] = append(m.onward[q], weighted{arc.To, arc.Probability})
		}
		m.busiest = append(m.busiest, weighted{q, m.share[q]})
		likeliest[q], m.onward[q] = heaviest(likeliest[q]), heaviest(m.onward[q])
	}
	for s := range slots {
		m.landing[s] = normalize(heaviest(m.landing[s]))
		m.after[s] = successorsOf(m.landing[s], likeliest)
	}
	m.busiest = normalize(heaviest(m.busiest))
	a.fillBase(m.base)
	return m
}

// evidence returns how often a state was visited, and the discount of its counts.
// That is n₁/(n₁+2n₂), from the numbers of arcs seen once and twice, drawn toward
// the usual discount while they are few.
func (a *Automaton) evidence(q int) (visits, d float64) {
	const weight = 10
	var once, twice float64
	for _, arc := range a.out(q) {
		visits += float64(arc.Count)
		switch arc.Count {
		case 1:
			once++
		case 2:
			twice++
		}
	}
	if visits == 0 {
		return exactCount, discount
	}
	return visits, (once + weight*discount) / (once + 2*twice + weight)
}

// fillBase weighs each symbol by the states that emit it. Unknown gets the
// Good–Turing estimate: the weight of the symbols seen once, and one more.
func (a *Automaton) fillBase(base []float64) {
	seen := make([]int64, len(base))
	for _, arc := range a.arcs {
		base[slot(arc.Symbol)]++
		seen[slot(arc.Symbol)] += arc.Count
	}
	total := 0.0
	for s := slot(End); s < len(base); s++ {
		if seen[s] == 1 {
			base[slot(Unknown)]++
		}
		if s != slot(End) || !a.stream {
			base[s]++
		}
		total += base[s]
	}
	base[slot(Unknown)]++
	total += base[slot(Unknown)]
	for s := range base {
		base[s] /= total
	}
}

// successorsOf counts, for each symbol, the landing states that emit it.
func successorsOf(landing []weighted, likeliest [][]weighted) successors {
	var votes []weighted
	for _, state := range landing {
		for _, next := range likeliest[state.id] {
			votes = append(votes, weighted{next.id, 1})
		}
	}
	after, total := successors{kept: heaviest(votes), escape: 1}, float64(len(votes))
	for i := range after.kept {
		after.kept[i].weight = (after.kept[i].weight - discount) / total
		after.escape -= after.kept[i].weight
	}
	return after
}

// heaviest sums the weights of equal ids, and returns the shortlist with the
// largest sums, largest first. It reorders list.
func heaviest(list []weighted) []weighted {
	slices.SortStableFunc(list, func(x, y weighted) int { return cmp.Compare(x.id, y.id) })
	sums := list[:0]
	for _, w := range list {
		if n := len(sums); n > 0 && sums[n-1].id == w.id {
			sums[n-1].weight += w.weight
		} else {
			sums = append(sums, w)
		}
	}
	slices.SortStableFunc(sums, func(x, y weighted) int { return cmp.Compare(y.weight, x.weight) })
	return slices.Clone(sums[:min(len(sums), shortlist)])
}

func normalize(list []weighted) []weighted {
	total := 0.0
	for _, w := range list {
		total += w.weight
	}
	for i := range list {
		list[i].weight /= total
	}
	return list
}

// backoff returns P(σ | τ) for the slots of τ and σ.
func (m *smoothed) backoff(before, s int) float64 {
	after := &m.after[before]
	p := after.escape * m.base[s]
	for _, w := range after.kept {
		if w.id == s {
			return p + w.weight
		}
	}
	return p
}
