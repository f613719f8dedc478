package study

import (
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/otelmon/otelmon-go/otelmon/markov"
)

const (
	day  = 24 * time.Hour
	year = 365 * day
	// LookInterval is the time between two looks at an outage.
	LookInterval = 15 * time.Second
)

// Outage is a service with Poisson arrivals. For a month its errors are a fifth of what its
// objective allows. Then it breaks, and is fixed when it has been violated for as long again
// as that took.
type Outage struct {
	Allowed, PerSecond, Broken float64
	// Cleared is how soon after the fix a numpy prototype of the method was no longer
	// violated, or zero if that was not measured.
	Cleared time.Duration
}

// Outages are the cases of the study.
var Outages = []Outage{
	{0.001, 0.02, 0.01, 13 * time.Hour},
	{0.001, 0.02, 0.5, 12 * time.Minute},
	{0.001, 1, 0.002, 86 * time.Minute},
	{0.001, 1, 0.01, 15 * time.Minute},
	{0.001, 1, 0.5, 15 * time.Second},
	{0.001, 100, 0.002, 45 * time.Second},
	{0.01, 1, 0.02, 0},
	{0.01, 1, 0.1, 75 * time.Second},
}

// Delays are mean times from the break, and for Cleared from the fix.
type Delays struct {
	Oracle, Violated, Cleared time.Duration
	// BurnRate is for the runs in which that rule had paged by six hours after the break, or
	// by the fix if that is later. Paged is their share.
	BurnRate time.Duration
	Paged    float64
}

// Run simulates the outage, for the default monitor of a service, the oracle and the
// burn-rate rule on the same traffic.
func (o Outage) Run(runs int, seed uint64) (Delays, error) {
	var sum Delays
	bar := o.oracleBar(rand.New(rand.NewPCG(seed, 0)))
	for run := range runs {
		w, err := newLiveWorld(seed, run, markov.Spec{Expr: fmt.Sprintf("P(error) <= %v", o.Allowed)})
		if err != nil {
			return sum, err
		}
		d := o.once(w, bar)
		sum = Delays{sum.Oracle + d.Oracle, sum.Violated + d.Violated, sum.Cleared + d.Cleared, sum.BurnRate + d.BurnRate, sum.Paged + d.Paged}
	}
	n := time.Duration(runs)
	return Delays{sum.Oracle / n, sum.Violated / n, sum.Cleared / n, sum.BurnRate / time.Duration(max(sum.Paged, 1)), sum.Paged / float64(runs)}, nil
}

func (o Outage) once(w *world, bar float64) (d Delays) {
	healthy, burn := o.Allowed/5, burnRate{allowed: o.Allowed}
	for left := 30 * day; left > 0; {
		step := LookInterval
		if left > 6*time.Hour {
			step = max(step, (left-6*time.Hour)/16)
		}
		failed, n := w.requests(step, o.PerSecond, healthy)
		burn.add(failed, n)
		left -= step
	}
	oracle := cusum{o.llr(true), o.llr(false), 0, 0}
	// serve makes one look's traffic, a request at a time.
	serve := func(rate float64, watched bool) {
		var failed, n int64
		for range 3 {
			w.now = w.now.Add(LookInterval / 3)
			bad, all := w.draw(LookInterval/3, o.PerSecond, rate)
			oracle.add(w.Rand, bad, all)
			if failed, n = failed+bad, n+all; watched {
				w.count(bad, all)
			}
		}
		burn.add(failed, n)
	}
	var broken time.Duration
	note := func() {
		if broken += LookInterval; d.Oracle == 0 && oracle.peak >= bar {
			d.Oracle = broken
		}
		if d.BurnRate == 0 && burn.pages() {
			d.BurnRate, d.Paged = broken, 1
		}
	}
	for d.Violated == 0 || broken < 2*d.Violated {
		serve(o.Broken, true)
		if note(); d.Violated == 0 && w.results()[0].Verdict == markov.Violated {
			d.Violated = broken
		}
	}
	for w.results()[0].Verdict == markov.Violated {
		w.requests(LookInterval, o.PerSecond, healthy)
		d.Cleared += LookInterval
	}
	// The other two go on as if there had been no fix.
	for d.Oracle == 0 || d.BurnRate == 0 && broken < 6*time.Hour {
		serve(o.Broken, false)
		note()
	}
	return d
}

