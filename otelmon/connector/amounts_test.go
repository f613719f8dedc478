package connector

import (
	"math"
	"testing"
)

func TestMeansAndQuantilesOfTraces(t *testing.T) {
	simulate(t, `
symbols: [{read: request}, {number: tokens}]
monitors:
  - {name: tokens, expr: "E(sum(tokens) cap 150) <= 1000"}
  - {name: own, expr: "Q(0.5, sum(duration) until . | route=$g) < 1500us"}
`, func(r *rig) {
		for trace := 1; trace <= 100; trace++ {
			r.send(
				span{trace: trace, id: 1, service: "front", name: "ask", attrs: map[string]any{"tokens": 40}},
				span{trace: trace, id: 2, parent: 1, service: "model", name: "chat", attrs: map[string]any{"tokens": 60 + 100*(trace%2)}},
			)
		}
		pass(settled)
		for name, want := range map[string]float64{"estimate": 125, "cut": 0.5, "uncut": 150, "verdict": 1} {
			if got := r.value(name, "monitor=tokens"); got != want {
				t.Errorf("%s is %v, want %v", name, got, want)
			}
		}
		if got := r.value("estimate", "monitor=own", "group=ask"); math.Abs(got-0.001) > 1e-12 || r.value("verdict", "monitor=own", "group=ask") != 1 {
			t.Errorf("the median of the first span's own duration is %v", got)
		}
	})
}
