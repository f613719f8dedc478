package genesess

// faint is a gain over a single state, in nats a symbol, that is not worth a long search.
const faint = 0.01

// A venture is a search that gets its whole budget only once it has found something.
//
// A graph that explains a stream in part tends to lead on to better ones. One that
// explains next to nothing is either all that there is, or no nearer to the truth than
// a single state, and would use any budget on changes that gain trifles.
type venture struct {
	trial, whole func() bool
	missing      float64 // the nats still to gain
}

// venture begins one from a graph that is counted on the tape. Among sequences a change
// moves little of the path and is cheap, so only a stream is put on trial.
func (l *learner) venture(g *graph, t Tape, trial, budget int) *venture {
	v := &venture{trial: l.allow(trial), whole: l.allow(budget)}
	if !t.Stream {
		return v
	}
	single := newGraph(g.width, 1)
	for _, e := range g.edges[1:] {
		if id := single.find(0, e.symbol); id != 0 {
			single.count(id, e.count)
		} else {
			single.addEdge(edge{symbol: e.symbol, count: e.count})
		}
	}
	v.missing = l.cost(g) - l.cost(single) + faint*float64(len(t.Symbols))
	return v
}

// earn notes a fall in cost.
func (v *venture) earn(nats float64) { v.missing -= nats }

func (v *venture) promising() bool { return v.missing <= 0 }

func (v *venture) affordable() bool { return v.whole() && (v.promising() || v.trial()) }
