package promql

import (
	"maps"
	"slices"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// wantViolation expects one alert, from the latest file.
func (b *bench) wantViolation(labels map[string]string, summary, measures, description string) {
	var file struct{ Groups []group }
	if err := yaml.Unmarshal(b.files[len(b.files)-1], &file); err != nil {
		b.t.Fatal(err)
	}
	rules := file.Groups[0].Rules
	alert := rules[slices.IndexFunc(rules, func(r rule) bool { return r.Alert == "OtelmonFleetViolated" })]
	maps.Copy(labels, alert.Labels)
	b.alerts = append(b.alerts, map[string]any{"eval_time": "0s", "alertname": alert.Alert, "exp_alerts": []any{map[string]any{
		"exp_labels": labels, "exp_annotations": map[string]string{"summary": summary, "measures": measures, "description": description},
	}}})
}

func TestAlertHasTheFiguresOfItsOwnResult(t *testing.T) {
	const measures = "The share of times that x is followed directly by a, divided by the same for y"
	b := newBench(t)
	b.load(Options{By: []string{"region"}}, markov.Spec{Name: "m", Expr: "P(a | x) / P(a | y) <= 2"})
	for region, y := range map[string]tally{"east": singles(1000, 9000), "west": singles(0, 9000)} {
		b.replica(`job="shop",`+is("region", region), "P(a | x)", steady(singles(1000, 9000)))
		b.replica(`job="shop",`+is("region", region), "P(a | y)", steady(y))
	}
	b.want(`floor(100 * otelmon_fleet:lower{region="west"})`, 4078)
	b.wantViolation(map[string]string{"job": "shop", "region": "west", "monitor": "m"}, "m of shop with region west is violated", measures,
		measures+", is at least 40.78 (with 95% confidence, on all replicas in the last hour), so the goal of at most 2 is violated.")
	b.run()
}

func TestAlertOfAQuantile(t *testing.T) {
	const measures = "The 99th percentile of the time from the start of a sequence to its end"
	b := newBench(t)
	b.load(Options{}, markov.Spec{Name: "m", Expr: "Q(0.99, time) < 300ms"})
	b.replica(`job="shop"`, "Q(0.99, time) < 0.3", steady(singles(1000, 9000)))
	b.wantViolation(map[string]string{"job": "shop", "monitor": "m"}, "m of shop is violated", measures,
		measures+" misses the goal of less than 300 ms (with 95% confidence, on all replicas in the last hour). Replicas have their own figures in otelmon_lower and otelmon_upper.")
	b.run()
}
