package bounds

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/combin"
	"gonum.org/v1/gonum/stat/distuv"
)

func TestHoeffdingTwoCoins(t *testing.T) {
	r := mustCompute(t, coins(Hoeffding, difference, tosses(2600, 5000), tosses(2500, 5000)))
	near(t, "estimate", r.Estimate, 0.02, 1e-12)
	near(t, "width", r.width(), 0.0768, 0.00005)
}

func TestHoeffdingProductIsUnbiased(t *testing.T) {
	// P(x|a)²·P(y|a), over all results of 6 visits to a.
	const n, p, q = 6, 0.3, 0.5
	mean := 0.0
	for x := range n + 1 {
		for y := range n - x + 1 {
			problem := &Problem{Method: Hoeffding, Delta: 0.05, Expr: call(Mul, call(Mul, prob(0), prob(1)), prob(0)), Terms: []Term{
				term(oneOf(symX), tosses(int64(x), n), symA), term(oneOf(symY), tosses(int64(y), n), symA),
			}}
			chance := float64(combin.Binomial(n, x)*combin.Binomial(n-x, y)) *
				math.Pow(p, float64(x)) * math.Pow(q, float64(y)) * math.Pow(1-p-q, float64(n-x-y))
			mean += chance * mustCompute(t, problem).Estimate
		}
	}
	near(t, "mean estimate", mean, p*p*q, 1e-12)
}

func TestHoeffdingFactorsUseDifferentVisits(t *testing.T) {
	r := Compute(coins(Hoeffding, call(Mul, prob(0), prob(0)), tosses(5000, 10000)))
	near(t, "width", r.width(), 2*math.Sqrt(math.Log(40)/(2*5000)), 1e-12)
}

func TestHoeffdingDivisionSplitsDelta(t *testing.T) {
	r := Compute(coins(Hoeffding, ratio, tosses(3000, 10000), tosses(6000, 10000)))
	radius := math.Sqrt(math.Log(80) / 20000)
	near(t, "lower", r.Lower, (0.3-radius)/(0.6+radius), 1e-12)
	near(t, "upper", r.Upper, (0.3+radius)/(0.6-radius), 1e-12)
}

// The slides update the mean of a monomial with powers d on the transition a→b:
// E ← E · (c_ab + d_ab)/c_ab · c_a/(c_a + d_a), where c includes the prior.
func TestBayesFollowsTheUpdateRule(t *testing.T) {
	// 3 · P(x|a)² · P(x|b) / P(y|a), with the rows a and b over x, y and another symbol.
	powers := [2][3]float64{{2, -1, 0}, {1, 0, 0}}
	c := [2][3]float64{{2, 3.5, 0.5}, {4, 1.5, 0.5}}
	p := &Problem{
		Method: Bayes, Delta: 0.05,
		Expr:  call(Div, call(Mul, call(Mul, num(3), prob(2)), call(Mul, prob(0), prob(0))), prob(1)),
		Terms: []Term{term(oneOf(symX), Counts{}, symA), term(oneOf(symY), Counts{}, symA), term(oneOf(symX), Counts{}, symB)},
		Prior: Prior{Named: 2, Other: 0.5, Weights: map[Symbol]map[Symbol]float64{symA: {symY: 3.5}, symB: {symX: 4, symY: 1.5}}},
	}
	total := func(row [3]float64) float64 { return row[0] + row[1] + row[2] }
	moments := [3]float64{1: 3, 2: 9}
	for k := 1.0; k <= 2; k++ {
		for a := range c {
			for b := range c[a] {
				moments[int(k)] *= math.Gamma(c[a][b]+k*powers[a][b]) / math.Gamma(c[a][b])
			}
			moments[int(k)] *= math.Gamma(total(c[a])) / math.Gamma(total(c[a])+k*total(powers[a]))
		}
	}
	random := seeded(4)
	var seen [2][3]int64
	for range 2000 {
		r := mustCompute(t, p)
		near(t, "mean", r.Estimate, moments[1], 1e-10)
		near(t, "upper", r.Upper, moments[1]+math.Sqrt((moments[2]-moments[1]*moments[1])/0.05), 1e-8)
		a, b := random.IntN(2), random.IntN(3)
		for k := 1.0; k <= 2; k++ {
			moments[int(k)] *= (c[a][b] + k*powers[a][b]) / c[a][b] * total(c[a]) / (total(c[a]) + k*total(powers[a]))
		}
		c[a][b]++
		seen[a][b]++
		for i, at := range [3][2]int{{0, 0}, {0, 1}, {1, 0}} {
			row := seen[at[0]]
			p.Terms[i].Counts = tosses(row[at[1]], row[0]+row[1]+row[2])
		}
	}
}

