package genesess

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// The likelihood is summed plainly, window by window, and each slope checked by a small step.
func TestSlopesOfWindows(t *testing.T) {
	for width, length := range map[int]int{3: 10, 4: 6, 6: 4} {
		tape := noise(seeded(width), true, width, 12_000, 100)
		l := quiet(tape)
		s, w := l.soften(randomGraph(seeded(1), width, 3), tape), l.newWindows(tape)
		likelihood := func() (sum float64) {
			n := 0.0
			for i := range len(tape.Symbols) - length {
				if window, belief := tape.Symbols[i:i+length], s.beliefs[0]; !slices.Contains(window, Stop) {
					for _, symbol := range window {
						belief = s.gamma[symbol].after(&belief)
					}
					sum, n = sum+math.Log(floats.Sum(belief[:])), n+1
				}
			}
			return sum / n
		}
		slopes := make([]softMatrix, w.symbols)
		w.slopes(slopes, s.gamma[1:], w.nodes(s.beliefs[0]))
		for q := range softStates {
			const step = 1e-7
			symbol, to, before := q%w.symbols, q*3%softStates, likelihood()
			s.gamma[symbol+1][q][to] += step
			if got, want := slopes[symbol][q][to], (likelihood()-before)/step; math.Abs(got-want) > 1e-3*want {
				t.Errorf("width %d, state %d: the slope is %v, want %v", width, q, got, want)
			}
		}
	}
}

func TestSearchThatFindsNothingEndsEarly(t *testing.T) {
	random, tape := seeded(1), Tape{Symbols: make([]uint16, 100_000), Width: 3, Stream: true}
	for i := range len(tape.Symbols) - 1 {
		// A faint echo of the 7th symbol back is too plain to pass for noise, and worth no 128 states.
		if tape.Symbols[i] = uint16(1 + random.IntN(2)); i >= 7 && random.IntN(15) == 0 {
			tape.Symbols[i] = tape.Symbols[i-7]
		}
	}
	l := quiet(tape)
	if l.search(tape); l.spent < trialSearch || l.spent > 1.25*trialSearch {
		t.Errorf("it did %d of work, want a little over %v", l.spent, trialSearch)
	}
}
