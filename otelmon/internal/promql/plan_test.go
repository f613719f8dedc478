package promql

import (
	"testing"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/markov"
)

func TestOnlySeparateTermsArePaired(t *testing.T) {
	f, err := newFleet(Options{Labels: []string{"version", "zone"}})
	if err != nil {
		t.Fatal(err)
	}
	for expr, want := range map[string]bool{
		"P(x | a) - P(x | b)":                       true,
		"P(x | a c) / P(x | b c)":                   true,
		"P(a) - P(x | a)":                           true,
		"P([^a b]* x | a) - P([^a b]* x | b)":       true,
		"P(.* x | version=1) / P(.* x | version=2)": true,
		"P(x | a) - P(y | a)":                       false,
		"P(x | a) - P(x | b a)":                     false,
		"P(.* x | a) - P(.* x | b)":                 false,
		"P(b x | a) - P(x | b)":                     false,
		"P(x | a) - P((y | a{2}) | b)":              false,
		"P(x | version=1) - P(x)":                   false,
		"P(x | version=1) - P(x | zone=2)":          false,
		"(P(x | a) - 0.5) * P(x | b)":               false,
		"P(x | a) / (P(x | b) - 0.5)":               false,
	} {
		m, err := newMonitor(markov.Spec{Expr: expr, Window: time.Hour}, f)
		if err != nil {
			t.Fatal(err)
		}
		if got := m.leaves[0].role != alone; got != want {
			t.Errorf("%s: paired is %v", expr, got)
		}
	}
}
