// Package page shows monitors and a learned model to people: as a live page, as
// a report in one file, and as JSON.
//
// All of it is HTML and SVG made here. A script updates the live page in place, which
// works without it too. That page has no inline script or style, and its links differ only in their query, so it needs to know
// nothing of where it is mounted.
package page

import (
	"encoding/hex"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/ask"
	"github.com/otelmon/otelmon-go/otelmon/internal/example"
	"github.com/otelmon/otelmon-go/otelmon/internal/learner"
	"github.com/otelmon/otelmon-go/otelmon/internal/report"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// View is all that a page shows.
type View struct {
	Time    time.Time
	Results []markov.Result
	// Bands has the course of the results, over Unix nanoseconds on the live
	// page and over symbols in a report. It may lack any of them.
	Bands map[Series][]Point
	// Warnings are those that belong to no monitor.
	Warnings []string
	Dropped  map[string]int64
	// Intake is nil in a report.
	Intake   *report.Intake
	TraceURL example.TraceURL
	// Traffic is nil if nothing is learned.
	Traffic *Traffic
	// Config is nil without a configuration file.
	Config *report.Config

	// advice is nil where nothing can be asked, and answer where nothing was.
	advice *advice
	answer *ask.Answer
}

// Traffic is what has been learned of the sequences.
type Traffic struct {
	learner.Status
	// Surprising and Recent take the place of those in the status.
	Surprising, Recent []Example
}

// Example is a sequence and where to find it.
type Example struct {
	learner.Sequence
	// Source is a trace id, a place in a file, or empty.
	Source string
}

// TrafficOf returns a learner's status with its trace ids as sources. It returns
// nil for nil.
func TrafficOf(status *learner.Status) *Traffic {
	if status == nil {
		return nil
	}
	return &Traffic{Status: *status, Surprising: traced(status.Surprising), Recent: traced(status.Recent)}
}

func traced(sequences []learner.Sequence) []Example {
	examples := make([]Example, len(sequences))
	for i, s := range sequences {
		examples[i].Sequence = s
		if s.Trace != [16]byte{} {
			examples[i].Source = hex.EncodeToString(s.Trace[:])
		}
	}
	return examples
}

// A monitor is the results with one name: one, or one for each group.
type monitor []markov.Result

func (v *View) monitors() []monitor {
	var list []monitor
	for i, r := range v.Results {
		if i == 0 || r.Monitor != v.Results[i-1].Monitor {
			list = append(list, nil)
		}
		list[len(list)-1] = append(list[len(list)-1], r)
	}
	return list
}

func (m monitor) grouped() bool { return len(m) > 1 || m[0].Group != "" }

// verdict is the worst of the groups' verdicts.
func (m monitor) verdict() markov.Verdict {
	worst := markov.Holds
	for i := range m {
		worst = min(worst, m[i].Verdict)
	}
	return worst
}
