package bounds

import "gonum.org/v1/gonum/floats"

// maxDense is the most places for which a walk is solved by elimination.
const maxDense = 1200

// fate holds the probabilities of the ways that a trial can end.
type fate struct{ accept, reject, unknown float64 }

func (f *fate) add(g fate, share float64) {
	f.accept += share * g.accept
	f.reject += share * g.reject
	f.unknown += share * g.unknown
}

func (f fate) total() float64 { return f.accept + f.reject + f.unknown }

// estimate leaves out the trials whose end is unknown. It is NaN if all are.
func (f fate) estimate() float64 { return f.accept / (f.accept + f.reject) }

func settled(to int32) fate {
	switch to {
	case Accept:
		return fate{accept: 1}
	case Reject:
		return fate{reject: 1}
	}
	return fate{unknown: 1}
}

// exits returns the fates that a place meets in one step.
func (s *steps) exits() fate {
	f := fate{unknown: s.row.openShare}
	f.add(settled(s.rest), s.row.restShare)
	for j, to := range s.to {
		if to < 0 {
			f.add(settled(to), s.row.share[j])
		}
	}
	return f
}

// solve returns the fate of a trial from each place, given the rows' shares.
// Sweeps are quick on a large, sparse chain whose trials end soon. They get as
// long as elimination would take, which always finishes.
func (w *walk) solve() []fate {
	n := len(w.steps)
	work := min(n, maxDense) * min(n, maxDense) * min(n, maxDense) / 10
	fates, done := w.sweep(work / (w.edges + n))
	if done || n > maxDense {
		return fates
	}
	return w.eliminate()
}

// sweep iterates upwards from zero (Gauss-Seidel), and reports whether all the
// probability is accounted for. What is not counts as unknown.
func (w *walk) sweep(sweeps int) ([]fate, bool) {
	fates, exits := make([]fate, len(w.steps)), make([]fate, len(w.steps))
	for i := range w.steps {
		exits[i] = w.steps[i].exits()
	}
	done := false
	for ; sweeps > 0 && !done; sweeps-- {
		done = true
		for i := len(w.steps) - 1; i >= 0; i-- {
			s, f := &w.steps[i], exits[i]
			for j, to := range s.to {
				if to >= 0 {
					f.add(fates[to], s.row.share[j])
				}
			}
			fates[i] = f
			done = done && f.total() > 1-1e-12
		}
	}
	for i, f := range fates {
		fates[i].unknown = max(f.unknown, 1-f.accept-f.reject)
	}
	return fates, done
}

// eliminate removes the places one by one, passing their arrivals on. It never
// subtracts, so it stays accurate where trials last very long, and a set of
// places with no way out shows as an exact zero. Such a trial never succeeds.
func (w *walk) eliminate() []fate {
	n := len(w.steps)
	if w.matrix == nil {
		w.matrix = make([]float64, n*n)
	}
	clear(w.matrix)
	row := func(i int) []float64 { return w.matrix[i*n : (i+1)*n] }
	fates := make([]fate, n)
	for i := range w.steps {
		s := &w.steps[i]
		fates[i] = s.exits()
		for j, to := range s.to {
			if to >= 0 {
				row(i)[to] += s.row.share[j]
			}
		}
	}
	for k := n - 1; k >= 0; k-- {
		out, exits := row(k)[:k], fates[k]
		fates[k] = fate{reject: 1}
		if total := floats.Sum(out) + exits.accept + exits.reject + exits.unknown; total > 1e-300 {
			floats.Scale(1/total, out)
			fates[k] = fate{}
			fates[k].add(exits, 1/total)
		}
		for i := range k {
			if share := row(i)[k]; share > 0 {
				floats.AddScaled(row(i)[:k], share, out)
				fates[i].add(fates[k], share)
			}
		}
	}
	for k := range n {
		for j, share := range row(k)[:k] {
			fates[k].add(fates[j], share)
		}
	}
	return fates
}