func TestBayesWaitsForItsMoments(t *testing.T) {
	for s, exists := range []bool{false, false, true} {
		r := Compute(coins(Bayes, ratio, tosses(5, 10), tosses(int64(s), 10)))
		if math.IsNaN(r.Estimate) == exists || math.IsInf(r.Upper, 1) == exists {
			t.Errorf("%d successes in the denominator give %v", s, r)
		}
	}
}

func TestTermsOfOneRow(t *testing.T) {
	// The row has 300 x, 500 y and 200 others, so the posterior is Dirichlet(301, 501, 201).
	x, y := term(oneOf(symX), tosses(300, 1000), symA), term(oneOf(symY), tosses(500, 1000), symA)
	r := mustCompute(t, &Problem{Method: Bayes, Delta: 0.05, Expr: difference, Terms: []Term{x, y}})
	mean := -200.0 / 1003
	near(t, "mean", r.Estimate, mean, 1e-12)
	near(t, "upper", r.Upper, mean+math.Sqrt((802.0/1003-mean*mean)/1004/0.05), 1e-12)

	either := term(oneOf(symX, symY), tosses(800, 1000), symA)
	r = mustCompute(t, &Problem{Method: Credible, Delta: 0.05, Expr: ratio, Terms: []Term{x, either}})
	share := distuv.Beta{Alpha: 301, Beta: 501}
	near(t, "lower", r.Lower, share.Quantile(0.025), 0.15*share.StdDev())
	near(t, "median", r.Estimate, share.Quantile(0.5), 0.15*share.StdDev())
	near(t, "upper", r.Upper, share.Quantile(0.975), 0.15*share.StdDev())
}

func TestCredibleSingleStepIsExact(t *testing.T) {
	// After no success in 9 trials the posterior is Beta(1, 10), whose quantile is 1-(1-q)^(1/10).
	r := Compute(coins(Credible, prob(0), tosses(0, 9)))
	near(t, "lower", r.Lower, 1-math.Pow(0.975, 0.1), 1e-9)
	near(t, "upper", r.Upper, 1-math.Pow(0.025, 0.1), 1e-9)

	r = Compute(coins(Credible, prob(0), tosses(4e6, 8e6)))
	near(t, "width at 8 million", r.width()/(2*1.959964*math.Sqrt(0.25/8e6)), 1, 1e-3)
}

func TestCheckExplains(t *testing.T) {
	var none Counts
	timed := term(oneOf(symX), none, symA)
	timed.Within = 5
	for want, p := range map[string]*Problem{
		"needs assume Markov": {Method: Bayes, Terms: []Term{term(inRow(symB, symX), none, symA)}},
		"cannot have several": {AssumeMarkov: true, Terms: []Term{term(oneOf(symX), none, symA, symB)}},
		"has no clock":        {AssumeMarkov: true, Terms: []Term{timed}},
		"use credible":        {AssumeMarkov: true, Method: Bayes, Terms: []Term{term(eventually(symX), none, symA)}},
		"share some of their": {Method: Credible, Terms: []Term{term(oneOf(symX), none, symA, symB), term(oneOf(symX), none, symB)}},
		"partly overlaps":     {Method: Bayes, Terms: []Term{term(oneOf(symX, symY), none, symA), term(oneOf(symY, symC), none, symA)}},
	} {
		p.Expr, p.Delta = call(Add, prob(0), prob(len(p.Terms)-1)), 0.05
		if err := Check(p); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one with %q", err, want)
		}
	}
}
