package input

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"time"
)

// Layouts of a day, after dayWords has put single spaces between its parts.
var (
	plainDays = []string{
		"2006 1 2", "20060102", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006", "2006 Jan 2", "2Jan2006",
		"Mon 2 Jan 2006", "Mon Jan 2 2006", "Monday 2 January 2006", "Monday January 2 2006",
	}
	orderedDays = map[string][]string{
		"dmy": {"2 1 2006", "2 1 06", "2 Jan 06"},
		"mdy": {"1 2 2006", "1 2 06", "Jan 2 06"},
		"ymd": {"06 1 2", "06 Jan 2"},
	}
	dayWords = strings.NewReplacer("/", " ", "-", " ", ".", " ", ",", " ")
)

// wholeLayouts are the spellings that are not a day followed by a clock.
var wholeLayouts = []struct {
	layout string
	kind   timeKind
}{
	{time.ANSIC, localDate},
	{"Mon Jan _2 15:04:05 UTC 2006", zonedDate},
	{time.RubyDate, zonedDate},
	{"20060102T150405Z0700", zonedDate},
	{"20060102T150405", localDate},
	{"20060102150405", localDate},
	{"2006 1 2 15 4 5", localDate}, // from a column each
	{"2006 1 2 15 4", localDate},
	{"2006 1 2 15", localDate},
}

var errNoDate = errors.New("is neither a plain number nor a date that can be read; write a date like 2024-01-31 13:45:00, with an offset such as +01:00 if it has a zone")

// dateReader reads the dates of one column, and learns from them whether the
// day or the month comes first. A column has few distinct days, so each is
// parsed once.
type dateReader struct {
	order     string // "", or a key of orderedDays
	given     bool   // order comes from the user
	orderLine int    // the line that showed the order

	ambiguous     string // the first day that can be read both ways
	ambiguousLine int

	days    map[string]int64
	lastDay []byte
	last    int64
}

func (d *dateReader) read(cell []byte, line int) (int64, timeKind, error) {
	dayText, clockText := splitDate(cell)
	clock, kind, ok := readClock(clockText)
	if !ok {
		return readWhole(string(cell))
	}
	m, err := d.day(dayText, line)
	if errors.Is(err, errNoDate) {
		return readWhole(string(cell))
	}
	return m + int64(clock), kind, err
}

func (d *dateReader) unsettled() bool { return d.order == "" && d.ambiguous != "" }

// settle is called when no further cell will tell.
func (d *dateReader) settle() error {
	if !d.unsettled() {
		return nil
	}
	return errorAt(d.ambiguousLine, "the date %q could have the day or the month first, and no other date in the file tells; add --time-format dmy or --time-format mdy", d.ambiguous)
}

func readWhole(text string) (int64, timeKind, error) {
	for _, w := range wholeLayouts {
		if t, err := time.Parse(w.layout, text); err == nil {
			at, err := nanos(t)
			return at, w.kind, err
		}
	}
	return 0, "", errNoDate
}

func nanos(t time.Time) (int64, error) {
	if t.Year() < 1678 || t.Year() > 2261 {
		return 0, errTimeRange
	}
	return t.UnixNano(), nil
}

func (d *dateReader) day(text []byte, line int) (int64, error) {
	if len(text) > 0 && bytes.Equal(text, d.lastDay) {
		return d.last, nil
	}
	m, ok := d.days[string(text)]
	if !ok {
		var err error
		if m, err = d.parseDay(string(text), line); err != nil {
			return m, err
		}
		if d.days == nil {
			d.days = map[string]int64{}
		}
		d.days[string(text)] = m
	}
	d.lastDay, d.last = append(d.lastDay[:0], text...), m
	return m, nil
}

func (d *dateReader) parseDay(text string, line int) (int64, error) {
	t, err := time.Parse(time.DateOnly, text)
	ok := err == nil
	words := text
	if !ok {
		words = strings.Join(strings.Fields(dayWords.Replace(text)), " ")
		t, ok = parseAny(plainDays, words)
	}
	if !ok && d.given {
		if t, ok = parseAny(orderedDays[d.order], words); !ok && len(words) <= len("31 12 2024") {
			return 0, fmt.Errorf("does not fit --time-format %s", d.order)
		}
	}
	if !ok {
		return d.parseUnordered(text, words, line)
	}
	return nanos(t)
}

