// Package pfsa learns probabilistic finite-state automata from symbol data,
// and uses them to predict, score and compare.
//
// Fill a [Corpus] with long recordings of a stream, or with many sequences
// that have a start and an end. [Learn] turns it into an [Automaton] with the
// algorithm GenESeSS, and needs no tuning. A [Scorer] then tells how surprising
// each new symbol is.
//
// An Automaton is immutable and safe for concurrent use. A Corpus and a Scorer
// are not. The method, its limits and the file format are in docs/genesess.md.
package pfsa
