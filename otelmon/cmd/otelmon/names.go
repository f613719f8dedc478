package main

import (
	"fmt"
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/internal/operations"
	"github.com/otelmon/otelmon-go/otelmon/internal/sightings"
	"github.com/otelmon/otelmon-go/pfsa"
)

// gateNames keeps ids out of a model whose symbols are span names that no rule
// asked for. It has the names counted as src is read. The function that it returns
// gives the corpus with one symbol for all those that may not be saved.
func gateNames(src *source) func(*pfsa.Corpus) *pfsa.Corpus {
	if !src.unasked {
		return func(c *pfsa.Corpus) *pfsa.Corpus { return c }
	}
	names, next := new(operations.SpanNames), src.reader.Traces
	src.reader.Traces = func(t *operations.Trace) error {
		if names.Add(t); next == nil {
			return nil
		}
		return next(t)
	}
	return func(all *pfsa.Corpus) *pfsa.Corpus {
		if !slices.ContainsFunc(all.Alphabet(), names.Passed) {
			src.con.warn(fmt.Sprintf("no span name comes in %d traces, so all are learned as %s; to keep them, add --symbol name", sightings.Enough, operations.Unnamed))
		}
		kept := pfsa.NewCorpus(all.Stream())
		var symbols, sequence []pfsa.Symbol
		for _, text := range all.Alphabet() {
			symbols = append(symbols, kept.Intern(either(names.Passed(text), text, operations.Unnamed)))
		}
		for i := range all.Sequences() {
			sequence = sequence[:0]
			for _, s := range all.Sequence(i) {
				sequence = append(sequence, symbols[s])
			}
			kept.AddSymbols(sequence)
		}
		return kept
	}
}
