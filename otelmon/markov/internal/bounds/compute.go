package bounds

import (
	"errors"
	"math"
)

// Check reports whether the method can serve the expression. It reads no counts.
func Check(p *Problem) error {
	if p.Method != Anytime || p.AssumeMarkov {
		return errors.New("only the anytime method on directly measured terms is available")
	}
	return nil
}

// Partners lists the pairs of terms for which Compute reads Problem.Pairs. It
// reads no counts, and lists no grouped term.
func Partners(p *Problem) [][2]int {
	if len(p.Terms) != 2 || p.Terms[0].Grouped || p.Terms[1].Grouped || p.Stream || p.AssumeMarkov {
		return nil
	}
	return [][2]int{{0, 1}}
}

// Compute returns the estimate and interval of a problem that passed [Check].
func Compute(p *Problem) Result {
	box, point := make([]span, len(p.Terms)), make([]span, len(p.Terms))
	k := float64(len(p.Terms))
	for i, t := range p.Terms {
		c := t.Counts
		s, n, open := float64(c.Successes), float64(c.Successes+c.Failures), float64(c.Open)
		box[i], point[i] = span{0, 1}, span{0, 1}
		if n == 0 {
			continue
		}
		size := (n + open) / max(1, float64(c.SumNN)/n)
		radius := math.Sqrt((size+1)*math.Log((size+1)*math.Pow(k*(k+1)/p.Delta, 2))) / (2 * size)
		box[i] = span{max(0, s/(n+open)-radius), min(1, (s+open)/(n+open)+radius)}
		point[i] = span{s / n, s / n}
	}
	whole, at := p.Expr.over(box), p.Expr.over(point)
	r := Result{Estimate: math.NaN(), Lower: whole.lo, Upper: whole.hi}
	if at.lo == at.hi {
		r.Estimate = at.lo
	}
	return r
}

// MoreTrials estimates by what factor the traffic must grow before the
// interval leaves threshold behind, if the estimate stays where it is. It is
// NaN where that cannot be told, and 1 if the interval is already clear of it.
func MoreTrials(r Result, threshold float64) float64 {
	reach := r.Upper - r.Estimate
	if threshold < r.Estimate {
		reach = r.Estimate - r.Lower
	}
	ratio := reach / math.Abs(threshold-r.Estimate)
	if math.IsInf(ratio, 0) {
		return math.NaN()
	}
	return max(1, ratio*ratio)
}

func (e *Expr) over(box []span) span {
	switch e.Op {
	case Number:
		return span{e.Value, e.Value}
	case Prob:
		return box[e.Term]
	}
	if len(e.Args) == 0 {
		return everything
	}
	x := e.Args[0].over(box)
	if e.Op == Neg || e.Op == Abs {
		return apply(e.Op, x, x)
	}
	for _, arg := range e.Args[1:] {
		x = apply(e.Op, x, arg.over(box))
	}
	return x
}
