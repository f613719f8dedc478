package genesess

const (
	// The heap holds about heapSize strings of up to heapDepth symbols.
	heapDepth, heapSize = 16, 8192
	// heapWidth is the widest tape of which the heap sees enough to vouch for a graph.
	heapWidth = 17
	// streamLongShare says which futures are common.
	streamLongShare = 24
	// vertexCount strings are grown from, each in turn.
	vertexCount = 9

	// The search goes on for leastSearch, and then until a graph fits the heap. It
	// gives up after mostSearch, or after searchPerSymbol on a short tape.
	leastSearch, mostSearch, searchPerSymbol = 3e6, 200e6, 2000
	// statesPerRival is how many states of the best graph call for one more candidate.
	statesPerRival = 3
	// candidateBudget is for the repair of one candidate.
	candidateBudget = 6e6

	// A soft graph trains for softSpells spells of softSpell symbols.
	softSpells, softSpell = 8, 80_000
)

// testSamples are the sizes at which growth tests, each in turn.
var testSamples = [...]int{400, 100, 4000}

// streamSearch chooses among candidate graphs for a stream, where no string is
// known to synchronize.
type streamSearch struct {
	choice
	tape              Tape
	heap              *heap
	fitted            bool // the best graph so far explains the heap
	considered        int
	triedContexts     bool
	early, affordable func() bool
}

func (l *learner) searchStream(t Tape) *graph {
	s := &streamSearch{
		choice: choice{learner: l}, tape: t,
		early: l.allow(leastSearch), affordable: l.allow(min(mostSearch, searchPerSymbol*len(t.Symbols))),
	}
	s.heap = l.newHeap(t, heapSize, upTo(heapDepth, max(30, len(t.Symbols)/500)))
	single := newGraph(t.Width, 1)
	l.recount(single, t, nil)
	s.consider(single)
	if s.unfinished() {
		s.candidates(single)
	}
	if !s.fitted || t.Width > heapWidth {
		s.tryContexts()
		s.offer(l.repair(s.best.compact(0), t, repairBudget))
	}
	return s.best
}

// unfinished reports whether to go on. A large graph that fits may only
// approximate a small one, so the more states it has, the more rivals it gets.
func (s *streamSearch) unfinished() bool {
	return (!s.fitted || s.early() || s.best.states() > statesPerRival*s.considered) && s.affordable()
}

func (s *streamSearch) consider(g *graph) {
	s.considered++
	if s.offer(g) {
		s.fitted = g.jumps == 0 && s.fits(g, s.heap)
	}
}

// candidates grows from one vertex after another. After every few that fail, it
// trains soft edges, from the best graph and from scratch by turns.
func (s *streamSearch) candidates(single *graph) {
	futures := s.newFutures(s.tape, streamLongShare)
	for i, vertex := range s.vertices(s.heap, futures, vertexCount) {
		if !s.unfinished() {
			return
		}
		round, turn := i/len(testSamples), i%len(testSamples)
		g := s.grow(s.tape, futures, s.heap.after(vertex), testSamples[turn])
		s.consider(s.repair(g, s.tape, candidateBudget))
		if turn == len(testSamples)-1 && !s.fitted {
			s.tryContexts()
			s.trainSoft([]*graph{s.best, single}[round%2])
		}
	}
	for s.trainSoft(single) {
	}
}

func (s *streamSearch) tryContexts() {
	if !s.triedContexts {
		s.triedContexts = true
		s.consider(s.repair(s.contexts(s.tape), s.tape, 5*candidateBudget))
	}
}

// trainSoft reports whether there was need and room to train.
func (s *streamSearch) trainSoft(from *graph) bool {
	if s.tape.Width > softWidth || len(s.tape.Symbols) < 2*softBatch {
		return false
	}
	soft := s.soften(from, s.tape)
	for range softSpells {
		if s.fitted || !s.affordable() {
			return false
		}
		g := soft.train(softSpell)
		if s.recount(g, s.tape, nil); s.cost(g) < s.least {
			s.consider(s.repair(g, s.tape, candidateBudget))
		}
	}
	return true
}
