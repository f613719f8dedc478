package count

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/contrast"
	"github.com/otelmon/otelmon-go/otelmon/internal/example"
)

// Verdict says on which side of a comparison the whole interval lies.
type Verdict int

// The verdicts.
const (
	Violated  Verdict = -1
	Undecided Verdict = 0
	Holds     Verdict = 1
)

func (v Verdict) String() string {
	switch v {
	case Violated:
		return "violated"
	case Holds:
		return "holds"
	}
	return "undecided"
}

func decide(op string, lower, upper, threshold float64) Verdict {
	if op == "<" || op == "<=" {
		lower, upper, threshold = -upper, -lower, -threshold
	}
	strict := op == "<" || op == ">"
	switch {
	case lower > threshold || lower == threshold && !strict:
		return Holds
	case upper < threshold || upper == threshold && strict:
		return Violated
	}
	return Undecided
}

// Counts describes the trials of a term.
type Counts struct {
	Successes, Failures int64
	// Pending counts open trials and requests in flight. Lost counts trials
	// whose end will never be known, and requests that were shed.
	Pending, Lost int64
	// With s successes in n settled trials of a sequence, these are the sums
	// over sequences of s·s, s·n and n·n, which give the design effect. On a
	// stream each trial counts as a sequence. For a part of the time they are estimates.
	SumSS, SumSN, SumNN int64
}

// TermResult holds the directly measured counts of one term. Under
// AssumeMarkov they are only for comparison, as the interval rests on the
// transitions.
type TermResult struct {
	Term  string // the canonical text, with $g filled in
	Group string // the value of $g, if the term has it

	// Counts has all trials, or those in the window; restored ones too.
	Counts
	// Used has those behind the estimate and the interval: from Result.Since on, and
	// under [Anytime] without the newest while too many of those are open.
	Used Counts
	// Total has the trials that this process has counted, whatever the window. Only
	// its Pending ever decreases.
	Total Counts
	// Settled is Total without the trials that opened after the oldest open one, unless
	// that is overdue. So it trails a little, and its Pending is normally 0.
	Settled Counts
	// Doubted is how many settled trials may have ended the other way, because their
	// sequence lacked symbols. Like Total it is for this process, and never decreases.
	Doubted int64

	Amounts Amounts
}

// Result is the state of a monitor, or of one group of a monitor with a bare $g.
type Result struct {
	Monitor, Expr string
	// Group is the value of a bare $g. Until there is one, the monitor has a
	// single result without a group and without evidence.
	Group string
	// Pool says that the group stands for many values, as (overflow) does. It can be
	// violated, but never holds.
	Pool bool
	// Sequences says what one sequence is: "request", "key", "trace" or "stream".
	Sequences  string
	Method     Method
	Confidence float64

	// Sentence says in plain words what the monitor measures and what it found. It is for
	// people, and its wording may change.
	Sentence string
	// Measures and Goal are the parts of it that never change, as in "The share of requests
	// with this route that have status=error" and "at most 1%". Unit says what the numbers
	// are: "percent" for shares, "points" for their differences, "seconds", or "".
	Measures, Goal, Unit string

	// Recent says that the result is about the newest steady stretch. Otherwise it is
	// about the Window, or about all time if that is zero.
	Recent bool
	Window time.Duration
	// Since is where the trials behind the interval begin. It is zero without any.
	// It is later than First, where all counts begin, after a change or in a window.
	Since, First time.Time

	// Estimate, Lower and Upper are for the left side of a comparison with a
	// number, and else for left minus right. Estimate is NaN where there is
	// none: without trials, or while over a quarter of them are open or lost.
	// The bounds may be infinite.
	Estimate, Lower, Upper float64

	// If Compares is set, Verdict is that of the interval, Op and Threshold.
	Compares  bool
	Threshold float64
	Op        string
	Verdict   Verdict

	// Objective says that the monitor is a service level objective.
	Objective bool

	// Worst names the group that attains each min and max over $g, in the
	// order of the expression.
	Worst []string
	// Waiting says what an undecided comparison waits for.
	Waiting string
	// MoreTrials is roughly by what factor the traffic must grow for an
	// undecided comparison to get a verdict, if the estimate stays where it is.
	// It is NaN if that is unknown, or there is nothing to decide.
	MoreTrials float64
	// Silent says that trials have stopped for far longer than they ever did. A silent
	// result does not hold.
	Silent bool
	// Withheld gives the cause and the remedy, if there is no verdict because the
	// traffic was not seen fairly. The interval is then the whole range.
	Withheld string
	// Misspelt says why the result is undecided though its interval meets the goal: a symbol of
	// an outcome has never been seen, while one that is spelt nearly alike, or has it as its
	// value, is common; or a share is compared with a percentage.
	Misspelt string

	// Examples are a few recent trials that count against the goal, those whose traces were
	// sampled first.
	Examples []example.Example
	// While the result is violated, Differences says what tells the sequences with such trials
	// from the rest, the strongest first, and Exits where those that fell short left.
	Differences []contrast.Difference
	Exits       []contrast.Exit

	Terms []TermResult
	// Warnings says why the result may not mean what its author thinks.
	Warnings []string
}

// Clone returns a copy that shares nothing with r.
func (r Result) Clone() Result {
	r.Worst, r.Terms, r.Warnings = slices.Clone(r.Worst), slices.Clone(r.Terms), slices.Clone(r.Warnings)
	r.Examples, r.Differences, r.Exits = example.Clone(r.Examples), contrast.Clone(r.Differences), slices.Clone(r.Exits)
	return r
}

// String gives the estimate, the interval and any verdict, such as
// "0.71 [0.652, 0.774] violated".
func (r Result) String() string {
	text := "no estimate"
	if !math.IsNaN(r.Estimate) {
		text = fmt.Sprintf("%.3g", r.Estimate)
	}
	text += fmt.Sprintf(" [%.3g, %.3g]", r.Lower, r.Upper)
	if r.Compares {
		text += " " + r.Verdict.String()
	}
	if cut := r.Cut(); cut > 0 {
		text += fmt.Sprintf(" (the cap cut %.2g%%)", 100*cut)
	}
	return text
}
