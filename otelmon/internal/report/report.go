// Package report is the one model of results. Metrics, JSON, the page and the command only
// format it.
package report

import (
	"fmt"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/count"
	"github.com/otelmon/otelmon-go/otelmon/internal/learner"
)

// Report is what is known at one time.
type Report struct {
	Time time.Time
	// Started is when a live source did, by the system's clock. No two are equal.
	Started time.Time
	// Results are in the order of the monitors. One with a bare $g has a result for each value.
	Results []count.Result
	Intake  Intake
	Dropped Drops
	// Learner is nil if nothing is learned.
	Learner *learner.Status
}

// Intake says how many requests have finished, and whether any had a symbol or a number.
type Intake struct {
	Requests int64
	Symbols  bool
}

// Warnings returns what needs a person and belongs to no monitor.
func (r *Report) Warnings() (warnings []string) {
	if r.Learner != nil && r.Learner.Errors > 0 {
		warnings = append(warnings, "learning failed: "+r.Learner.LastError)
	}
	for why, n := range r.Dropped {
		if n > 0 && advice[why] != "" {
			warnings = append(warnings, fmt.Sprintf("dropped %d (%s): %s", n, Reason(why), advice[why]))
		}
	}
	return warnings
}
