package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/otelmon/otelmon-go/examples/internal/exampletest"
)

func TestThePageLeadsToARunThatLoops(t *testing.T) {
	e := exampletest.Run(t, nil, exampletest.Build(t, "agent"), "-healthy", "4")
	e.Await(`The run with the trace [0-9a-f]{32} made 25 tool calls`)
	e.Await(`s +7200 .*\n`)
	page := e.Get("/debug/otelmon/?monitor=tool_calls&group=thorough")
	if !strings.Contains(page, "amount 25") || !strings.Contains(page, "tool=error") || !regexp.MustCompile(`[0-9a-f]{32}`).MatchString(page) {
		t.Errorf("the page has no looping run with its trace:\n%s", page)
	}
	if metrics := e.Get("/metrics"); !strings.Contains(metrics, "otelmon_uncut{") {
		t.Errorf("the metrics lack the means:\n%s", metrics)
	}
	e.Interrupt()

	rows, final := e.Rows()
	if len(rows) < 4 || rows[3].Verdict != "holds" {
		t.Errorf("before the edit the rows are %+v", rows)
	}
	for label, want := range map[string]string{
		"tool_calls terse": "holds", "tokens terse": "holds", "answer terse": "holds",
		"tool_calls thorough": "violated", "tokens thorough": "violated", "answer thorough": "violated", "recovers": "violated", "dearer": "violated",
	} {
		if final[label].Verdict != want {
			t.Errorf("%s is %+v, want %s", label, final[label], want)
		}
	}
	if strings.Contains(e.Output(), "warning") {
		t.Error("there is a warning")
	}
}
