package page

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/page/markup"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// maxSymbolRunes is how much of a symbol is shown. The JSON has all of it.
const maxSymbolRunes = 160

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

func either[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

// symbol returns text from traffic for display: in quotes, as an expression would
// have it, if it needs escapes or could be overlooked, and without its middle if long.
func symbol(text string) string {
	if runes := []rune(text); len(runes) > maxSymbolRunes {
		text = string(runes[:maxSymbolRunes*3/4]) + "…" + string(runes[len(runes)-maxSymbolRunes/4:])
	}
	if text == "" || markup.Visible(text) != text || strings.TrimSpace(text) != text {
		return strconv.Quote(text)
	}
	return text
}

// oneLine joins the lines of an expression or a name.
func oneLine(text string) string {
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, strings.TrimSpace(line))
	}
	return strings.TrimSpace(strings.Join(lines, " "))
}

// decimal writes x with the given number of decimals.
func decimal(x float64, decimals int) string {
	var text string
	switch {
	case math.IsNaN(x):
		return "–"
	case math.IsInf(x, 0):
		text = "∞"
	case math.Abs(x) >= 1e6:
		text = strconv.FormatFloat(math.Abs(x), 'g', 3, 64)
	default:
		text = strconv.FormatFloat(math.Abs(x), 'f', decimals, 64)
	}
	return either(x < 0 && strings.Trim(text, "0.") != "", "−", "") + text
}

// exact writes a number that the user gave.
func exact(x float64) string {
	return strings.Replace(strconv.FormatFloat(x, 'g', 10, 64), "-", either(x < 0, "−", "-"), 1)
}

// figures writes a result's numbers with enough decimals to tell its bounds from
// each other and from the threshold. Bounds are rounded outwards, so that what
// is shown is no narrower than what is known.
func figures(r *markov.Result) (estimate, lower, upper string) {
	scale := (r.Upper - r.Lower) / 5
	if r.Compares && r.Verdict != markov.Undecided {
		if lead := min(math.Abs(r.Lower-r.Threshold), math.Abs(r.Upper-r.Threshold)); lead > 1e-15*math.Abs(r.Threshold) { // a quantile can end right beside it
			scale = min(scale, lead)
		}
	}
	if !finite(scale) && math.Abs(r.Estimate) > 0 {
		scale = math.Abs(r.Estimate) / 10
	}
	decimals := 3
	if finite(scale) && scale > 0 {
		decimals = min(9, max(either(scale > 1, 1, 3), int(math.Ceil(-math.Log10(scale)))))
	}
	const noise = 1e-6 // of the last decimal
	unit := math.Pow10(decimals)
	return decimal(r.Estimate, decimals), decimal(math.Floor(r.Lower*unit+noise)/unit, decimals), decimal(math.Ceil(r.Upper*unit-noise)/unit, decimals)
}

// percent writes a probability, and never one that is neither as 0% or 100%.
func percent(p float64) string {
	switch {
	case math.IsNaN(p):
		return "–"
	case p <= 0:
		return "0%"
	case p >= 1-1e-12:
		return "100%"
	case p < 0.0001:
		return "<0.01%"
	case p > 0.999:
		return ">99.9%"
	case p < 0.001:
		return decimal(100*p, 2) + "%"
	case p < 0.0995 || p > 0.99:
		return decimal(100*p, 1) + "%"
	}
	return decimal(100*p, 0) + "%"
}

// whole writes a count with its thousands apart.
func whole[N int | int64](n N) string {
	text := strconv.FormatInt(int64(n), 10)
	for i := len(text) - 3; i > 0 && text[i-1] != '-'; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

// count writes a count and its noun, whose plural adds an s.
func count[N int | int64](n N, noun string) string {
	return whole(n) + " " + noun + either(n == 1, "", "s")
}

// span writes a duration roughly, in one unit.
func span(d time.Duration) string {
	switch {
	case d >= 48*time.Hour:
		return whole(int64(d.Round(24*time.Hour)/(24*time.Hour))) + " days"
	case d >= 2*time.Hour || d == time.Hour:
		return whole(int64(d.Round(time.Hour)/time.Hour)) + " h"
	case d >= 2*time.Minute || d == time.Minute:
		return whole(int64(d.Round(time.Minute)/time.Minute)) + " min"
	}
	return whole(int64(d.Round(time.Second)/time.Second)) + " s"
}

// wholeSpan writes whole seconds exactly, in the largest unit that divides them.
func wholeSpan(d time.Duration) string {
	switch {
	case d%(24*time.Hour) == 0 && d > 24*time.Hour:
		return whole(int64(d/(24*time.Hour))) + " days"
	case d%time.Hour == 0:
		return whole(int64(d/time.Hour)) + " h"
	case d%time.Minute == 0:
		return whole(int64(d/time.Minute)) + " min"
	}
	return whole(int64(d/time.Second)) + " s"
}

func ago(d time.Duration) string { return either(d < 2*time.Second, "just now", span(d)+" ago") }

func comparison(r *markov.Result) string {
	return strings.NewReplacer(">=", "≥", "<=", "≤").Replace(r.Op) + " " + exact(r.Threshold)
}

// moment writes a time of day, with its date unless that is today's.
func moment(t, now time.Time) string {
	t = t.UTC()
	return t.Format(either(t.Format(time.DateOnly) == now.UTC().Format(time.DateOnly), time.TimeOnly, time.DateTime)) + " UTC"
}
