package genesess

// anchor says that a path is in a state at a position, whatever came before.
type anchor struct {
	position int
	state    int32
}

// recount runs the tape through g and replaces its counts (step 3). A symbol
// with no edge gets one to its landing state. If path is not nil, it receives
// the state at each position. The anchors of that path are returned.
func (l *learner) recount(g *graph, t Tape, path []int32) []anchor {
	landing, anchors := g.landings(), []anchor{{}}
	if t.Stream {
		anchors, g.gaps = l.align(g, t, landing)
	}
	l.countFrom(g, t, anchors, landing, path)
	return anchors
}

func (l *learner) countFrom(g *graph, t Tape, anchors []anchor, landing, path []int32) {
	for i := range g.edges {
		g.edges[i].count = 0
	}
	state := int32(0)
	for p, symbol := range t.Symbols {
		if len(anchors) > 0 && anchors[0].position == p {
			state, anchors = anchors[0].state, anchors[1:]
		}
		if path != nil {
			path[p] = state
		}
		if p%1024 == 0 {
			l.spend(1024)
		}
		id := g.find(state, symbol)
		if id == 0 {
			if !t.counted(symbol) {
				continue
			}
			id = g.addEdge(edge{from: state, to: landing[symbol], symbol: symbol})
		}
		g.edges[id].count++
		state = g.edges[id].to
	}
	clear(g.visits)
	for _, e := range g.edges {
		g.visits[e.from] += e.count
	}
}
