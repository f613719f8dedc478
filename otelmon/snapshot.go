package otelmon

import (
	"time"

	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// Snapshot is what an observer knows at one time: the values of its metrics, and
// what is behind them.
type Snapshot struct {
	// Time is when it was taken.
	Time time.Time
	// Results are in the order of the monitors. One with a bare $g has a result
	// for each value.
	Results []markov.Result
	// Model is the zero value until one has been learned.
	Model Model
	// Dropped counts what was left out, by the reasons of otelmon.dropped.
	Dropped map[string]int64
	// Warnings are about limits, the learner and the configuration file. Each result has those about its expression.
	Warnings []string
}

// Snapshot computes all results from the counts so far. That takes up to about a
// millisecond for each monitor whose counts have changed, so do not call it for each
// request. It keeps no request waiting.
func (o *Observer) Snapshot() Snapshot {
	r := o.source.Report()
	for i := range r.Results {
		r.Results[i] = r.Results[i].Clone()
	}
	return Snapshot{Time: r.Time, Results: r.Results, Model: modelOf(r.Learner), Dropped: r.Dropped.ByReason(), Warnings: r.Warnings()}
}

// Result returns a monitor's result, and whether there is one. For a monitor
// with a bare $g, give the value as well.
func (s Snapshot) Result(monitor string, group ...string) (markov.Result, bool) {
	for _, r := range s.Results {
		if r.Monitor == monitor && (len(group) == 0 && r.Group == "" || len(group) == 1 && r.Group == group[0]) {
			return r, true
		}
	}
	return markov.Result{}, false
}
