// Package markov monitors probabilities in sequences of symbols. An expression
// such as
//
//	P(decision=grant | group=A) / P(decision=grant | group=B) >= 0.8
//
// gets an estimate, an interval that by default is right at every look, and a
// verdict. The language is described in docs/expressions.md, and what the
// intervals promise in docs/intervals.md. The package needs no OpenTelemetry.
//
// Make a [Monitor], and give it whole sequences with [Monitor.Observe]. For sequences
// that overlap in time, such as visits, use [Monitor.Begin].
package markov
