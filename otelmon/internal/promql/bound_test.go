package promql

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
)

func binomial(r *rand.Rand, n, p float64) float64 { return distuv.Binomial{N: n, P: p, Src: r}.Rand() }

func logUniform(r *rand.Rand, from, to float64) float64 { return from * math.Pow(to/from, r.Float64()) }

func randomTally(r *rand.Rand) (c tally) {
	p := logUniform(r, 1e-5, 1)
	if r.IntN(2) == 0 {
		n := math.Floor(logUniform(r, 0.5, 1e11))
		c = singles(math.Round(n*p), n-math.Round(n*p))
	} else {
		p, spread := logUniform(r, 1e-2, 0.99), logUniform(r, 0.1, 1000)
		for range int(logUniform(r, 1, 3000)) {
			n := float64(1 + r.IntN(50))
			c.add(binomial(r, n, distuv.Beta{Alpha: spread * p, Beta: spread * (1 - p), Src: r}.Rand()), n)
		}
	}
	if r.IntN(3) == 0 {
		c = c.flipped()
	}
	if r.IntN(2) == 0 {
		c.overdue, c.lost, c.doubted = float64(r.IntN(30)), float64(r.IntN(30)), float64(r.IntN(30))
	}
	return c
}

func TestRulesComputeTheFormula(t *testing.T) {
	const a, c = "P(x | a)", "P(x | c)"
	for seed := range uint64(8) { // promtool holds a query to 10,000 samples
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			b, r := newBench(t), rand.New(rand.NewPCG(1, seed))
			b.load(Options{}, specs(a, a+" - "+c, a+" / "+c)...)
			for i := range 3 {
				job, x, y := is("job", fmt.Sprint(i)), randomTally(r), randomTally(r)
				b.replica(job, a, steady(x))
				b.replica(job, c, steady(y))
				b.wantInterval(job+","+is("monitor", a), x.interval(hourly))
				b.wantInterval(job+","+is("monitor", a+" - "+c), pair(x, y, minus, hourly))
				b.wantInterval(job+","+is("monitor", a+" / "+c), pair(x, y, over, hourly))
			}
			b.run()
		})
	}
}

// The bound's argument rests on these: the weights add up to 1, and at an edge
// the bets together have at least the evidence that was asked for.
func TestTheMixtureRejectsEachEdge(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for _, tilt := range []float64{0, ratioTilt} {
		mixture := func(s, n, p float64) (sum float64) {
			for k := float64(firstBet); k <= lastBet; k++ {
				sum += math.Pow(bet(k), tilt) * math.Exp(bet(k)*s-n*math.Log1p(p*math.Expm1(bet(k)))-totalWeight(tilt))
			}
			return sum
		}
		if total := mixture(0, 0, 0.5); !(math.Abs(total-1) <= 1e-12) {
			t.Errorf("the weights add up to %v", total)
		}
		for range 1000 {
			c, h := randomTally(r), 25*r.Float64()-0.5
			n, p := c.s+c.f, edge(h, 1, tilt, c.s, c.s+c.f)
			if evidence := math.Log(mixture(c.s, n, p)); p > 0 && evidence < h-1e-6 || math.IsNaN(p) {
				t.Fatalf("%v of %v: the evidence at %v is %v, and should be %v", c.s, n, p, evidence, h)
			}
		}
	}
}

// A term's evidence is abstention + (1−abstention)·mixture. Whenever two of them
// multiply to less than 2/δ, some step must allow both mixtures.
func TestTheStepsCoverAPair(t *testing.T) {
	delta := hourly
	allowed := func(step float64) float64 { return math.Exp(height(delta, firstOfPair) + share(delta, step)) }
	for a := 1e-3; a < 1e9; a *= 1.01 {
		b := (2/delta/(abstention+(1-abstention)*a) - abstention) / (1 - abstention)
		covered := b < 0
		for k := 1.0; k <= shares; k++ {
			covered = covered || a <= allowed(k) && b <= allowed(shares+1-k)
		}
		if !covered {
			t.Fatalf("no step has the mixtures %v and %v", a, b)
		}
	}
}
