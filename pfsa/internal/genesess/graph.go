package genesess

// undecided is the target of an edge that growth has not yet placed.
const undecided = -1

type edge struct {
	from, to int32
	symbol   uint16
	count    int
}

// graph is an automaton under construction. Among sequences, state 0 is the
// start, and every edge on Stop leads there.
type graph struct {
	width  int
	edges  []edge    // edges[0] stands for no edge
	index  []int32   // by state·width + symbol
	out    [][]int32 // by state
	visits []int     // by state: the sum of its edges' counts
	gaps
}

// gaps accounts for where the path through a stream does not follow an edge.
type gaps struct {
	jumps int     // within recordings
	entry float64 // the cost of not knowing in which states the recordings begin
}

func newGraph(width, states int) *graph {
	return &graph{
		width: width, edges: make([]edge, 1), index: make([]int32, width*states),
		out: make([][]int32, states), visits: make([]int, states),
	}
}

func (g *graph) states() int { return len(g.out) }

func (g *graph) addState() int32 {
	g.index = append(g.index, make([]int32, g.width)...)
	g.out = append(g.out, nil)
	g.visits = append(g.visits, 0)
	return int32(g.states() - 1)
}

// find returns the edge from state on symbol, or 0.
func (g *graph) find(state int32, symbol uint16) int32 {
	return g.index[int(state)*g.width+int(symbol)]
}

func (g *graph) addEdge(e edge) int32 {
	id := int32(len(g.edges))
	g.edges = append(g.edges, e)
	g.index[int(e.from)*g.width+int(e.symbol)] = id
	g.out[e.from] = append(g.out[e.from], id)
	g.visits[e.from] += e.count
	return id
}

func (g *graph) count(id int32, n int) {
	e := &g.edges[id]
	e.count += n
	g.visits[e.from] += n
}

// compact returns g without the edges that are unused or undecided, and without
// the states that are left with none. The state first becomes state 0.
func (g *graph) compact(first int32) *graph {
	number, states := make([]int32, g.states()), int32(1)
	for q, n := range g.visits {
		if n > 0 && int32(q) != first {
			number[q] = states
			states++
		}
	}
	small := newGraph(g.width, int(states))
	small.gaps = g.gaps
	for _, e := range g.edges {
		if e.count > 0 && e.to != undecided {
			small.addEdge(edge{number[e.from], number[e.to], e.symbol, e.count})
		}
	}
	return small
}

// landings returns for each symbol the target of its busiest edge, or state 0.
// That is where the symbol leads from a state with no edge for it.
func (g *graph) landings() []int32 {
	landing, most := make([]int32, g.width), make([]int, g.width)
	for _, e := range g.edges {
		if e.count > most[e.symbol] && e.symbol != Stop {
			landing[e.symbol], most[e.symbol] = e.to, e.count
		}
	}
	return landing
}
