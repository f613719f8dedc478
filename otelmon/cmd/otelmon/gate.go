package main

import (
	"errors"
	"fmt"

	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// errNothingToHold refuses a gate that would pass whatever the data.
var errNothingToHold = errors.New("--require-holds needs a monitor that compares, as in -e 'P(status=error | route=$g) <= 0.01'")

// mayCompare is true of a monitor that does not parse too, which has a better error to come.
func mayCompare(spec markov.Spec) bool {
	parsed, err := syntax.Parse(spec.Expr)
	return err != nil || parsed.Op != ""
}

// requireHolds says which results are undecided, and returns errUndecided if any is. One
// that may hold only through a slip counts as undecided, as it does on the page.
func requireHolds(con *console, results []markov.Result) error {
	const most = 10
	n := 0
	for i := range results {
		r := &results[i]
		why := r.Waiting
		switch {
		case !r.Compares || r.Verdict == markov.Violated || r.Verdict == markov.Holds && r.Misspelt == "":
			continue
		case r.Verdict == markov.Holds:
			why = "it holds as written, but " + r.Misspelt
		case r.Pool && r.Withheld == "":
			why = "this is a pool of many values, which never holds; keep its traffic out, or name the groups in place of $g"
		}
		if n++; n <= most {
			con.say("undecided: ", printable(title(r)+": "+why))
		}
	}
	if n > most {
		con.say("undecided: ", fmt.Sprint(n-most, " more"))
	}
	if n > 0 {
		return errUndecided
	}
	return nil
}
