package bounds

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
)

func TestWidthsAgainstTheNormalInterval(t *testing.T) {
	rates := []float64{1e-4, 1e-3, 0.01, 0.1, 0.5, 0.9}
	sizes := []int64{1e3, 1e4, 1e5, 1e6}
	for _, n := range sizes {
		for _, m := range sizes {
			for _, p := range rates {
				for _, q := range rates {
					if p*float64(n) < 100 || q*float64(m) < 100 {
						continue
					}
					limits := [3]float64{1.9, 2.15, 2.25}
					if n != m {
						limits = [3]float64{1.9, 2.7, 2.7}
					}
					a, b := tosses(int64(p*float64(n)), n), tosses(int64(q*float64(m)), m)
					va, vb := p*(1-p)/float64(n), q*(1-q)/float64(m)
					variances := [3]float64{va, va + vb, (va + vb*p*p/(q*q)) / (q * q)}
					for i, e := range []*Expr{prob(0), difference, ratio} {
						got := Compute(coins(Anytime, e, a, b)).width() / (2 * 1.96 * math.Sqrt(variances[i]))
						if !(1 <= got && got <= limits[i]) {
							t.Errorf("expression %d at %g of %d and %g of %d is %.2f normal widths", i, p, n, q, m, got)
						}
					}
				}
			}
		}
	}
}

// The chance of ever being wrong is computed, not simulated: the distribution
// of the successes is carried forward, less the paths that have been wrong.
func TestExactChanceOfEverBeingWrong(t *testing.T) {
	const trials = 600
	schedules := map[string]func(i int) float64{
		"fair":   func(int) float64 { return 0.5 },
		"rare":   func(int) float64 { return 0.02 },
		"switch": func(i int) float64 { return 0.05 + 0.85*float64(i/200%2) },
	}
	for name, rate := range schedules {
		alive, mean, wrong := []float64{1}, 0.0, 0.0
		for n := 1; n <= trials; n++ {
			p := rate(n)
			mean += (p - mean) / float64(n)
			alive = append(alive, 0)
			for s := n; s > 0; s-- {
				alive[s] = alive[s]*(1-p) + alive[s-1]*p
			}
			alive[0] *= 1 - p
			// Only the outermost paths that are still alive can be wrong.
			for _, end := range [2][2]int{{0, 1}, {n, -1}} {
				for s := end[0]; alive[s] == 0 || !Compute(coins(Anytime, prob(0), tosses(int64(s), int64(n)))).holds(mean); s += end[1] {
					wrong, alive[s] = wrong+alive[s], 0
				}
			}
		}
		if wrong > 0.05 || wrong == 0 {
			t.Errorf("%s: ever wrong with probability %.4f", name, wrong)
		}
	}
}

// logMixture is the formula in the comment on evidence, written out plainly, for a
// term that has a partner.
func logMixture(c Counts, p, side float64) float64 {
	s, n, sum := float64(c.Successes), float64(c.Successes+c.Failures), 0.0
	for _, r := range ladder {
		sum += math.Exp(r.logWeight - side*r.rate*s - n*math.Log(1-p+p*math.Exp(-side*r.rate)))
	}
	return math.Log(abstention + (1-abstention)*sum)
}

func TestSearchEnclosesTheRegionClosely(t *testing.T) {
	random := seeded(2)
	for name, tc := range map[string]struct {
		expr *Expr
		f    func(p, q float64) float64
	}{
		"difference": {difference, func(p, q float64) float64 { return p - q }},
		"ratio":      {ratio, func(p, q float64) float64 { return p / q }},
		"lift":       {call(Div, difference, prob(1)), func(p, q float64) float64 { return (p - q) / q }},
		"share":      {call(Div, prob(0), call(Add, prob(0), prob(1))), func(p, q float64) float64 { return p / (p + q) }},
	} {
		a, b := tosses(60+random.Int64N(200), 400), tosses(100+random.Int64N(300), 900)
		r := Compute(coins(Anytime, tc.expr, a, b))
		const steps = 800
		var logs [steps][4]float64
		for i := range logs {
			p := (float64(i) + 0.5) / steps
			logs[i] = [4]float64{
				logMixture(a, p, 1), logMixture(b, p, -1),
				logMixture(a, p, -1), logMixture(b, p, 1),
			}
		}
		kept := point(r.Estimate)
		for i := range steps {
			for j := range steps {
				if max(logs[i][0]+logs[j][1], logs[i][2]+logs[j][3]) < math.Log(2/0.05) {
					kept = kept.hull(point(tc.f((float64(i)+0.5)/steps, (float64(j)+0.5)/steps)))
				}
			}
		}
		if !r.holds(kept.lo) || !r.holds(kept.hi) || r.width() > 1.04*kept.width() {
			t.Errorf("%s: got %v, and a grid over the region gives %v", name, r, kept)
		}
	}
}

