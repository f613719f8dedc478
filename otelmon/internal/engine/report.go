package engine

import (
	"fmt"
	"slices"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/learner"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// Report is the state of an engine at one time.
type Report struct {
	Time time.Time
	// Started is when the engine did, by the system's clock. No two are equal.
	Started time.Time
	Results []markov.Result
	Dropped Drops
	// Warnings are about limits. Each result has those about its expression.
	Warnings []string
	// Learner is nil if nothing is learned.
	Learner *learner.Status
}

// view is a copy of the counts, from which results are computed outside all locks.
type view struct {
	now      markov.Instant
	ledgers  [classes]*markov.Ledger
	untraced int64
}

// view copies the counts. e.mu is held.
func (e *Engine) view(now markov.Instant) *view {
	v := &view{now: now, untraced: e.untraced}
	for c, l := range e.ledgers {
		v.ledgers[c] = l.Clone()
	}
	return v
}

// current returns the counts, up to date. They may be shared.
func (e *Engine) current() *view {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.final != nil {
		return e.final
	}
	now := e.clock()
	e.tick(now, false)
	return e.view(now)
}

// Report brings the counts up to date and computes every monitor's result.
func (e *Engine) Report() *Report {
	e.reporting.Lock()
	defer e.reporting.Unlock()
	v := e.current()
	needsSpans := e.needSpans(v)
	r := &Report{Time: time.Unix(0, int64(v.now)), Started: e.started, Results: e.results(v, needsSpans), Dropped: e.dropped()}
	for i := range r.Results {
		result := &r.Results[i]
		if v.untraced > 0 {
			e.totals.carryOn(result, needsSpans[e.monitors[result.Monitor]])
		}
		result.Warnings = append(result.Warnings, e.rules.Warnings(e.monitors[result.Monitor])...)
		if review := e.cfg.Reviews[result.Monitor]; review != nil {
			review(result)
		}
	}
	if e.learner != nil {
		r.Learner = new(e.learner.Status())
		r.Dropped[DropLearner] += r.Learner.Shed
		if r.Learner.Errors > 0 {
			r.Warnings = append(r.Warnings, "learning failed: "+r.Learner.LastError)
		}
	}
	for why, n := range r.Dropped {
		if n > 0 && advice[why] != "" {
			r.Warnings = append(r.Warnings, fmt.Sprintf("dropped %d (%s): %s", n, Reason(why), advice[why]))
		}
	}
	return r
}

// needSpans tells which monitors sampling would bias. The middleware sees unsampled
// requests, but without the symbols that only spans give. A monitor that names
// such symbols therefore counts the sampled requests alone, which are a fair
// sample. In a keyed sequence the two kinds mix, and its trials are in doubt.
func (e *Engine) needSpans(v *view) []bool {
	sampling := v.untraced > 0 && e.sampling()
	needsSpans := make([]bool, len(e.cfg.Monitors))
	for m := range needsSpans {
		needsSpans[m] = sampling && !e.rules.Unaided(e.program.Named(m))
	}
	return needsSpans
}

// sampling reports whether this engine gets the spans of some requests only.
func (e *Engine) sampling() bool {
	return e.wasSampling.Load() || e.sawSpan() && (e.sawUnsampled.Load() || e.sawOutside.Load())
}

func (e *Engine) results(v *view, needsSpans []bool) []markov.Result {
	both := v.ledgers[traced].Clone()
	both.Add(v.ledgers[untraced])
	// The untraced ledger has whole sequences, or with keys nothing but doubts.
	usual, needy := both, v.ledgers[traced]
	warning := "it names symbols that only spans have given so far, so it counts sampled requests alone"
	mixed := e.keyed && !e.cfg.Key.Trace
	if mixed {
		usual, needy = needy, usual
		warning = "it names symbols that only spans have given so far, and unsampled requests leave holes in its sequences: record all spans, or use Emit"
	}
	results := usual.Results(v.now)
	if !slices.Contains(needsSpans, true) {
		return results
	}

	needs := func(r markov.Result) bool { return needsSpans[e.monitors[r.Monitor]] }
	others := needy.Results(v.now)
	for i, r := range others {
		// With keys, the doubts may have left the window.
		if !mixed || r.Lower != results[i].Lower || r.Upper != results[i].Upper {
			others[i].Warnings = append(others[i].Warnings, warning)
		}
	}
	results = append(slices.DeleteFunc(results, needs), slices.DeleteFunc(others, func(r markov.Result) bool { return !needs(r) })...)
	slices.SortStableFunc(results, func(a, b markov.Result) int { return e.monitors[a.Monitor] - e.monitors[b.Monitor] })
	return results
}
