package genesess

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// The cost of a graph is its penalised likelihood: the length, in nats, of a
// code for the graph and then the data.
//
//   - Each state codes its symbols with a Dirichlet prior, whose total weight,
//     strength, is shared out by the symbols' overall frequencies.
//   - The edges of one symbol code their targets as a Chinese restaurant process:
//     a target is cheap if the symbol often leads there, and costs
//     newTargetCost more the first time.
//   - Each state costs stateCost, and each jump jumpCost.
const (
	strength      = 1.0
	newTargetCost = 2.0
	stateCost     = 1.0
	jumpCost      = 12.0
)

// symbolPrior returns each symbol's part of strength. The square root of the
// frequency keeps a rare symbol affordable for the few states that emit it.
func symbolPrior(t Tape) []float64 {
	counts := make([]int, t.Width)
	for _, s := range t.Symbols {
		counts[s]++
	}
	prior := make([]float64, t.Width)
	for s, n := range counts {
		if t.counted(uint16(s)) {
			prior[s] = math.Sqrt(float64(n) + 1)
		}
	}
	floats.Scale(strength/floats.Sum(prior), prior)
	return prior
}

// logRising returns log(x (x+1) … (x+n−1)).
func logRising(x float64, n int) float64 {
	if n <= 12 {
		product := 1.0
		for i := range n {
			product *= x + float64(i)
		}
		return math.Log(product)
	}
	top, _ := math.Lgamma(x + float64(n))
	bottom, _ := math.Lgamma(x)
	return top - bottom
}

// targets counts the edges in use by symbol and target, to price them.
type targets struct {
	width    int
	bySymbol []int32
	byTarget []int32 // by target·width + symbol
}

func newTargets(width int) *targets {
	return &targets{width: width, bySymbol: make([]int32, width)}
}

// price returns the cost of one more edge on symbol to the given state.
func (t *targets) price(symbol uint16, to int32) float64 {
	if symbol == Stop {
		return 0
	}
	all := float64(t.bySymbol[symbol] + 1)
	if i := int(to)*t.width + int(symbol); i < len(t.byTarget) && t.byTarget[i] > 0 {
		return math.Log(all / float64(t.byTarget[i]))
	}
	return math.Log(all) + newTargetCost
}

// add counts an edge, and returns the change in cost.
func (t *targets) add(symbol uint16, to int32) float64 {
	price := t.price(symbol, to)
	if missing := int(to+1)*t.width - len(t.byTarget); missing > 0 {
		t.byTarget = append(t.byTarget, make([]int32, missing)...)
	}
	t.bySymbol[symbol]++
	t.byTarget[int(to)*t.width+int(symbol)]++
	return price
}

// remove undoes add, and returns the change in cost.
func (t *targets) remove(symbol uint16, to int32) float64 {
	t.bySymbol[symbol]--
	t.byTarget[int(to)*t.width+int(symbol)]--
	return -t.price(symbol, to)
}

// cost returns the cost of a counted graph.
func (l *learner) cost(g *graph) float64 {
	total, targets := g.entry+float64(g.jumps)*jumpCost, newTargets(g.width)
	for q, n := range g.visits {
		if n > 0 {
			total += stateCost + l.emissionCost(g, q)
		}
	}
	for _, e := range g.edges {
		if e.count > 0 {
			total += targets.add(e.symbol, e.to)
		}
		l.spend(16)
	}
	return total
}

// namingCost returns what it takes, beyond newTargetCost each, to say which
// states the new targets of all symbols are, in a code by their frequency. A flat
// price keeps repair local, but among many states it is too low: a symbol that is
// seen once could foretell the next by the state that it leads to, for nothing.
func (l *learner) namingCost(g *graph) float64 {
	named, byState := map[[2]int32]bool{}, make([]float64, g.states())
	for _, e := range g.edges {
		if key := [2]int32{e.to, int32(e.symbol)}; e.count > 0 && e.symbol != Stop && !named[key] {
			named[key] = true
			byState[e.to]++
		}
		l.spend(16)
	}
	all, cost := float64(len(named)), 0.0
	for _, n := range byState {
		if n > 0 {
			cost += n * (math.Log(all/n) - newTargetCost)
		}
	}
	return max(0, cost)
}

// emissionCost returns the cost of a state's symbols. A state may pay a nat for
// each step to a far stronger prior, which suits one that emits thousands of rare
// symbols. Without that, cutting such a state into pieces would seem to help.
func (l *learner) emissionCost(g *graph, state int) float64 {
	least := math.Inf(1)
	for step, scale := 0.0, 1.0; scale <= float64(16*len(g.out[state])); step, scale = step+1, scale*16 {
		cost := step + logRising(scale*strength, g.visits[state])
		for _, id := range g.out[state] {
			cost -= logRising(scale*l.prior[g.edges[id].symbol], g.edges[id].count)
		}
		l.spend(8 * len(g.out[state]))
		least = min(least, cost)
	}
	return least
}

// probability estimates how likely state is to emit symbol.
func (l *learner) probability(g *graph, state int32, symbol uint16) float64 {
	count := g.edges[g.find(state, symbol)].count
	return (float64(count) + l.prior[symbol]) / (float64(g.visits[state]) + strength)
}