func TestWhichTermsAreMultiplied(t *testing.T) {
	var none Counts
	grouped := term(oneOf(symX), none, symB)
	grouped.Grouped = true
	for name, tc := range map[string]struct {
		a, b Term
		want bool
	}{
		"different conditions":       {term(oneOf(symX), none, symA), term(oneOf(symX), none, symB), true},
		"different histories":        {term(oneOf(symX), none, symA, symC), term(oneOf(symX), none, symB, symC), true},
		"paths that end each other":  {term(inRow(symC, symX), none, symA), term(inRow(symC, symX), none, symB), true},
		"one condition":              {term(oneOf(symX), none, symA), term(oneOf(symY), none, symA), false},
		"a suffix":                   {term(oneOf(symX), none, symA, symB), term(oneOf(symX), none, symB), false},
		"one symbol can settle both": {term(eventually(symX), none, symA), term(eventually(symX), none, symB), false},
		"a path through the other":   {term(inRow(symB, symX), none, symA), term(oneOf(symX), none, symB), false},
		"a group":                    {term(oneOf(symX), none, symA), grouped, false},
	} {
		p := &Problem{Expr: difference, Terms: []Term{tc.a, tc.b}, Delta: 0.05}
		if got := len(Partners(p)) == 1; got != tc.want {
			t.Errorf("%s: multiplied = %v", name, got)
		}
		p.Terms[0].Counts, p.Terms[1].Counts = tosses(500, 1000), tosses(500, 1000)
		if width := Compute(p).width() / (3.92 * math.Sqrt(0.5/1000)); (width < 2.15) != tc.want {
			t.Errorf("%s: %.2f normal widths", name, width)
		}
	}
}

func TestOpenTrialsAreCoveredHoweverTheyEnd(t *testing.T) {
	const open = 30
	for _, method := range []Method{Anytime, Hoeffding, Bayes, Credible} {
		for _, e := range []*Expr{prob(0), difference, ratio} {
			a, b := tosses(200, 500), tosses(300, 400)
			a.Open, b.Open = open, open
			r := Compute(coins(method, e, a, b))
			// Each ending is some successes in some trials: the rest were no trials.
			endings := [][2]int64{{0, 0}, {0, open}, {open, open}, {10, 20}}
			for _, x := range endings {
				for _, y := range endings {
					ended := Compute(coins(method, e, tosses(200+x[0], 500+x[1]), tosses(300+y[0], 400+y[1])))
					if slack := 0.03 * ended.width(); ended.Lower < r.Lower-slack || ended.Upper > r.Upper+slack {
						t.Errorf("%s: %v does not cover %v, after %v and %v", method, r, ended, x, y)
					}
				}
			}
		}
	}
}

