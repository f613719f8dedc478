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
	// Config is nil without a configuration file.
	Config *Config
}

// Config is how a service's configuration file stands. Its values are never changed.
type Config struct {
	Path string
	// Loaded is when the version that is in force was read.
	Loaded time.Time
	// Error says why the file as it is now is not in force. It is empty if the file is.
	Error string
	// Unused says which parts of the version in force have no effect, and why.
	Unused []string
}

// Warnings returns the error and the unused parts as sentences.
func (c *Config) Warnings() (warnings []string) {
	if c == nil {
		return nil
	}
	if c.Error != "" {
		warnings = append(warnings, fmt.Sprintf("%s was not reloaded, and its last good version stays in force: %s", c.Path, c.Error))
	}
	for _, unused := range c.Unused {
		warnings = append(warnings, c.Path+": "+unused)
	}
	return warnings
}

// Intake says how many requests have finished, and whether any had a symbol or a number.
type Intake struct {
	Requests int64
	Symbols  bool
}

// Warnings returns what needs a person and belongs to no monitor.
func (r *Report) Warnings() []string {
	warnings := r.Config.Warnings()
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
