package contrast

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/otelmon/otelmon-go/otelmon/internal/example"
	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

// Difference is something that tells the sequences in which a term's trials count against
// the goal, which are said to fail, from the others.
type Difference struct {
	Term string `json:"term"`
	// Feature is a symbol, an attribute as key=value, or span.name, failed.span or
	// failed.service with a name.
	Feature string `json:"feature"`
	Kind    Kind   `json:"kind"`
	// Same has other features that come in nearly the same sequences.
	Same []string `json:"same,omitempty"`
	// These is for the sequences with the feature, or for [Missing] those without it.
	These Rate `json:"these"`
	Rest  Rate `json:"rest"`
	// Source is a recent one of these that failed.
	example.Source
}

// Kind says how a feature relates to failing.
type Kind string

// The kinds.
const (
	// Present is a feature with which sequences fail more often.
	Present Kind = "present"
	// Symptom is a step or an error that hardly any but failing sequences have.
	Symptom Kind = "symptom"
	// Missing is a feature without which sequences fail more often.
	Missing Kind = "missing"
)

// Rate is how often some sequences fail, among those that were read for the contrast.
type Rate struct {
	Failed   int64   `json:"failed"`
	Of       int64   `json:"of"`
	Estimate float64 `json:"estimate"`
	// Lower and Upper are a 95% interval that holds at every look.
	Lower float64 `json:"lower"`
	Upper float64 `json:"upper"`
}

// Exit is a last step of sequences that went no further.
type Exit struct {
	Term  string `json:"term"`
	After string `json:"after"`
	// Count is how many of the latest Of failing sequences left after it.
	Count int64 `json:"count"`
	Of    int64 `json:"of"`
}

// String gives a line such as "provider=acme fails 31% [27, 35], the rest 0.4% [0.2, 0.7]".
func (d Difference) String() string {
	text := syntax.QuoteSymbol(d.Feature)
	if d.Kind == Missing {
		text = "without " + text + " it"
	}
	return fmt.Sprintf("%s fails %v, the rest %v", text, d.These, d.Rest)
}

// String gives percentages such as "31% [27, 35]", with the interval rounded outwards.
func (r Rate) String() string {
	decimals := 0
	if r.Estimate < 0.1 {
		decimals = 1
	}
	if width := 100 * (r.Upper - r.Lower); width > 0 && width < 5 {
		decimals = min(6, max(decimals, int(math.Ceil(math.Log10(3/width)))))
	}
	format := func(x float64, round func(float64) float64) string {
		return strconv.FormatFloat(round(x*math.Pow10(2+decimals))/math.Pow10(decimals), 'f', decimals, 64)
	}
	return fmt.Sprintf("%s%% [%s, %s]", format(r.Estimate, math.Round), format(r.Lower, math.Floor), format(r.Upper, math.Ceil))
}

// String gives a line such as "90 of the last 128 left after step=shipping".
func (e Exit) String() string {
	return fmt.Sprintf("%d of the last %d left after %s", e.Count, e.Of, syntax.QuoteSymbol(e.After))
}

// Clone returns a copy that shares nothing with list.
func Clone(list []Difference) []Difference {
	list = slices.Clone(list)
	for i := range list {
		list[i].Same = slices.Clone(list[i].Same)
	}
	return list
}
