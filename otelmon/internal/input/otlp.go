package input

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"unicode/utf8"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/otlp"
	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
)

// capture reads one OTLP JSON file.
type capture struct {
	*Reader
	converter *otlp.Converter
	document  []byte // one resource, wrapped for pdata
	line      int    // of that resource

	traces []*heldTrace
	byID   map[trace.TraceID]*heldTrace
	last   *heldTrace // got the previous span or record
	before int        // its size before that
	held   int

	lenient     bool // an unknown field has been reported
	spans, logs int
	others      map[string]bool
}

type heldTrace struct {
	otlp.Trace
	id   trace.TraceID
	line int
}

func (r *Reader) prepareOTLP() (read func(io.Reader) error, err error) {
	var keys []rules.KeyRule
	if r.opts.Key != "" {
		keys = []rules.KeyRule{{Attribute: r.opts.Key}}
	}
	if r.set, err = rules.Compile(r.opts.Alphabet, r.opts.Monitors, r.opts.Rules, keys); err != nil {
		return nil, err
	}
	return func(text io.Reader) error {
		c := &capture{
			Reader: r, converter: otlp.NewConverter(r.set, r.opts.Rules),
			byID: map[trace.TraceID]*heldTrace{}, others: map[string]bool{},
		}
		return c.read(text)
	}, nil
}

func (c *capture) read(text io.Reader) error {
	if err := readResources(text, c.resource); err != nil {
		return err
	}
	switch {
	case c.spans+c.logs == 0:
		return errors.New("the file has no span and no log record; OTLP JSON has them under resourceSpans or resourceLogs")
	case c.spans == 0 && !c.set.ReadsEvents():
		return errors.New("the file has only log records, and no rule reads those; use --symbol events, or name an attribute")
	case c.logs > 0 && !c.set.ReadsEvents():
		c.note(0, "left out the log records (%d), as no rule reads events or attributes", c.logs)
	}
	return c.emitTraces()
}

func (c *capture) resource(member string, text []byte, line int) (err error) {
	c.line = line
	switch member {
	case "resourceSpans", "resource_spans", "batches": // Tempo writes the last
		err = c.decode("resourceSpans", text, c.addSpans)
	case "resourceLogs", "resource_logs":
		err = c.decode("resourceLogs", text, c.addLogs)
	default:
		if !c.others[member] && len(c.others) < 5 {
			c.others[member] = true
			c.note(line, "left out %s, which is neither resourceSpans nor resourceLogs", excerpt(member))
		}
	}
	if err == nil && c.held > c.maxHeld {
		return c.tooLarge(line)
	}
	return err
}

var unknownField = regexp.MustCompile(`unknown field ("[^"]*")`)

// decode reads one resource. OTLP says to ignore unknown fields, but a misspelt
// one would lose data unseen: so the first is reported, and one that leaves a
// resource with nothing in it is an error.
func (c *capture) decode(member string, text []byte, add func(strict bool) (int, error)) error {
	if !utf8.Valid(text) {
		valid := bytes.IndexRune(text, utf8.RuneError)
		return errorAt(c.lineOf(text, valid), "this %v", errNotUTF8)
	}
	c.document = append(append(c.document[:0], `{"`+member+`":[`...), text...)
	c.document = append(c.document, "]}"...)

	n, err := add(!c.lenient)
	if c.lenient && n == 0 && err == nil {
		_, err = add(true)
	}
	if err == nil {
		return nil
	}
	if field := unknownField.FindStringSubmatch(err.Error()); field != nil {
		line := c.lineOf(text, bytes.Index(text, []byte(field[1])))
		if n, err = add(false); err == nil && n == 0 {
			return errorAt(line, "the field %s is not in current OTLP, and without it the resource has no span or log record", field[1])
		} else if err == nil {
			c.lenient = true
			c.note(line, "left out the field %s, and any others that are not in OTLP", field[1])
			return nil
		}
	}
	return c.explain(text, err)
}

func (c *capture) addSpans(strict bool) (int, error) {
	batch, err := (&ptrace.JSONUnmarshaler{DisallowUnknownFields: strict}).UnmarshalTraces(c.document)
	if err != nil {
		return 0, err
	}
	if c.converter.Traces(batch, c.lookup) > 0 {
		return 0, errorAt(c.line, "a span of the resource that begins here has no traceId or no spanId")
	}
	c.spans += batch.SpanCount()
	return batch.SpanCount(), nil
}

func (c *capture) addLogs(strict bool) (int, error) {
	batch, err := (&plog.JSONUnmarshaler{DisallowUnknownFields: strict}).UnmarshalLogs(c.document)
	if err != nil {
		return 0, err
	}
	c.converter.Logs(batch, c.lookup)
	c.logs += batch.LogRecordCount()
	return batch.LogRecordCount(), nil
}

func (c *capture) lookup(id trace.TraceID) *otlp.Trace {
	if c.last != nil {
		c.held += max(1, c.last.Size()-c.before)
	}
	if c.last == nil || c.last.id != id || !id.IsValid() {
		if c.last = c.byID[id]; c.last == nil {
			c.last = &heldTrace{id: id, line: c.line}
			c.traces = append(c.traces, c.last)
			if id.IsValid() {
				c.byID[id] = c.last
			}
		}
	}
	c.before = c.last.Size()
	return &c.last.Trace
}

// pdataError takes apart the errors of pdata's decoder, which quote the text
// around the fault and give no position.
var pdataError = regexp.MustCompile(`(?s)^(?:[\w.]+: )?(.*), error found in #\d+ byte of \.\.\.\|(.*)\|\.\.\., bigger context \.\.\.\|(.*)\|\.\.\.$`)

// explain gives a decoding error its line.
func (c *capture) explain(text []byte, err error) error {
	if located := (*Error)(nil); errors.As(err, &located) {
		return err
	}
	var syntax *json.SyntaxError
	if errors.As(json.Unmarshal(text, new(json.RawMessage)), &syntax) {
		return errorAt(c.lineOf(text, int(syntax.Offset)-1), "not valid JSON: %v", syntax)
	}
	parts := pdataError.FindStringSubmatch(err.Error())
	if parts == nil {
		return &Error{Line: c.line, Cause: fmt.Errorf("not valid OTLP: %w", err)}
	}
	cause, near, context := parts[1], []byte(parts[2]), []byte(parts[3])
	at := bytes.Index(c.document, context) + bytes.Index(context, near) + len(near)/2
	around := bytes.Fields(c.document[max(0, at-30):max(0, min(at+10, len(c.document)))])
	return errorAt(c.lineOf(c.document, at), "not valid OTLP: %s, near: %s", cause, bytes.Join(around, []byte{' '}))
}

func (c *capture) lineOf(text []byte, offset int) int {
	return c.line + bytes.Count(text[:max(0, min(offset, len(text)))], []byte{'\n'})
}
