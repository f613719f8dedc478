package input

import (
	"errors"
	"fmt"
	"strconv"
)

// Error is a fault in a file.
type Error struct {
	File  string
	Line  int // 0 if the fault has no one place
	Cause error
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %v", e.File, e.Cause)
	}
	return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Cause)
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Cause }

var (
	errEmpty   = errors.New("the file is empty")
	errNotUTF8 = errors.New("is not UTF-8 text; name the file's encoding, as in --encoding windows-1252")
)

func errorAt(line int, format string, args ...any) error {
	return &Error{Line: line, Cause: fmt.Errorf(format, args...)}
}

func isLocated(err error) bool {
	var located *Error
	return errors.As(err, &located)
}

// inFile gives an error the name of its file.
func inFile(name string, err error) error {
	var located *Error
	if !errors.As(err, &located) {
		located = &Error{Cause: err}
	}
	located.File = name
	return located
}

// excerpt quotes the start of a user's text for a message.
func excerpt(text string) string {
	const most = 60
	if len(text) > most {
		return fmt.Sprintf("%.*q...", most, text)
	}
	return strconv.Quote(text)
}

func byteCount(n int) string {
	if n >= 1<<20 {
		return fmt.Sprintf("%d MiB", n>>20)
	}
	return fmt.Sprintf("%d KiB", n>>10)
}

// occurrences counts something that deserves one note, however often it happens.
type occurrences struct{ count, firstLine int }

func (o *occurrences) add(line int) {
	if o.count == 0 {
		o.firstLine = line
	}
	o.count++
}
