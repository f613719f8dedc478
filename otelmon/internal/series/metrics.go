package series

// Metric is an index into [Metrics].
type Metric int

// The metrics.
const (
	Estimate Metric = iota
	Lower
	Upper
	Threshold
	Verdict
	Warnings
	Span
	Silent
	Withheld
	Budget
	Objective
	Settled
	Born
	Running
	Trials
	Pending
	Doubted
	TrialSums
	Cut
	Uncut
	Started
	Info
	Groups
	Examples
	Dropped
	ConfigOK
	ModelStates
	ModelEntropyRate
	ModelGain
	ModelAge
	ModelSurprise
	ModelScored
	ModelAnomalies
	ModelDrift
	ModelSuspect
	metrics
)

// Kind is the instrument of a metric.
type Kind int

// The kinds. A Counter is cumulative and an integer.
const (
	FloatGauge Kind = iota
	IntGauge
	Counter
	// Traced is a Counter whose points have exemplars.
	Traced
)

// Description describes a metric.
type Description struct {
	Name string
	Kind Kind
	// Unit is empty or in braces where Prometheus must not add it to the name.
	Unit string
	Help string
}

// Scope is the name of the instrumentation scope.
const Scope = "github.com/otelmon/otelmon-go/otelmon"

// Metrics describes every metric.
var Metrics = [metrics]Description{
	Estimate:  {"otelmon.estimate", FloatGauge, "", "Estimate of a monitor's expression."},
	Lower:     {"otelmon.lower", FloatGauge, "", "Lower end of a monitor's interval."},
	Upper:     {"otelmon.upper", FloatGauge, "", "Upper end of a monitor's interval."},
	Threshold: {"otelmon.threshold", FloatGauge, "", "The number that a monitor's interval is compared with."},
	Verdict:   {"otelmon.verdict", IntGauge, "", "1 if a comparison holds, 0 if it is undecided, -1 if it is violated."},
	Warnings:  {"otelmon.warnings", IntGauge, "{warning}", "Reasons why a monitor may not mean what its author thinks."},
	Span:      {"otelmon.span", FloatGauge, "s", "Time since the first trial behind a monitor's interval."},
	Silent:    {"otelmon.silent", IntGauge, "", "1 while trials have stopped for far longer than they ever did, else 0."},
	Withheld:  {"otelmon.withheld", IntGauge, "", "1 while there is no verdict because traffic was not seen fairly, with the cause and the remedy."},
	Budget:    {"otelmon.budget", FloatGauge, "", "The share of bad trials that an objective allows."},
	Objective: {"otelmon.objective", IntGauge, "{trial}", "Good and bad trials of an objective in one run of a process."},
	Settled:   {"otelmon.settled", IntGauge, "{trial}", "Trials of a term in one run of a process, up to the oldest open one."},
	Born:      {"otelmon.born", FloatGauge, "", "A Unix time at which the counts of a run and life were zero."},
	Running:   {"otelmon.running", IntGauge, "", "1, and 0 in the final values after a shutdown."},
	Trials:    {"otelmon.trials", Counter, "{trial}", "Trials of a term in this process, by outcome."},
	Pending:   {"otelmon.pending", IntGauge, "{trial}", "Open trials of a term, with the requests in flight."},
	Doubted:   {"otelmon.doubted", Counter, "{trial}", "Settled trials of a term that may have had the other outcome."},
	TrialSums: {"otelmon.trial_sums", Counter, "", "Sums over sequences of s*s, s*n and n*n, for s successes in n trials of a term."},
	Cut:       {"otelmon.cut", FloatGauge, "", "Share of the amounts behind a mean that its cap has cut."},
	Uncut:     {"otelmon.uncut", FloatGauge, "", "What a mean is without its cap."},
	Started:   {"otelmon.started", FloatGauge, "", "A Unix time at which a monitor's counters were zero. It changes when they restart."},
	Info:      {"otelmon.info", IntGauge, "", "1, with what a monitor measures and its goal in words, and the unit of its numbers."},
	Groups:    {"otelmon.groups", IntGauge, "{group}", "Values of $g that a term has seen."},
	Examples:  {"otelmon.examples", Traced, "{trace}", "Traces of trials against the goal that have been given as exemplars."},
	Dropped:   {"otelmon.dropped", Counter, "{item}", "What was left out, by reason."},
	ConfigOK:  {"otelmon.config.ok", IntGauge, "", "1 while the configuration file as it is now is in force, 0 while its last good version is."},

	ModelStates:      {"otelmon.model.states", IntGauge, "{state}", "States of the learned automaton."},
	ModelEntropyRate: {"otelmon.model.entropy_rate", FloatGauge, "{bit}", "Entropy rate of the learned automaton, in bits a step."},
	ModelGain:        {"otelmon.model.gain", FloatGauge, "{bit}", "Bits a step that the automaton saves over a first-order chain."},
	ModelAge:         {"otelmon.model.age", FloatGauge, "s", "Time since the automaton was learned."},
	ModelSurprise:    {"otelmon.model.surprise", FloatGauge, "{bit}", "Mean surprise of recent traffic, in bits a step."},
	ModelScored:      {"otelmon.model.scored", Counter, "{sequence}", "Sequences that got a surprise score."},
	ModelAnomalies:   {"otelmon.model.anomalies", Counter, "{sequence}", "Sequences that were called anomalous."},
	ModelDrift:       {"otelmon.model.drift", IntGauge, "", "1 while traffic differs from the reference, else 0."},
	ModelSuspect:     {"otelmon.model.suspect", IntGauge, "", "While there is drift, the rank of an operation that changed; 1 is the likeliest cause."},
}
