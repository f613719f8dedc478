package words

import (
	"math"
	"strconv"
)

// Unit says how a monitor's numbers are written.
type Unit string

// The units. The values of Percent and Points are shares, and differences of shares.
const (
	Plain   Unit = ""
	Percent Unit = "percent"
	Points  Unit = "points"
	Seconds Unit = "seconds"
)

// exactDigits is how many digits of a number are more than noise.
const exactDigits = 12

// scale is a way to write numbers: in so many of a size.
type scale struct {
	size   float64
	suffix string
	// from is the least number that is written so.
	from float64
}

var timeScales = []scale{{86400, " days", 2 * 86400}, {3600, " h", 7200}, {60, " min", 120}, {1, " s", 1}, {1e-3, " ms", 1e-3}, {1e-6, " µs", 1e-6}, {1e-9, " ns", 0}}

func (u Unit) scale(x float64) scale {
	switch u {
	case Percent:
		return scale{size: 0.01, suffix: "%"}
	case Points:
		return scale{size: 0.01, suffix: " percentage points"}
	case Seconds:
		for _, s := range timeScales {
			if x != 0 && math.Abs(x) >= s.from {
				return s
			}
		}
		return scale{size: 1, suffix: " s"}
	}
	return scale{size: 1}
}

// exact writes a number that the user gave.
func (u Unit) exact(x float64) string {
	s := u.scale(x)
	if u == Seconds && math.Abs(x) >= 60 {
		for _, s = range timeScales {
			if s.size == 1 || math.Mod(x, s.size) == 0 && (s.size < 86400 || math.Abs(x) > 86400) {
				break
			}
		}
	}
	text := string(appendNumber(nil, x/s.size))
	if u == Points && (text == "1" || text == "-1") {
		return text + " percentage point"
	}
	return text + s.suffix
}

// appendNumber appends x without noise, and with its thousands apart.
func appendNumber(b []byte, x float64) []byte {
	start := len(b)
	if size := math.Abs(x); size < 1e-4 && size >= 1e-9 {
		x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', exactDigits, 64), 64) // it is a number
		return strconv.AppendFloat(b, x, 'f', -1, 64)
	} else if b = strconv.AppendFloat(b, x+0, 'g', exactDigits, 64); size < 1000 || size >= 1e11 {
		return b
	}
	end := start + 1 // past any sign
	for end < len(b) && b[end] != '.' {
		end++
	}
	for at := end - 3; at > start && b[at-1] != '-'; at -= 3 {
		b = append(b, 0)
		copy(b[at+1:], b[at:])
		b[at] = ','
	}
	return b
}

// appendRounded appends x to two digits, or to as many more as show a difference of detail.
// round takes a number of the last digit's steps to a whole one.
func (u Unit) appendRounded(b []byte, x, detail float64, round func(float64) float64, suffix bool) []byte {
	s := u.scale(x)
	if x != 0 {
		size := math.Abs(x) / s.size
		step := min(size/10, max(detail/s.size, size*1e-10))
		step = math.Pow10(int(math.Floor(math.Log10(step) + 1e-9)))
		if x /= s.size; step > 0 {
			x = round(x/step) * step
		}
	}
	if b = appendNumber(b, x); suffix {
		b = append(b, s.suffix...)
	}
	return b
}

// down and up round outwards, but for what a division may have added.
func down(x float64) float64 { return math.Floor(x + math.Abs(x)*1e-14) }
func up(x float64) float64   { return -down(-x) }
