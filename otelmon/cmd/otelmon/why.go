package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/otelmon/otelmon-go/otelmon/internal/example"
	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// The table explains so many violated results, each with so many examples. JSON has all.
const resultsExplained, examplesShown = 10, 3

// writeWhy writes what is different about the failures of violated results, and some examples.
func writeWhy(out io.Writer, results []markov.Result) {
	violated := slices.DeleteFunc(slices.Clone(results), func(r markov.Result) bool { return r.Verdict != markov.Violated || len(r.Examples) == 0 })
	line := func(label string, parts ...string) {
		parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
		fmt.Fprintf(out, "  %-8s %s\n", label, printable(strings.Join(parts, "  ")))
	}
	for _, r := range violated[:min(resultsExplained, len(violated))] {
		fmt.Fprintf(out, "\nViolated: %s\n", printable(title(&r)))
		for _, d := range r.Differences {
			line(either(d.Kind == "symptom", "symptom", "differs"), d.String(), either(len(r.Terms) > 1, "in "+d.Term, ""))
			if len(d.Same) > 0 {
				line("", "the same: "+symbolsText(d.Same))
			}
		}
		for _, e := range r.Exits {
			line("exit", e.String())
		}
		for _, e := range r.Examples[:min(examplesShown, len(r.Examples))] {
			line("example", e.Place, either(e.URL != "", e.URL, e.TraceID), amountText(e.Amount), exampleText(&e))
		}
	}
	if n := len(violated) - resultsExplained; n > 0 {
		fmt.Fprintf(out, "\n--json explains the other %d violated results.\n", n)
	}
}

func amountText(a *example.Amount) string {
	if a == nil {
		return ""
	}
	return "amount " + a.String()
}

// exampleText gives the few symbols of an example that lead to the end of its trial.
func exampleText(e *markov.Example) string {
	const most = 8
	to := min(len(e.Symbols), max(e.Ended, most))
	from := max(0, to-most)
	return either(e.Before+from > 0, "... ", "") + symbolsText(e.Symbols[from:to]) + either(e.After > 0 || to < len(e.Symbols), " ...", "")
}

func symbolsText(symbols []string) string {
	quoted := make([]string, len(symbols))
	for i, s := range symbols {
		quoted[i] = syntax.QuoteSymbol(s)
	}
	return strings.Join(quoted, " ")
}
