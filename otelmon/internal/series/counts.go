package series

import (
	"slices"
	"strconv"
	"strings"

	"go.opentelemetry.io/otel/attribute"

	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// countersOf returns the counters of a result's terms.
func (c *collection) countersOf(r *markov.Result) (p points) {
	for _, t := range r.Terms {
		term := attribute.String("term", t.Term+t.Amounts.Goal())
		p.add(Pending, float64(t.Total.Pending), identity(r, term)...)
		if l := c.lives.of(r, &t); l.name != "" && !c.final && (l.name == c.newest() || c.now.Before(l.zeroUntil)) {
			t = markov.TermResult{}
		}
		p.add(Trials, float64(t.Total.Successes), identity(r, term, attribute.String("outcome", "success"))...)
		p.add(Trials, float64(t.Total.Failures), identity(r, term, attribute.String("outcome", "failure"))...)
		p.add(Trials, float64(t.Total.Lost), identity(r, term, attribute.String("outcome", "lost"))...)
		p.add(Doubted, float64(t.Doubted), identity(r, term)...)
		p.add(TrialSums, float64(t.Total.SumSS), identity(r, term, attribute.String("sum", "ss"))...)
		p.add(TrialSums, float64(t.Total.SumSN), identity(r, term, attribute.String("sum", "sn"))...)
		p.add(TrialSums, float64(t.Total.SumNN), identity(r, term, attribute.String("sum", "nn"))...)
	}
	return p
}

type count struct {
	name string
	n    int64
}

// settledOf returns what fleet rules read of a result's terms, once for each monitor.
func (c *collection) settledOf(r *markov.Result) (p points) {
	counts := func(t *markov.TermResult) []count {
		// The sums are given as their excess over those of one trial a sequence.
		all := t.Total
		return []count{
			{"success", t.Settled.Successes}, {"failure", t.Settled.Failures}, {"lost", t.Settled.Lost}, {"doubted", t.Doubted},
			{"ss", all.SumSS - all.Successes}, {"sn", all.SumSN - all.Successes}, {"nn", all.SumNN - all.Successes - all.Failures},
		}
	}
	for _, t := range r.Terms {
		l := c.lives.of(r, &t)
		if c.settled[l] {
			continue
		}
		c.settled[l] = true
		own := append(less(counts(&t), counts(&l.inherited)), count{"overdue", t.Settled.Pending})
		p.addCounts(Settled, l, own, l.identify(c.run, attribute.String("monitor", r.Monitor), attribute.String("term", t.Term+t.Amounts.Goal()), attribute.String("sequence", r.Sequences)))
	}
	return p
}

// objectiveOf returns what the shipped alerts read of an objective. These counts do
// not wait for the watermark, since a page must not.
func (c *collection) objectiveOf(r *markov.Result) (p points) {
	if !r.Objective || len(r.Terms) != 1 {
		return nil
	}
	atLeast := strings.HasPrefix(r.Op, ">")
	counts := func(t *markov.TermResult) []count {
		good, bad := t.Total.Failures, t.Total.Successes
		if atLeast {
			good, bad = bad, good
		}
		return []count{{"good", good}, {"bad", bad}, {"lost", t.Total.Lost}, {"doubted", t.Doubted}}
	}
	budget, l := r.Threshold, c.lives.of(r, &r.Terms[0])
	if atLeast {
		budget = 1 - budget
	}
	// So that an objective that is edited starts afresh, and its old trials keep their budget.
	objective := attribute.String("objective", r.Terms[0].Term+" "+r.Op+" "+strconv.FormatFloat(r.Threshold, 'g', -1, 64))
	if budget <= 0 || budget >= 1 { // nothing to burn, so the verdict alerts
		return nil
	}
	p.add(Budget, budget, identity(r, objective)...)
	p.addCounts(Objective, l, less(counts(&r.Terms[0]), counts(&l.inherited)), l.identify(c.run, identity(r, objective)...))
	return p
}

func less(counts, before []count) []count {
	for i := range counts {
		counts[i].n -= before[i].n
	}
	return counts
}

// addCounts adds the two outcomes, which come first, and the other counts that show.
func (p *points) addCounts(m Metric, l *life, counts []count, attrs []attribute.KeyValue) {
	for i, c := range counts {
		if i < 2 || l.shows(c.name, c.n) {
			p.add(m, float64(c.n), append(slices.Clip(attrs), attribute.String("count", c.name))...)
		}
	}
}

// birthsOf returns the births of a result's terms that have no point yet.
func (c *collection) birthsOf(r *markov.Result) (p points) {
	for _, t := range r.Terms {
		if l := c.lives.of(r, &t); !c.born[l.name] {
			c.born[l.name] = true
			p.add(Born, seconds(l.born), l.identify(c.run)...)
		}
	}
	return p
}
