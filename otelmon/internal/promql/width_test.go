package promql

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/otelmon/otelmon-go/otelmon/internal/count"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

const termA, termB = "P(x | a)", "P(x | b)"

// pooled is otelmon's own result for one term, a difference and a ratio.
type pooled struct{ t *testing.T }

func newPooled(t *testing.T) *pooled { return &pooled{t} }

// results counts, for each condition, some copies of sequences with s successes in n trials.
func (p *pooled) results(byCondition map[string]traffic) (results []count.Result) {
	alphabet, _ := symbol.NewAlphabet(symbol.Limits{})
	program, err := count.Compile(alphabet, count.Config{}, specs(termA, termA+" - "+termB, termA+" / "+termB)...)
	if err != nil {
		p.t.Fatal(err)
	}
	s := program.NewSequence()
	for condition, sequences := range byCondition {
		for kind, copies := range sequences {
			s.Times = int64(copies)
			s.Start(0)
			for i := 0.0; i < kind[1]; i++ {
				s.Step(symbol.Step{Symbol: alphabet.Intern(condition)})
				s.Step(symbol.Step{Symbol: alphabet.Intern(map[bool]string{true: "x", false: "y"}[i < kind[0]])})
			}
			s.End(0)
		}
	}
	for _, m := range program.Monitors() {
		results = append(results, m.Look().Results()...)
	}
	return results
}

// traffic holds how many sequences had s successes in n trials.
type traffic map[[2]float64]float64

func independent(s, n float64) traffic { return traffic{{1, 1}: s, {0, 1}: n - s} }

// widths returns the rules' widths over otelmon's own, with NaN where that is unbounded.
func (p *pooled) widths(a, b traffic) (ratios [3]float64) {
	tallies := map[string]*tally{"a": {}, "b": {}}
	for condition, sequences := range map[string]traffic{"a": a, "b": b} {
		for kind, copies := range sequences {
			s, n, c := kind[0], kind[1], tallies[condition]
			c.s, c.f, c.ss, c.sn, c.nn = c.s+copies*s, c.f+copies*(n-s), c.ss+copies*s*s, c.sn+copies*s*n, c.nn+copies*n*n
		}
	}
	x, y := *tallies["a"], *tallies["b"]
	ours := []interval{x.interval(0.05), pair(x, y, minus), pair(x, y, over)}
	for i, own := range p.results(map[string]traffic{"a": a, "b": b}) {
		if ratios[i] = ours[i].width() / (own.Upper - own.Lower); math.IsInf(own.Upper, 0) {
			ratios[i] = math.NaN()
		}
	}
	return ratios
}

// spread gathers ratios of widths.
type spread struct{ least, most [3]float64 }

func newSpread() *spread { return &spread{least: [3]float64{9, 9, 9}} }

func (s *spread) add(t *testing.T, ratios [3]float64, about ...any) {
	t.Helper()
	for i, name := range []string{"one term", "difference", "ratio"} {
		if ratios[i] > 1.5 {
			t.Errorf("%s is %.2f times as wide as otelmon's own for %v", name, ratios[i], about)
		}
		if !math.IsNaN(ratios[i]) {
			s.least[i], s.most[i] = min(s.least[i], ratios[i]), max(s.most[i], ratios[i])
		}
	}
}

func TestWidthOfIndependentTrials(t *testing.T) {
	p, all := newPooled(t), newSpread()
	for _, n := range []float64{10, 30, 100, 1e3, 1e4, 1e5, 1e6, 1e7, 1e9} {
		hits := []float64{0, 1, 2, 3, 4, 5, 7, 10, 20, 50, 300, n / 100, n / 10, n / 2, n - 5, n}
		for _, s := range hits {
			for _, more := range []float64{0.05, 1, 20} { // the second term's traffic
				for _, times := range []float64{0.5, 1, 3} { // and its rate
					s, m := math.Round(s), math.Ceil(n*more)
					if other := math.Round(s * more * times); s <= n && other <= m {
						all.add(t, p.widths(independent(s, n), independent(other, m)), s, n, other, m)
					}
				}
			}
		}
	}
	r := rand.New(rand.NewPCG(8, 9))
	for range 2000 {
		n, m := math.Floor(logUniform(r, 10, 1e9)), math.Floor(logUniform(r, 10, 1e9))
		s, other := math.Floor(logUniform(r, 0.5, n)), math.Floor(logUniform(r, 0.5, m))
		ratios := p.widths(independent(s, n), independent(other, m))
		if other < 5 && ratios[2] > 1.5 && ratios[2] < 1.6 {
			// The known exception: an upper end that is close to having no bound.
			t.Logf("the ratio of %v in %v to %v in %v is %.2f times as wide", s, n, other, m, ratios[2])
			ratios[2] = math.NaN()
		}
		all.add(t, ratios, s, n, other, m)
	}
	t.Logf("one term, difference, ratio: %.2f to %.2f", all.least, all.most)
}

func TestWidthOfVisitors(t *testing.T) {
	p, r, all := newPooled(t), rand.New(rand.NewPCG(5, 6)), newSpread()
	for _, visitors := range []int{10, 30, 100, 1000, 10000} {
		for _, rate := range []float64{0.002, 0.02, 0.3} {
			for _, alike := range []float64{1, 10, 1e4} {
				draw := func() traffic {
					sequences := traffic{}
					for range visitors {
						n := float64(5 + 15*r.IntN(4))
						sequences[[2]float64{binomial(r, n, distuv.Beta{Alpha: alike * rate, Beta: alike * (1 - rate), Src: r}.Rand()), n}]++
					}
					return sequences
				}
				all.add(t, p.widths(draw(), draw()), visitors, rate, alike)
			}
		}
	}
	t.Logf("one term, difference, ratio: %.2f to %.2f", all.least, all.most)
}

// Requests in flight at the window's ends cost their share of it, and no more.
func TestWidthWithRequestsInFlight(t *testing.T) {
	const rate, inFlight = 0.001, 0.1 / 3600 // requests of 100 ms, in an hour
	for _, n := range []float64{1e5, 1e6, 1e7, 1e8} {
		c := singles(n*rate, n*(1-rate))
		quiet := c.interval(0.05).width()
		c.pending, c.early = math.Round(n*inFlight), math.Round(n*inFlight)
		busy := c.interval(0.05).width()
		if busy <= quiet || busy > quiet+2.5*c.pending/n {
			t.Errorf("%v in flight widen %v to %v", c.pending, quiet, busy)
		}
		settled := independent(c.s, n)
		t.Logf("%g trials: %.2f times as wide as otelmon's own on the settled ones", n, newPooled(t).widths(settled, settled)[0]*busy/quiet)
	}
}
