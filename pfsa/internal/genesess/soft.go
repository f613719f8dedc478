package genesess

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	softStates = 10
	// softBatch symbols make one update. So few make it noisy, which is what gets
	// it off the plateau where the states are all alike.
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
// Soft edges all move together, by expectation–maximisation.
type soft struct {
	*learner
	tape     Tape
	position int
	gamma    []softMatrix // by symbol: the paper's Γσ
	beliefs  []softRow    // by position in a batch
	chances  []float64    // likewise: the probability of the symbol
}

type (
	softRow    [softStates]float64
	softMatrix [softStates]softRow
)

// soften returns a blurred copy of the first states of g, and random others.
func (l *learner) soften(g *graph, t Tape) *soft {
	const kept, skew = 0.7, 8
	s := &soft{
		learner: l, tape: t, gamma: make([]softMatrix, g.width),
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
		s.chances[i] = forward(&s.beliefs[i+1], &s.beliefs[i], &s.gamma[symbol])
	}
	var ahead softRow
	floats.AddConst(1, ahead[:])
	for i, symbol := range slices.Backward(batch) {
		floats.Scale(1/s.chances[i], ahead[:])
		ahead = backward(&ahead, &s.beliefs[i], &s.gamma[symbol], &counts[symbol])
	}
	for symbol := range counts {
		for q := range softStates {
			floats.Mul(counts[symbol][q][:], s.gamma[symbol][q][:])
		}
	}
	s.beliefs[0] = s.beliefs[softBatch]
	s.spend(40 * softBatch)
}

// forward sets next to the belief after a symbol, and returns its probability.
func forward(next, belief *softRow, gamma *softMatrix) (p float64) {
	for to := range next {
		sum := 0.0
		for q := range belief {
			sum += belief[q] * gamma[q][to]
		}
		next[to] = sum
		p += sum
	}
	floats.Scale(1/p, next[:])
	return p
}

// backward takes the likelihood of the rest of a batch, by state, one symbol
// back. It adds to uses the weight of each pair of states around that symbol.
func backward(ahead, belief *softRow, gamma, uses *softMatrix) (behind softRow) {
	for q, b := range belief {
		sum, row, use := 0.0, &gamma[q], &uses[q]
		for to, a := range ahead {
			sum += row[to] * a
			use[to] += b * a
		}
		behind[q] = sum
	}
	return behind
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
