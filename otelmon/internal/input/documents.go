package input

import (
	"bytes"
	"errors"
	"io"
	"slices"
)

// maxDepth bounds the nesting of JSON, since decoding it recurses.
const maxDepth = 200

// resourceReader cuts OTLP JSON into the elements of its top-level arrays, such
// as resourceSpans, so that memory follows the largest resource and not the
// largest line. It takes any number of documents, in any layout, also inside
// one array. What is inside an element is left for pdata to check.
type resourceReader struct {
	r    io.Reader
	buf  []byte
	pos  int
	line int // of buf[pos]
	err  error
}

// resourceFunc gets one element of the array that a document has under member,
// and the line on which it begins. The text is valid during the call.
type resourceFunc func(member string, text []byte, line int) error

func readResources(r io.Reader, each resourceFunc) error {
	s := &resourceReader{r: r, line: 1}
	document := func() error { return s.list('{', '}', func() error { return s.member(each) }) }
	for first := true; ; first = false {
		c, ok := s.peek()
		switch {
		case !ok && !errors.Is(s.err, io.EOF):
			return s.err
		case !ok && first:
			return errEmpty
		case !ok:
			return nil
		}
		var err error
		if c == '[' {
			err = s.list('[', ']', document)
		} else {
			err = document()
		}
		if err != nil {
			return err
		}
	}
}

func (s *resourceReader) member(each resourceFunc) error {
	if c, _ := s.peek(); c != '"' {
		return s.unexpected("a name in double quotes")
	}
	quoted, err := s.value()
	if err != nil {
		return err
	}
	name := string(quoted[1 : len(quoted)-1])
	if !s.take(':') {
		return s.unexpected(`":"`)
	}
	element := func() error {
		s.peek()
		line := s.line
		text, err := s.value()
		if err != nil {
			return err
		}
		return each(name, text, line)
	}
	if c, _ := s.peek(); c == '[' {
		return s.list('[', ']', element)
	}
	return element()
}

// list reads items between brackets, with commas between them.
func (s *resourceReader) list(open, shut byte, item func() error) error {
	if !s.take(open) {
		return s.unexpected(`"` + string(open) + `"`)
	}
	for !s.take(shut) {
		if err := item(); err != nil {
			return err
		}
		if c, _ := s.peek(); c != shut && !s.take(',') {
			return s.unexpected(`"," or "` + string(shut) + `"`)
		}
	}
	return nil
}

// peek skips white space and returns the next byte.
func (s *resourceReader) peek() (byte, bool) {
	for ; s.pos < len(s.buf) || s.fill(); s.pos++ {
		switch c := s.buf[s.pos]; c {
		case '\n':
			s.line++
		case ' ', '\t':
		default:
			return c, true
		}
	}
	return 0, false
}

func (s *resourceReader) take(want byte) bool {
	c, ok := s.peek()
	if ok && c == want {
		s.pos++
	}
	return ok && c == want
}

func (s *resourceReader) unexpected(want string) error {
	if _, ok := s.peek(); !ok {
		return s.cutShort()
	}
	found, _, _ := bytes.Cut(s.buf[s.pos:min(len(s.buf), s.pos+30)], []byte{'\n'})
	return errorAt(s.line, "not OTLP JSON: expected %s, found %q", want, found)
}

func (s *resourceReader) cutShort() error {
	if !errors.Is(s.err, io.EOF) {
		return s.err
	}
	return errorAt(s.line, "the file ends inside a JSON value: it is cut short, or a quote or bracket is missing")
}

// fill reads more, and keeps what lies from pos on.
func (s *resourceReader) fill() bool {
	if s.pos > 0 {
		s.buf, s.pos = s.buf[:copy(s.buf, s.buf[s.pos:])], 0
	}
	if len(s.buf) == cap(s.buf) {
		s.buf = slices.Grow(s.buf, max(bufferBytes, min(len(s.buf), MaxResourceBytes+bufferBytes-len(s.buf))))
	}
	for s.err == nil {
		var n int
		n, s.err = s.r.Read(s.buf[len(s.buf):cap(s.buf)])
		if s.buf = s.buf[:len(s.buf)+n]; n > 0 {
			return true
		}
	}
	return false
}

// value consumes one JSON value and returns its text.
func (s *resourceReader) value() ([]byte, error) {
	var v valueScanner
	for !v.scan(s.buf[s.pos:]) {
		if v.at > MaxResourceBytes {
			return nil, errorAt(s.line, "one resource's data is larger than the limit of %s; export smaller batches", byteCount(MaxResourceBytes))
		}
		if !s.fill() {
			return nil, s.cutShort()
		}
	}
	text := s.buf[s.pos : s.pos+v.at]
	line := s.line + bytes.Count(text, []byte{'\n'})
	switch {
	case v.depth > maxDepth:
		return nil, errorAt(line, "the JSON is nested deeper than the limit of %d", maxDepth)
	case v.inString:
		return nil, errorAt(line, "a JSON string is not closed on its line: the line is cut short, or a quote is missing")
	case v.at == 0:
		return nil, s.unexpected("a value")
	}
	s.pos, s.line = s.pos+v.at, line
	return text, nil
}

// valueScanner finds the end of a JSON value that arrives in pieces.
type valueScanner struct {
	at, depth int
	inString  bool
}

var (
	endsText   = [256]bool{'"': true, '\\': true, '\n': true}
	structural = [256]bool{'"': true, '{': true, '[': true, '}': true, ']': true}
)

// scan goes on through b, and reports whether it has stopped for good: at the
// value's end, at a line end in a string, or too deep.
func (v *valueScanner) scan(b []byte) bool {
	i, depth, inString, done := v.at, v.depth, v.inString, false
	for !done && i < len(b) {
		if inString {
			for i < len(b) && !endsText[b[i]] {
				i++
			}
			switch {
			case i == len(b):
			case b[i] == '\\':
				i += 2
			case b[i] == '\n':
				done = true
			default:
				i, inString, done = i+1, false, depth == 0
			}
			continue
		}
		switch c := b[i]; {
		case depth == 0 && (c == ',' || c == '}' || c == ']' || c == ' ' || c == '\n'):
			done = true // the end of a number or a word
		case !structural[c]:
			i++
		case c == '"':
			i, inString = i+1, true
		case c == '{' || c == '[':
			i, depth, done = i+1, depth+1, depth == maxDepth
		default:
			i, depth, done = i+1, depth-1, depth == 1
		}
	}
	v.at, v.depth, v.inString = i, depth, inString
	return done
}
