package genesess

import (
	"fmt"
	"math/rand/v2"
)

// Limits on the result.
const (
	// MaxWidth is the largest Width of a tape.
	MaxWidth = 1 << 13
	// maxStates and maxCells bound the states, and the states times the width.
	maxStates = 1 << 10
	maxCells  = 1 << 21
	// maxEdges bounds the edges.
	maxEdges = 1 << 17
)

// Arc is an arc of the result. Its Count is 0 only if it ties together parts of
// a stream that the data never went between.
type Arc struct {
	From, To int
	Symbol   uint16
	Count    int
}

type learner struct {
	meter
	prior     []float64 // by symbol; see symbolPrior
	maxStates int
	random    *rand.Rand // always seeded alike
}

func newLearner(t Tape, checkpoint func() error) *learner {
	return &learner{
		meter: meter{checkpoint: checkpoint}, prior: symbolPrior(t),
		maxStates: min(maxStates, maxCells/t.Width), random: rand.New(rand.NewPCG(1, 1)),
	}
}

// Learn returns the arcs of a strongly connected automaton for a tape with at
// least one counted symbol. An epsilon above 0 runs the paper's algorithm as
// written. Learn calls checkpoint often, and stops with its error.
func Learn(t Tape, epsilon float64, checkpoint func() error) (arcs []Arc, err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case interruption:
			arcs, err = nil, r.err
		default:
			panic(r)
		}
	}()
	l := newLearner(t, checkpoint)
	l.check()
	if epsilon == 0 {
		return l.finish(l.search(t), t, 0.01), nil
	}
	g, err := l.asWritten(t, epsilon)
	if err != nil {
		return nil, fmt.Errorf("%w: over %d", err, l.maxStates)
	}
	return l.finish(g, t, 1), nil
}

// finish makes g strongly connected, and numbers its states without gaps.
func (l *learner) finish(g *graph, t Tape, share float64) []Arc {
	edges := g.edges[1:]
	if t.Stream {
		if edges = l.connect(g, share); len(edges) == 0 {
			g = newGraph(t.Width, 1)
			l.recount(g, t, nil)
			edges = g.edges[1:]
		}
	}
	edges = l.thin(edges, g.states(), maxEdges)
	number := map[int32]int{}
	if !t.Stream {
		number[0] = 0
	}
	arcs := make([]Arc, len(edges))
	for i, e := range edges {
		for _, q := range []int32{e.from, e.to} {
			if _, ok := number[q]; !ok {
				number[q] = len(number)
			}
		}
		arcs[i] = Arc{number[e.from], number[e.to], e.symbol, e.count}
	}
	return arcs
}
