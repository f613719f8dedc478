package main

import (
	"strings"
	"testing"

	"github.com/otelmon/otelmon-go/examples/internal/exampletest"
)

// The traffic is seeded and moves the shop's clock, so a busy machine changes nothing.
func TestFindsTheBrokenCheckout(t *testing.T) {
	e := exampletest.Run(t, nil, exampletest.Build(t, "funnel"))
	e.Await(`s +4:40 .*\n`)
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
	if r := at["3:40"]; r.Verdict != "violated" {
		t.Errorf("100 minutes after the break: %+v", r)
	}
	_, final := e.Rows()
	for monitor, want := range map[string]string{"conversion": "violated", "to_cart": "holds", "to_purchase": "violated"} {
		if r := final[monitor]; r.Verdict != want || r.Upper-r.Lower > 0.2 {
			t.Errorf("%s is %+v, want %s", monitor, r, want)
		}
	}
	if strings.Contains(e.Output(), "warning") {
		t.Error("there is a warning")
	}
}
