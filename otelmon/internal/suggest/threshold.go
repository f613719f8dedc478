package suggest

import (
	"math"
	"strconv"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/count"
)

// A threshold lies so far beyond the end of its interval, since tomorrow's traffic is not today's.
const (
	shareMargin  = 1.25
	amountMargin = 1.5
)

// leastSeconds is the tightest goal for a time. A busy host adds its delays however fast the work
// is, and a container that has used its CPU quota waits for the rest of a period of 100 ms.
const leastSeconds = 0.1

// A goal says which way a term should not move, and in what unit.
type goal int

const (
	highShare goal = iota
	lowShare
	fewSeconds
	smallAmount
)

// comparison returns a round threshold beyond a result's interval, and that as a comparison. There
// is none if the interval is too wide for a threshold that says anything.
func (g goal) comparison(r *count.Result) (text string, threshold float64, ok bool) {
	switch g {
	case highShare:
		if threshold = tidy(1 - roundShare(shareMargin*(1-r.Lower))); r.Lower < 0.5 {
			threshold = roundDown(r.Lower / shareMargin)
		}
		return ">= " + decimal(threshold), threshold, threshold > 0
	case lowShare:
		threshold = roundShare(shareMargin * r.Upper)
		return "<= " + decimal(threshold), threshold, threshold < 1
	case fewSeconds:
		text, threshold = roundTime(max(leastSeconds, amountMargin*r.Upper))
		return "<= " + text, threshold, threshold >= r.Upper
	default:
		threshold = roundUp(amountMargin * r.Upper)
		return "<= " + decimal(threshold), threshold, threshold > 0 && threshold < 1e15
	}
}

var roundSteps = []float64{1, 2, 3, 5, 10}

// roundUp returns the next of 1, 2, 3, 5, 10, 20 and so on.
func roundUp(x float64) float64 {
	decade := math.Pow(10, math.Floor(math.Log10(x)))
	for _, step := range roundSteps {
		if tidy(step*decade) >= x {
			return tidy(step * decade)
		}
	}
	return x
}

// roundShare is roundUp, with steps of 0.05 from 0.1 on.
func roundShare(p float64) float64 {
	if p > 0.1 {
		return math.Ceil(20*p) / 20
	}
	return roundUp(p)
}

// roundDown goes by steps of 0.05, and below that of 0.01.
func roundDown(p float64) float64 { return max(math.Floor(20*p)/20, min(0.04, math.Floor(100*p)/100)) }

type unit struct {
	name         string
	length, next time.Duration
}

// timeUnit returns the unit in which people would say a time.
func timeUnit(seconds float64) (u unit) {
	const day = 24 * time.Hour
	for _, u = range []unit{{"ms", time.Millisecond, time.Second}, {"s", time.Second, time.Minute}, {"m", time.Minute, time.Hour}, {"h", time.Hour, day}, {"d", day, 1000 * day}} {
		if seconds < u.next.Seconds() {
			break
		}
	}
	return u
}

// roundTime is roundUp in a unit of time.
func roundTime(seconds float64) (text string, rounded float64) {
	u := timeUnit(seconds)
	rounded = min(u.next.Seconds(), tidy(roundUp(seconds/u.length.Seconds())*u.length.Seconds()))
	u = timeUnit(rounded)
	return decimal(tidy(rounded/u.length.Seconds())) + u.name, rounded
}

// tidy removes the noise of binary fractions.
func tidy(x float64) float64 {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 12, 64), 64) // which has just been written
	return x
}

func decimal(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }
