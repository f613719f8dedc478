package promql

import (
	"flag"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat/distuv"
)

var runs = flag.Int("runs", 1000, "runs of each simulation in TestCoverage")

// delta is that of one start here. At the δ of a real window, a breach would be too
// rare to see; TestAYearAtTheThreshold has that.
const delta = 0.05

// A world makes one run, and calls look with whether each interval holds the truth.
type world func(r *rand.Rand, look func(right bool))

// growing calls more with sizes that add up to 15% more each time, to a total.
func growing(total float64, more func(n float64)) {
	for sum := 0.0; sum < total; {
		n := math.Ceil(0.15*sum + 1)
		more(n)
		sum += n
	}
}

func (c *tally) toss(r *rand.Rand, n, p float64) {
	s := binomial(r, n, p)
	c.s, c.f = c.s+s, c.f+n-s
	c.ss, c.sn, c.nn = c.s, c.s, c.s+c.f
}

// visit adds a visitor who has 5 to 50 trials and a rate of their own, p on average.
func (c *tally) visit(r *rand.Rand, p float64) {
	n := float64(5 + r.IntN(46))
	c.add(binomial(r, n, distuv.Beta{Alpha: 2 * p, Beta: 2 * (1 - p), Src: r}.Rand()), n)
}

func coin(rate func(trials float64) float64) world {
	return func(r *rand.Rand, look func(bool)) {
		var c tally
		var expected float64
		growing(1e8, func(n float64) {
			p := rate(c.s + c.f)
			c.toss(r, n, p)
			expected += n * p
			look(c.interval(delta).holds(expected / (c.s + c.f)))
		})
	}
}

func coins(p, q, more float64, op func(a, b float64) float64) world {
	return func(r *rand.Rand, look func(bool)) {
		var a, b tally
		growing(1e7, func(n float64) {
			a.toss(r, n, p)
			b.toss(r, n*more, q)
			look(pair(a, b, op, delta).holds(op(p, q)))
		})
	}
}

func visitors(p float64) world {
	return func(r *rand.Rand, look func(bool)) {
		var c tally
		growing(1000, func(n float64) {
			for range int(n) {
				c.visit(r, p)
			}
			look(c.among(delta).holds(p))
		})
	}
}

// rareKind has visitors with 20 trials. One in 100 always succeeds, and the rest at 1%.
func rareKind(r *rand.Rand, look func(bool)) {
	var c tally
	growing(3000, func(n float64) {
		for range int(n) {
			if r.IntN(100) == 0 {
				c.add(20, 20)
			} else {
				c.add(binomial(r, 20, 0.01), 20)
			}
		}
		look(c.among(delta).holds(0.01 + 0.99*0.01))
	})
}

// opposed has one trial of each term in a sequence, and they always differ. No
// metric shows this, so it is the worst case for a pair.
func opposed(r *rand.Rand, look func(bool)) {
	var a tally
	growing(1e7, func(n float64) {
		a.toss(r, n, 0.5)
		look(pair(a, a.flipped(), minus, delta).holds(0))
	})
}

// hidden keeps back a fifth of the failures as open, lost or wrongly settled, and
// begins with successes that opened before the window.
func hidden(r *rand.Rand, look func(bool)) {
	var c tally
	growing(1e6, func(n float64) {
		c.toss(r, n, 0.3)
		part := math.Floor(c.f / 15)
		seen := singles(c.s+part+50, c.f-3*part)
		seen.overdue, seen.lost, seen.doubted, seen.early = part, part, part, 50
		look(seen.interval(delta).holds(0.3))
	})
}

// regulars are 300 visitors whose sequences began before the window and outlast it.
func regulars(r *rand.Rand, look func(bool)) {
	var before, after tally
	for range 300 {
		p := distuv.Beta{Alpha: 0.6, Beta: 1.4, Src: r}.Rand()
		s := binomial(r, 100, p)
		before.add(s, 100)
		after.add(s+binomial(r, 20, p), 120)
	}
	look(after.minus(before).among(delta).holds(0.3))
}

// TestCoverage counts the runs in which a 95% interval is wrong at any look.
func TestCoverage(t *testing.T) {
	if testing.Short() {
		t.Skip("a simulation, which takes some seconds")
	}
	fixed := func(p float64) world { return coin(func(float64) float64 { return p }) }
	for name, w := range map[string]world{
		"fair coin":             fixed(0.5),
		"rate 0.0001":           fixed(1e-4),
		"drifting rate":         coin(func(n float64) float64 { return 0.3 + 0.25*math.Sin(math.Log1p(n)) }),
		"difference":            coins(0.5, 0.4, 1, minus),
		"ratio of rare rates":   coins(0.002, 0.001, 20, over),
		"visitors":              visitors(0.3),
		"visitors, rate 0.01":   visitors(0.01),
		"visitors, a rare kind": rareKind,
		"opposed terms":         opposed,
		"hidden failures":       hidden,
		"sequences outlast one": regulars,
	} {
		t.Run(name, func(t *testing.T) {
			n, missed := *runs, 0
			for seed := range uint64(n) {
				wrong := false
				w(rand.New(rand.NewPCG(seed, 7)), func(right bool) { wrong = wrong || !right })
				if wrong {
					missed++
				}
			}
			t.Logf("wrong at some look in %.1f%% of %d runs", 100*float64(missed)/float64(n), n)
			if missed*20 > n {
				t.Error("that is over 5%")
			}
		})
	}
}

// slide moves a window of an hour through a year, and returns its least and greatest
// number of successes.
func slide(r *rand.Rand, perMinute, rate float64) (least, most float64) {
	var window [60]float64
	var s float64
	least = math.Inf(1)
	for i := range int(year / time.Minute) {
		next := binomial(r, perMinute, rate)
		s, window[i%60] = s+next-window[i%60], next
		if i >= 59 {
			least, most = min(least, s), max(most, s)
		}
	}
	return least, most
}

func TestAYearAtTheThreshold(t *testing.T) {
	if testing.Short() {
		t.Skip("a simulation, which takes some seconds")
	}
	const n = 36_000
	for name, w := range map[string]struct {
		rate  float64
		right func(c tally, delta float64) bool
	}{
		"one term":      {0.01, func(c tally, delta float64) bool { return c.interval(delta).holds(0.01) }},
		"opposed terms": {0.5, func(c tally, delta float64) bool { return pair(c, c.flipped(), minus, delta).holds(0) }},
	} {
		years, wrong := max(*runs/250, 2), map[float64]int{}
		for seed := range uint64(years) {
			least, most := slide(rand.New(rand.NewPCG(seed, 11)), n/60, w.rate)
			for _, d := range []float64{hourly, delta} {
				if !w.right(singles(least, n-least), d) || !w.right(singles(most, n-most), d) {
					wrong[d]++
				}
			}
		}
		t.Logf("%s: wrong in %d of %d years; with the δ of one start, in %d", name, wrong[hourly], years, wrong[delta])
		if wrong[hourly]*20 > years || wrong[delta]*2 < years {
			t.Error("want at most 5% of them, and most")
		}
	}
}
