// Package markov monitors probabilities in sequences of symbols. An expression
// such as
//
//	P(decision=grant | group=A) / P(decision=grant | group=B) >= 0.8
//
// gets an estimate, an interval that by default is right at every look, and a
// verdict. The language is described in docs/expressions.md, and what the
// intervals promise in docs/intervals.md. The package needs no OpenTelemetry.
//
// Start with [Monitor], which takes symbols as text.
//
// The parts beneath it serve many sequences at once, at a few nanoseconds a
// symbol:
//
//   - [Compile] turns expressions into a [Program], whose [Alphabet] numbers
//     the symbols.
//   - A [Sequence] follows one request or visit, and writes changes to the
//     counts to a [Tally]. That is all the work on the request path.
//   - A [Ledger] absorbs tallies, and computes each [Result] when asked.
//   - A [State] carries a ledger's counts across a restart, or into a sum over
//     a fleet.
package markov