// parseUnordered reads a day such as 01/02/2024.
func (d *dateReader) parseUnordered(text, words string, line int) (int64, error) {
	dayFirst, isDMY := parseAny(orderedDays["dmy"][:1], words)
	monthFirst, isMDY := parseAny(orderedDays["mdy"][:1], words)
	if !isDMY && !isMDY {
		for _, layouts := range orderedDays {
			if _, ok := parseAny(layouts, words); ok {
				return 0, errors.New("has a year of two digits, so the order of its parts is unclear; add --time-format dmy, mdy or ymd")
			}
		}
		return 0, errNoDate
	}
	if isDMY && isMDY {
		switch {
		case d.order == "mdy":
			return nanos(monthFirst)
		case d.order == "dmy" || dayFirst.Equal(monthFirst):
			return nanos(dayFirst)
		case d.ambiguous == "":
			d.ambiguous, d.ambiguousLine = text, line
		}
		return 0, errUnsettled
	}
	order, t, part := "dmy", dayFirst, "day"
	if isMDY {
		order, t, part = "mdy", monthFirst, "month"
	}
	if d.order == "" {
		d.order, d.orderLine = order, line
	} else if d.order != order {
		return 0, fmt.Errorf("has the %s first, but the date on line %d has not", part, d.orderLine)
	}
	return nanos(t)
}

func parseAny(layouts []string, text string) (time.Time, bool) {
	for _, layout := range layouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

// splitDate cuts a date before the hour.
func splitDate(cell []byte) (day, clock []byte) {
	colon := bytes.IndexByte(cell, ':')
	if colon < 0 {
		return cell, nil
	}
	hour := colon
	for hour > 0 && isDigit(cell[hour-1]) {
		hour--
	}
	if colon-hour > 2 { // a web server's 31/Jan/2024:13:45:00
		return cell[:colon], cell[colon+1:]
	}
	end := hour
	for end > 0 && (cell[end-1] == 'T' || cell[end-1] == 't' || cell[end-1] == ' ') {
		end--
	}
	return cell[:end], cell[hour:]
}

// readClock reads h:mm[:ss[.fraction]] [AM|PM] [zone] as the time since
// midnight UTC. It takes a tenth of the time of time.Parse, which would cost
// more than all the rest of a row.
func readClock(b []byte) (clock time.Duration, kind timeKind, ok bool) {
	if len(b) == 0 {
		return 0, localDate, true
	}
	var hour, minute, second, n int
	if hour, n, b = digits(b, 2); n == 0 || len(b) == 0 || b[0] != ':' {
		return 0, "", false
	}
	if minute, n, b = digits(b[1:], 2); n != 2 {
		return 0, "", false
	}
	if len(b) > 0 && b[0] == ':' {
		if second, n, b = digits(b[1:], 2); n != 2 {
			return 0, "", false
		}
		if len(b) > 1 && (b[0] == '.' || b[0] == ',') {
			var fraction int
			for fraction, n, b = digits(b[1:], 9); n < 9; n++ {
				fraction *= 10
			}
			clock = time.Duration(fraction)
			_, _, b = digits(b, 9)
		}
	}
	if b = bytes.TrimSpace(b); len(b) >= 2 && b[1]|0x20 == 'm' && (b[0]|0x20 == 'a' || b[0]|0x20 == 'p') {
		if hour > 12 {
			return 0, "", false
		}
		if hour %= 12; b[0]|0x20 == 'p' {
			hour += 12
		}
		b = bytes.TrimSpace(b[2:])
	}
	clock += time.Duration(hour*3600+minute*60+second) * time.Second
	if clock > 24*time.Hour+time.Second || minute > 59 || second > 60 {
		return 0, "", false
	}
	if len(b) == 0 {
		return clock, localDate, true
	}
	offset, ok := readZone(b)
	return clock - offset, zonedDate, ok
}

// readZone reads Z, UTC, GMT or an offset. Other names, such as CST, mean
// different things in different places, and count only after an offset.
func readZone(b []byte) (time.Duration, bool) {
	if len(b) == 1 {
		return 0, b[0]|0x20 == 'z'
	}
	if b = bytes.TrimPrefix(bytes.TrimPrefix(b, []byte("UTC")), []byte("GMT")); len(b) == 0 {
		return 0, true
	}
	sign := b[0]
	hours, n, b := digits(b[1:], 2)
	minutes, _, b := digits(bytes.TrimPrefix(b, []byte(":")), 2)
	offset := time.Duration(hours*60+minutes) * time.Minute
	if sign == '-' {
		offset = -offset
	}
	return offset, (sign == '+' || sign == '-') && n > 0 && hours < 24 && minutes < 60 && (len(b) == 0 || b[0] == ' ' || b[0] == '[')
}

// digits reads a number of at most limit digits.
func digits(b []byte, limit int) (value, n int, rest []byte) {
	for ; n < limit && n < len(b) && isDigit(b[n]); n++ {
		value = value*10 + int(b[n]-'0')
	}
	return value, n, b[n:]
}
