package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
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

// requireHolds says which results are undecided, and returns errUndecided if any is.
func requireHolds(con *console, results []markov.Result) error {
	const most = 10
	n := 0
	for i := range results {
		r := &results[i]
		why := r.Waiting
		switch {
		case !r.Compares || r.Verdict != markov.Undecided:
			continue
		case r.Pool && r.Withheld == "" && slices.Contains(strings.Fields(r.Group), rules.UnknownRoute):
			why = "these requests have no http.route, and so are a pool, which never holds. If they matched a route, set that attribute on their spans " +
				"(docs/recordings.md). If they matched none, keep them out of the test, or name the groups in place of $g"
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
