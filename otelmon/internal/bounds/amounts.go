package bounds

import "math"

// Amounts makes a term a mean or a quantile. Term.Counts still says how many trials there
// are. Those that no bin has may have any amount, or turn out to be no trial.
type Amounts struct {
	// Level is that of a quantile, and zero for a mean.
	Level float64
	// Cap is what a mean cuts each amount to, or zero.
	Cap float64
	// Whole says that all amounts are whole numbers.
	Whole bool
	// Goal, if a quantile has one, is what Term.Counts is about.
	Goal *Goal

	// Bins rise, and have the edges of [QuantileGrid] or [MeanGrid].
	Bins []Bin
	// Doubted is how many of the trials may have had any other amount.
	Doubted int64
	// Overruns is a number of further trials, and Overrun the sum of their amounts. Only Uncut has them.
	Overruns, Overrun float64
}

// Goal is the number that a quantile is compared with.
type Goal struct {
	// Limit is the largest amount that counts as a success.
	Limit float64
	// Above says that the quantile should exceed the limit.
	Above bool
}

// Bin counts the amounts that are above Low, or are zero where High is.
type Bin struct {
	Low, High float64
	N         int64
	Extent    Extent
	Sum       float64 // of exact amounts
}

// Extent says what is known of a bin's amounts.
type Extent uint8

// The extents.
const (
	// Exact amounts are at most High.
	Exact Extent = iota
	// Passed amounts may still grow, but are past their cap or goal, and so have settled as failures.
	Passed
	// Unfinished amounts are what open and lost trials have gathered.
	Unfinished
)

// ceiling returns the most that an amount can count for.
func (a *Amounts) ceiling() float64 {
	if a.Cap > 0 {
		return a.Cap
	}
	return math.Inf(1)
}

// Estimate returns the mean or quantile of the settled trials, or NaN without any.
func (a *Amounts) Estimate(c Counts) float64 {
	if a.Level == 0 {
		return a.mean(a.ceiling(), Passed)
	}
	x := a.quantile(a.Level)
	if n := float64(c.Successes) + float64(c.Failures); a.Goal != nil && n > 0 {
		// The bin may reach across the goal, where the count is exact.
		below, above := a.sides()
		if float64(c.Successes) >= rank(a.Level, n) {
			return min(x, below)
		}
		return max(x, above)
	}
	return x
}

// Uncut returns the mean of the amounts without the cap. It is the larger of two: that of
// the settled trials, and that with what the others have gathered.
func (a *Amounts) Uncut() float64 {
	settled, all := a.mean(math.Inf(1), Passed), a.mean(math.Inf(1), Unfinished)
	if settled > all {
		return settled
	}
	return all
}

// mean averages the bins up to an extent, with the least that each can hold, cut to an edge.
func (a *Amounts) mean(limit float64, upTo Extent) float64 {
	var n, sum float64
	if upTo == Unfinished {
		n, sum = a.Overruns, a.Overrun
	}
	for _, b := range a.Bins {
		if b.Extent <= upTo {
			n, sum = n+float64(b.N), sum+min(b.least(), limit*float64(b.N))
		}
	}
	return sum / n
}

// least returns the least that the bin's amounts add up to.
func (b *Bin) least() float64 {
	if b.Extent == Exact {
		return b.Sum
	}
	return b.Low * float64(b.N)
}

// total returns the number of trials.
func (a *Amounts) total(c Counts) float64 {
	var binned float64
	for _, b := range a.Bins {
		binned += float64(b.N)
	}
	return max(binned, float64(c.Successes)+float64(c.Failures)+float64(c.Open))
}

// boundAmounts returns the interval of a leaf that is a mean or a quantile.
func (m *model) boundAmounts(l *leaf, delta float64) span {
	// Trials of one sequence are taken to be alike, which is the largest design effect.
	effect := 1.0
	if !m.Stream {
		effect = newClusters(l.counts).ceiling()
	}
	bets, a := ladder, l.Amounts
	if m.Yearly {
		bets = yearlyLadder
	}
	n := a.total(l.counts)
	effect = max(effect, n/maxTrials)
	switch {
	case a.Level == 0:
		return a.boundMean(n, effect, bets, delta)
	case a.Goal == nil:
		return a.boundQuantile(n, effect, bets, delta)
	}
	return m.clip(l, a.boundQuantile(n, effect, bets, delta/4), delta)
}

// ordinary returns the estimate moved by z standard errors.
func (a *Amounts) ordinary(c Counts, z float64) float64 {
	n := float64(c.Successes) + float64(c.Failures)
	if a.Level > 0 {
		if level := a.Level + z*math.Sqrt(a.Level*(1-a.Level)/n); level < 1 {
			return a.quantile(level)
		}
		return math.Inf(1)
	}
	mean, squares := a.Estimate(c), 0.0
	for _, b := range a.Bins {
		if d := min(b.least()/float64(b.N), a.ceiling()) - mean; b.Extent != Unfinished {
			squares += float64(b.N) * d * d
		}
	}
	return span{0, a.ceiling()}.clamp(mean + z*math.Sqrt(squares)/n)
}

// Uncut returns the estimate of an expression if its means had no caps.
func Uncut(p *Problem) float64 {
	m, err := newModel(p)
	if err != nil {
		return math.NaN()
	}
	values := m.observed()
	for id, n := range m.nodes {
		if n.op != Prob {
			values[id] = m.evaluate(id, values)
		} else if a := m.leaves[n.leaf].Amounts; a != nil && a.Level == 0 {
			values[id] = a.Uncut()
		}
	}
	return values[m.root]
}
