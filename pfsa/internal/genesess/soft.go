package genesess

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	// softBatch symbols make one update. So few make it noisy, which shakes it out of
	// a fit that is only nearly right.
	softBatch = 300
	// softFloor is added to every count, so that no soft edge dies for good.
	softFloor = 1e-4
)

// softWidth is the widest tape for which soft edges are tried. More symbols
// tell states apart sooner, and a batch would see too few of them.
const softWidth = 9

// soft is a graph whose edges may lead to several states, each with a
// probability: a hidden Markov model. Where no frequent string synchronizes, one
// wrong edge ruins the whole path, so changing an edge at a time finds nothing.
// Soft edges all move together: first to fit the [windows], and then along the
// tape, by expectation–maximisation.
type soft struct {
	*learner
	tape     Tape
	position int
	gamma    []softMatrix // by symbol: the paper's Γσ
	beliefs  []softRow    // by position in a batch
	chances  []float64    // likewise: the probability of the symbol
}

// soften returns a blurred copy of the first states of g, and random others.
func (l *learner) soften(g *graph, t Tape) *soft {
	const kept, skew = 0.7, 8
	s := &soft{
		learner: l, tape: t, position: l.random.IntN(len(t.Symbols)), gamma: make([]softMatrix, g.width),
		beliefs: make([]softRow, softBatch+1), chances: make([]float64, softBatch),
	}
	counts := make([]softMatrix, g.width)
	for symbol := uint16(1); int(symbol) < g.width; symbol++ {
		for q := range int32(softStates) {
			row := counts[symbol][q][:]
			for to := range row {
				row[to] = math.Pow(l.random.ExpFloat64(), skew)
			}
			floats.Scale((1-kept)/floats.Sum(row), row)
			p := 0.2 + l.random.Float64()
			if int(q) < g.states() {
				if e := g.edges[g.find(q, symbol)]; e.count > 0 && int(e.to) < softStates {
					row[e.to] += kept
				}
				p = l.probability(g, q, symbol)
			}
			floats.Scale(p/floats.Sum(row), row)
		}
	}
	s.maximize(counts)
	for q := range softStates {
		s.beliefs[0][q] = 1.0 / softStates
		for to := range softStates {
			s.gamma[Stop][q][to] = 1.0 / softStates // a cut leads anywhere
		}
	}
	return s
}

// train goes on for about length symbols, and returns the graph of the likeliest
// target of each soft edge in the last quarter of them.
func (s *soft) train(length int) *graph {
	counts, total := make([]softMatrix, len(s.gamma)), make([]softMatrix, len(s.gamma))
	for done := 0; done < length; done += softBatch {
		clear(counts)
		s.expect(counts)
		s.maximize(counts)
		if 4*done < 3*length {
			continue
		}
		for symbol := range counts {
			for q := range softStates {
				floats.Add(total[symbol][q][:], counts[symbol][q][:])
			}
		}
	}
	g := newGraph(len(total), softStates)
	for symbol := 1; symbol < len(total); symbol++ {
		for q, row := range total[symbol] {
			g.addEdge(edge{int32(q), int32(floats.MaxIdx(row[:])), uint16(symbol), 1 + int(floats.Sum(row[:]))})
		}
	}
	return g
}

// expect sets counts to the expected uses of each soft edge in the next batch,
// by the forward–backward recursion. The tape is read round and round.
func (s *soft) expect(counts []softMatrix) {
	if s.position+softBatch > len(s.tape.Symbols) {
		s.position = s.position % softBatch / 2
	}
	batch := s.tape.Symbols[s.position : s.position+softBatch]
	s.position += softBatch
	for i, symbol := range batch {
		next := s.gamma[symbol].after(&s.beliefs[i])
		s.chances[i] = floats.Sum(next[:])
		floats.ScaleTo(s.beliefs[i+1][:], 1/s.chances[i], next[:])
	}
	var ahead softRow // the likelihood of the rest of the batch, by state
	floats.AddConst(1, ahead[:])
	for i, symbol := range slices.Backward(batch) {
		floats.Scale(1/s.chances[i], ahead[:])
		for q, belief := range &s.beliefs[i] {
			counts[symbol][q].addScaled(belief, &ahead)
		}
		ahead = s.gamma[symbol].before(&ahead)
	}
	for symbol := range counts {
		for q := range softStates {
			floats.Mul(counts[symbol][q][:], s.gamma[symbol][q][:])
		}
	}
	s.beliefs[0] = s.beliefs[softBatch]
	s.spend(40 * softBatch)
}

func (s *soft) maximize(counts []softMatrix) {
	for q := range softStates {
		total := 0.0
		for symbol := 1; symbol < len(counts); symbol++ {
			total += floats.Sum(counts[symbol][q][:]) + softStates*softFloor
		}
		for symbol := 1; symbol < len(counts); symbol++ {
			for to, n := range counts[symbol][q] {
				s.gamma[symbol][q][to] = (n + softFloor) / total
			}
		}
	}
}
