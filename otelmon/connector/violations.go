package connector

import (
	"time"

	"go.uber.org/zap"

	"github.com/otelmon/otelmon-go/otelmon/internal/report"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// violationsAtOnce is how many violations are logged at one export. The rest follow at the next.
const violationsAtOnce = 10

// violations says, by monitor and group, what has been logged of each violated result.
type violations map[[2]string]violation

type violation struct {
	due       time.Time
	explained bool
}

// noteViolations logs a violation when it begins, when its first difference is known, and then
// as a reminder.
func (j *journal) noteViolations(r *report.Report) {
	now, logged := violations{}, 0
	for i := range r.Results {
		result := &r.Results[i]
		if result.Verdict != markov.Violated {
			continue
		}
		key, explained := [2]string{result.Monitor, result.Group}, len(result.Differences) > 0
		v := j.violations[key]
		if (!r.Time.Before(v.due) || explained && !v.explained) && logged < violationsAtOnce {
			v, logged = violation{r.Time.Add(reminder), explained}, logged+1
			j.logger.Warn("A monitor is violated", zap.String("monitor", result.Monitor), zap.String("group", result.Group),
				zap.Stringer("result", result), zap.Time("since", result.Since), zap.Stringers("differences", result.Differences),
				zap.Stringers("exits", result.Exits), zap.Reflect("examples", result.Examples))
		}
		now[key] = v
	}
	j.violations = now
}
