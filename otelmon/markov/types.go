package markov

import (
	"github.com/otelmon/otelmon-go/otelmon/internal/contrast"
	"github.com/otelmon/otelmon-go/otelmon/internal/count"
	"github.com/otelmon/otelmon-go/otelmon/internal/example"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

// Spec declares a monitor. Only Expr is needed.
//
//	Name         string        // in results; by default the expression
//	Expr         string        // such as "P(grant | A) / P(grant | B) >= 0.8"
//	Method       Method        // by default Anytime
//	Confidence   float64       // by default 0.95
//	Window       time.Duration // count only the trials that opened in this last time
//	AllTime      bool          // count all trials, also under Config.Recent
//	AssumeMarkov bool          // derive the terms from the transitions between symbols
//	Prior        *Prior        // for Bayes and Credible
type Spec = count.Spec

// Prior says what [Bayes] and [Credible] believe before any trial. A weight counts like so
// many observed transitions.
//
//	Named   float64                       // of each symbol that an outcome names; by default 1
//	Other   float64                       // of anything else; by default 1
//	Weights map[string]map[string]float64 // of one transition, from and to a symbol, START or END
type Prior = count.Prior

// Method selects what an interval promises.
type Method = count.Method

// The methods.
const (
	// Anytime is right at every look.
	Anytime = count.Anytime
	// Hoeffding is right at one look fixed in advance.
	Hoeffding = count.Hoeffding
	// Bayes is the posterior mean with a Chebyshev interval.
	Bayes = count.Bayes
	// Credible is the interval between posterior quantiles.
	Credible = count.Credible
)

// Result is the state of a monitor, or of one group of a monitor with a bare $g. Its String
// method gives "0.71 [0.652, 0.774] violated". These are its main fields, and
// docs/expressions.md has all.
//
//	Monitor, Group         string
//	Estimate, Lower, Upper float64   // the estimate is NaN where there is none
//	Verdict                Verdict
//	Since                  time.Time // where the trials behind the interval begin
//	Waiting                string    // what an undecided comparison waits for
//	Worst                  []string  // the groups at which min and max are attained
//	Examples               []Example // recent trials that count against the goal
//	Differences            []Difference // while violated, what tells failing sequences from the rest
//	Exits                  []Exit    // while violated, where failing sequences left
//	Terms                  []TermResult
//	Warnings               []string  // why the expression may not mean what was meant
type Result = count.Result

// Example is a trial that counts against a goal. Only an observer's results have examples.
//
//	Time    time.Time // when it opened
//	Term    string
//	Symbols []string  // up to 32 around its end; Before and After count the rest
//	Source            // the request in which it ended, or the last sampled one
//	Earlier []Source  // other requests of a keyed sequence
type Example = example.Example

// Source says where to find a request. Any part may be empty.
//
//	TraceID    string // in hex
//	NotSampled bool   // no backend has the trace
//	URL        string // of the trace in the tracing UI
//	Place      string // a file and a line
type Source = example.Source

// Difference tells the sequences that fail a goal from the others. Its String method gives
// "provider=acme fails 31% [27, 35], the rest 0.4% [0.2, 0.7]".
//
//	Term, Feature string
//	Kind                   // "present", "symptom" or "missing"
//	Same          []string // features that come in nearly the same sequences
//	These, Rest   Rate     // each with Failed, Of, Estimate, Lower and Upper
//	Source                 // a recent one of these that failed
type Difference = contrast.Difference

// Exit says that Count of the latest Of failing sequences left After a symbol.
type Exit = contrast.Exit

// TermResult holds the trials of one term.
//
//	Term, Group string
//	Counts             // all trials, or those in the window
//	Used        Counts // those behind the interval
//	Total       Counts // those that this process has counted
type TermResult = count.TermResult

// Amounts describes an E or Q term in TermResult.Amounts. The term's successes are the trials
// with an amount up to Limit.
//
//	Func  string  // "E" or "Q", and empty for a P
//	Value float64 // the mean or quantile of the trials in Used
//	Limit float64 // the cap of an E, or the goal of a Q
//	Cut   float64 // the share of amounts that the cap has cut
//	Uncut float64 // the mean without the cap
type Amounts = count.Amounts

// Counts has the Successes and Failures of a term, the trials that are still Pending, and
// those that were Lost before their end was known.
type Counts = count.Counts

// Verdict says on which side of a comparison the whole interval lies.
type Verdict = count.Verdict

// The verdicts.
const (
	Violated  = count.Violated
	Undecided = count.Undecided
	Holds     = count.Holds
)

// Overflow is the group that pools the values for which there is no place.
const Overflow = symbol.Overflow

// Quote returns a key, a value or a word as it must be written in an
// expression. Use it to build expressions from text that you do not control.
func Quote(text string) string { return syntax.Quote(text) }
