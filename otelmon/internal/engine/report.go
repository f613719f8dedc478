package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/contrast"
	"github.com/otelmon/otelmon-go/otelmon/internal/count"
	"github.com/otelmon/otelmon-go/otelmon/internal/report"
	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// Look is a copy of an engine's counts. Its report can be computed while the engine goes on.
type Look struct {
	engine     *Engine // of which only what is safe for concurrent use is read
	rules      *rules.Set
	allowances []*contrast.Allowance
	now        symbol.Instant
	intake     report.Intake
	monitors   []monitorLook
}

type monitorLook struct {
	*count.View
	monitor                *monitor
	blindUntil             symbol.Instant
	needsSpans             bool
	lastHole               symbol.Instant
	incomplete, missingKey string
	links                  linkSigns
	replicas               float64
}

// Look copies the counts that have changed since the last look.
func (e *Engine) Look() *Look {
	e.reviewSampling()
	l := &Look{engine: e, rules: e.Rules, allowances: e.allowances, now: e.now, intake: e.intake}
	for _, m := range e.monitors {
		l.monitors = append(l.monitors, monitorLook{m.Look(), m, m.set.keyed.blindUntil, e.needsSpans(m), m.set.keyed.lastHole, m.incomplete(), m.missingKey(), m.signs.links, m.replicas()})
	}
	return l
}

// Report computes the results of the monitors that have changed. It is safe for concurrent
// use. The slices in the results are shared between reports, and must not be changed.
func (l *Look) Report() *report.Report {
	e := l.engine
	rep := &report.Report{Time: l.now.Time(), Intake: l.intake, Dropped: e.Dropped.Load()}
	rep.Dropped[report.DropPanic] += l.rules.Panics()
	rep.Dropped[report.DropSymbols] += e.Alphabet.Overflowed()
	results := 0
	for _, look := range l.monitors {
		results += len(look.Results())
	}
	rep.Results = make([]count.Result, 0, results)
	for i, look := range l.monitors {
		m, from, warnings := look.monitor, len(rep.Results), l.rules.Warnings(i)
		rep.Results = append(rep.Results, look.Results()...)
		for j := range rep.Results[from:] {
			r := &rep.Results[from+j]
			if r.Warnings = slices.Clip(r.Warnings); l.now <= look.blindUntil && r.Verdict == count.Undecided {
				r.Waiting = "its key was not read before it was declared, so it judges only the sequences that begin after one idle time, from " +
					look.blindUntil.Time().UTC().Format(time.TimeOnly+" MST")
			}
			if w := samplingWarning(&m.set.Sequences, look.lastHole, r); look.needsSpans && w != "" && r.Withheld == "" {
				r.Warnings = append(r.Warnings, w)
			}
			r.Warnings = append(r.Warnings, warnings...)
			if why := look.failedPremise(m, r); why != "" && r.Withheld == "" {
				m.Withhold(r, why)
			} else if look.missingKey != "" {
				r.Warnings = append(r.Warnings, look.missingKey)
			}
			if was := &look.Results()[j]; r.Withheld != was.Withheld || r.Upper != was.Upper {
				m.Say(r)
			}
		}
	}
	violated := slices.ContainsFunc(rep.Results, func(r count.Result) bool { return r.Verdict == count.Violated })
	for _, a := range l.allowances {
		a.SetViolated(violated)
	}
	return rep
}

// failedPremise returns why a result must have no verdict, or "".
func (l *monitorLook) failedPremise(m *monitor, r *count.Result) string {
	why := cmp.Or(l.incomplete, l.links.unfollowed(r))
	if why == "" && !slices.ContainsFunc(r.Terms, func(t count.TermResult) bool { return t.Successes+t.Failures > 0 }) {
		why = l.missingKey
	}
	if why == "" && r.Withheld == "" {
		why = m.allowFor(l.replicas, r)
	}
	if why == "" && m.premise != nil {
		why = m.premise(r)
	}
	return why
}
