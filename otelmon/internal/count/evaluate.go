package count

import (
	"math"
	"slices"
	"sync"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/bounds"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

// Results returns the monitor's result, or with a bare $g one for each value, sorted. The
// slice and all in it are shared, and must not be changed.
func (v *View) Results() []Result {
	v.once.Do(func() {
		m := v.monitor
		bare := []*groupView{noGroup}
		if key := m.tree.GroupKey; key != "" && len(v.groups[m.grouping(key)]) > 0 {
			bare = v.groups[m.grouping(key)]
		}
		j, warnings := &judge{View: v, pulling: map[stretch]map[argument]*groupView{}, bounded: map[stretch]*extremes{}, uncuts: map[uncutOf]uncut{}}, v.monitorWarnings()
		if len(m.extremes) > 0 {
			j.basis = v.newBasis(v.allInstances())
		}
		misspelt := sync.OnceValue(m.misspelt)
		for i, g := range bare {
			j.bare = g
			r := j.result(i == 0)
			if r.Warnings = slices.Concat(warnings, r.Warnings); r.Verdict == Holds && misspelt() != "" {
				r.Verdict, r.Misspelt, r.Waiting = Undecided, misspelt(), misspelt()
			}
			m.Say(&r)
			v.results = append(v.results, r)
		}
	})
	return v.results
}

// judge computes the results of a view.
type judge struct {
	*View
	bare    *groupView
	basis   *basis
	bounded map[stretch]*extremes
	uncuts  map[uncutOf]uncut
	pulling map[stretch]map[argument]*groupView // the extremes of slopes
}

// extremes holds the intervals of a monitor's extremes over one stretch.
type extremes struct {
	byCall map[*syntax.Call]bounds.Result
	worst  []string
}

// interval is an expression's result over a stretch.
type interval struct {
	bounds.Result
	informed bool // every term has had a trial
}

// allInstances returns every term for every group that has a place.
func (v *View) allInstances() (instances []instance) {
	for i, t := range v.monitor.terms {
		if t.grouping == nil {
			instances = append(instances, instance{t, noGroup, v.terms[i].plain})
		}
		for _, g := range v.groups[t.grouping] {
			instances = append(instances, instance{t, g, g.rows[i]})
		}
	}
	return instances
}

// listed returns the terms that the group's result lists. Where all results share a min or
// max, each lists its own group's part of that, and the first the groups of other keys.
func (j *judge) listed(first bool) []instance {
	m := j.monitor
	x := j.expand(j.all)
	if len(m.extremes) == 0 {
		x.ranges = func(g *groupView) *groupView { return g }
		x.expr(m.quantity, j.bare)
	}
	for _, t := range m.terms {
		switch {
		case len(m.extremes) == 0:
		case t.grouping == nil || t.grouping.key == m.tree.GroupKey:
			x.instance(t, j.bare)
		case first:
			for _, g := range j.groups[t.grouping] {
				x.instance(t, g)
			}
		}
	}
	return slices.DeleteFunc(x.instances, func(in instance) bool { return in.row == nil })
}

func (j *judge) result(first bool) Result {
	m := j.monitor
	r := Result{
		Monitor: m.Name, Expr: m.Expr, Group: j.bare.value, Pool: j.bare.pool, Sequences: m.program.config.Sequences,
		Method: m.Method, Confidence: m.Confidence, Recent: m.recent, Window: m.Window,
		Compares: m.tree.Op != "", Threshold: m.threshold, Op: m.tree.Op, Objective: m.Objective, MoreTrials: math.NaN(),
	}
	instances := j.listed(first)
	if len(m.extremes) == 0 {
		j.basis = j.newBasis(instances)
	}
	used, found := j.chooseForGoal()
	for _, in := range instances {
		r.Terms = append(r.Terms, j.termResult(in, used))
	}
	if first := j.first; first != symbol.Never {
		if len(m.extremes) == 0 && j.bare.seen.Known {
			first = max(first, j.bare.seen.First)
		}
		r.Since, r.First = max(used.from, first).Time(), first.Time()
	}
	r.Estimate, r.Lower, r.Upper, r.Worst = found.Estimate, found.Lower, found.Upper, found.Worst
	// A prior alone gives no verdict: the condition may be misspelt.
	if r.Compares && (found.informed || m.Method == Anytime || m.Method == Hoeffding) {
		r.Verdict = m.verdict(found.Result)
	}
	if r.Compares {
		j.explain(&r, used)
	}
	quiet, silent := j.silence(instances)
	r.Silent, r.Warnings = quiet > 0, j.countWarnings(instances, r.Terms, used)
	if absent := j.absentNumber(instances); absent != "" && r.Verdict == Holds {
		m.Withhold(&r, absent)
	} else if absent != "" {
		r.Warnings = append(r.Warnings, absent)
	}
	j.guardCap(&r, used)
	r.Warnings = append(r.Warnings, j.amountWarnings(&r, used)...)
	switch unfair := j.basis.taint.unfair(used, m); {
	case unfair != "":
		m.Withhold(&r, unfair)
	case !r.Compares || r.Verdict == Violated:
		if incomplete := j.ungrouped(used); incomplete != "" {
			r.Warnings = append(r.Warnings, incomplete)
		}
	case j.misplaced() != "":
		m.Withhold(&r, j.misplaced())
	case j.ungrouped(used) != "":
		m.Withhold(&r, j.ungrouped(used))
	case r.Silent:
		m.unsettle(&r, "no trial"+silent+" has come for "+roughly(quiet)+", far longer than ever before; silence is not health")
	case r.Pool && r.Verdict == Holds:
		estimate := r.Estimate
		m.unsettle(&r, poolNeverHolds)
		r.Estimate = estimate
	case r.Verdict == Undecided && r.Waiting == "" && j.awaitsPool(&r, instances):
		r.Waiting = poolNeverHolds
	case r.Verdict == Undecided && r.Waiting == "":
		r.MoreTrials = j.moreTrials(found.Result, used)
		if r.Waiting = j.waiting(&r, used); levelShare(instances) < 1 {
			r.Waiting += "; traces are sampled unequally, so only those count that the strictest threshold would have kept"
		}
	}
	return r
}

func (m *Monitor) verdict(r bounds.Result) Verdict {
	return decide(m.tree.Op, r.Lower, r.Upper, m.threshold)
}

// Withhold takes the verdict from one of the monitor's results, because a premise fails.
// why gives the cause and the remedy, and is a warning too. It is safe for concurrent use.
func (m *Monitor) Withhold(r *Result, why string) {
	m.unsettle(r, why)
	r.Withheld, r.Warnings = why, append(slices.Clip(r.Warnings), why)
	r.Differences, r.Exits = nil, nil
}

// IsProbability reports whether the monitor is about one P term, as it stands.
func (m *Monitor) IsProbability() bool {
	t, lone := m.quantity.(*syntax.Term)
	return lone && t.Amount == nil
}

// Raise widens a result of a monitor that is a probability, since the truth may be a factor higher
// than its trials show. It returns the verdict that is left. It is safe for concurrent use.
func (m *Monitor) Raise(r *Result, factor float64) Verdict {
	if r.Upper = min(1, max(r.Upper, math.SmallestNonzeroFloat64)*factor); r.Verdict != Undecided {
		r.Verdict = decide(r.Op, r.Lower, r.Upper, r.Threshold)
	}
	return r.Verdict
}

// unsettle gives a result the whole range as its interval.
func (m *Monitor) unsettle(r *Result, why string) {
	r.Estimate, r.Lower, r.Upper, r.Worst = math.NaN(), m.whole.Lower, m.whole.Upper, nil
	if r.Verdict, r.MoreTrials = Undecided, math.NaN(); r.Compares {
		r.Waiting = why
	}
}

// silence returns for how long a term of the result has had no trial, if that is too long,
// and which groups of its min and max have had none.
func (j *judge) silence(instances []instance) (quiet time.Duration, of string) {
	m, now := j.monitor, j.timeline.now
	var groups []*groupView
	for _, in := range instances {
		if opened := &in.row.opened; m.recent && opened.stopped(now, m.program.leastSilence()) && (in.group == j.bare || !in.group.pool) {
			quiet = max(quiet, time.Duration(now-opened.Last))
			if in.group != j.bare && in.group != noGroup && !slices.Contains(groups, in.group) {
				groups = append(groups, in.group)
			}
		}
	}
	if len(groups) > 0 {
		of = " of " + nameGroups(groups)
	}
	return quiet, of
}

// interval bounds the monitor over a stretch.
func (j *judge) interval(s stretch) interval { return j.bound(s, bounds.Compute, nil) }

// ordinary returns the estimate and z standard errors around it, which guide the choice
// of a start and promise nothing.
func (j *judge) ordinary(s stretch, z float64) bounds.Result {
	x := j.expand(s)
	if len(j.monitor.extremes) > 0 {
		x.bounded = j.extremes(s).byCall
	}
	return bounds.Ordinary(x.problem(j.monitor.quantity, j.bare), z)
}

// bound is interval by any function, and without some groups in min and max. The monitor's
// extremes are bounded once for all its results, with half of δ.
func (j *judge) bound(s stretch, compute func(*bounds.Problem) bounds.Result, without map[*groupView]bool) interval {
	if len(j.monitor.extremes) == 0 {
		return j.boundExpr(j.monitor.quantity, s, nil, compute, without)
	}
	shared := j.extremes(s)
	s.delta /= 2
	r := j.boundExpr(j.monitor.quantity, s, shared.byCall, compute, nil)
	if r.Worst = nil; !math.IsNaN(r.Estimate) {
		r.Worst = shared.worst
	}
	return r
}

func (j *judge) extremes(s stretch) *extremes {
	if j.bounded[s] == nil {
		e, part := &extremes{byCall: map[*syntax.Call]bounds.Result{}}, s
		part.delta /= 2 * float64(len(j.monitor.extremes))
		for _, call := range j.monitor.extremes {
			e.byCall[call] = j.boundExpr(call, part, nil, bounds.Compute, nil).Result
			e.worst = append(e.worst, e.byCall[call].Worst...)
		}
		j.bounded[s] = e
	}
	return j.bounded[s]
}

func (j *judge) boundExpr(e syntax.Expr, s stretch, bounded map[*syntax.Call]bounds.Result,
	compute func(*bounds.Problem) bounds.Result, without map[*groupView]bool,
) interval {
	expand := func(pool func(*groupView) *groupView) *expansion {
		x := j.expand(s)
		x.bounded, x.ranges = bounded, func(g *groupView) *groupView {
			if without[g] || x.ifSeen(g) == nil {
				return nil
			} else if g.pool {
				return pool(g)
			}
			return g
		}
		return x
	}
	x := expand(func(g *groupView) *groupView { return g })
	r := x.compute(x.problem(e, j.bare), compute)
	if x.pools {
		// A pool's rate says nothing of its best and worst members, so it serves the
		// estimate, and the interval allows them any rate.
		y := expand(func(*groupView) *groupView { return noGroup })
		wide := y.compute(y.problem(e, j.bare), compute)
		r.Lower, r.Upper, r.Estimate = wide.Lower, wide.Upper, min(max(r.Estimate, wide.Lower), wide.Upper)
	}
	if !x.estimable() {
		r.Estimate, r.Worst = math.NaN(), nil
	}
	return r
}

// compute solves a problem, and again with as many successes and failures reopened as are
// in doubt. The sums for the design effect stay as they are, so it keeps both intervals.
func (x *expansion) compute(p *bounds.Problem, compute func(*bounds.Problem) bounds.Result) interval {
	r := interval{compute(p), !slices.ContainsFunc(p.Terms, func(t bounds.Term) bool {
		if p.AssumeMarkov {
			return len(p.Chain.Rows[t.Condition[0]].Next) == 0
		}
		return t.Counts.Successes+t.Counts.Failures == 0
	})}
	reopen := func(settled, open *int64, doubts int64) {
		n := min(*settled, doubts)
		*settled, *open = *settled-n, *open+n
	}
	var most int64
	for i, in := range x.instances {
		c, n := &p.Terms[i].Counts, x.doubts(in, x.stretch)
		reopen(&c.Successes, &c.Open, n)
		reopen(&c.Failures, &c.Open, n)
		if most = max(most, n); in.term.amount != nil {
			p.Terms[i].Amounts.Doubted = n
		}
	}
	if most == 0 {
		return r
	}
	for from, row := range p.Chain.Rows {
		for i := range row.Next {
			reopen(&row.Next[i].Count, &row.Open, most)
		}
		row.Next = slices.DeleteFunc(row.Next, func(t bounds.Transition) bool { return t.Count == 0 })
		p.Chain.Rows[from] = row
	}
	wide := compute(p)
	r.Lower, r.Upper = min(r.Lower, wide.Lower), max(r.Upper, wide.Upper)
	return r
}
