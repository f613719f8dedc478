package count

import (
	"slices"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// beUnsure accounts for n spans of the coming request that are missing, or that do not tell
// all. The symbols that did come are counted as they are.
func (s *Sequence) beUnsure(about symbol.Unsure, n int64) {
	if about&symbol.UnsureOutcome != 0 {
		s.unsure = new([]*row)
	}
	for _, t := range s.program.terms {
		var change trials
		if about&symbol.UnsureTrial != 0 && (len(t.condition) > 1 || !t.fromStart) {
			change.lost = n * s.Times
		}
		if s.unsure != nil && t.monitor.AssumeMarkov { // whose transitions all terms share
			change.doubted = n * s.Times
		}
		if change != (trials{}) {
			t.shared.add(s.Stratum, s.Seen, change)
		}
	}
}

// doubt says that a trial of an unsure request may have ended otherwise. As with any missing
// symbol, that is said once for each term and group.
func (s *Sequence) doubt(tr *trial) {
	if r := tr.row.current(); !slices.Contains(*s.unsure, r) {
		*s.unsure = append(*s.unsure, r)
		r.add(s.Stratum, tr.seen, trials{doubted: s.Times})
	}
}

// settleSkewed settles a trial whose outcome has come, where a clock is known to be wrong.
// If that leaves open whether it came in time, the trial is lost.
func (s *Sequence) settleSkewed(tr *trial, step *symbol.Step) {
	earliestDue := tr.due.Add(-time.Duration(tr.slack))
	switch {
	case tr.due == symbol.Never:
		s.settle(tr, true)
	case tr.slack == step.Slack && tr.clock == step.Clock:
		s.settle(tr, step.At < earliestDue)
	case step.At.Add(time.Duration(step.Slack)) < earliestDue:
		s.settle(tr, true)
	default:
		tr.row.current().end(s.Stratum, tr.seen, s.Times, trials{lost: s.Times})
		if tr.row.term.skewed = s.Seen; tr.row.term.first {
			s.past = append(s.past, cluster{row: tr.row, newest: tr.seen, value: tr.value})
		}
	}
}
