package bounds

import (
	"math"
	"testing"
)

// drawnWalk returns a walk whose rows are at their posterior means.
func drawnWalk(t *testing.T, outcome *Automaton, counts matrix) *walk {
	t.Helper()
	m, err := newModel(assumed(Credible, outcome, 100, counts))
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range m.chain.rows {
		for i := range r.share {
			r.share[i] = r.counts[i] + r.priors[i]
		}
		r.restShare = 1
		r.normalize()
	}
	return m.walks[0]
}

// slowChain is wideChain with trials of about a thousand steps.
func slowChain(symbols int) matrix {
	counts := wideChain(symbols, 10)
	for from, row := range counts {
		row[symX], row[End] = int64(from%30), 15
	}
	return counts
}

var inTwoStages = automaton(map[Symbol]int32{101: 1, anyOther: 0}, map[Symbol]int32{102: Accept, anyOther: 1})

func TestExtrapolationEnclosesTheSolutionAfterAnySweep(t *testing.T) {
	for name, w := range map[string]*walk{
		"short trials": drawnWalk(t, eventually(symX), wideChain(60, 4)),
		"long trials":  drawnWalk(t, eventually(symX), slowChain(60)),
		"two stages":   drawnWalk(t, inTwoStages, slowChain(60)),
	} {
		exact, s := w.eliminate(), newDrawSolver(w)
		for s.sweeps = range 30 {
			s.extrapolate()
			for i, f := range s.fates {
				if !(f.accept <= exact[i].accept+1e-10 && f.reject <= exact[i].reject+1e-10 && math.Abs(f.total()-1) < 1e-10) {
					t.Fatalf("%s: after %d sweeps place %d has %v, and exactly %v", name, s.sweeps, i, f, exact[i])
				}
			}
		}
	}
}

func TestExtrapolationNeedsFewSweepsForLongTrials(t *testing.T) {
	w := drawnWalk(t, eventually(symX), slowChain(300))
	s := newDrawSolver(w)
	if s.sweeps = 20; !s.extrapolate() {
		t.Error("20 sweeps were not enough")
	}
	exact := w.eliminate()[0]
	near(t, "success", s.fates[0].accept, exact.accept, 2e-6)
	near(t, "failure", s.fates[0].reject, exact.reject, 2e-6)
}

func TestDrawThatSweepsCannotFinish(t *testing.T) {
	for symbols, wantExact := range map[int]bool{maxDrawDense / 4: true, maxDrawDense: false} {
		w := drawnWalk(t, inTwoStages, slowChain(symbols))
		s := newDrawSolver(w)
		s.sweeps = 1
		got, exact := s.solve()[0], w.eliminate()[0]
		if (got == exact) != wantExact || got.accept > exact.accept || got.accept+got.unknown < exact.accept+exact.unknown {
			t.Errorf("%d symbols: got %v, and exactly %v", symbols, got, exact)
		}
	}
}
