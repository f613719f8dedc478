package markov

import (
	"github.com/otelmon/otelmon-go/otelmon/internal/contrast"
	"github.com/otelmon/otelmon-go/otelmon/internal/count"
	"github.com/otelmon/otelmon-go/otelmon/internal/example"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

// Spec says what a [Monitor] is to measure. Only Expr is needed.
//
//	Name         string        // in results; by default the expression
//	Expr         string        // such as "P(grant | A) / P(grant | B) >= 0.8"
//	Method       Method        // by default Anytime
//	Confidence   float64       // by default 0.95
//	Window       time.Duration // count only the trials that opened in this last time
//	AllTime      bool          // count all trials, also under Config.Recent
//	AssumeMarkov bool          // derive the terms from the transitions between symbols
//	Objective    bool          // only marks the results, as an observer's Objective does
//	Prior        *Prior        // for Bayes and Credible
type Spec = count.Spec

// Prior says what [Bayes] and [Credible] believe before any trial. A weight counts like so
// many observed transitions.
//
//	Named   float64                       // of each symbol that an outcome names; by default 1
//	Other   float64                       // of anything else; by default 1
//	Weights map[string]map[string]float64 // of one transition, from and to a symbol, START or END
type Prior = count.Prior

// Method selects what an interval promises. Keep the default, [Anytime], unless you will look
// at the result only once.
type Method = count.Method

// The methods.
const (
	// Anytime gives intervals that you may look at as often as you like, and act on at once.
	Anytime = count.Anytime
	// Hoeffding gives an interval for one look, after an amount of data chosen in advance.
	Hoeffding = count.Hoeffding
	// Bayes starts from a [Prior], and gives the posterior mean with a cautious interval
	// around it, by Chebyshev's inequality. It is for one look.
	Bayes = count.Bayes
	// Credible starts from a [Prior], and gives the range that has most of the posterior
	// probability. It is narrower than Bayes, and for one look.
	Credible = count.Credible
)

// Result is what has been found for an expression, or for one group if it has key=$g outside
// min and max. Its String method gives "0.71 [0.652, 0.774] violated". These are its main fields, and
// docs/expressions.md has all.
//
//	Monitor, Group         string
//	Sentence               string    // what is measured and what was found, in plain words
//	Estimate, Lower, Upper float64   // the estimate is NaN where there is none
//	Verdict                Verdict
//	Since                  time.Time // where the trials behind the interval begin
//	Waiting                string    // what an undecided comparison waits for
//	Worst                  []string  // the groups at which min and max are attained
//	Examples               []Example // recent trials that count against the goal
//	Differences            []Difference // while violated, what tells failing sequences from the rest
//	Exits                  []Exit    // while violated, where failing sequences left
//	Terms                  []TermResult
//	Warnings               []string  // signs of a mistake in the expression, with any correction
type Result = count.Result

// Example is one case that counts against a goal, such as a request that failed.
// Only an observer's results have examples.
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

// Exit says where sequences drop out of a funnel: Count of the latest Of that failed went no
// further than the symbol After.
type Exit = contrast.Exit

// TermResult has the counts behind one P, E or Q of an expression. A trial is one case: it
// opens when the condition comes, and ends as a success or a failure.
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

// Verdict says whether the comparison in an expression is true. Its String method gives
// "holds", "violated" or "undecided".
type Verdict = count.Verdict

// The verdicts.
const (
	// Violated says that the comparison is false for every value in the interval.
	Violated = count.Violated
	// Undecided says that the data do not tell yet, and Result.Waiting why. It is also the
	// verdict of an expression that compares nothing.
	Undecided = count.Undecided
	// Holds says that the comparison is true for every value in the interval.
	Holds = count.Holds
)

// Overflow is the value, and the group, that stands for all values past the limits of a [Config].
const Overflow = symbol.Overflow

// Quote returns a key, a value or a word as it must be written in an
// expression. Use it to build expressions from text that you do not control.
func Quote(text string) string { return syntax.Quote(text) }
