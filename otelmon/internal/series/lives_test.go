package series

import (
	"testing"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/markov"
)

func result(monitor, group string, successes int64) markov.Result {
	counts := markov.Counts{Successes: successes}
	return markov.Result{Monitor: monitor, Group: group, Terms: []markov.TermResult{{Term: group, Total: counts, Settled: counts}}}
}

func TestSettledCountsNeverFallOrRepeat(t *testing.T) {
	c, last := &collection{Collector: new(Collector)}, map[string]float64{}
	for _, results := range [][]markov.Result{
		{result("m", "stays", 5), result("m", "leaves", 30), result("m", "flickers", 200)},
		{result("m", "stays", 6), result("m", "flickers", 100), result("added", "stays", 6)},
		{result("m", "stays", 9), result("m", "leaves", 40), result("m", "flickers", 300), result("added", "stays", 9)},
	} {
		c.lives.follow(results, time.Time{}, time.Time{})
		c.settled = map[*life]bool{}
		for _, r := range results {
			p, name := c.settledOf(&r)[0], ""
			for _, a := range p.Attributes {
				name += a.Value.String() + " "
			}
			if p.Value < last[name] {
				t.Errorf("%s fell to %v", name, p.Value)
			}
			last[name] = p.Value
		}
	}
	var sum float64
	for _, n := range last {
		sum += n
	}
	if want := 9 + (30 + 40) + (200 + 300) + (9 - 6.0); sum != want {
		t.Errorf("the series have %v trials, want %v: %v", sum, want, last)
	}
}

func TestACauseKeepsItsFirstNumbers(t *testing.T) {
	x := new(Collector)
	for _, texts := range [][2]string{{"9 keys", "9 keys"}, {"12 keys", "9 keys"}, {"sampled", "sampled"}, {"15 keys", "15 keys"}} {
		c := &collection{Collector: x, newCauses: map[string]string{}}
		if got := c.steady(texts[0]); got != texts[1] {
			t.Errorf("got %q, want %q", got, texts[1])
		}
		x.causes = c.newCauses
	}
}
