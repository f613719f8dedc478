package contrast

import (
	"slices"
	"strconv"
	"strings"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// role is what a feature can be to an outcome. Features are chosen in this order, so that what
// a failure leads to, such as a retry, never hides what it comes from.
type role int

const (
	circumstance role = iota // such as a version: a sequence has one or a few
	step                     // something that a sequence does
	symptom                  // a step that all but implies failure
	absence
	restatement
)

// A feature implies failure if nearly all with it fail, and covers the failures if most have it.
const nearlyAll, most = 0.95, 0.9

// outcome is what a term's outcome names.
type outcome struct {
	symbols []symbol.Trait
	// ofErrors says that it asks whether there was an error.
	ofErrors bool
	wanted   bool // as in [Question]
}

func newOutcome(texts []string, wanted bool) outcome {
	o := outcome{wanted: wanted}
	for _, text := range texts {
		t := traitOf(text)
		o.symbols, o.ofErrors = append(o.symbols, t), o.ofErrors || isStatus(&t)
	}
	return o
}

// isStatus reports whether a trait says how a call went.
func isStatus(t *symbol.Trait) bool {
	return t.Value == "ok" || t.Value == "error" || t.Key == "status" || t.Key == "error.type" || t.Key == "exception.type" || strings.HasSuffix(t.Key, "status_code")
}

// roleOf judges a feature whose sequences fail more often than the rest, or else less
// often. several says that sequences have several values of its key.
func (o *outcome) roleOf(t *symbol.Trait, with, rest counts, several bool) role {
	ownKey := slices.ContainsFunc(o.symbols, func(s symbol.Trait) bool { return s.Key == t.Key })
	status := o.ofErrors && isStatus(t)
	implies, covers := with.rate() >= nearlyAll, float64(with.failed) >= most*float64(with.failed+rest.failed)
	_, notNumber := strconv.Atoi(t.Value)
	switch {
	case slices.Contains(o.symbols, *t):
		return restatement
	case with.rate() < rest.rate() && (ownKey || status):
		return restatement
	case with.rate() < rest.rate() && o.wanted && comesOnlyWithOutcome(with, rest):
		return restatement
	case with.rate() < rest.rate():
		return absence
	case implies && ownKey && !several: // another value of the outcome's variable
		return restatement
	case implies && covers && status && (notNumber == nil || t.Value == "error"): // a bare code adds nothing
		return restatement
	case t.Key == symbol.FailedSpan || t.Key == symbol.FailedService:
	case !status && !ownKey && t.Key != "" && t.Key != symbol.SpanName:
		return circumstance
	}
	if implies {
		return symptom
	}
	return step
}

// comesOnlyWithOutcome reports whether no sequence with a feature fails, or hardly any while
// most of the rest do, or all of the rest do. Such are the route, spans and peers of a funnel's last step.
func comesOnlyWithOutcome(with, rest counts) bool {
	return with.failed == 0 || rest.failed == rest.n || with.rate() <= 1-nearlyAll && rest.rate() > 0.5
}