// newLiveWorld returns a world whose monitor judges as in a service, at a random time.
func newLiveWorld(seed uint64, run int, spec markov.Spec) (*world, error) {
	w, err := newWorld(markov.Config{Recent: true}, spec)
	w.Rand = rand.New(rand.NewPCG(seed, uint64(run)+1))
	w.now = w.now.Add(time.Duration(w.Int64N(int64(year))))
	return w, err
}

// draw returns how many requests come in a time, and how many of them fail.
func (w *world) draw(d time.Duration, perSecond, rate float64) (failed, n int64) {
	poisson := func(share float64) int64 {
		return int64(distuv.Poisson{Lambda: share * perSecond * d.Seconds(), Src: w.Rand}.Rand())
	}
	failed = poisson(rate)
	return failed, failed + poisson(1-rate)
}

func (w *world) count(failed, n int64) {
	w.monitor.ObserveMany(failed, w.now, "error")
	w.monitor.ObserveMany(n-failed, w.now, "ok")
}

// requests lets a time pass, and counts its requests in its middle.
func (w *world) requests(d time.Duration, perSecond, rate float64) (failed, n int64) {
	w.now = w.now.Add(d / 2)
	failed, n = w.draw(d, perSecond, rate)
	w.count(failed, n)
	w.now = w.now.Add(d / 2)
	return failed, n
}

// llr returns the log-likelihood ratio of one request, for the broken rate against the allowed.
func (o Outage) llr(failed bool) float64 {
	if failed {
		return math.Log(o.Broken / o.Allowed)
	}
	return math.Log1p(-o.Broken) - math.Log1p(-o.Allowed)
}

// cusum is the oracle: Page's test, which knows the broken rate and is the quickest there is.
type cusum struct{ up, down, sum, peak float64 }

// add takes requests in a random order.
func (c *cusum) add(random *rand.Rand, failed, n int64) {
	for ; n > 0 && failed > 0; n-- {
		if random.Int64N(n) < failed {
			c.sum, failed = c.sum+c.up, failed-1
			c.peak = max(c.peak, c.sum)
		} else {
			c.sum = max(0, c.sum+c.down)
		}
	}
	c.sum = max(0, c.sum+float64(n)*c.down)
}

// oracleBar returns the bar at which the oracle has a false alarm in 5% of years, with errors
// at the allowed rate. An excursion of its sum begins with an error. The chance that one
// reaches the bar is estimated by simulating the broken rate, and weighting by the likelihood
// ratio.
func (o Outage) oracleBar(random *rand.Rand) float64 {
	const excursions = 2000
	up, down := o.llr(true), o.llr(false)
	excursion := func(rate, bar float64) (sum, errors float64) {
		for sum, errors = up, 1; sum < bar; sum, errors = sum+up, errors+1 {
			if sum += down * math.Floor(random.ExpFloat64()/-math.Log1p(-rate)); sum <= 0 {
				break
			}
		}
		return sum, errors
	}
	low, high := 0.0, 40.0
	for high-low > 0.05 {
		bar, chance, errors := (low+high)/2, 0.0, 0.0
		for range excursions {
			if sum, _ := excursion(o.Broken, bar); sum >= bar {
				chance += math.Exp(up - sum)
			}
			_, n := excursion(o.Allowed, bar)
			errors += n
		}
		if o.Allowed*o.PerSecond*year.Seconds()*chance/errors > 0.05 {
			low = bar
		} else {
			high = bar
		}
	}
	return high
}

// burnRate is the page of the SRE workbook: 14.4 times the allowed rate over an hour and over
// five minutes, or 6 times over six hours and over half an hour.
type burnRate struct {
	allowed   float64
	failed, n []int64 // up to each look
}

func (b *burnRate) add(failed, n int64) {
	if last := len(b.n) - 1; last >= 0 {
		failed, n = failed+b.failed[last], n+b.n[last]
	}
	b.failed, b.n = append(b.failed, failed), append(b.n, n)
}

func (b *burnRate) pages() bool {
	over := func(factor float64, d time.Duration) bool {
		now := len(b.n) - 1
		then := max(0, now-int(d/LookInterval))
		return float64(b.failed[now]-b.failed[then]) > factor*b.allowed*float64(b.n[now]-b.n[then])
	}
	return over(14.4, time.Hour) && over(14.4, 5*time.Minute) || over(6, 6*time.Hour) && over(6, 30*time.Minute)
}
