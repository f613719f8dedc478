package input

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"
)

// TimeFormats lists the values of Options.TimeFormat: the order of a date's
// parts, the unit of a number, or a spreadsheet's count of days.
var TimeFormats = []string{"ymd", "dmy", "mdy", "s", "ms", "us", "ns", "days"}

var timeUnits = map[string]time.Duration{
	"s": time.Second, "ms": time.Millisecond, "us": time.Microsecond, "ns": time.Nanosecond, "days": 24 * time.Hour,
}

// A number is taken for a Unix time if, in some unit, it lies from 1990 to 2100.
const (
	firstEpochSecond = 631152000
	lastEpochSecond  = 4102444800
)

// spreadsheetEpoch is 1970-01-01 as a spreadsheet's serial number.
const spreadsheetEpoch = 25569

// timeKind is a way of writing times. Times of different kinds cannot be
// compared, so a column may have only one.
type timeKind string

const (
	zonedDate   timeKind = "a date with a time zone"
	localDate   timeKind = "a date without a time zone"
	plainNumber timeKind = "a number that is no Unix time"
	givenUnit   timeKind = "a number"
)

var epochKinds = []struct {
	kind timeKind
	unit time.Duration
}{
	{"Unix seconds", time.Second},
	{"Unix milliseconds", time.Millisecond},
	{"Unix microseconds", time.Microsecond},
	{"Unix nanoseconds", time.Nanosecond},
}

var errTimeRange = errors.New("is outside the years 1678 to 2261")

// timeColumn reads the cells of one column as Unix nanoseconds or, for plain
// numbers, as values that only keep their order.
type timeColumn struct {
	format string
	unit   time.Duration // if format names one
	dates  dateReader

	kind      timeKind
	firstLine int
	first     string

	last     []byte // the previous cell, since neighbours often share a time
	lastTime moment
}

// moment is a time. While the order of day and month is unknown, at reads the
// day first, and adding swap reads the month first.
type moment struct{ at, swap int64 }

func newTimeColumn(format string) (*timeColumn, error) {
	if format != "" && !slices.Contains(TimeFormats, format) {
		return nil, fmt.Errorf("unknown --time-format %q; use one of %s", format, strings.Join(TimeFormats, ", "))
	}
	c := &timeColumn{format: format, unit: timeUnits[format]}
	if c.unit == 0 {
		c.dates.order, c.dates.given = format, format != ""
	}
	return c, nil
}

func (c *timeColumn) read(cell []byte, line int) (moment, error) {
	if len(cell) == 0 {
		return moment{}, errorAt(line, "the time is empty, so the row has no place in its sequence")
	}
	if bytes.Equal(cell, c.last) {
		return c.lastTime, nil
	}
	m, kind, err := c.parse(cell, line)
	if err != nil {
		return m, errorAt(line, "the time %s %v", excerpt(string(cell)), err)
	}
	if c.kind == "" {
		c.kind, c.firstLine, c.first = kind, line, string(cell)
	} else if kind != c.kind {
		return m, errorAt(line, "the time %s is %s, but %s on line %d is %s; write them all one way, or give numbers a unit with --time-format",
			excerpt(string(cell)), kind, excerpt(c.first), c.firstLine, c.kind)
	}
	c.last, c.lastTime = append(c.last[:0], cell...), m
	return m, nil
}

func (c *timeColumn) parse(cell []byte, line int) (moment, timeKind, error) {
	if !c.dates.given && isNumber(cell) {
		at, kind, err := c.number(cell)
		return moment{at: at}, kind, err
	}
	if c.unit != 0 {
		return moment{}, "", fmt.Errorf("is not a number, which --time-format %s needs", c.format)
	}
	return c.dates.read(cell, line)
}

// isNumber tells numbers, such as -1.5e9 and 12,5, from dates.
func isNumber(cell []byte) bool {
	points := 0
	for i, c := range cell {
		switch {
		case isDigit(c):
		case c == '.' || c == ',':
			points++
		case (c == 'e' || c == 'E') && i > 0:
		case (c == '-' || c == '+') && (i == 0 || cell[i-1]|0x20 == 'e'):
		default:
			return false
		}
	}
	return points <= 1
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func (c *timeColumn) number(cell []byte) (int64, timeKind, error) {
	text := string(cell)
	whole, err := strconv.ParseInt(text, 10, 64)
	isWhole, value := err == nil, float64(whole)
	if !isWhole {
		if before, after, ok := strings.Cut(text, ","); ok {
			if len(before) <= 3 && len(after) == 3 {
				return 0, "", errors.New("could have a decimal comma or a thousands separator; write it with a point or without the comma")
			}
			text = before + "." + after
		}
		if value, err = strconv.ParseFloat(text, 64); err != nil || len(text) > 40 {
			return 0, "", errors.New("is neither a number nor a date")
		}
	}
	kind, unit := c.unitOf(value)
	if unit == 0 {
		if math.Abs(value) >= 1<<53 {
			return 0, "", errors.New("has no known unit; give one with --time-format")
		}
		return rank(value), kind, nil
	}
	if math.Abs(value)*float64(unit) >= math.MaxInt64 {
		return 0, "", errTimeRange
	}
	at := whole * int64(unit)
	if !isWhole {
		if kind != givenUnit && rounded(text) {
			return 0, "", errors.New("has lost its last digits, as spreadsheets round long numbers; export the column as text")
		}
		at = scale(strings.Clone(text), value, unit)
	}
	if c.format == "days" {
		at -= spreadsheetEpoch * int64(unit)
	}
	return at, kind, nil
}

func (c *timeColumn) unitOf(value float64) (timeKind, time.Duration) {
	if c.unit != 0 {
		return givenUnit, c.unit
	}
	if c.kind != plainNumber {
		for _, e := range epochKinds {
			if seconds := value * e.unit.Seconds(); firstEpochSecond <= seconds && seconds < lastEpochSecond {
				return e.kind, e.unit
			}
		}
	}
	return plainNumber, 0
}

// rounded reports whether a Unix time is written like 1.66127E+18: with the six
// digits that a spreadsheet keeps, which cannot tell one hour from the next.
func rounded(text string) bool {
	exponent := strings.IndexAny(text, "eE")
	return 0 <= exponent && exponent <= len("1.66127")
}

// scale returns a decimal number of units in nanoseconds. A float64 alone
// would blur a Unix time by hundreds of them.
func scale(text string, value float64, unit time.Duration) int64 {
	if before, after, ok := strings.Cut(text, "."); ok && value >= 0 && !strings.ContainsAny(after, "eE") {
		whole, _ := strconv.ParseInt(before, 10, 64) // an empty part is 0
		fraction, _ := strconv.ParseFloat("0."+after, 64)
		return whole*int64(unit) + int64(math.Round(fraction*float64(unit)))
	}
	exact, _, err := big.ParseFloat(text, 10, 128, big.AwayFromZero)
	if err != nil {
		return int64(value * float64(unit))
	}
	n, _ := exact.Mul(exact, big.NewFloat(float64(unit))).Int64()
	return n
}

// rank maps numbers to integers in the same order.
func rank(value float64) int64 {
	bits := int64(math.Float64bits(math.Abs(value)))
	if value < 0 {
		return -bits
	}
	return bits
}