func TestRanges(t *testing.T) {
	var none Counts
	inf, half := math.Inf(1), tosses(5000, 10000)
	for name, tc := range map[string]struct {
		p    *Problem
		want span
	}{
		"no evidence":           {coins(Anytime, difference, none, none), span{-1, 1}},
		"no evidence, ratio":    {coins(Anytime, ratio, none, none), span{0, inf}},
		"no evidence, share":    {coins(Anytime, call(Div, prob(0), call(Add, prob(0), prob(1))), none, none), unit},
		"only open trials":      {coins(Anytime, prob(0), Counts{Open: 1000}), unit},
		"a pole":                {coins(Anytime, call(Div, num(1), difference), half, half), everything},
		"no groups":             {coins(Anytime, call(Min)), everything},
		"a term less itself":    {coins(Anytime, call(Sub, prob(0), prob(0)), half), point(0)},
		"a term and complement": {coins(Anytime, call(Add, prob(0), call(Sub, num(1), prob(0))), none), point(1)},
	} {
		if r := mustCompute(t, tc.p); r.Lower != tc.want.lo || r.Upper != tc.want.hi {
			t.Errorf("%s: got %v, want %v", name, r, tc.want)
		}
	}
	if r := Compute(coins(Anytime, ratio, half, tosses(0, 10000))); !math.IsNaN(r.Estimate) || r.Lower < 100 || r.Upper != inf {
		t.Errorf("a denominator that never succeeded gives %v", r)
	}
	r := Compute(coins(Anytime, call(Mul, prob(0), call(Sub, num(1), prob(0))), half))
	near(t, "the upper end of p(1-p)", r.Upper, 0.25, 1e-6)
	near(t, "the lower end of p(1-p)", r.Lower, 0.25-0.0171*0.0171, 1e-4)
}

func TestGroups(t *testing.T) {
	p := coins(Anytime, nil, tosses(6000, 10000), tosses(3000, 10000), tosses(7000, 10000))
	p.Expr = call(Div, overGroups(Min, p), overGroups(Max, p))
	r := Compute(p)
	near(t, "estimate", r.Estimate, 3.0/7, 1e-12)
	if !slices.Equal(r.Worst, []string{"B", "C"}) || r.width() > 0.1 {
		t.Errorf("got %v", r)
	}

	p.Terms = append(p.Terms, term(oneOf(symX), Counts{Open: 1}, symA))
	p.Expr = call(Div, overGroups(Min, p), overGroups(Max, p))
	if later := Compute(p); later.Estimate != r.Estimate || later.Lower != 0 || later.Upper <= r.Upper || later.Upper > 0.5 {
		t.Errorf("a group with no evidence changes %v to %v", r, later)
	}

	p = coins(Anytime, nil, tosses(50, 100), tosses(50, 100))
	p.Expr = call(Div, overGroups(Min, p), overGroups(Max, p))
	near(t, "the upper end of min/max", Compute(p).Upper, 1, 0)

	p = coins(Anytime, nil, tosses(1, 1))
	p.Expr = call(Sub, overGroups(Max, p), overGroups(Min, p))
	near(t, "the width of max-min after one trial", Compute(p).width(), 1, 0)
}

func TestGroupAgainstTheBestAndTheWorst(t *testing.T) {
	inf := math.Inf(1)
	for _, method := range []Method{Anytime, Hoeffding} {
		p := coins(method, nil, Counts{}, Counts{})
		best, worst := overGroups(Max, p), overGroups(Min, p)
		for name, tc := range map[string]struct {
			expr *Expr
			want span
		}{
			"p/max": {call(Div, prob(0), best), unit},
			"min/p": {call(Div, worst, prob(0)), unit},
			"p/min": {call(Div, prob(0), worst), span{1, inf}},
			"max-p": {call(Sub, best, prob(0)), unit},
			"min-p": {call(Sub, worst, prob(0)), span{-1, 0}},
			"other": {call(Div, prob(0), call(Max, prob(1), num(0.5))), span{0, 2}},
		} {
			p.Expr = tc.expr
			if r := mustCompute(t, p); r.Lower != tc.want.lo || r.Upper != tc.want.hi {
				t.Errorf("%s by %s: got %v, want %v", name, method, r, tc.want)
			}
		}
	}
}

func TestSharesAddUpToOne(t *testing.T) {
	bets, newcomers := 0.0, 0.0
	for _, r := range ladder {
		bets += math.Exp(r.logWeight)
	}
	for k := 1; k < 1e6; k++ {
		newcomers += newcomerShare(k)
	}
	near(t, "the bets' weights", bets, 1, 1e-12)
	near(t, "the newcomers' shares", newcomers, 0.999, 1e-9)
}

// visitors returns the counts of n visitors who bring 20 trials each.
func visitors(n int, successes func() int64) Counts {
	var c Counts
	for range n {
		s := successes()
		c.Successes, c.Failures = c.Successes+s, c.Failures+20-s
		c.SumSS, c.SumSN, c.SumNN = c.SumSS+s*s, c.SumSN+20*s, c.SumNN+400
	}
	return c
}

