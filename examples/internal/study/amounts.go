package study

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// distribution is that of an amount.
type distribution interface {
	Survival(x float64) float64
	Quantile(p float64) float64
}

// mostlyZero is zero nineteen times in twenty.
type mostlyZero struct{ distribution }

func (d mostlyZero) Survival(x float64) float64 { return d.distribution.Survival(x) / 20 }

func (d mostlyZero) Quantile(p float64) float64 {
	if p <= 0.95 {
		return 0
	}
	return d.distribution.Quantile(min(20*(p-0.95), math.Nextafter(1, 0)))
}

// AmountScenario is a kind of traffic whose trials each have an amount.
type AmountScenario struct {
	Name string
	distribution
	// scales multiplies the amounts in each of as many parts of a run, of doubling lengths.
	scales []float64
	// late makes a trial stay open for as many further trials as 100 times its amount.
	late bool
}

// AmountScenarios returns the steady scenarios first.
func AmountScenarios() []AmountScenario {
	lognormal, steady := distuv.LogNormal{Sigma: 1}, []float64{1}
	return []AmountScenario{
		{"lognormal, σ = 1", lognormal, steady, false},
		{"lognormal, σ = 2", distuv.LogNormal{Sigma: 2}, steady, false},
		{"Pareto, α = 1.5", distuv.Pareto{Xm: 1, Alpha: 1.5}, steady, false},
		{"exponential", distuv.Exponential{Rate: 1}, steady, false},
		{"zero 19 times in 20", mostlyZero{lognormal}, steady, false},
		{"lognormal, growing", lognormal, []float64{0.2, 0.3, 0.5, 0.7, 1, 1.5, 2, 3}, false},
		{"lognormal, swinging", lognormal, []float64{1, 3, 0.3, 2, 0.5, 3, 0.2, 1}, false},
		{"lognormal, the large settle last", lognormal, steady, true},
	}
}

// limit is the cap: the 0.999 quantile.
func (s AmountScenario) limit() float64 { return s.Quantile(0.999) }

// moment returns the mean of a power of the amounts, scaled and then cut to the cap.
func (s AmountScenario) moment(power, scale float64) float64 {
	// On a logarithmic axis, so that heavy tails are smooth.
	return quad.Fixed(func(u float64) float64 {
		return power * math.Exp(power*u) * s.Survival(math.Exp(u)/scale)
	}, -25, math.Log(s.limit()), 2000, nil, 1)
}

// quantile returns that of a mixture with so many amounts of each scale.
func (s AmountScenario) quantile(level float64, counts []float64) float64 {
	low, high := 0.0, 1e6
	for range 70 {
		middle, excess := (low+high)/2, 0.0
		for i, n := range counts {
			excess += n * (s.Survival(middle/s.scales[i]) - (1 - level))
		}
		if excess > 0 {
			low = middle
		} else {
			high = middle
		}
	}
	return high
}

func observe(m *markov.Monitor, at time.Time, x float64, symbols ...string) *markov.Sequence {
	s := m.Begin()
	s.ObserveAt(at, symbols...)
	s.Add("x", x)
	return s
}

var amountsEpoch = time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)

// AmountTerms names what [AmountScenario.EverWrong] measures.
var AmountTerms = [...]string{"mean", "median", "0.99 quantile", "0.99 quantile, at its goal"}

// EverWrong returns for each of [AmountTerms] the share of runs in which some look missed the
// truth for the trials so far. The goal is the true quantile at the start.
func (s AmountScenario) EverWrong(length int, o Options) (shares [len(AmountTerms)]float64, err error) {
	part := func(trial int) int { return max(0, len(s.scales)-1-int(math.Log2(float64(length)/float64(trial+1)))) }
	means, counts := make([]float64, len(s.scales)), make([]float64, len(s.scales))
	for i, scale := range s.scales {
		means[i] = s.moment(1, scale)
	}
	at, truths, sum, trial := looks(length, o.Spacing), [][len(AmountTerms)]float64{}, 0.0, 0
	for _, n := range at {
		for ; trial < n; trial++ {
			sum += means[part(trial)]
			counts[part(trial)]++
		}
		tail := s.quantile(0.99, counts)
		truths = append(truths, [...]float64{sum / float64(n), s.quantile(0.5, counts), tail, tail})
	}

	for run := range o.Runs {
		m, err := markov.NewMonitor(markov.Config{}, markov.Spec{Expr: fmt.Sprintf("E(sum(x) cap %v)", s.limit())},
			markov.Spec{Expr: "Q(0.5, sum(x))"}, markov.Spec{Expr: "Q(0.99, sum(x))"}, markov.Spec{Expr: fmt.Sprintf("Q(0.99, sum(x)) <= %v", truths[0][2])})
		if err != nil {
			return shares, err
		}
		random, ending := rand.New(rand.NewPCG(o.Seed, uint64(run))), map[int][]func(){}
		var wrong [len(AmountTerms)]bool
		trial := 0
		for i, n := range at {
			now := amountsEpoch
			for ; trial < n; trial++ {
				now = amountsEpoch.Add(time.Duration(trial) * time.Second)
				x := s.scales[part(trial)] * s.Quantile(random.Float64())
				if !s.late {
					observe(m, now, x).End()
					continue
				}
				open, end := observe(m, now, 0), trial+int(100*x)
				ending[end] = append(ending[end], func() { open.Add("x", x); open.End() })
				for _, finish := range ending[trial] {
					finish()
				}
				delete(ending, trial)
			}
			for j, r := range m.ResultsAt(now) {
				const rounding = 1e-9
				wrong[j] = wrong[j] || truths[i][j] < r.Lower-rounding || truths[i][j] > r.Upper+rounding
			}
		}
		for j := range wrong {
			if wrong[j] {
				shares[j] += 1 / float64(o.Runs)
			}
		}
	}
	return shares, nil
}

