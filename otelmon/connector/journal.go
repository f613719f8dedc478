package connector

import (
	"time"

	"go.opentelemetry.io/otel/trace"
	"go.uber.org/zap"

	"github.com/otelmon/otelmon-go/otelmon/internal/learner"
	"github.com/otelmon/otelmon-go/otelmon/internal/operations"
	"github.com/otelmon/otelmon-go/otelmon/internal/report"
)

const (
	// patience is how long a monitor has warnings before they are logged. The
	// first traces often lack a symbol that is soon seen.
	patience = time.Minute
	// reminder is the least time between two entries about one thing.
	reminder = time.Hour
)

// journal writes to the Collector's log what metrics cannot say: the text of
// warnings, why a monitor is violated, what has drifted, and which traces were anomalous. Text that comes from
// traffic is only ever in fields, which the logger escapes. It is not safe for
// concurrent use.
type journal struct {
	logger *zap.Logger
	// due is when each monitor's warnings are next logged.
	due map[string]time.Time
	// silent has the monitors and groups that have been logged as silent, and still are.
	silent     map[[2]string]bool
	violations violations

	dropped    report.Drops
	droppedDue [len(report.Drops{})]time.Time

	drift     bool
	suspect   operations.Name
	anomalous time.Time // of the latest sequence logged
	failure   string
}

func newJournal(logger *zap.Logger) *journal { return &journal{logger: logger} }

func (j *journal) note(r *report.Report) {
	j.noteWarnings(r)
	j.noteViolations(r)
	j.noteSilence(r)
	j.noteDrops(r)
	if r.Learner != nil {
		j.noteLearner(r.Learner)
	}
}

func (j *journal) noteWarnings(r *report.Report) {
	due := map[string]time.Time{}
	for _, result := range r.Results {
		if _, noted := due[result.Monitor]; noted || len(result.Warnings) == 0 {
			continue
		}
		at, ok := j.due[result.Monitor]
		if !ok {
			at = r.Time.Add(patience)
		} else if !r.Time.Before(at) {
			j.logger.Warn("A monitor may not mean what it should", zap.String("monitor", result.Monitor), zap.Strings("warnings", result.Warnings))
			at = r.Time.Add(reminder)
		}
		due[result.Monitor] = at
	}
	j.due = due
}

// noteSilence writes one entry for each monitor of which some groups have just fallen silent.
func (j *journal) noteSilence(r *report.Report) {
	const named = 10
	silent, fallen := map[[2]string]bool{}, map[string][]string{}
	for i := range r.Results {
		if result := &r.Results[i]; result.Silent {
			key := [2]string{result.Monitor, result.Group}
			if silent[key] = true; !j.silent[key] {
				fallen[result.Monitor] = append(fallen[result.Monitor], result.Group)
			}
		}
	}
	j.silent = silent
	for monitor, groups := range fallen {
		fields := []zap.Field{zap.String("monitor", monitor)}
		if groups[0] != "" {
			fields = append(fields, zap.Strings("groups", groups[:min(len(groups), named)]), zap.Int("total", len(groups)))
		}
		j.logger.Warn("Trials have stopped, so the monitor cannot hold; requests that hang send no spans", fields...)
	}
}

// advice names the remedy for each reason that has one.
var advice = map[report.Reason]string{
	report.DropAge:        "traces went on for longer than limits::age",
	report.DropLength:     "traces were longer than limits::length",
	report.DropMemory:     "open traces reached limits::held; raise it, or add Collectors",
	report.DropSequences:  "more keys were open than limits::sequences",
	report.DropLate:       "spans or log records came after their trace had closed, or after a later trace of their key; raise traces::wait or traces::root_wait",
	report.DropForgotten:  "closed traces reached limits::remembered, so new traces may be taken for late ones; raise it, shorten traces::remember, or add Collectors",
	report.DropIncomplete: "a span's parent never came, or an SDK dropped events or attributes at its span limits",
	report.DropNoRequest:  "spans had no trace id or no span id",
	report.DropSymbols:    "values were too many or too long, and became their key's overflow symbol; bucket or map them",
	report.DropSeries:     "metric points were past limits::series",
}

func (j *journal) noteDrops(r *report.Report) {
	for why, n := range r.Dropped {
		reason := report.Reason(why)
		if n > j.dropped[why] && advice[reason] != "" && !r.Time.Before(j.droppedDue[why]) {
			j.logger.Warn("Something was left out", zap.Stringer("reason", reason), zap.Int64("total", n), zap.String("cause", advice[reason]))
			j.dropped[why], j.droppedDue[why] = n, r.Time.Add(reminder)
		}
	}
}

func (j *journal) noteLearner(s *learner.Status) {
	var first operations.Name
	if len(s.Suspects) > 0 {
		first = s.Suspects[0].Name
	}
	switch {
	case s.Drift.On && !j.drift:
		j.logger.Warn("Traffic has drifted from the reference", zap.Stringers("changes", s.Drift.Changes), suspects(s))
	case s.Drift.On && first != j.suspect:
		j.logger.Warn("Another operation is the likeliest cause of drift", suspects(s))
	case !s.Drift.On && j.drift:
		j.logger.Info("Traffic is like the reference again")
	}
	if s.LastError != j.failure {
		j.logger.Error("Learning failed", zap.String("error", s.LastError))
	}
	j.drift, j.suspect, j.failure = s.Drift.On, first, s.LastError

	// One entry an export: the most surprising since the last.
	for _, q := range s.Surprising {
		if q.Anomalous && q.Time.After(j.anomalous) {
			j.logger.Info("Anomalous sequence", zap.Stringer("trace_id", trace.TraceID(q.Trace)),
				zap.Strings("symbols", q.Symbols), zap.Int("step", q.Step-q.Offset), zap.Float64("bits", q.StepBits))
			j.anomalous = q.Time
			break
		}
	}
}

func suspects(s *learner.Status) zap.Field {
	return zap.Reflect("suspects", append([]operations.Suspect{}, s.Suspects...))
}
