package genesess

// tally counts the symbols that come right after some edges, and tells what they
// would cost in each state. That shows cheaply which changes deserve a full trial.
type tally struct {
	*learner
	g      *graph
	counts []int // by symbol
	seen   []uint16
	total  int
}

func newTally(l *learner, g *graph) *tally {
	return &tally{learner: l, g: g, counts: make([]int, g.width)}
}

func (t *tally) reset() {
	for _, symbol := range t.seen {
		t.counts[symbol] = 0
	}
	t.seen, t.total = t.seen[:0], 0
}

func (t *tally) add(symbol uint16, n int) {
	if t.counts[symbol] == 0 && n > 0 {
		t.seen = append(t.seen, symbol)
	}
	t.counts[symbol] += n
	t.total += n
}

// alone returns their cost in a state of their own.
func (t *tally) alone() float64 {
	return t.besides(0, func(uint16) int { return 0 })
}

// joining returns their cost in a state whose counts do not include them.
func (t *tally) joining(state int32) float64 {
	return t.besides(t.g.visits[state], func(s uint16) int { return t.g.edges[t.g.find(state, s)].count })
}

// within returns their cost in the state whose counts include them.
func (t *tally) within(state int32) float64 {
	return t.besides(t.g.visits[state]-t.total, func(s uint16) int { return t.g.edges[t.g.find(state, s)].count - t.counts[s] })
}

func (t *tally) besides(visits int, count func(uint16) int) float64 {
	cost := logRising(strength+float64(visits), t.total)
	for _, symbol := range t.seen {
		cost -= logRising(t.prior[symbol]+float64(count(symbol)), t.counts[symbol])
	}
	t.spend(6 * (2 + len(t.seen)))
	return cost
}
