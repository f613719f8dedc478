package operations

import (
	"math"

	"github.com/otelmon/otelmon-go/otelmon/internal/bursts"
)

// A count is how many traces said yes to a question, of how many that were
// asked. A trace with several calls says yes by the share of them that do.
type count struct {
	Yes float64 `json:"yes,omitempty"`
	Of  float64 `json:"of,omitempty"`
}

func (c *count) add(share float64) { c.Yes, c.Of = c.Yes+share, c.Of+1 }

func (c count) rate() float64 { return c.Yes / max(1, c.Of) }

func (c count) opposite() count { return count{max(0, c.Of-c.Yes), c.Of} }

// wilson returns the end of the score interval that lies z standard errors from
// the rate: above it for a positive z.
func (c count) wilson(z float64) float64 {
	if c.Of == 0 {
		return max(0, math.Copysign(1, z))
	}
	return (c.Yes + z*z/2 + z*math.Sqrt(max(0, c.Yes*(1-c.rate()))+z*z/4)) / (c.Of + z*z)
}

// batches are the numbers of neighbouring traces in which bursts are looked for.
var batches = [...]int64{4, 32, 256}

// A spread compares the variance of the answers in batches with what
// independent traces would give. It is taken within periods, so that a daily
// cycle does not pass for bursts.
type spread struct {
	Seen     float64 `json:"seen,omitempty"`
	Expected float64 `json:"expected,omitempty"`
	Freedom  float64 `json:"freedom,omitempty"`
}

func (s *spread) add(other spread) {
	s.Seen, s.Expected, s.Freedom = s.Seen+other.Seen, s.Expected+other.Expected, s.Freedom+other.Freedom
}

// excess is by how much the variance is above the expected, as a share of it, or
// 0 if chance explains that.
func (s spread) excess() float64 {
	const errors = 4
	if s.Freedom < 4 || s.Expected == 0 || s.Seen/s.Expected <= 1+errors*math.Sqrt(2/s.Freedom) {
		return 0
	}
	return s.Seen/s.Expected - 1
}

// answers is the reference for one question.
type answers struct {
	count
	// High and Low are the periods that most surely had a high and a low rate.
	High   count                `json:"high,omitzero"`
	Low    count                `json:"low,omitzero"`
	Spread [len(batches)]spread `json:"spread,omitzero"`
}

// periodErrors is by how many standard errors a period must stand out.
const periodErrors = 4

// highest returns the count that a rise is judged against, or if fall is set,
// that of the opposite answer.
func (a *answers) highest(fall bool) count {
	all, peak := a.count, a.High
	if fall {
		all, peak = all.opposite(), a.Low.opposite()
	}
	if peak.Of > 0 && peak.wilson(-periodErrors) > all.rate() {
		return peak
	}
	return all
}

// clumping is the greatest excess of any size of batch.
func (a *answers) clumping() (excess float64) {
	for _, s := range a.Spread {
		excess = max(excess, s.excess())
	}
	return excess
}

// A period holds the answers that the reference has not yet taken in.
type period struct {
	count
	batches [len(batches)]struct{ closed, squares float64 } // the yeses of whole batches
}

func (p *period) add(share float64) {
	p.count.add(share)
	for i, size := range batches {
		if int64(p.Of)&(size-1) != 0 {
			break
		}
		b := &p.batches[i]
		b.squares += (p.Yes - b.closed) * (p.Yes - b.closed)
		b.closed = p.Yes
	}
}

// spread returns that of the batches with the given index.
func (p *period) spread(index int) spread {
	size := float64(batches[index])
	b, n := p.batches[index], math.Floor(p.Of/size)
	mean := b.closed / max(1, n)
	if n < 2 || mean == 0 || mean >= size {
		return spread{}
	}
	return spread{max(0, b.squares-b.closed*mean), (n - 1) * mean * (1 - mean/size), n - 1}
}

// takeIn adds a period. Only a long one can show a phase of the day; a short
// one may be a single burst.
func (a *answers) takeIn(p *period, long bool) {
	a.Yes, a.Of = a.Yes+p.Yes, a.Of+p.Of
	for i := range batches {
		a.Spread[i].add(p.spread(i))
	}
	if !long || p.Of == 0 {
		return
	}
	if p.Yes > 0 && p.wilson(-periodErrors) > a.High.wilson(-periodErrors) {
		a.High = p.count
	}
	if p.Yes < p.Of && p.wilson(periodErrors) < a.Low.wilson(periodErrors) {
		a.Low = p.count
	}
}

// A question is asked of the calls at a position.
type question struct {
	answers
	fresh period
	trail bursts.Trail // of a question on the number of calls

	// Of the trace in hand: the calls that say yes for the reference, and those
	// that say yes beyond what is allowed.
	yes, excess float32
	// rise and fall test the answer and its opposite. They are nil until used.
	rise, fall *test
}

// A ladder asks whether a number reaches each of a fixed list of levels. It
// ends at the first that has never been reached.
type ladder []question

// extend makes room for a number that reaches so many levels. Nobody has reached
// the last, so its answers are those of any above it.
func (l *ladder) extend(reached, levels int) {
	for len(*l) < min(reached+1, levels) {
		var q question
		if n := len(*l); n > 0 {
			top := &(*l)[n-1]
			q.answers, q.fresh, q.trail = top.answers, top.fresh, top.trail
		}
		*l = append(*l, q)
	}
}

// climb notes a call that reaches so many levels, and so many beyond what is allowed.
func (l ladder) climb(reached, beyond int) {
	for i := range min(reached, len(l)) {
		if l[i].yes++; i < beyond {
			l[i].excess++
		}
	}
}

// Self times are compared with 0.5 ms and each √2-fold of it, up to 93 s.
const (
	timeLevels = 36
	firstLevel = 500e3 // nanoseconds
	// A call may take slowdown times as long as in the reference, plus jitter.
	slowdown = 2
	jitter   = 1e6
)

func timeLevel(nanos float64) int {
	if nanos < firstLevel {
		return 0
	}
	return min(timeLevels, 1+int(2*math.Log2(nanos/firstLevel)))
}

// callLevels are what the number of calls of one operation is compared with.
var callLevels = [...]int{1, 2, 3, 5, 9, 17, 33, 65}

func callLevel(calls int) (level int) {
	for level < len(callLevels) && calls >= callLevels[level] {
		level++
	}
	return level
}
