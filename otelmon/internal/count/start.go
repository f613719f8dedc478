package count

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/bounds"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// Every start begins a confidence sequence of its own, with a δ in proportion to its age.
// All of them are then right together, but for one year in twenty, so any rule for choosing
// among them is fair. docs/intervals.md has the argument.
const (
	// startShares is at least the number of starts, plus the sum of their ages in years.
	startShares = 48
	youngest    = 8 * time.Second
	// recovered is the evidence of a change that is enough to take back a violation.
	recovered = 6
	// Terms can change together, as under a daily swing, and leave their expression as it
	// was. So an older stretch still holds while a newer one is within agrees standard errors
	// of it, and is still violated until a newer one is better by improves. The latter is
	// high, since every look at every start is a chance to end a standing violation.
	agrees, improves = 2, 5
	// fewLost is how many lost trials can be one mishap, such as a restart, and no lasting change.
	fewLost = 20
)

// basis is the stretches among which a result may choose, the newest first. They share
// their cut. Only a monitor of the newest steady stretch has more than one.
type basis struct {
	stretches []stretch
	// terms has, for each term and each of its groups, the rate in each stretch. The
	// last "term" is the share of trials that were lost.
	terms [][][]rate
	// steady is the longest stretch that shows no change, and despiteLosses the longest
	// that shows none in the terms themselves.
	steady, despiteLosses int
	// taint is that of the terms. Where it can, a stretch begins after it.
	taint taint
	// bySize, where a Q has a goal, goes by the sizes of the amounts instead.
	bySize *basis
}

type rate struct{ s, n int64 }

func (v *View) newBasis(instances []instance) *basis {
	m, all := v.monitor, v.all
	var records []*record
	for _, in := range instances {
		if !m.AssumeMarkov {
			records = append(records, &in.row.record)
		}
	}
	for key, r := range v.chain {
		if key.to == nothing {
			records = append(records, r)
		}
	}
	if m.recent {
		all.end = v.timeline.end()
	} else if step := float64(v.timeline.step); m.yearly {
		all.delta *= step / (float64(year) + step) // each start of the window serves one step
	}
	if all.cut = all.end; m.Method == Anytime {
		all.cut = v.cut(records, all)
	}
	if !m.recent {
		return &basis{stretches: []stretch{all}, taint: v.taint(instances)}
	}

	b := &basis{terms: make([][][]rate, len(m.terms)+1), taint: v.taint(instances)}
	for _, from := range v.timeline.starts() {
		if len(b.stretches) > 0 && b.taint.Why != "" && !b.taint.lasts && from <= b.taint.Until {
			break
		}
		s := all
		age := max(time.Duration(v.timeline.now-min(max(from, v.first), v.timeline.now)), youngest)
		s.from, s.delta = from, all.delta*float64(age)/(startShares*float64(year))
		if b.stretches = append(b.stretches, s); from <= v.first {
			break
		}
	}
	b.measure(v, instances)
	b.measureSizes(m, instances)
	b.steady = b.findSteady()
	if b.despiteLosses = b.steady; b.lost(len(b.stretches)-1) > 0 {
		b.despiteLosses = b.withoutLosses().findSteady()
	}
	return b
}

func (b *basis) measure(v *View, instances []instance) {
	lost := make([]rate, len(b.stretches))
	// cumulate calls add with the counts of each stretch, up to a time.
	cumulate := func(buckets series[trials], to symbol.Instant, add func(j int, sum trials)) {
		sum, i := trials{}, buckets.search(to)
		for j, s := range b.stretches {
			for ; i > 0 && buckets[i-1].start >= s.from; i-- {
				sum = sum.plus(buckets[i-1].counts)
			}
			add(j, sum)
		}
	}
	addLost := func(j int, sum trials) {
		lost[j].s += sum.lost + sum.doubted
		lost[j].n += sum.lost + sum.doubted + sum.settled() + sum.open
	}
	cut, end := b.stretches[0].cut, b.stretches[0].end
	for _, in := range instances {
		rates := make([]rate, len(b.stretches))
		cumulate(in.row.trials, cut, func(j int, sum trials) { rates[j] = rate{sum.successes, sum.settled()} })
		cumulate(in.row.trials, end, addLost)
		b.terms[in.term.index] = append(b.terms[in.term.index], rates)
	}
	for _, t := range v.terms {
		cumulate(t.shared.trials, end, addLost)
	}
	cumulate(v.flights, v.hung, func(j int, sum trials) { addLost(j, trials{lost: sum.open}) })
	b.terms[len(v.terms)] = [][]rate{lost}
}

// withoutLosses returns the basis with the evidence of the terms alone.
func (b *basis) withoutLosses() *basis {
	return &basis{stretches: b.stretches, terms: b.terms[:len(b.terms)-1]}
}

// mishap reports whether the losses of stretch k are few, and came at one time.
func (b *basis) mishap(k int) bool {
	for j := range k {
		if n := b.lost(j); n > 0 && n < b.lost(k) {
			return false
		}
	}
	return b.lost(k) <= fewLost
}

