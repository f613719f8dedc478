package input

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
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
	format  string
	unit    time.Duration // if format names one
	dates   dateReader
	numbers numberReader

	kind      timeKind
	firstLine int
	first     string

	last     []byte // the previous cell, since neighbours often share a time
	lastTime int64

	joined     []byte
	clockWidth int // of a column of clocks without colons
}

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

// read returns the time that the cells of a row give together.
func (c *timeColumn) read(cells [][]byte, line int) (int64, error) {
	cell := cells[0]
	for _, part := range cells {
		if len(part) == 0 {
			return 0, errorAt(line, "the time is empty, so the row has no place in its sequence")
		}
	}
	if len(cells) > 1 {
		if cell = c.join(cells); cell == nil {
			return 0, errorAt(line, "the clock %q has not the %d digits of those above it; write it as 00:10:00, or keep its leading zeros", cells[1], c.clockWidth)
		}
	}
	if bytes.Equal(cell, c.last) {
		return c.lastTime, nil
	}
	at, kind, err := c.parse(cell, len(cells) > 1, line)
	if errors.Is(err, errUnsettled) {
		return 0, err
	} else if err != nil {
		return 0, errorAt(line, "the time %s %v", excerpt(string(cell)), err)
	}
	if c.kind == "" {
		c.kind, c.firstLine, c.first = kind, line, string(cell)
	} else if kind != c.kind {
		return 0, errorAt(line, "the time %s is %s, but %s on line %d is %s; write them all one way, or give numbers a unit with --time-format",
			excerpt(string(cell)), kind, excerpt(c.first), c.firstLine, c.kind)
	}
	c.last, c.lastTime = append(c.last[:0], cell...), at
	return at, nil
}

// join puts spaces between the cells, and colons into a clock such as 2350 or
// 235000 after a day. It returns nil if such clocks differ in length, since 1000
// may then be 00:10:00.
func (c *timeColumn) join(cells [][]byte) []byte {
	c.joined = append(c.joined[:0], cells[0]...)
	if clock := cells[1]; len(cells) == 2 && len(bytes.Trim(clock, "0123456789")) == 0 {
		if c.clockWidth = cmp.Or(c.clockWidth, len(clock)); len(clock) != c.clockWidth {
			return nil
		}
		if len(clock) == len("2350") || len(clock) == len("235000") {
			c.joined = append(c.joined, ' ')
			for pair := range slices.Chunk(clock, 2) {
				c.joined = append(append(c.joined, pair...), ':')
			}
			return c.joined[:len(c.joined)-1]
		}
	}
	for _, cell := range cells[1:] {
		c.joined = append(append(c.joined, ' '), cell...)
	}
	return c.joined
}

func (c *timeColumn) parse(cell []byte, joined bool, line int) (int64, timeKind, error) {
	if isDate := c.kind == zonedDate || c.kind == localDate; !c.dates.given && !joined && (!isDate || isNumber(cell)) {
		text, err := c.numbers.plain(string(cell), line)
		if err != nil {
			return 0, "", err
		}
		if isNumber([]byte(text)) {
			return c.number(text)
		}
	}
	if c.unit != 0 {
		return 0, "", fmt.Errorf("is not a number, which --time-format %s needs", c.format)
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

func (c *timeColumn) number(text string) (int64, timeKind, error) {
	whole, err := strconv.ParseInt(text, 10, 64)
	isWhole, value := err == nil, float64(whole)
	if !isWhole {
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
		at = scale(text, value, unit)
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
	if strings.ContainsAny(text, "eE") {
		text = strconv.FormatFloat(value, 'f', -1, 64)
	}
	before, after, _ := strings.Cut(text, ".")
	whole, _ := strconv.ParseInt(before, 10, 64) // an empty part is 0
	fraction, _ := strconv.ParseFloat("0."+after, 64)
	return whole*int64(unit) + int64(math.Round(math.Copysign(fraction, value)*float64(unit)))
}

// rank maps numbers to integers in the same order.
func rank(value float64) int64 {
	bits := int64(math.Float64bits(math.Abs(value)))
	if value < 0 {
		return -bits
	}
	return bits
}
