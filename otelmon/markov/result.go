package markov

import (
	"fmt"
	"math"
	"time"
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
	// stream each trial counts as a sequence.
	SumSS, SumSN, SumNN int64
}

// TermResult holds the directly measured counts of one term. Under
// AssumeMarkov they are only for comparison, as the interval rests on the
// transitions.
type TermResult struct {
	Term  string // the canonical text, with $g filled in
	Group string // the value of $g, if the term has it

	// Counts has all trials since the start or in the window, restored ones too.
	Counts
	// Used has those behind the estimate and the interval. [Anytime] leaves out
	// the newest while too many of them are open.
	Used Counts
	// Total has the trials that this ledger has absorbed, whatever the window.
	// Only its Pending ever decreases.
	Total Counts
	// Doubted is how many settled trials may have ended the other way, because
	// their sequence lacked symbols: see [Tally.Doubt]. Like Total it is for
	// this ledger, whatever the window, and never decreases.
	Doubted int64
}

// Result is the state of a monitor, or of one group of a monitor with a bare $g.
type Result struct {
	Monitor, Expr string
	// Group is the value of a bare $g. Until there is one, the monitor has a
	// single result without a group and without evidence.
	Group      string
	Method     Method
	Confidence float64
	Window     time.Duration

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

	// Worst names the group that attains each min and max over $g, in the
	// order of the expression.
	Worst []string
	// MoreTrials is roughly by what factor the traffic must grow for an
	// undecided comparison to get a verdict, if the estimate stays where it is.
	// It is NaN if that is unknown, or there is nothing to decide.
	MoreTrials float64

	Terms []TermResult
	// Warnings says why the result may not mean what its author thinks.
	Warnings []string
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
	return text
}
