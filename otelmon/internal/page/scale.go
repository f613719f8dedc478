package page

import (
	"math"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// A scale is the range of an axis.
type scale struct{ low, high float64 }

func emptyScale() scale { return scale{math.Inf(1), math.Inf(-1)} }

func (s *scale) include(values ...float64) {
	for _, x := range values {
		if math.Abs(x) < 1e100 { // also finite
			s.low, s.high = min(s.low, x), max(s.high, x)
		}
	}
}

// padded returns s with a margin, and with some width if it has none.
func (s scale) padded() scale {
	switch {
	case s.low > s.high:
		s = scale{0, 1}
	case s.high-s.low <= 1e-9*max(1e-3, math.Abs(s.high)):
		s = scale{s.low - max(0.5, math.Abs(s.low)/2), s.high + max(0.5, math.Abs(s.low)/2)}
	}
	margin := (s.high - s.low) * 0.07
	return scale{s.low - margin, s.high + margin}
}

// withRoomFor widens s so that an interval with an infinite end shows as a long one.
func (s scale) withRoomFor(results ...markov.Result) scale {
	wider := s
	for i := range results {
		r, room := &results[i], (s.high-s.low)/2
		if math.IsInf(r.Upper, 1) {
			wider.include(r.Lower + room)
		}
		if math.IsInf(r.Lower, -1) {
			wider.include(r.Upper - room)
		}
	}
	return wider
}

// at returns where x lies, from 0 to 100. What is outside lies on the edge.
func (s scale) at(x float64) float64 { return max(0, min(100, 100*(x-s.low)/(s.high-s.low))) }

// bandScale shows the threshold, the last interval and the course of the estimate.
// Earlier intervals can be far wider, and are cut off where they would squeeze those.
func bandScale(r *markov.Result, band []Point) scale {
	core, all := emptyScale(), emptyScale()
	if r.Compares {
		core.include(r.Threshold)
	}
	core.include(r.Estimate, r.Lower, r.Upper)
	for i, p := range band {
		if all.include(p.Lower, p.Upper); i >= len(band)/10 {
			core.include(p.Estimate)
		}
	}
	if core.low >= core.high {
		all.include(core.low, core.high)
		return all.padded()
	}
	room := 1.25 * (core.high - core.low)
	core.include(max(all.low, core.low-room), min(all.high, core.high+room))
	return core.withRoomFor(*r).padded()
}

// ticks returns up to most round values in s, and the decimals that they need.
func (s scale) ticks(most float64) (values []float64, decimals int) {
	step := roundStep((s.high - s.low) / most)
	for i := range int(most) + 1 {
		if x := (math.Ceil(s.low/step) + float64(i)) * step; x <= s.high {
			values = append(values, x)
		}
	}
	return values, max(0, int(math.Ceil(-math.Log10(step)-1e-9)))
}

// roundStep returns the first of 1, 2 and 5 times a power of ten that is at least x.
func roundStep(x float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(x)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= x {
			return factor * power
		}
	}
	return 10 * power
}

// A tick is a label on a band's horizontal axis.
type tick struct {
	at    float64
	label string
}

// timeTicks counts back from the end of s, which is in nanoseconds.
func timeTicks(s scale) []tick {
	length := time.Duration(s.high - s.low)
	step := 24 * time.Hour * (length/(96*time.Hour) + 1)
	for _, seconds := range []time.Duration{1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1200, 1800, 3600, 7200, 10800, 21600, 43200} {
		if seconds*time.Second*11/2 >= length {
			step = seconds * time.Second
			break
		}
	}
	ticks := []tick{{s.high, "now"}}
	for ago := step; ago <= length; ago += step {
		ticks = append(ticks, tick{s.high - float64(ago), "−" + wholeSpan(ago)})
	}
	return ticks
}

// symbolTicks labels s, which counts symbols.
func symbolTicks(s scale) (ticks []tick) {
	values, _ := s.ticks(min(5, s.high-s.low))
	for _, x := range values {
		label := whole(int64(x))
		if s.high >= 2e6 && x > 0 {
			label = exact(x/1e6) + "M"
		} else if s.high >= 1e4 && x > 0 {
			label = exact(x/1e3) + "k"
		}
		ticks = append(ticks, tick{x, label})
	}
	return ticks
}
