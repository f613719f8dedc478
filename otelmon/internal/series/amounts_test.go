package series_test

import (
	"testing"

	"go.opentelemetry.io/otel/attribute"

	"github.com/otelmon/otelmon-go/otelmon"
)

func TestAQuantileExportsItsGoalAndAMeanWhatItsCapCut(t *testing.T) {
	o, collect := observe(t, otelmon.WithSymbols(otelmon.Number("x")), otelmon.WithMonitor("below", "Q(0.9, sum(x)) < 3"),
		otelmon.WithMonitor("above", "Q(0.9, sum(x)) > 3"), otelmon.WithMonitor("mean", "E(sum(x) cap 3)"))
	for x := range 4 {
		o.Record(attribute.Int("x", x+1))
	}
	all := collect()
	for name, want := range map[string]float64{
		"otelmon.trials below success Q(0.9, sum(x)) < 3":  2,
		"otelmon.trials above success Q(0.9, sum(x)) <= 3": 3,
		"otelmon.cut mean E(sum(x) cap 3)":                 0.25,
		"otelmon.uncut mean E(sum(x) cap 3)":               2.5,
	} {
		if all[name] != want {
			t.Errorf("%s is %v, want %v, among %v", name, all[name], want, all)
		}
	}
}
