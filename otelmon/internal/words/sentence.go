package words

import (
	"math"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

// Finding is what a monitor has found, for one group if it has a bare $g.
type Finding struct {
	Group string
	Pool  bool

	// Estimate is NaN where there is none.
	Estimate, Lower, Upper float64
	// Unbounded says that the interval is the whole range.
	Unbounded  bool
	Confidence float64
	// Posterior says that the confidence is a probability under a prior.
	Posterior    bool
	AssumeMarkov bool
	// Verdict is "holds", "violated" or "undecided".
	Verdict string

	// Empty says that no trial has ended. Cases is how many are behind the interval, or 0 if
	// no one number tells.
	Empty bool
	Cases int64
	// Window is that of the trials. Without one, Changed is where they begin, if that is at a change.
	Window  time.Duration
	Changed time.Time

	Withheld, Silent bool
	// Misspelt is the slip for which a goal is undecided, or empty.
	Misspelt string
	// Worst has the group that attains each min and max.
	Worst []string
	// Cut is the share of the amounts that a cap has cut.
	Cut float64
}

// endless is the lower end of a quantile that is infinite.
const endless = 1 << 50

// Sentence says what the monitor measures and what it found. It is safe for concurrent use.
func (d *Description) Sentence(f *Finding) string {
	var room [512]byte
	var values []string
	if f.Group != "" {
		values = syntax.GroupValues(d.keys, f.Group)
	}
	b := d.appendSubject(room[:0], func(b []byte, i int) []byte {
		if values == nil {
			return append(append(b, "a given "...), syntax.Quote(d.keys[i])...)
		}
		return appendSymbol(b, d.keys[i], values[i])
	})
	b = d.appendFinding(b, f)
	if d.Goal != "" {
		b = append(append(b, ", so the goal of "...), d.Goal...)
		if f.Verdict != "holds" {
			b = append(b, " is"...)
		}
		b = append(append(b, ' '), f.Verdict...)
	}
	return string(append(d.appendRemarks(b, f), '.'))
}

func appendSymbol(b []byte, key, value string) []byte {
	return append(append(append(b, syntax.Quote(key)...), '='), syntax.Quote(value)...)
}

func (d *Description) appendFinding(b []byte, f *Finding) []byte {
	estimated := !math.IsNaN(f.Estimate) && !math.IsInf(f.Estimate, 0)
	switch {
	case f.Withheld:
		return append(b, " cannot be told from what was seen (a warning says why)"...)
	case f.Silent && f.Unbounded:
		return append(b, " is not known now, as cases have stopped coming"...)
	case f.Empty:
		return appendSpan(append(b, " is not known, as no case has been counted"...), f)
	case !estimated && f.Unbounded:
		return append(b, " is not known yet"...)
	case math.IsInf(f.Lower, 1) || f.Lower == endless:
		return appendBasis(append(b, " is infinite ("...), f)
	case !estimated:
		return appendBasis(append(d.appendInterval(append(b, " is "...), f), " ("...), f)
	}
	detail := d.detail(f)
	if d.Unit == Percent && f.Estimate < 1 {
		detail = min(detail, 1-f.Estimate) // so that it does not become 100%
	}
	b = d.Unit.appendRounded(append(b, " is about "...), f.Estimate, detail, math.Round, true)
	if f.Unbounded {
		return append(appendSpan(b, f), " (but could be anything)"...)
	}
	return appendBasis(append(d.appendInterval(append(b, " ("...), f), ' '), f)
}

// detail is the least difference that the figures must show: a part of the interval's width,
// and its distance from a threshold that lies outside.
func (d *Description) detail(f *Finding) float64 {
	detail := (f.Upper - f.Lower) / 4
	if gap := max(f.Lower-d.threshold, d.threshold-f.Upper); d.Goal != "" && gap > 1e-12*math.Abs(d.threshold) {
		detail = min(detail, gap/2)
	}
	return detail
}

func (d *Description) appendInterval(b []byte, f *Finding) []byte {
	u, detail := d.Unit, d.detail(f)
	lower := f.Lower
	if lower > 0 && lower < detail/100 && !math.IsInf(detail, 1) {
		lower = 0
	}
	switch {
	case math.IsInf(f.Upper, 1):
		return u.appendRounded(append(b, "at least "...), lower, detail, down, true)
	case math.IsInf(lower, -1):
		return u.appendRounded(append(b, "at most "...), f.Upper, detail, up, true)
	}
	b = u.appendRounded(append(b, "between "...), lower, detail, down, u != Points)
	return u.appendRounded(append(b, " and "...), f.Upper, detail, up, u != Points || math.IsNaN(f.Estimate))
}

// appendBasis says how sure the interval is and what it rests on, and closes the bracket.
func appendBasis(b []byte, f *Finding) []byte {
	if b = appendNumber(append(b, "with "...), 100*f.Confidence); f.Posterior {
		b = append(b, "% probability,"...)
	} else {
		b = append(b, "% confidence,"...)
	}
	switch {
	case f.Cases == 1:
		b = append(b, " from 1 case"...)
	case f.Cases > 1:
		b = append(appendNumber(append(b, " from "...), float64(f.Cases)), " cases"...)
	default:
		b = append(b, " from the cases"...)
	}
	if b = appendSpan(b, f); f.AssumeMarkov {
		b = append(b, ", if each step depends only on the one before"...)
	}
	return append(b, ')')
}

func appendSpan(b []byte, f *Finding) []byte {
	switch {
	case f.Window > 0:
		return append(append(b, ' '), InTheLast(f.Window)...)
	case !f.Changed.IsZero():
		return append(f.Changed.UTC().AppendFormat(append(b, " since the last change, near "...), time.DateTime), " UTC"...)
	}
	return append(b, " so far"...)
}

// InTheLast words a window.
func InTheLast(window time.Duration) string {
	switch window {
	case time.Hour:
		return "in the last hour"
	case time.Minute:
		return "in the last minute"
	}
	return "in the last " + Seconds.exact(syntax.Seconds(window))
}

func (d *Description) appendRemarks(b []byte, f *Finding) []byte {
	if f.Misspelt != "" {
		b = append(append(b, ": "...), f.Misspelt...)
	}
	for i := 0; i < len(f.Worst) && len(f.Worst) == len(d.extremes); i++ {
		e, joint := d.extremes[i], "; the "
		if i > 0 {
			joint = ", and the "
		}
		b = append(append(append(b, joint...), e.superlative...), " estimate is for "...)
		if len(e.keys) == 1 {
			b = appendSymbol(b, e.keys[0], f.Worst[i])
		} else {
			b = append(b, f.Worst[i]...) // its parts are quoted
		}
	}
	if f.Cut > 0 && !f.Withheld {
		b = Percent.appendRounded(append(b, "; the cap cut "...), f.Cut, 1-f.Cut, math.Round, true)
		b = append(b, " of the amounts"...)
	}
	if f.Pool {
		b = append(b, "; this group pools many values, of which some may be worse"...)
	}
	if f.Silent && !f.Unbounded {
		b = append(b, "; cases have stopped coming"...)
	}
	return b
}
