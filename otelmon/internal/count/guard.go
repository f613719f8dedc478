package count

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/bounds"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

// The interval of an E is for the cut amounts, so a low cap would hide the trials that run away.
// The guard judges the uncut amounts too. A runaway is apt to overrun a limit and be lost, so
// what such a trial had is filed for the guard alone.

// unknownCaps is how many caps an overrun counts for if its amount cannot be known.
const unknownCaps = 100

func (a *amount) capped() bool { return a != nil && a.Cap > 0 }

// dropped returns how much events that the SDK dropped may have added to a count.
func (p *Program) dropped(a *amount, events int64) float64 {
	if keys := p.config.EventKeys; keys != nil && !slices.Contains(keys, a.Of.Key) {
		return 0
	}
	return float64(events)
}

// Overrun accounts for a request or trace that was shed for its age or length, with the symbols
// that it had and the events that the SDK dropped among them. It is lost by other means.
func (p *Program) Overrun(at symbol.Instant, symbols []symbol.ID, events int64) {
	for _, t := range p.amounts {
		a, x := t.amount, math.NaN()
		if !a.capped() {
			continue
		}
		if a.Kind == syntax.Count {
			x = p.dropped(a, events)
			for _, id := range symbols {
				if id == a.counted {
					x++
				}
			}
		}
		t.shared.addOverrun(a, Recorded, at, 1, x)
	}
}

// addOverrun files n trials that had x each, which is NaN if it is not known.
func (r *row) addOverrun(a *amount, st Stratum, at symbol.Instant, n int64, x float64) {
	if math.IsNaN(x) {
		x = unknownCaps * a.Cap
	}
	if x > 0 {
		r.addAmounts(st, at, overrunKey, n, x*float64(n))
	}
}

// foreseeDrops finds what a request has for each capped mean from its first dropped events on,
// where its trials will be lost.
func (s *Sequence) foreseeDrops(steps []symbol.Step, m symbol.Measures) {
	drops := func(step symbol.Step) bool { return step.Dropped > 0 && step.Unsure == 0 }
	first := slices.IndexFunc(steps, drops)
	if first < 0 {
		return
	}
	for _, t := range s.program.amounts {
		switch a := t.amount; {
		case !a.capped():
		case a.Kind == syntax.Time:
			a.beyond = syntax.Seconds(time.Duration(m.End - steps[first].At))
		case a.Kind == syntax.Sum:
			for _, n := range m.Numbers {
				if n.Name == a.number && (int(n.From) > first && !n.Again || math.IsNaN(n.Value)) {
					a.beyond += n.Value
				}
			}
		default:
			for _, step := range steps[first:] {
				if drops(step) {
					a.beyond += s.program.dropped(a, int64(step.Dropped))
				} else if step.Symbol == a.counted {
					a.beyond++
				}
			}
		}
	}
}

// overrun files that for the open trials, or for all groups of a term that has none.
func (s *Sequence) overrun() {
	for _, t := range s.program.amounts {
		a, placed := t.amount, false
		if a.beyond == 0 {
			continue
		}
		for _, tr := range s.open {
			if tr.row.term == t {
				tr.row.current().addOverrun(a, s.Stratum, tr.seen, s.Times, a.beyond)
				placed = true
			}
		}
		if !placed {
			t.shared.addOverrun(a, s.Stratum, s.Seen, s.Times, a.beyond)
		}
		a.beyond = 0
	}
}

// overruns returns those that are filed in a row in a stretch.
func (r *rowView) overruns(s stretch) (sum binCount) {
	if r == nil {
		return sum
	}
	for _, b := range r.amounts[r.amounts.search(s.from):] {
		if i, ok := slices.BinarySearch(b.counts.keys, overrunKey); ok && b.start < s.end {
			sum = binCount{sum.n + b.counts.bins[i].n, sum.sum + b.counts.bins[i].sum}
		}
	}
	return sum
}

// strays returns the overruns that may or may not be trials of a term, in any of its groups:
// those whose group is not known, and the requests that hang.
func (v *View) strays(t *term, s stretch) binCount {
	filed, hung := v.terms[t.index].shared.overruns(s), v.flights.sum(s.from, v.hung).open
	return binCount{filed.n + hung, filed.sum + float64(hung)*unknownCaps*t.amount.Cap}
}

// uncut is the estimate of an expression if its means had no caps.
type uncut struct {
	// value has the strays in every term, where they may cancel. low and high enclose what
	// they give in any choice of terms.
	value, low, high float64
	// strays says that there are any.
	strays bool
	// differs says that a cap has cut an amount or has had none, or that overruns are counted.
	differs bool
	// endless is a term with a time whose symbol never came.
	endless *term
}

// uncutOf is a min or max that all results share.
type uncutOf struct {
	call     *syntax.Call
	stretch  stretch
	overruns bool
}

