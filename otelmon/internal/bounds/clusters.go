package bounds

import "math"

// clusters describes how a term's settled trials fall into sequences. It
// speaks of the rarer outcome, so that nothing is lost to rounding near 1.
type clusters struct {
	flipped    bool    // the rarer outcome is failure
	n, rate    float64 // trials, and the share of the rarer outcome
	ss, sn, nn float64
}

func newClusters(c Counts) clusters {
	k := clusters{n: float64(c.Successes) + float64(c.Failures), nn: float64(c.SumNN)}
	rarer, ss, sn := c.Successes, c.SumSS, c.SumSN
	if c.Failures < c.Successes {
		k.flipped = true
		rarer, ss, sn = c.Failures, c.SumNN-2*c.SumSN+c.SumSS, c.SumNN-c.SumSN
	}
	k.rate, k.ss, k.sn = float64(rarer)/max(k.n, 1), float64(ss), float64(sn)
	if c.SumNN < 0 { // overflowed, which takes a sequence of 3·10⁹ trials
		k.ss, k.sn, k.nn = k.rate*k.n*k.n, k.rate*k.n*k.n, k.n*k.n
	}
	return k
}

// ceiling is the design effect if all trials of a sequence end alike.
func (k clusters) ceiling() float64 { return max(1, min(k.n, k.nn/max(k.n, 1))) }

// scatter returns Σ(sᵢ - rate·nᵢ)² over the sequences.
func (k clusters) scatter(rate float64) float64 {
	return max(0, k.ss-2*rate*k.sn+rate*rate*k.nn)
}

// seen returns the design effect at the estimate. While few sequences have
// shown the rarer outcome it leans to the ceiling: no failure from 50 visitors
// says little of a visitor who always fails, however many trials they brought.
func (k clusters) seen() float64 {
	if k.rate == 0 || k.ss <= 0 {
		return k.ceiling()
	}
	effect := k.scatter(k.rate) / (k.n * k.rate * (1 - k.rate))
	witnesses := k.rate * k.n * k.rate * k.n / k.ss
	return effect + (k.ceiling()-effect)*math.Exp2(-witnesses)
}

// unseenVisitors is how many sequences of a kind yet to come are allowed for.
const unseenVisitors = 2

// effect returns the design effect at a candidate p: that at the estimate, plus
// the scatter that p adds, relative to that of independent trials. It is at
// least what unseen sequences would add whose trials all end on the side that
// is being bounded: with c the ceiling, each adds c(c-1)/n times the odds
// against that outcome.
func (k clusters) effect(p, side float64) float64 {
	odds := math.Pow((1-p)/p, side)
	unseen := times(unseenVisitors*k.ceiling()*(k.ceiling()-1)/k.n, odds)
	if k.flipped {
		p = 1 - p
	}
	effect := k.seen()
	if added := k.scatter(p) - k.scatter(k.rate); added > 0 {
		effect += added / (k.n * p * (1 - p))
	}
	return span{1, k.ceiling()}.clamp(max(effect, unseen))
}

// weigh returns one side's evidence about a leaf and the edge at which it
// reaches height, with the counts divided by the design effect at that edge,
// and by extra.
func (m *model) weigh(l *leaf, side, height, idle, extra float64) (evidence, float64) {
	of := func(c Counts, effect float64) (evidence, float64) {
		e := newEvidence(c, side, effect*extra, idle)
		if m.Yearly {
			e.bets = yearlyLadder
		}
		return e, e.edge(height)
	}
	at := func(effect float64) (evidence, float64) { return of(l.counts, effect) }
	k := newClusters(l.counts)
	if m.Stream || k.ceiling() == 1 {
		return at(1)
	}
	// The effect is measured on settled trials, so its candidate is their edge.
	settled := Counts{Successes: l.counts.Successes, Failures: l.counts.Failures}
	effect := span{1, k.ceiling()}.clamp(k.seen())
	for range 16 {
		_, edge := of(settled, effect)
		next := k.effect(math.Abs(edge), side)
		if next <= effect*1.005 {
			return at(max(effect, next))
		}
		effect = next
	}
	return at(k.ceiling())
}

// correlation estimates how the errors of two terms go together, from the
// sequences that have trials of both.
func (m *model) correlation(a, b *leaf) float64 {
	if m.Stream || m.AssumeMarkov {
		return 0
	}
	for _, pair := range m.Pairs {
		switch {
		case pair.A == a.term && pair.B == b.term:
			return pair.correlation(a.counts, b.counts)
		case pair.A == b.term && pair.B == a.term:
			return pair.correlation(b.counts, a.counts)
		}
	}
	return 0
}

func (p Pair) correlation(a, b Counts) float64 {
	ka, kb := newClusters(a), newClusters(b)
	sign := 1.0
	if ka.flipped {
		p.SS, p.SN, sign = p.NS-p.SS, p.NN-p.SN, -sign
	}
	if kb.flipped {
		p.SS, p.NS, sign = p.SN-p.SS, p.NN-p.NS, -sign
	}
	joint := float64(p.SS) - kb.rate*float64(p.SN) - ka.rate*float64(p.NS) + ka.rate*kb.rate*float64(p.NN)
	scale := math.Sqrt(ka.variance() * kb.variance())
	if scale == 0 {
		return 0
	}
	return span{-1, 1}.clamp(sign * joint / scale)
}

// variance estimates the variance of the number of successes.
func (k clusters) variance() float64 { return max(k.scatter(k.rate), k.n*k.rate*(1-k.rate)) }
