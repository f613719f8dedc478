package syntax

import (
	"fmt"
	"strings"
	"unicode"
)

// Error is a fault at one place in an expression.
type Error struct {
	Source  string
	Pos     int // byte offset
	Message string
	// Fix is the whole expression as it was probably meant. It parses, or is empty.
	Fix string
}

// Errorf returns an error at a byte offset of the monitor's source.
func (m *Monitor) Errorf(pos int, format string, args ...any) error {
	return &Error{Source: m.Source, Pos: pos, Message: fmt.Sprintf(format, args...)}
}

// Error gives the message, then the source around the place with a caret
// under it, and then any correction.
func (e *Error) Error() string {
	const reach = 70 // characters shown on either side
	before, after := []rune(e.Source[:e.Pos]), []rune(e.Source[e.Pos:])
	column := len(before) + 1
	if len(before) > reach {
		before = append([]rune("..."), before[len(before)-reach:]...)
	}
	if len(after) > reach {
		after = append(after[:reach], []rune("...")...)
	}
	line := strings.Map(printable, string(before)+string(after))
	text := fmt.Sprintf("%s, at character %d\n    %s\n    %s^", e.Message, column, line, strings.Repeat(" ", len(before)))
	if shown(e.Fix) {
		text += "\n" + try + strings.Map(printable, e.Fix)
	}
	return text
}

const try = "try: "

// shown reports whether there is a correction, and it is short enough for a message.
func shown(fix string) bool { return fix != "" && len(fix) <= 500 }

// WithFix ends a warning with a corrected expression, if there is one.
func WithFix(warning, fix string) string {
	if !shown(fix) {
		return warning
	}
	return warning + "; " + try + strings.Map(printable, fix)
}

// CutFix undoes [WithFix].
func CutFix(text string) (warning, fix string) {
	for rest := text; strings.Contains(rest, "; "+try); { // a quoted symbol may have these words too
		if _, rest, _ = strings.Cut(rest, "; "+try); checked(rest) != "" {
			return text[:len(text)-len(rest)-len("; "+try)], rest
		}
	}
	return text, ""
}

func printable(r rune) rune {
	switch {
	case unicode.IsSpace(r):
		return ' '
	case !unicode.IsPrint(r):
		return unicode.ReplacementChar
	}
	return r
}
