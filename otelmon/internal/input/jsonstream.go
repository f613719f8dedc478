package input

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// anyNames lets the last of two members with one name win, as loggers write such.
var anyNames = jsontext.AllowDuplicateNames(true)

var errTooLarge = errors.New("too large")

// jsonStream reads JSON objects in any layout: one a line, pretty-printed, or in
// arrays. It knows their lines, and passes over the lines of other text that a
// program prints between them.
type jsonStream struct {
	*jsontext.Decoder
	text *bufio.Reader

	newlines int // in what has been taken from text
	taken    int // bytes since the last call of renew
	limit    int
	start    int // the line of the last call of renew

	otherText occurrences
}

func newJSONStream(text *bufio.Reader, limit int, opts ...jsontext.Options) *jsonStream {
	s := &jsonStream{text: text, limit: limit}
	s.Decoder = jsontext.NewDecoder(s, append(opts, anyNames)...)
	return s
}

// Read feeds the decoder. It stops at each line end, so that a line which is no
// JSON can be kept from it.
func (s *jsonStream) Read(p []byte) (int, error) {
	if s.taken > s.limit {
		return 0, errTooLarge
	}
	if _, err := s.text.Peek(1); err != nil {
		return 0, err
	}
	b, _ := s.text.Peek(min(len(p), bufferBytes, s.text.Buffered()))
	if end := bytes.IndexByte(b, '\n'); end >= 0 {
		b = b[:end+1]
		s.newlines++
	}
	s.taken += len(b)
	return s.text.Discard(copy(p, b))
}

// lineAt returns the line of an offset that the decoder has not passed.
func (s *jsonStream) lineAt(offset int64) int {
	unread := s.UnreadBuffer()
	return 1 + s.newlines - lineCount(unread[max(0, min(int(offset-s.InputOffset()), len(unread))):])
}

func lineCount(b []byte) int { return bytes.Count(b, []byte{'\n'}) }

// renew starts a piece, to which the limit applies anew, at the next value.
func (s *jsonStream) renew() {
	s.taken = 0
	s.PeekKind()
	unread := s.UnreadBuffer()
	s.start = 1 + s.newlines - lineCount(bytes.TrimLeft(unread, " \t\n,:"))
}

// documents calls object to read each object that lies in no other.
func (s *jsonStream) documents(object func() error) error {
	var value func() error
	value = func() error {
		switch s.renew(); s.PeekKind() {
		case '{':
			return object()
		case '[':
			return eachElement(s.Decoder, value)
		}
		text, err := s.ReadValue()
		if err != nil || text.Kind() == 'n' {
			return err
		}
		return errorAt(s.start, "expected a JSON object, and found %s", excerpt(string(text)))
	}
	for {
		if len(bytes.TrimSpace(s.UnreadBuffer())) == 0 {
			if err := s.skipOtherText(); errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
		}
		if err := value(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return s.explain(err)
		}
	}
}

// skipOtherText goes to the next line that begins a document.
func (s *jsonStream) skipOtherText() error {
	const enough = 256 // to tell
	for {
		b, err := s.text.Peek(enough)
		if len(b) == 0 || err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if b[0] == '{' && len(b) > 1 && b[1] == '"' {
			return nil
		}
		rest := bytes.TrimLeft(b, " \t\n\ufeff") // joined files have a byte-order mark in the middle
		if space := b[:len(b)-len(rest)]; len(space) > 0 {
			s.newlines += lineCount(space)
			_, _ = s.text.Discard(len(space))
			continue
		}
		if beginsDocument(b) {
			return nil
		}
		s.otherText.add(s.newlines + 1)
		for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
			_, err = s.text.ReadSlice('\n')
		}
		if s.newlines++; err != nil {
			return err
		}
	}
}

// beginsDocument tells JSON from text such as "[GIN] 200" or "[2024-01-31]".
func beginsDocument(b []byte) bool {
	rest := bytes.TrimLeft(b, "[ \t\n")
	return len(b) > 0 && (len(rest) == 0 || rest[0] == '{' || b[0] == '[' && rest[0] == ']')
}

// explain gives a fault of the JSON its line and its cause.
func (s *jsonStream) explain(err error) error {
	var syntax *jsontext.SyntacticError
	switch {
	case errors.Is(err, errTooLarge):
		return errorAt(s.start, "the record, trace or resource that begins here is larger than the limit of %s", byteCount(s.limit))
	case !errors.As(err, &syntax):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errorAt(s.start, "the file ends inside a JSON value: it is cut short, or a quote or bracket is missing")
	}
	line := s.lineAt(syntax.ByteOffset)
	switch cause := syntax.Err.Error(); {
	case strings.Contains(cause, "UTF-8"):
		return errorAt(line, "this %v", errNotUTF8)
	case strings.Contains(cause, `'\n' in string`):
		return errorAt(line, "a JSON string is not closed on its line: the line is cut short, or a quote is missing")
	default:
		return errorAt(line, "not valid JSON: %s", cause)
	}
}

// eachElement calls element to read each value of the next array.
func eachElement(d *jsontext.Decoder, element func() error) error {
	_, err := d.ReadToken()
	for err == nil && d.PeekKind() != ']' {
		err = element()
	}
	if err == nil {
		_, err = d.ReadToken()
	}
	return err
}

// eachMember calls member to read each value of the next object. The name is
// valid until member uses the decoder.
func eachMember(d *jsontext.Decoder, member func(name []byte) error) error {
	_, err := d.ReadToken()
	for err == nil && d.PeekKind() != '}' {
		var name []byte
		if name, err = d.ReadValue(); err == nil {
			err = member(unquoted(name))
		}
	}
	if err == nil {
		_, err = d.ReadToken()
	}
	return err
}

// unquoted returns the text of a valid JSON string.
func unquoted(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, quoted) // it replaces what is not UTF-8
	return text
}

// unmarshal decodes a value that begins on line into what the format says it is.
func unmarshal(text []byte, line int, what string, into any) error {
	err := json.Unmarshal(text, into, anyNames)
	if wrong := (*json.SemanticError)(nil); errors.As(err, &wrong) {
		cause := "has the wrong type or form"
		if errors.Is(err, errNoID) {
			cause = errNoID.Error()
		}
		return errorAt(line, "in the %s that begins here, %s %s", what, excerpt(string(wrong.JSONPointer)), cause)
	}
	return err
}
