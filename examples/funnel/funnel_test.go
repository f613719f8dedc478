package main

import (
	"strings"
	"testing"

	"github.com/otelmon/otelmon-go/examples/internal/exampletest"
)

// The traffic is seeded and moves the shop's clock, so a busy machine changes nothing.
func TestWindowFindsTheBrokenCheckout(t *testing.T) {
	e := exampletest.Run(t, nil, exampletest.Build(t, "funnel"))
	e.Await(`s +3:20 .*\n`)
	if metrics := e.Get("/metrics"); !strings.Contains(metrics, `monitor="conversion"`) || strings.Contains(metrics, "visitor") {
		t.Errorf("the metrics lack the monitor, or name a visitor:\n%s", metrics)
	}
	e.Interrupt()

	rows, _ := e.Rows()
	at := map[string]exampletest.Row{}
	for _, r := range rows {
		at[r.Label] = r
	}
	if r := at["0:20"]; r.Upper < 0.9 {
		t.Errorf("before any visit has ended, all could still buy, but the interval is %+v", r)
	}
	if r := at["2:00"]; r.Verdict != "holds" || r.TruthLow != 0.2 || r.Upper-r.Lower > 0.15 {
		t.Errorf("before the break: %+v", r)
	}
	if r := at["3:20"]; r.Verdict != "violated" {
		t.Errorf("80 minutes after the break: %+v", r)
	}
	e.WantFinal(map[string]exampletest.Want{
		"conversion":  {Truth: 0.05, Verdict: "violated", Width: 0.08},
		"to_cart":     {Truth: 0.4, Verdict: "holds", Width: 0.15},
		"to_purchase": {Truth: 0.125, Verdict: "violated", Width: 0.2},
	})
}
