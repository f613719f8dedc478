package markov

import (
	"math"
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/markov/internal/bounds"
)

// Results returns the state of each monitor, in the order of the specs. A
// monitor with a bare $g has a result for each value, sorted. Windows end at now.
func (l *Ledger) Results(now Instant) []Result {
	var results []Result
	for i, m := range l.program.monitors {
		v := l.view(i, now)
		bare := []group{noGroup}
		if key := m.tree.GroupKey; key != "" {
			if seen := v.groups(l.program.groupingOf(key), true); len(seen) > 0 {
				bare = seen
			}
		}
		shared := v.monitorWarnings()
		for _, g := range bare {
			r := v.result(g)
			r.Warnings = append(slices.Clone(shared), r.Warnings...)
			results = append(results, r)
		}
	}
	return results
}

func (v view) result(bare group) Result {
	m := v.monitor
	r := Result{
		Monitor: m.Name, Expr: m.Expr, Group: bare.value, Method: m.Method, Confidence: m.Confidence, Window: m.Window,
		Compares: m.tree.Op != "", Threshold: m.threshold, Op: m.tree.Op, MoreTrials: math.NaN(),
	}
	all := newExpansion(v.program, m, func(g *grouping) []group { return v.groups(g, true) })
	all.expr(m.quantity, bare)
	instances := slices.DeleteFunc(all.instances, func(in instance) bool { return !in.counted() })
	used := v
	if m.Method == Anytime {
		used = v.prefix(v.evidence(instances))
	}
	for _, in := range instances {
		t := TermResult{Term: in.text, Group: in.group.value, Counts: v.counts(in.slot())}
		t.Total, t.Doubted = v.total(in.slot())
		if t.Used = t.Counts; used.to != v.to {
			t.Used = used.counts(in.slot())
		}
		r.Terms = append(r.Terms, t)
	}
	interval, informed := used.interval(bare)
	r.Estimate, r.Lower, r.Upper, r.Worst = interval.Estimate, interval.Lower, interval.Upper, interval.Worst
	// A prior alone gives no verdict: the condition may be misspelt.
	if r.Compares && (informed || m.Method == Anytime || m.Method == Hoeffding) {
		if r.Verdict = decide(r.Op, r.Lower, r.Upper, r.Threshold); r.Verdict == Undecided {
			r.MoreTrials = bounds.MoreTrials(interval, r.Threshold)
		}
	}
	r.Warnings = v.countWarnings(r.Terms)
	return r
}

// evidence returns the keys of the counts that an interval rests on.
func (v view) evidence(instances []instance) []key {
	if v.monitor.AssumeMarkov {
		return v.chainKeys(kindRow)
	}
	var keys []key
	for _, in := range instances {
		if in.counted() {
			keys = append(keys, trialsKey(in.slot()))
		}
	}
	return keys
}

// interval bounds the monitor over the view. informed says that every term has
// had a trial.
func (v view) interval(bare group) (r bounds.Result, informed bool) {
	overflowed := false
	x := newExpansion(v.program, v.monitor, func(g *grouping) []group {
		groups := v.groups(g, false)
		overflowed = overflowed || slices.ContainsFunc(groups, isPool)
		return groups
	})
	r, informed = v.compute(x, bare)
	if overflowed {
		// The pool's rate says nothing of its best and worst members, so it
		// serves the estimate, and the interval allows them any rate.
		wide, _ := v.compute(newExpansion(v.program, v.monitor, func(g *grouping) []group {
			groups := v.groups(g, false)
			if i := slices.IndexFunc(groups, isPool); i >= 0 {
				groups[i] = noGroup
			}
			return groups
		}), bare)
		r.Lower, r.Upper, r.Estimate = wide.Lower, wide.Upper, min(max(r.Estimate, wide.Lower), wide.Upper)
	}
	if !v.estimable(x.instances) {
		r.Estimate, r.Worst = math.NaN(), nil
	}
	return r, informed
}

func isPool(g group) bool { return g.symbol == pooled }

// estimable reports whether enough trials have settled for an estimate.
func (v view) estimable(instances []instance) bool {
	for _, in := range instances {
		if n := v.doubts(in.term) + lostFor(in.term, v.sum); n > 0 && in.counted() && tooOpen(v.sum(trialsKey(in.slot())).settled(), n) {
			return false
		}
	}
	if !v.monitor.AssumeMarkov {
		return v.mostlySettled(v.evidence(instances))
	}
	var keys []key // a rare row elsewhere in the matrix must not withhold it
	for _, in := range instances {
		from := in.term.condition[0]
		if from == pooled {
			from = in.group.symbol
		}
		keys = append(keys, rowKey(from))
		if in.counted() {
			keys = append(keys, trialsKey(in.slot()))
		}
	}
	return v.mostlySettled(keys)
}

func (v view) compute(x *expansion, bare group) (r bounds.Result, informed bool) {
	p := x.problem(bare)
	informed = true
	for i, in := range x.instances {
		var c Counts
		if in.counted() {
			c = v.counts(in.slot())
		}
		p.Terms[i].Counts = bounds.Counts{
			Successes: c.Successes, Failures: c.Failures, Open: c.Pending + c.Lost,
			SumSS: c.SumSS, SumSN: c.SumSN, SumNN: c.SumNN,
		}
		informed = informed && c.Successes+c.Failures > 0
	}
	for _, pair := range v.monitor.pairs {
		sum := v.pairSums(pair[0].slot, pair[1].slot)
		p.Pairs = append(p.Pairs, bounds.Pair{
			A: x.byText[pair[0].text], B: x.byText[pair[1].text],
			SS: sum[sumSS], SN: sum[sumSN], NS: sum[sumNS], NN: sum[sumNN],
		})
	}
	if v.monitor.AssumeMarkov {
		p.Chain = v.chain()
		informed = !slices.ContainsFunc(p.Terms, func(t bounds.Term) bool { return len(p.Chain.Rows[t.Condition[0]].Next) == 0 })
	}
	r = bounds.Compute(p)
	if v.mostDoubts() == 0 {
		return r, informed
	}
	v.unsettle(p, x.instances)
	wide := bounds.Compute(p)
	r.Lower, r.Upper = min(r.Lower, wide.Lower), max(r.Upper, wide.Upper)
	return r, informed
}