// Floors returns the median widths after n amounts of a steady scenario, as multiples of the 95%
// normal interval for one look: of the mean, and of the 0.95 and 0.99 quantiles.
func (s AmountScenario) Floors(n int, o Options) (floors [3]float64, err error) {
	const z = 1.96
	mean := s.moment(1, 1)
	floors[0] = 2 * z * math.Sqrt((s.moment(2, 1)-mean*mean)/float64(n))
	for i, level := range []float64{0.95, 0.99} {
		slope := (s.Quantile(level+1e-6) - s.Quantile(level-1e-6)) / 2e-6
		floors[i+1] = 2 * z * slope * math.Sqrt(level*(1-level)/float64(n))
	}
	var widths [3][]float64
	for run := range o.Runs {
		m, err := markov.NewMonitor(markov.Config{}, markov.Spec{Expr: fmt.Sprintf("E(sum(x) cap %v)", s.limit())},
			markov.Spec{Expr: "Q(0.95, sum(x))"}, markov.Spec{Expr: "Q(0.99, sum(x))"})
		if err != nil {
			return floors, err
		}
		random := rand.New(rand.NewPCG(o.Seed, uint64(run)))
		for range n {
			observe(m, amountsEpoch, s.Quantile(random.Float64())).End()
		}
		for i, r := range m.ResultsAt(amountsEpoch) {
			widths[i] = append(widths[i], r.Upper-r.Lower)
		}
	}
	for i := range floors {
		slices.Sort(widths[i])
		floors[i] = widths[i][o.Runs/2] / floors[i]
	}
	return floors, nil
}

// Runaways counts the simulations in which a goal of at most 8 steps ever held, for an agent
// whose runs have 4 steps on average, but one in a hundred 1,000.
type Runaways struct {
	// Ratio is for 1 / (1 - P(.* step | step)), HighCap for a mean with the cap 2,000, and
	// LowCap for one with the cap 20.
	Ratio, HighCap, LowCap int
	// Hidden is for the low cap, while the mean of the uncut amounts so far broke the goal.
	Hidden int
}

// Runaway simulates the agent for so many of its runs.
func Runaway(length int, o Options) (held Runaways, err error) {
	steps := slices.Repeat([]string{"step"}, 1000)
	for run := range o.Runs {
		m, err := markov.NewMonitor(markov.Config{}, markov.Spec{Expr: "1 / (1 - P(.* step | step)) <= 8"},
			markov.Spec{Expr: "E(count(step) cap 2000) <= 8"}, markov.Spec{Expr: "E(count(step) cap 20) <= 8"})
		if err != nil {
			return held, err
		}
		random, trial, total := rand.New(rand.NewPCG(o.Seed, uint64(run))), 0, 0
		var ever [4]int
		for _, n := range looks(length, o.Spacing) {
			for ; trial < n; trial++ {
				size := 1 + random.IntN(7)
				if random.IntN(100) == 0 {
					size = len(steps)
				}
				total += size
				m.ObserveAt(amountsEpoch, steps[:size]...)
			}
			for i, r := range m.ResultsAt(amountsEpoch) {
				if r.Verdict != markov.Holds {
					continue
				}
				if ever[i] = 1; i == 2 && total > 8*n {
					ever[3] = 1
				}
			}
		}
		held = Runaways{held.Ratio + ever[0], held.HighCap + ever[1], held.LowCap + ever[2], held.Hidden + ever[3]}
	}
	return held, nil
}

// Doubling returns for each run how long after latency doubles Q(0.99, …) < 300ms is violated,
// and how long the equivalent P. There is a request a second, and a look every 15 s. Before, the
// quantile is 200 ms for so long. A run with no violation in two hours has those.
func Doubling(healthy time.Duration, o Options) (quantile, share []time.Duration, err error) {
	const patience = 2 * time.Hour
	latency := distuv.LogNormal{Mu: math.Log(0.2) - 0.5*distuv.UnitNormal.Quantile(0.99), Sigma: 0.5}
	for run := range o.Runs {
		m, err := markov.NewMonitor(markov.Config{Recent: true}, markov.Spec{Expr: "Q(0.99, sum(x)) < 300ms"}, markov.Spec{Expr: "P(quick) >= 0.99"})
		if err != nil {
			return nil, nil, err
		}
		random := rand.New(rand.NewPCG(o.Seed, uint64(run)))
		change, delays := amountsEpoch.Add(time.Duration(random.IntN(1e6))*time.Second), [2]time.Duration{patience, patience}
		for since := -healthy; since < max(delays[0], delays[1]); since += time.Second {
			x, speed := latency.Quantile(random.Float64()), "quick"
			if since >= 0 {
				x *= 2
			}
			if x >= 0.3 {
				speed = "slow"
			}
			if observe(m, change.Add(since), x, speed).End(); since < 0 || since%(15*time.Second) != 0 {
				continue
			}
			for i, r := range m.ResultsAt(change.Add(since)) {
				if r.Verdict == markov.Violated {
					delays[i] = min(delays[i], since)
				}
			}
		}
		quantile, share = append(quantile, delays[0]), append(share, delays[1])
	}
	return quantile, share, nil
}
