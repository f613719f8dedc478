package main

import (
	"testing"

	"github.com/otelmon/otelmon-go/examples/internal/exampletest"
)

// The failures are seeded, so a busy machine changes nothing.
func TestEachAttemptIsCounted(t *testing.T) {
	e := exampletest.Run(t, nil, exampletest.Build(t, "retries"))
	e.Await(`s +6000 .*\n`)
	e.Interrupt()
	if rows, _ := e.Rows(); len(rows) < 5 || rows[0].Verdict != "undecided" {
		t.Errorf("the rows are %+v", rows)
	}
	e.WantFinal(map[string]exampletest.Want{
		"retry":     {Truth: 0.3, Verdict: "violated", Width: 0.25},
		"first_try": {Truth: 0.7, Verdict: "holds", Width: 0.1},
		"recovered": {Truth: 0.51, Verdict: "holds", Width: 0.2},
		"paid":      {Truth: 0.853, Verdict: "violated", Width: 0.1},
	})
}
