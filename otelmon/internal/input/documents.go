package input

import (
	"bufio"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// readJSON reads documents of any of the trace formats. The large lists are read
// an element at a time, so that memory follows the largest resource or trace and
// not the largest line.
func (c *capture) readJSON(text *bufio.Reader) error {
	s := newJSONStream(text, MaxBatchBytes)
	err := s.documents(func() error { return c.document(s) })
	c.noteAll(s.otherText, "left out a line that is not JSON")
	return err
}

// document reads one object, whose members tell its format.
func (c *capture) document(s *jsonStream) error {
	line, rest := s.start, c.rest[:0]
	rest = append(rest, '{')
	var read func([]byte) error // for rest, if that is a span or a trace
	var unknown string
	var member func(name []byte) error
	member = func(quoted []byte) error {
		switch string(quoted) {
		case "resourceSpans", "resource_spans", "batches": // Tempo writes the last
			return c.list(s, c.resourceSpans)
		case "resourceLogs", "resource_logs":
			return c.list(s, c.resourceLogs)
		case "resourceMetrics", "resourceProfiles":
			c.leaveOut(line, excerpt(string(quoted)))
			return c.list(s, func([]byte) error { return nil })
		case "spans":
			read = c.jaegerTrace
		case "SpanContext":
			read = c.stdoutSpan
		case "traceId":
			read = c.zipkinSpan
		}
		name := string(quoted)
		switch kind := s.PeekKind(); {
		case name == "data" && kind == '[':
			return c.list(s, c.jaegerTrace)
		case (name == "trace" || name == "result") && kind == '{': // the APIs of Tempo and of Jaeger 2
			return eachMember(s.Decoder, member)
		}
		value, err := s.ReadValue()
		if unknown == "" && value.Kind() != 'n' && len(value) > len("[]") && !slices.Contains(pagingMembers, name) {
			unknown = name
		}
		rest, _ = jsontext.AppendQuote(rest, name)
		rest = append(append(append(rest, ':'), value...), ',')
		if err == nil && len(rest) > MaxBatchBytes {
			return errTooLarge
		}
		return err
	}
	if err := eachMember(s.Decoder, member); err != nil {
		return err
	}
	if c.rest, c.line = rest, line; read != nil {
		rest[len(rest)-1] = '}'
		return c.checked(read(rest))
	}
	if unknown != "" {
		c.leaveOut(line, excerpt(unknown))
	}
	return nil
}

// pagingMembers are what Jaeger and Tempo say about an answer.
var pagingMembers = []string{"total", "limit", "offset", "metrics"}

// list passes each element of the next value to read.
func (c *capture) list(s *jsonStream, read func(text []byte) error) error {
	element := func() error {
		s.renew()
		text, err := s.ReadValue()
		if c.line = s.start; err != nil || text.Kind() == 'n' {
			return err
		}
		return c.checked(read(text))
	}
	if s.PeekKind() == '[' {
		return eachElement(s.Decoder, element)
	}
	return element()
}