func TestDesignEffect(t *testing.T) {
	random := seeded(3)
	width := func(c Counts) float64 { return Compute(coins(Anytime, prob(0), c)).width() }
	cost := func(n int, p float64) float64 {
		c := visitors(n, func() int64 { return int64(distuv.Binomial{N: 20, P: p, Src: random}.Rand()) })
		return width(c) / width(tosses(c.Successes, c.Successes+c.Failures))
	}
	// Unseen visitors cost width until the rarer outcome has come about 2·20·19 times.
	for _, p := range []float64{0.005, 0.5, 0.995} {
		early := 1.63
		if p == 0.5 {
			early = 1
		}
		near(t, "the early cost to independent trials", cost(1500, p), early, 0.06)
	}
	for _, p := range []float64{0.005, 0.5, 0.995} {
		near(t, "the later cost to independent trials", cost(8000, p), 1, 0.06)
	}

	alike := visitors(1000, func() int64 { return 20 * random.Int64N(2) })
	near(t, "visitors whose trials end alike", width(alike)/width(tosses(alike.Successes/20, 1000)), 1, 0.01)
	stream := coins(Anytime, prob(0), alike)
	stream.Stream = true
	near(t, "a stream", Compute(stream).width(), width(tosses(alike.Successes, 20000)), 0)

	// One visitor in fifty who always succeeds is missed a third of the time.
	if r := Compute(coins(Anytime, prob(0), visitors(50, func() int64 { return 0 }))); !r.holds(0.02) {
		t.Errorf("no success from 50 visitors gives %v", r)
	}
}

// One visitor in 100 who always succeeds is absent from the first 200 in one run
// of seven. The rest, at 1%, then look like independent trials.
func TestVisitorsYetToCome(t *testing.T) {
	const overall = 0.01 + 0.99*0.01
	for usual, truth := range map[int64]float64{0: overall, 20: 1 - overall} {
		i := 0
		c := visitors(200, func() int64 {
			if i++; i%5 == 0 {
				return max(usual-1, 1)
			}
			return usual
		})
		if r := Compute(coins(Anytime, prob(0), c)); !r.holds(truth) {
			t.Errorf("%v leaves out %g", r, truth)
		}
	}
}

func TestTermsThatErrTogether(t *testing.T) {
	// Each sequence has one trial of each term, and exactly one of them succeeds.
	opposed := []Pair{{A: 0, B: 1, SS: 0, SN: 3000, NS: 7000, NN: 10000}}
	for name, tc := range map[string]struct {
		expr *Expr
		want float64
	}{"difference": {difference, math.Sqrt2}, "sum": {call(Add, prob(0), prob(1)), 1}} {
		p := coins(Anytime, tc.expr, tosses(3000, 10000), tosses(7000, 10000))
		apart := Compute(p).width()
		p.Pairs = opposed
		near(t, name, Compute(p).width()/apart, tc.want, 0.02)
	}
}

func TestHugeCounts(t *testing.T) {
	for _, method := range []Method{Anytime, Bayes, Credible} {
		for _, s := range []int64{1000, 3e11, 1e12 - 1000} {
			p := float64(s) / 1e12
			r := Compute(coins(method, prob(0), tosses(s, 1e12)))
			want := map[Method]float64{Anytime: 2, Bayes: math.Sqrt(20) / 1.96, Credible: 1}[method]
			near(t, method.String()+" width", r.width()/(3.92*math.Sqrt(p*(1-p)/1e12)), want, 0.15*want)
		}
	}
}

func TestMoreTrials(t *testing.T) {
	r := Compute(coins(Anytime, prob(0), tosses(520, 1000)))
	n := int64(1000 * MoreTrials(r, 0.5))
	near(t, "the lower end after that many", Compute(coins(Anytime, prob(0), tosses(n*52/100, n))).Lower, 0.5, 0.001)
	near(t, "a decided monitor", MoreTrials(r, 0.9), 1, 0)
	if got := MoreTrials(r, 0.52); !math.IsNaN(got) {
		t.Errorf("an estimate on the threshold needs %g times the trials", got)
	}
}
