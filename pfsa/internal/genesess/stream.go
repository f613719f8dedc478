package genesess

import "sync"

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
	// gives up after mostSearch, or after searchPerSymbol on a short tape, or when
	// trialSearch has found next to nothing.
	leastSearch, mostSearch, searchPerSymbol = 3e6, 200e6, 2000
	trialSearch                              = 80e6
	// statesPerRival is how many states of the best graph call for one more candidate.
	statesPerRival = 3
	// candidateBudget is for the repair of one candidate.
	candidateBudget = 6e6

	// A soft graph trains in spells of softSpell symbols. The first that is fitted to windows
	// has two, and each later one twice as many up to mostSpells, as most need little or a
	// new start. One that is not has twice the most.
	softSpell, mostSpells = 40_000, 8
)

// testSamples are the sizes at which growth tests, each in turn.
var testSamples = [...]int{400, 100, 4000}

// streamSearch chooses among candidate graphs for a stream, where no string is
// known to synchronize.
type streamSearch struct {
	choice
	search        *venture
	tape          Tape
	heap          *heap
	windows       func() *windows // counted when first needed
	fitted        bool            // the best graph so far explains the heap
	spells        int             // of the last soft graph from scratch
	considered    int
	triedContexts bool
	early         func() bool
}

// searchStream searches on t, which is a sample of more.
func (l *learner) searchStream(t, more Tape) *graph {
	single := newGraph(t.Width, 1)
	l.recount(single, t, nil)
	s := &streamSearch{
		choice: choice{learner: l}, tape: t, early: l.allow(leastSearch),
		windows: sync.OnceValue(func() *windows { return l.newWindows(more) }),
		search:  l.venture(single, t, trialSearch, min(mostSearch, searchPerSymbol*len(t.Symbols))),
	}
	s.heap = l.newHeap(t, heapSize, upTo(heapDepth, max(30, len(t.Symbols)/500)))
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
	return (!s.fitted || s.early() || s.best.states() > statesPerRival*s.considered) && s.search.affordable()
}

func (s *streamSearch) consider(g *graph) {
	s.considered++
	if before := s.least; s.offer(g) {
		s.search.earn(max(0, before-s.least))
		s.fitted = g.jumps == 0 && s.fits(g, s.heap)
	}
}

// candidates grows from one vertex after another. After every few that fail, it trains
// soft edges, from the best graph and from scratch by turns. If growth finds next to
// nothing, no string synchronizes, and soft edges get a turn after each.
func (s *streamSearch) candidates(single *graph) {
	futures := s.newFutures(s.tape, streamLongShare)
	for i, vertex := range s.vertices(s.heap, futures, vertexCount) {
		if !s.unfinished() {
			return
		}
		round, turn := i/len(testSamples), i%len(testSamples)
		g := s.grow(s.tape, futures, s.heap.after(vertex), testSamples[turn])
		s.consider(s.repair(g, s.tape, candidateBudget))
		roundEnds := turn == len(testSamples)-1
		if roundEnds && !s.fitted {
			s.tryContexts()
		}
		switch promising := s.search.promising(); {
		case promising && roundEnds && round%2 == 0 && s.needsSoft():
			s.trainSoft(s.soften(s.best, s.tape), 2*mostSpells)
		case s.needsSoft() && (roundEnds || i > 0 && !promising && s.windows() != nil):
			s.trainFromScratch(single)
		}
	}
	for s.needsSoft() {
		s.trainFromScratch(single)
	}
}

func (s *streamSearch) tryContexts() {
	if !s.triedContexts {
		s.triedContexts = true
		s.consider(s.repair(s.contexts(s.tape), s.tape, 5*candidateBudget))
	}
}

// needsSoft reports whether there is need and room to train soft edges.
func (s *streamSearch) needsSoft() bool {
	return !s.fitted && s.search.affordable() && s.tape.Width <= softWidth && len(s.tape.Symbols) >= 2*softBatch
}

func (s *streamSearch) trainFromScratch(single *graph) {
	soft := s.soften(single, s.tape)
	if s.windows() == nil {
		s.trainSoft(soft, 2*mostSpells)
		return
	}
	soft.fit(s.windows())
	s.spells = min(max(2, 2*s.spells), mostSpells)
	s.trainSoft(soft, s.spells)
}

func (s *streamSearch) trainSoft(soft *soft, spells int) {
	for ; spells > 0 && s.needsSoft(); spells-- {
		g := soft.train(softSpell)
		if s.recount(g, s.tape, nil); s.cost(g) < s.least {
			s.consider(s.repair(g, s.tape, candidateBudget))
		}
	}
}
