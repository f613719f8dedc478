package suggest

import (
	"fmt"
	"math"

	"github.com/otelmon/otelmon-go/otelmon/internal/ask"
	"github.com/otelmon/otelmon-go/otelmon/internal/report"
)

// Evidence says what a suggestion measures, and what was found.
func (s *Suggestion) Evidence() string {
	r := &s.Result
	return fmt.Sprintf("%s: %s (%s to %s) in %d trials", s.About, s.figure(r.Estimate, math.Round), s.figure(r.Lower, math.Floor), s.figure(r.Upper, math.Ceil), s.trials())
}

func (s *Suggestion) trials() int64 {
	used := s.Result.Terms[0].Used
	return used.Successes + used.Failures
}

// figure writes a value in the suggestion's unit, rounded to three digits.
func (s *Suggestion) figure(x float64, round func(float64) float64) string {
	unit := ""
	if s.Kind == Latency {
		u := timeUnit(x)
		x, unit = x/u.length.Seconds(), u.name
	} else if s.Kind != Amount {
		x, unit = 100*x, "%"
	}
	if x > 0 {
		digit := math.Pow(10, max(-3, math.Floor(math.Log10(x))-2))
		x = round(tidy(x/digit)) * digit
	}
	return decimal(tidy(x)) + unit
}

// JSON is a suggestion as the page and the command write it.
type JSON struct {
	Kind      Kind    `json:"kind"`
	Name      string  `json:"name"`
	Expr      string  `json:"expr"`
	About     string  `json:"about"`
	Threshold float64 `json:"threshold"`
	report.IntervalJSON
	Trials int64 `json:"trials"`
	ask.Declaration
}

// JSON returns the suggestion for encoding, with the text that declares it.
func (s *Suggestion) JSON(d ask.Declaration) JSON {
	r := report.JSON(&s.Result)
	return JSON{s.Kind, s.Name, s.Expr, s.About, s.Threshold, r.IntervalJSON, s.trials(), d}
}
