package baseline

import (
	"math/rand/v2"

	"github.com/otelmon/otelmon-go/pfsa"
)

const (
	fewestParts   = 5       // at most a fifth of a corpus is held out at once
	heldSequences = 10_000  // and at most so many sequences,
	heldSymbols   = 1 << 18 // or symbols of a stream
	// negligibleParts is the number of parts from which an automaton is as good
	// without one of them, so that it need not be learned again from all.
	negligibleParts = 10
	// enoughScores ends cross-validation, and so does learning from foldSymbols.
	enoughScores = 4000
	fewestScores = 1000 // for the default rate
	foldSymbols  = 1 << 20
)

// A split deals a corpus into equal parts. It deals runs of neighbours, which
// may be alike and would flatter a model if they fell on both sides, and it
// deals every part from the whole length of the corpus.
type split struct {
	corpus *pfsa.Corpus
	parts  int
	run    int // in sequences, or in symbols of a stream
}

func newSplit(c *pfsa.Corpus) split {
	if c.Stream() {
		const runsInPart = 8
		// A part has at least fewestScores blocks where it can.
		parts := max(fewestParts, min(2*negligibleParts, c.Len()/(fewestScores*BlockLength)), c.Len()/heldSymbols)
		return split{c, parts, max(c.Len()/(parts*runsInPart), min(8*BlockLength, c.Len()/parts), 1)}
	}
	const runsInPart = 32
	parts := max(fewestParts, c.Sequences()/heldSequences)
	return split{c, parts, max(1, c.Sequences()/(parts*runsInPart))}
}

// plan returns how many of the parts are held out in turn, and whether the
// automaton of the only fold will do as the final one.
func (s split) plan(thrifty bool) (folds int, once bool) {
	units := s.corpus.Sequences() / s.parts
	if s.corpus.Stream() {
		units = s.corpus.Len() / BlockLength / s.parts
	}
	once = s.parts >= negligibleParts || thrifty && units >= fewestScores
	if once || s.corpus.Stream() {
		return 1, once
	}
	return max(1, min(s.parts, (enoughScores+units)/(units+1), foldSymbols/(s.corpus.Len()+1))), false
}

// part returns the part of a position. Each round of dealing starts at a
// pseudo-random part, so that periodic traffic does not fall in step with it.
func (s split) part(position int) int {
	run := position / s.run
	first := rand.NewPCG(uint64(run/s.parts), 1).Uint64() % uint64(s.parts)
	return (run + int(first)) % s.parts
}

// holdOut returns the corpus without one part, and that part.
func (s split) holdOut(part int) (rest *pfsa.Corpus, held [][]pfsa.Symbol) {
	rest = pfsa.NewCorpus(s.corpus.Stream())
	for _, text := range s.corpus.Alphabet() {
		rest.Intern(text)
	}
	offset := 0
	for i := range s.corpus.Sequences() {
		symbols := s.corpus.Sequence(i)
		if !s.corpus.Stream() {
			if s.part(i) == part {
				held = append(held, symbols)
			} else {
				rest.AddSymbols(symbols)
			}
			continue
		}
		for len(symbols) > 0 {
			isHeld, n := s.part(offset) == part, 0
			for n < len(symbols) && (s.part(offset+n) == part) == isHeld {
				n = min(len(symbols), n+s.run-(offset+n)%s.run)
			}
			if isHeld {
				held = append(held, symbols[:n])
			} else {
				rest.AddSymbols(symbols[:n])
			}
			symbols, offset = symbols[n:], offset+n
		}
	}
	return rest, held
}

// excerpt returns the corpus if it has at most about the given numbers of
// symbols and sequences, and else evenly spaced runs of it that have.
func excerpt(c *pfsa.Corpus, symbols, sequences int) (pieces [][]pfsa.Symbol) {
	const runs, sequenceRuns = 16, 128 // enough of the second to see each hour of some days
	share := min(1, float64(symbols)/float64(c.Len()+1))
	if !c.Stream() {
		share = min(share, float64(sequences)/float64(c.Sequences()))
		period := c.Sequences()/sequenceRuns + 1
		for i := range c.Sequences() {
			if float64(i%period) < share*float64(period) {
				pieces = append(pieces, c.Sequence(i))
			}
		}
		return pieces
	}
	period, offset := c.Len()/runs+1, 0
	if share == 1 {
		period = c.Len() + 1
	}
	kept := int(share * float64(period))
	for i := range c.Sequences() {
		for rest := c.Sequence(i); len(rest) > 0; {
			at := offset % period
			n := min(len(rest), period-at)
			if at < kept {
				pieces = append(pieces, rest[:min(n, kept-at)])
			}
			rest, offset = rest[n:], offset+n
		}
	}
	return pieces
}