// lost returns how many trials of a stretch are lost, doubted or hung.
func (b *basis) lost(k int) int64 { return b.terms[len(b.terms)-1][0][k].s }

// change returns the log-likelihood ratio for a change at the start of stretch j, inside
// the longer stretch k. It is summed over the terms. Of a term's g groups the one that
// changed most counts, less ln g.
func (b *basis) change(j, k int) (evidence float64) {
	for _, groups := range b.terms {
		penalty := math.Log(float64(max(1, len(groups))))
		most := penalty
		for _, rates := range groups {
			newer, whole := rates[j], rates[k]
			if older := (rate{whole.s - newer.s, whole.n - newer.n}); pearson(newer, older) > most {
				most = max(most, newer.fit()+older.fit()-whole.fit())
			}
		}
		evidence += most - penalty
	}
	return evidence
}

// pearson returns χ² for two rates, or NaN. It is at least the log-likelihood ratio for their
// being different, and far quicker.
func pearson(a, b rate) float64 {
	d, s, n := float64(a.s)*float64(b.n)-float64(b.s)*float64(a.n), float64(a.s+b.s), float64(a.n+b.n)
	return n * d * d / (float64(a.n) * float64(b.n) * s * (n - s))
}

// fit returns the log-likelihood of the counts at their own rate.
func (r rate) fit() float64 {
	if r.s <= 0 || r.s >= r.n {
		return 0
	}
	s, n := float64(r.s), float64(r.n)
	return s*math.Log(s/n) + (n-s)*math.Log1p(-s/n)
}

// findSteady moves the start to the clearest change, for as long as there is one that
// passes the bar of its own interval.
func (b *basis) findSteady() int {
	for k := len(b.stretches) - 1; ; {
		best, most := k, 0.0
		for j := k - 1; j >= 0; j-- { // of equal stretches the oldest has the most δ
			if g := b.change(j, k); g >= math.Log(2/b.stretches[j].delta) && g > most {
				best, most = j, g
			}
		}
		if best == k {
			return k
		}
		k = best
	}
}

// choose returns the stretch to report for a group, and its interval.
func (j *judge) choose() (stretch, interval) {
	b, m := j.basis, j.monitor
	k := b.steady
	chosen := j.interval(b.stretches[k])
	if !m.recent || m.tree.Op == "" {
		return b.stretches[k], chosen
	}
	if older := b.despiteLosses; older > k && m.verdict(chosen.Result) == Undecided {
		// Losses are no sign that a violation is over, and one mishap is none that health is.
		longer := j.interval(b.stretches[older])
		if v := m.verdict(longer.Result); v == Violated || v == Holds && b.mishap(k) {
			k, chosen = older, longer
		}
	}
	if m.several && m.verdict(chosen.Result) == Undecided {
		k, chosen = j.reachBack(k, chosen)
	}
	if m.verdict(chosen.Result) == Violated {
		if newer := j.recovery(k, chosen.Estimate); newer != k {
			k, chosen = newer, j.interval(b.stretches[newer])
		}
	}
	return b.stretches[k], chosen
}

// reachBack looks for a verdict in longer stretches that agree with stretch k.
func (j *judge) reachBack(k int, steady interval) (int, interval) {
	m, stretches := j.monitor, j.basis.stretches
	for i, oldest := k, len(stretches)-1; i < oldest; {
		i = min(i+2, oldest)
		switch longer := j.interval(stretches[i]); m.verdict(longer.Result) {
		case Violated:
			if m.better(j.ordinary(stretches[k], improves), longer.Estimate) {
				return k, steady
			}
			return i, longer
		case Holds:
			if near := j.ordinary(stretches[k], agrees); longer.Estimate < near.Lower || longer.Estimate > near.Upper {
				return k, steady
			}
			return i, longer
		case Undecided:
		}
	}
	return k, steady
}

// better reports whether an interval lies strictly on the good side of a value.
func (m *Monitor) better(r bounds.Result, than float64) bool {
	return decide(m.tree.Op[:1], r.Lower, r.Upper, than) == Holds
}

// recovery returns the newer stretch that best shows a violation in k to be over, or k.
func (j *judge) recovery(k int, violated float64) int {
	b, m := j.basis.withoutLosses(), j.monitor
	evidence, newer := make([]float64, k), []int{}
	for i := k - 1; i >= 0; i-- {
		if evidence[i] = b.change(i, k); evidence[i] >= recovered {
			newer = append(newer, i)
		}
	}
	slices.SortStableFunc(newer, func(x, y int) int { return cmp.Compare(evidence[y], evidence[x]) })
	for _, i := range newer {
		r := j.ordinary(b.stretches[i], improves)
		if m.verdict(bounds.Result{Lower: r.Estimate, Upper: r.Estimate}) == Holds && (!m.several || m.better(r, violated)) {
			return i
		}
	}
	return k
}
