package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/term"
)

// Progress shows once a run has taken this long, and is redrawn this often.
const (
	progressDelay    = 700 * time.Millisecond
	progressInterval = 100 * time.Millisecond
)

// console is the standard streams of a run. Results go to out, and everything
// else to stderr.
type console struct {
	stdin  io.Reader
	out    *bufio.Writer
	stderr io.Writer
	// warnings are those given so far, which a report repeats.
	warnings []string

	width        int // of stderr; 0 if that is no terminal
	nextProgress time.Time
	showing      bool // a progress line is on the screen
}

func newConsole(stdin io.Reader, stdout, stderr io.Writer) *console {
	c := &console{stdin: stdin, stderr: stderr, nextProgress: time.Now().Add(progressDelay)}
	c.out = bufio.NewWriterSize(belowProgress{c, stdout}, 64<<10)
	if f, ok := stderr.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		if c.width, _, _ = term.GetSize(int(f.Fd())); c.width <= 0 {
			c.width = 80
		}
	}
	return c
}

// belowProgress keeps results from running into the progress line.
type belowProgress struct {
	console *console
	w       io.Writer
}

func (b belowProgress) Write(p []byte) (int, error) {
	b.console.clearProgress()
	return b.w.Write(p)
}

// progress draws the line that status returns, if one is due.
func (c *console) progress(status func() string) {
	if c.width == 0 || time.Now().Before(c.nextProgress) {
		return
	}
	c.clearProgress()
	line := []rune(printable(status()))
	for cells(string(line)) >= c.width {
		line = line[:len(line)-1]
	}
	fmt.Fprint(c.stderr, string(line))
	c.showing, c.nextProgress = true, time.Now().Add(progressInterval)
}

func (c *console) clearProgress() {
	if c.showing {
		fmt.Fprint(c.stderr, "\r"+strings.Repeat(" ", c.width-1)+"\r")
		c.showing = false
	}
}

func (c *console) flush() error {
	c.clearProgress()
	return c.out.Flush()
}

func (c *console) warn(message string) {
	c.warnings = append(c.warnings, message)
	c.say("warning: ", message)
}

// say writes a message of one or more lines to stderr, after the results so far.
func (c *console) say(prefix, message string) {
	_ = c.flush() // out keeps its error for the end of the run
	for line := range strings.SplitSeq(message, "\n") {
		fmt.Fprintln(c.stderr, prefix+printable(line))
		prefix = "  "
	}
}

// printable spells as Go escapes whatever a terminal would obey or hide.
func printable(text string) string {
	var b strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if strconv.IsPrint(r) && r != utf8.RuneError {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.Quote(text[:size]), `"`))
		}
		text = text[size:]
	}
	return b.String()
}

// writeJSON writes one object on a line. Besides what JSON must escape, it
// escapes the other characters that a terminal would obey.
func writeJSON(w *bufio.Writer, object any) error {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(object); err != nil {
		return err
	}
	var err error
	for _, r := range text.String() {
		if r == '\n' || strconv.IsPrint(r) {
			_, err = w.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(w, `\u%04x`, unit)
		}
	}
	return err // a bufio.Writer repeats its first error
}

// number is a JSON number that is null if it does not exist or is infinite.
type number float64

func (n number) MarshalJSON() ([]byte, error) {
	if math.IsNaN(float64(n)) || math.IsInf(float64(n), 0) {
		return []byte("null"), nil
	}
	return json.Marshal(float64(n))
}
