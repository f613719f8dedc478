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
}

// Errorf returns an error at a byte offset of the monitor's source.
func (m *Monitor) Errorf(pos int, format string, args ...any) error {
	return &Error{Source: m.Source, Pos: pos, Message: fmt.Sprintf(format, args...)}
}

// Error gives the message, then the source around the place with a caret
// under it.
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
	return fmt.Sprintf("%s, at character %d\n    %s\n    %s^", e.Message, column, line, strings.Repeat(" ", len(before)))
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
