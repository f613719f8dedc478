package baseline

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// bets are the factors by which the odds of a sign are suspected to have left
// its normal range. The small find slight changes, the large find gross ones fast.
var bets = [...]float64{1.5, 4, 16, 256}

// normalRange returns the rates of a sign that count as normal: an exact
// (Clopper–Pearson) interval that misses on each side with probability at most
// miss, widened by the tolerance. One of the units may have put the sign
// forward, so one is left out, a hit for the lower end and a miss for the upper.
func normalRange(s sign, units int, miss, tolerance float64) (low, high float64) {
	atLeast := func(events int) float64 {
		if events <= 1 {
			return 0
		}
		p := betaQuantile(float64(events-1)/(1+s.Clumping), float64(units-events)/(1+s.Clumping)+1, miss)
		return scaleOdds(p, 1/tolerance)
	}
	low, high = atLeast(s.Hits), 1-atLeast(units-s.Hits)
	for _, offset := range [...]float64{s.Shift, s.Above, -s.Below} {
		if offset != 0 {
			seen := min(1, max(0, float64(s.Hits)/float64(max(1, units))+offset))
			low, high = min(low, scaleOdds(seen, 1/tolerance)), max(high, scaleOdds(seen, tolerance))
		}
	}
	return low, high
}

// betaQuantile rounds down. It bisects on the log odds, because
// mathext.InvRegIncBeta is far off at the probabilities needed, such as 1e-14.
func betaQuantile(a, b, probability float64) float64 {
	logistic := func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
	low, high := -32.0, 32.0
	for high-low > 1.0/(1<<14) {
		if middle := (low + high) / 2; mathext.RegIncBeta(a, b, logistic(middle)) <= probability {
			low = middle
		} else {
			high = middle
		}
	}
	if low == -32 {
		return 0
	}
	return logistic(low)
}

func scaleOdds(p, factor float64) float64 { return p * factor / (1 - p + p*factor) }

// stakes are the log likelihood ratios of each bet against a rate of events.
// Their sum must pass the threshold by the slack.
type stakes struct{ on, off, slack [len(bets)]float64 }

// swings is how many times its swing a sign may be ahead or behind at no cost.
// Sorted batches move it by a little over two, so they may grow some times larger.
const swings = 8

// newStakes bets that events are more frequent than p. If they are not, the
// likelihood ratio has a mean of at most 1 at every unit.
func newStakes(p, clumping, swing float64) (s stakes) {
	if p >= 1 {
		return s
	}
	for i, factor := range bets {
		off := -math.Log1p(p * (factor - 1))
		on := math.Log(factor) + off
		d := damping(p, on, off, clumping)
		s.on[i], s.off[i] = d*on, d*off
		s.slack[i] = swings * swing * d * (on - off)
	}
	return s
}

// A test watches one sign in both directions, with Page's CUSUM for each bet:
// a sum of log likelihood ratios that starts again whenever it falls to zero,
// so that a long normal stretch builds up no credit. It is only brought up to
// date when the sign is hit, or when misses alone could have raised an alarm.
type test struct {
	*limits
	rise, fall [len(bets)]float64
	// rose and fell are the last units at which each sum was zero.
	rose, fell [len(bets)]int64
	at         int64 // the last unit that the sums include
}

type limits struct{ more, fewer stakes }

// A bank runs tests side by side, and holds the chance that any of them ever
// raises a false alarm to a budget.
//
// By Ville's inequality, the sum that starts at unit t ever reaches h with
// probability at most exp(−h). With n sums and u = t+100, the threshold
//
//	h(t) = ln(n · u · ln²u / (budget · ln 100))
//
// makes these add up to at most the budget over all t, as Σ 1/(u ln²u) ≤ 1/ln 100.
// It rises by about 2.5 for ten times the traffic, and the delay with it.
type bank struct {
	tests  []test
	due    []int64 // by test: the first unit at which misses could raise an alarm
	next   int64   // the least of them
	budget float64
	tolerances
	shared map[limitsKey]*limits

	now       int64 // the current unit, from 1
	restarted int64 // all sums were zero after this unit
	threshold float64
	took      int64 // the units that an alarm at this unit took to build up, or 0
}

// tolerances are the factors by which odds may change: those of a sign that the
// reference has seen both ways, and those of any other.
type tolerances struct{ varying, constant float64 }

