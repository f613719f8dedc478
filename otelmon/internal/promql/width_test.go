package promql

import (
	"flag"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/otelmon/otelmon-go/otelmon/internal/count"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

const termA, termB = "P(x | a)", "P(x | b)"

// pooled is otelmon's own result for one term, a difference and a ratio.
type pooled struct {
	t      *testing.T
	window time.Duration
}

var window = flag.Duration("window", time.Hour, "the window whose widths are compared")

func newPooled(t *testing.T) *pooled { return &pooled{t, *window} }

// results counts, for each condition, some copies of sequences with s successes in n trials.
func (p *pooled) results(byCondition map[string]traffic) (results []count.Result) {
	alphabet, _ := symbol.NewAlphabet(symbol.Limits{})
	monitors := specs(termA, termA+" - "+termB, termA+" / "+termB)
	for i := range monitors {
		monitors[i].Window = p.window
	}
	program, err := count.Compile(alphabet, count.Config{Recent: true}, monitors...)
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

// widths returns the rules' widths over otelmon's own.
func (p *pooled) widths(a, b traffic) (ratios [3]float64) {
	tallies := map[string]*tally{"a": {}, "b": {}}
	for condition, sequences := range map[string]traffic{"a": a, "b": b} {
		for kind, copies := range sequences {
			s, n, c := kind[0], kind[1], tallies[condition]
			c.s, c.f, c.ss, c.sn, c.nn = c.s+copies*s, c.f+copies*(n-s), c.ss+copies*s*s, c.sn+copies*s*n, c.nn+copies*n*n
		}
	}
	x, y := *tallies["a"], *tallies["b"]
	delta := yearly(0.95, p.window, p.window/60)
	ours := []interval{x.interval(delta), pair(x, y, minus, delta), pair(x, y, over, delta)}
	for i, own := range p.results(map[string]traffic{"a": a, "b": b}) {
		ratios[i] = ours[i].width() / (own.Upper - own.Lower)
		if math.IsInf(own.Upper, 0) {
			ratios[i] = 1 // nothing is wider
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
		if !(ratios[i] <= 1.5) {
			t.Errorf("%s is %.2f times as wide as otelmon's own for %v", name, ratios[i], about)
		}
		s.least[i], s.most[i] = min(s.least[i], ratios[i]), max(s.most[i], ratios[i])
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
		all.add(t, p.widths(independent(s, n), independent(other, m)), s, n, other, m)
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

// inFlight runs a replica for two hours, in which a thousandth of the requests fail after
// a second, and the rest take 100 ms. It returns its results after each hour.
func inFlight(t *testing.T, perHour float64) (hourly []count.Result) {
	const tick, rate = 100 * time.Millisecond, 0.001
	alphabet, _ := symbol.NewAlphabet(symbol.Limits{})
	program, err := count.Compile(alphabet, count.Config{Recent: true}, count.Spec{Expr: "P(error)", Window: time.Hour})
	if err != nil {
		t.Fatal(err)
	}
	type batch struct {
		began symbol.Instant
		n     int64
		id    symbol.ID
	}
	r, s, ending := rand.New(rand.NewPCG(2, 3)), program.NewSequence(), map[symbol.Instant][]batch{}
	for elapsed := tick; elapsed <= 2*time.Hour; elapsed += tick {
		now := symbol.At(time.Unix(1_700_000_000, 0).Add(elapsed))
		program.Advance(now)
		for _, b := range ending[now] {
			program.InFlight(b.began, -b.n)
			s.Times, s.Seen = b.n, b.began
			s.Start(b.began)
			s.Step(symbol.Step{Symbol: b.id, At: b.began})
			s.End(now)
		}
		delete(ending, now)
		n := math.Round(perHour * tick.Hours())
		failing := binomial(r, n, rate)
		for took, b := range map[time.Duration]batch{tick: {now, int64(n - failing), alphabet.Intern("ok")}, time.Second: {now, int64(failing), alphabet.Intern("error")}} {
			if b.n > 0 {
				program.InFlight(now, b.n)
				ending[now.Add(took)] = append(ending[now.Add(took)], b)
			}
		}
		if elapsed%time.Minute == 0 {
			if results := program.Monitors()[0].Look().Results(); elapsed%time.Hour == 0 {
				hourly = append(hourly, results[0])
			}
		}
	}
	return hourly
}

func TestWidthWithRequestsInFlight(t *testing.T) {
	for _, perHour := range []float64{1e5, 1e6, 1e7, 1e8, 1e9} {
		results := inFlight(t, perHour)
		width := func(from, to count.Counts) float64 {
			c := singles(float64(to.Successes-from.Successes), float64(to.Failures-from.Failures))
			c.early, c.overdue = float64(from.Pending), float64(to.Pending)
			if !c.interval(hourly).holds(0.001) || c.s+c.f < 0.9*perHour {
				t.Errorf("%g trials: %+v gives %v", perHour, c, c.interval(hourly))
			}
			return c.interval(hourly).width() / (results[1].Upper - results[1].Lower)
		}
		from, to := results[0].Terms[0], results[1].Terms[0]
		settled, total := width(from.Settled, to.Settled), width(from.Total, to.Total)
		t.Logf("%g trials: %.2f times as wide as otelmon's own; without the watermark, %.2f", perHour, settled, total)
		if settled > 1.5 || perHour >= 1e8 && total <= 1.5 {
			t.Error("want at most 1.5, and more without the watermark from 1e8 on")
		}
	}
}