func (j *judge) uncut(e syntax.Expr, s stretch, overruns bool, shared []*syntax.Call) (u uncut) {
	x := j.expand(s)
	x.bounded = map[*syntax.Call]bounds.Result{}
	for _, call := range shared {
		key := uncutOf{call, s, overruns}
		part, ok := j.uncuts[key]
		if !ok {
			part = j.uncut(call, s, overruns, nil)
			j.uncuts[key] = part
		}
		x.bounded[call] = bounds.Result{Estimate: part.value, Lower: part.low, Upper: part.high}
		u.strays, u.differs, u.endless = u.strays || part.strays, u.differs || part.differs, cmp.Or(u.endless, part.endless)
	}
	p := x.problem(e, j.bare)
	without := map[int]float64{} // the means of the terms that have strays, without those
	for i, in := range x.instances {
		a, amounts := in.term.amount, p.Terms[i].Amounts
		if !a.capped() {
			continue
		}
		if overruns {
			own := in.row.overruns(s)
			amounts.Overruns, amounts.Overrun = float64(own.n), own.sum
			if more := j.strays(in.term, s); more.n > 0 {
				u.strays, without[i] = true, amounts.Uncut()
				amounts.Overruns += float64(more.n)
				amounts.Overrun += more.sum
			}
		}
		n := len(amounts.Bins)
		u.differs = u.differs || n == 0 || amounts.Bins[n-1].Low >= a.Cap || amounts.Overruns > 0
		if a.Kind == syntax.Time && math.IsInf(amounts.Uncut(), 1) {
			u.endless = in.term
		}
	}
	u.value = bounds.Uncut(p)
	u.low, u.high = u.value, u.value
	if u.strays {
		r := bounds.Compute(&bounds.Problem{Expr: eitherWay(*p, without), Method: bounds.Anytime, Delta: p.Delta})
		u.low, u.high = r.Lower, r.Upper
	}
	return u
}

// eitherWay returns a problem's expression with an interval in place of each term, which reaches
// from its uncut estimate to that without strays.
func eitherWay(p bounds.Problem, without map[int]float64) *bounds.Expr {
	e := *p.Expr
	if e.Op == bounds.Prob {
		x := bounds.Uncut(&p)
		r := bounds.Result{Estimate: x, Lower: x, Upper: x}
		if math.IsNaN(x) {
			r.Lower, r.Upper = math.Inf(-1), math.Inf(1)
		} else if y, ok := without[e.Term]; ok && !math.IsNaN(y) {
			r.Lower, r.Upper = min(x, y), max(x, y)
		}
		return &bounds.Expr{Op: bounds.Bounded, Bounds: &r}
	}
	e.Args = slices.Clone(e.Args)
	for i, arg := range e.Args {
		p.Expr = arg
		e.Args[i] = eitherWay(p, without)
	}
	return &e
}

// guardCap takes holds from a goal with a capped E while the uncut amounts break it.
func (j *judge) guardCap(r *Result, used stretch) {
	m := j.monitor
	if r.Verdict != Holds || !slices.ContainsFunc(m.terms, func(t *term) bool { return t.amount.capped() }) {
		return
	}
	all := used
	all.cut = used.end
	type look struct {
		stretch
		overruns bool
	}
	for _, l := range slices.Compact([]look{{used, false}, {all, false}, {all, true}}) {
		u := j.uncut(m.quantity, l.stretch, l.overruns, m.extremes)
		worst := u.high
		if m.tree.Op[0] == '>' {
			worst = u.low
		}
		switch {
		case !u.differs:
			continue
		case math.IsNaN(u.value) || math.IsNaN(worst): // the caps alone meet the goal
			if m.tree.Op[0] == '>' {
				r.Lower, r.Upper = math.Inf(-1), m.whole.Upper
			} else {
				r.Upper = math.Inf(1)
			}
			if r.Verdict = Undecided; u.endless == nil {
				return
			}
		case m.verdict(bounds.Result{Lower: worst, Upper: worst}) == Violated:
			r.Lower, r.Upper, r.Verdict = min(r.Lower, worst), max(r.Upper, worst), Undecided
		default:
			continue
		}
		r.Waiting = u.advice(worst, l.overruns)
		r.Warnings = append(r.Warnings, r.Waiting)
		return
	}
}

func (u uncut) advice(worst float64, overruns bool) string {
	switch {
	case u.endless != nil:
		return "a trial of " + u.endless.text + " ended before its symbol came, so the uncut mean is infinite under any cap: " +
			"to allow a few such trials, put the goal on a quantile with Q, or on a probability with within"
	case overruns:
		return fmt.Sprintf("trials hang or were lost for their size, and with them the uncut amounts may give %.6g: "+
			"see to the requests that do not end, or raise the limit that they met, on a span's events in the SDK or on a request's age or length", worst)
	}
	return fmt.Sprintf("the goal holds only for the amounts as cut to the cap: uncut they give %.6g, so raise the cap or see to the largest", worst)
}
