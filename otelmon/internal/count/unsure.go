package count

import (
	"slices"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

// beUnsure accounts for spans of the coming request that are missing or do not tell all, of which
// n may have opened a trial. The symbols that did come are counted as they are.
func (s *Sequence) beUnsure(about symbol.Unsure, n int64) {
	s.unsure, s.program.doubted = about&^symbol.UnsureTrial, s.program.doubted[:0]
	for _, t := range s.program.terms {
		var change trials
		if about&symbol.UnsureTrial != 0 && t.opensAtSpans() {
			change.lost = n * s.Times
		}
		if s.unsure != 0 && t.monitor.AssumeMarkov { // whose transitions all terms share
			change.doubted = max(1, n) * s.Times
		}
		if change != (trials{}) {
			t.shared.add(s.Stratum, s.Seen, change)
		}
	}
}

// opensAtSpans reports whether a span may open a trial that its sequence would else not have.
func (t *term) opensAtSpans() bool { return len(t.condition) > 1 || !t.fromStart }

// Found takes back the trials that were lost at a time for n missing spans, which have come
// since: [Program.Miss] then loses them for their own groups. Counters keep them.
func (p *Program) Found(at symbol.Instant, n int64) {
	for _, t := range p.terms {
		if n > 0 && t.opensAtSpans() {
			buckets := &t.shared.records[Recorded].trials
			i := buckets.at(at, &t.monitor.timeline)
			counts := &(*buckets)[i].counts
			counts.lost, t.monitor.changed = max(0, counts.lost-n), true
		}
	}
}

// doubt says that a trial of an unsure request may have ended otherwise. As with any missing
// symbol, that is said once for each term and group.
func (s *Sequence) doubt(tr *trial) {
	if s.unsure&symbol.UnsureOutcome == 0 && !tr.row.term.fromStart {
		return
	}
	if r := tr.row.current(); !slices.Contains(s.program.doubted, r) {
		s.program.doubted = append(s.program.doubted, r)
		r.add(s.Stratum, tr.seen, trials{doubted: s.Times})
	}
}

// timeTolerance is the share of a time that wrong clocks may leave open in its amount.
const timeTolerance = 0.1

// settleSkewed settles a trial whose outcome has come, where a clock is known to be wrong.
// If that leaves open whether it came in time, the trial is lost.
func (s *Sequence) settleSkewed(tr *trial, step *symbol.Step) {
	a, earliestDue := tr.row.term.amount, tr.due.Add(-time.Duration(tr.slack))
	sameClock := tr.slack == step.Slack && tr.clock == step.Clock
	sure := step.At.Add(time.Duration(step.Slack)) < earliestDue
	if a.is(syntax.Time) && a.goal == nil { // all of the time matters, and not only its side of a limit
		sure = float64(tr.slack+step.Slack) <= timeTolerance*float64(step.At-symbol.Instant(tr.gathered))
	}
	switch {
	case sameClock:
		s.settle(tr, a != nil || step.At < earliestDue)
	case sure || tr.passed:
		s.settle(tr, true)
	default:
		s.loseToClock(tr)
	}
}

func (s *Sequence) loseToClock(tr *trial) {
	s.unfile(tr)
	tr.row.current().end(s.Stratum, tr.seen, s.Times, trials{lost: s.Times})
	if tr.row.term.skewed = s.Seen; tr.row.term.first {
		s.past = append(s.past, cluster{row: tr.row, newest: tr.seen, value: tr.value})
	}
}

// LoseTimes loses the open trials that measure time, as the clock has been set back.
func (s *Sequence) LoseTimes() {
	s.open = slices.DeleteFunc(s.open, func(tr trial) bool {
		lost := tr.row.term.timed() && !tr.passed
		if lost {
			s.loseToClock(&tr)
		}
		return lost
	})
}
