package baseline

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/otelmon/otelmon-go/internal/testenv"
	"github.com/otelmon/otelmon-go/pfsa"
)

// The rate is a mean over training sets, so each run has its own.
func TestFiguresOfAnomalyRates(t *testing.T) {
	const units = 4000
	for _, c := range []struct {
		traffic
		train, runs int
	}{
		{shopTraffic, 250, testenv.Sized(2, 10, 100)},
		{shopTraffic, 5000, testenv.Sized(2, 6, 40)},
		{shopTraffic, 100_000, testenv.Sized(0, 0, 10)},
		{longTailTraffic, 2000, testenv.Sized(0, 0, 10)},
		{visitorTraffic, 300, testenv.Sized(0, 3, 20)},
		{burstTraffic, 5000, testenv.Sized(2, 6, 40)},
		{parityTraffic, 1600, testenv.Sized(0, 4, 20)},
		{xorTraffic, 1600, testenv.Sized(0, 0, 10)},
	} {
		rates := []float64{DefaultAnomalyRate, 0.02}
		seen, holds := make([][]float64, len(rates)), make([]float64, len(rates))
		for seed := range c.runs {
			b, next := c.traffic.train(t, seed, c.train)
			for i, rate := range rates {
				j, n := judgeOf(t, b, Rates{Anomaly: rate}), 0.0
				c.until(j, next, units, func(s Score) bool {
					if s.Anomalous {
						n++
					}
					return false
				})
				seen[i], holds[i] = append(seen[i], n/units), j.AnomalyRate()
			}
		}
		for i := 0; i < len(rates) && c.runs > 0; i++ {
			mean, deviation := stat.MeanStdDev(seen[i], nil)
			t.Logf("%s, trained on %d: asked for %.1f%%, stated %.2f%%, found %.2f%% in %d runs",
				c.name, c.train, 100*rates[i], 100*holds[i], 100*mean, c.runs)
			if !(mean <= holds[i]+4*stat.StdErr(deviation, float64(c.runs))) {
				t.Errorf("%s: that is above the stated rate", c.name)
			}
			if c.name == visitorTraffic.name && i == 1 && mean < rates[i]/2 {
				t.Errorf("%s: that is far below it, though few scores tie", c.name)
			}
		}
	}
}

func TestThresholdsAreConformalRanks(t *testing.T) {
	held := make([]oddness, 999)
	for i := range held {
		held[i] = oddness{float64(i + 1), float64(1999 - i)}
	}
	c := calibrate(held, nil)
	for _, want := range []struct {
		rate  float64
		limit oddness
		holds float64
	}{
		{0.0001, oddness{999, 1999}, 0.002}, {0.0039, oddness{998, 1999}, 0.0039}, {0.02, oddness{985, 1995}, 0.02},
	} {
		if limit, holds := c.thresholds(want.rate, 0); limit != want.limit || holds != want.holds {
			t.Errorf("thresholds %v for the rate %v, want %+v", limit, holds, want)
		}
	}
	if limit, _ := c.thresholds(0.4, 0); limit.step < 700 || limit.step > 710 {
		t.Errorf("rate 0.4: thresholds %v, want a step of 700 or a little more", limit)
	}
}

func TestOddSequences(t *testing.T) {
	b, _ := shopTraffic.train(t, 1, 5000)
	j := judgeOf(t, b, Rates{})
	for _, c := range []struct {
		name  string
		words []string
		step  int
	}{
		{"an unseen symbol", []string{"home", "item", "teapot", "pay", "ok"}, 2},
		{"a skipped step", []string{"home", "item", "cart", "ok"}, 3},
		{"an early end", []string{"home", "item", "cart", "pay"}, 4},
		{"nothing at all", nil, 0},
		{"a loop of likely steps", slices.Concat([]string{"home", "item", "cart", "pay"},
			slices.Repeat([]string{"retry", "pay"}, 12), []string{"ok"}), -1},
	} {
		s := j.Words(c.words)
		if !s.Anomalous || c.step >= 0 && s.Step != c.step || math.IsInf(s.Bits, 0) || !(s.Bits >= s.StepBits) {
			t.Errorf("%s: %+v, want anomalous at step %d", c.name, s, c.step)
		}
	}
	// 0.9 · 0.6 · 0.6
	if s := j.Words([]string{"home", "search", "item"}); s.Anomalous || !(math.Abs(s.Bits+math.Log2(0.324)) <= 0.1) {
		t.Errorf("a usual sequence: %+v", s)
	}
}

func TestCutsOfAnyLength(t *testing.T) {
	b, next := parityTraffic.train(t, 1, 3000)
	j := judgeOf(t, b, Rates{})
	cut := func(next source, blocks int) (symbols []pfsa.Symbol) {
		for range blocks {
			symbols = next(symbols)
		}
		return symbols
	}
	for _, blocks := range []int{3, 20, 300} {
		anomalies := 0
		for range 30 {
			if j.Score(cut(next, blocks)[7:]).Anomalous {
				anomalies++
			}
		}
		if tooMany(anomalies, 30, j.AnomalyRate()) {
			t.Errorf("%d of 30 normal cuts of %d blocks are anomalous", anomalies, blocks)
		}
		odd := cut(next, blocks)
		odd[100] = j.Symbol("teapot")
		if s := j.Score(odd); s.Step != 100 || blocks < 300 && !s.Anomalous {
			t.Errorf("an unseen symbol in %d blocks: %+v", blocks, s)
		}
	}
	if s := j.Score(cut(coin.start(random(2)), 20)); !s.Anomalous {
		t.Errorf("a cut from another process: %+v", s)
	}
	if s := j.Score(nil); s.Bits != 0 || s.Anomalous {
		t.Errorf("an empty cut: %+v", s)
	}
}

func TestFiguresOfGain(t *testing.T) {
	chain := traffic{name: "a first-order stream", stream: true, start: machine{{0.7, [2]int{0, 1}}, {0.2, [2]int{0, 1}}}.start}
	for _, c := range []struct {
		traffic
		units     int
		low, high float64
	}{
		{shopTraffic, 500, -0.01, 0.005}, // a true chain
		{shopTraffic, 20_000, -0.002, 0.002},
		{chain, 1600, -0.002, 0.002},
		{traffic{name: "an XOR stream", stream: true, start: xor.start}, 1600, 0.31, 0.35}, // 1 bit against 2/3
		{visitorTraffic, 300, 0.02, 0.3},
	} {
		if testing.Short() && c.name != shopTraffic.name {
			continue
		}
		b, _ := c.train(t, 1, c.units)
		t.Logf("%s, trained on %d: gain %.4f bits a step", c.name, c.units, b.Gain)
		if b.Gain < c.low || b.Gain > c.high {
			t.Errorf("want %v to %v", c.low, c.high)
		}
	}
}