type limitsKey struct {
	sign
	units    int
	miss     float64
	onlyMore bool
}

func newBank(budget float64, t tolerances) *bank {
	return &bank{budget: budget, tolerances: t, shared: map[limitsKey]*limits{}}
}

// add appends a test of a sign that was counted on so many units.
func (b *bank) add(s sign, units int, miss float64, onlyMore bool) {
	s.Level, s.burstiness = 0, 0
	key := limitsKey{s, units, miss, onlyMore}
	l := b.shared[key]
	if l == nil {
		tolerance := b.constant
		if min(s.Hits, units-s.Hits) >= 2 {
			tolerance = b.varying
		}
		low, high := normalRange(s, units, miss, tolerance)
		if onlyMore {
			low = 0
		}
		l = &limits{more: newStakes(high, s.Clumping, s.Swing), fewer: newStakes(1-low, s.Clumping, s.Swing)}
		b.shared[key] = l
	}
	b.tests, b.due = append(b.tests, test{limits: l}), append(b.due, 0)
}

// begin starts a unit. Calls of hit follow, and then one of end.
func (b *bank) begin() {
	const offset, stride = 100, 32
	if b.now%stride == 0 {
		u := float64(b.now + stride + offset)
		sums := float64(2 * len(bets) * max(1, len(b.tests)))
		b.threshold = math.Log(sums * u * math.Log(u) * math.Log(u) / (b.budget * math.Log(offset)))
	}
	b.now++
	b.took = 0
}

// catchUp counts the units after t.at, up to until, as misses.
func (b *bank) catchUp(t *test, until int64) {
	if t.at <= b.restarted {
		*t = test{limits: t.limits, at: b.restarted}
		for i := range bets {
			t.rose[i], t.fell[i] = t.at, t.at
		}
	}
	if misses := float64(until - t.at); misses > 0 {
		for i := range bets {
			t.fall[i] += misses * t.fewer.on[i]
			if t.rise[i] += misses * t.more.off[i]; t.rise[i] <= 0 {
				t.rise[i], t.rose[i] = 0, until
			}
		}
		t.at = until
	}
}

// hit notes that the current unit shows the sign of a test.
func (b *bank) hit(index int) {
	t := &b.tests[index]
	b.catchUp(t, b.now-1)
	t.at = b.now
	for i := range bets {
		if t.rise[i] += t.more.on[i]; t.rise[i] >= b.threshold+t.more.slack[i] {
			b.alarm(t.rose[i])
		}
		if t.fall[i] += t.fewer.off[i]; t.fall[i] <= 0 {
			t.fall[i], t.fell[i] = 0, b.now
		}
	}
}

func (b *bank) alarm(since int64) { b.took = max(b.took, b.now-since) }

// end finishes a unit. If it raised an alarm, end returns the number of units
// over which the evidence built up, and else 0.
func (b *bank) end() int64 {
	if b.now < b.next {
		return b.took
	}
	b.next = math.MaxInt64
	for index, due := range b.due {
		if due <= b.now {
			due = b.checkFall(&b.tests[index])
			b.due[index] = due
		}
		b.next = min(b.next, due)
	}
	return b.took
}

// checkFall returns the first unit at which it must be called again. Hits,
// restarts and the rising threshold can only put an alarm off.
func (b *bank) checkFall(t *test) int64 {
	b.catchUp(t, b.now)
	wait := float64(1 << 40)
	for i := range bets {
		bar := b.threshold + t.fewer.slack[i]
		if t.fall[i] >= bar {
			b.alarm(t.fell[i])
		}
		if t.fewer.on[i] > 0 {
			wait = min(wait, (bar-t.fall[i])/t.fewer.on[i])
		}
	}
	return b.now + int64(max(1, wait))
}

// pending returns the number of units since the oldest sum that holds evidence
// was zero. Less than a nat is none: any wait for a rare sign gives a little.
func (b *bank) pending() int64 {
	const evidence = 1
	oldest := b.now
	for index := range b.tests {
		t := &b.tests[index]
		b.catchUp(t, b.now)
		for i := range bets {
			if t.rise[i] > evidence {
				oldest = min(oldest, t.rose[i])
			}
			if t.fall[i] > evidence {
				oldest = min(oldest, t.fell[i])
			}
		}
	}
	return b.now - oldest
}

// restart sets all sums to zero. That can only prevent false alarms.
func (b *bank) restart() { b.restarted = b.now }
