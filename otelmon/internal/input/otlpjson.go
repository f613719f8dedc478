package input

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// dialect is what has been learned of how a file writes OTLP JSON.
type dialect struct {
	rewrite bool // it needs modernize
	lenient bool // it has unknown fields, which has been reported
	wrapped []byte
}

// decodeFunc decodes an export request and, only if that succeeds, adds it. It
// returns the number of spans or log records.
type decodeFunc func(request []byte, strict bool) (int, error)

func (c *capture) resourceSpans(text []byte) error {
	return c.resource("resourceSpans", text, func(request []byte, strict bool) (int, error) {
		batch, err := (&ptrace.JSONUnmarshaler{DisallowUnknownFields: strict}).UnmarshalTraces(request)
		if err != nil {
			return 0, err
		}
		return batch.SpanCount(), c.addSpans(batch)
	})
}

func (c *capture) resourceLogs(text []byte) error {
	return c.resource("resourceLogs", text, func(request []byte, strict bool) (int, error) {
		batch, err := (&plog.JSONUnmarshaler{DisallowUnknownFields: strict}).UnmarshalLogs(request)
		if err != nil {
			return 0, err
		}
		c.addLogs(batch)
		return batch.LogRecordCount(), nil
	})
}

var unknownField = regexp.MustCompile(`unknown field ("[^"]*")`)

// resource reads one resource. OTLP says to ignore unknown fields, but a misspelt
// one would lose data unseen: so the first is reported, and one that leaves a
// resource with nothing in it is an error.
func (c *capture) resource(member string, text []byte, decode decodeFunc) error {
	d := &c.dialect
	d.wrapped = append(append(append(d.wrapped[:0], `{"`+member+`":[`...), text...), "]}"...)
	request := d.wrapped
	if d.rewrite {
		request, _ = modernize(request)
	}
	n, err := decode(request, !d.lenient)
	if d.lenient && n == 0 && err == nil {
		_, err = decode(request, true)
	}
	if err == nil || isLocated(err) {
		return err
	}
	if !d.rewrite {
		if _, d.rewrite = modernize(request); d.rewrite {
			return c.resource(member, text, decode)
		}
	}
	if field := unknownField.FindStringSubmatch(err.Error()); field != nil {
		line := c.lineOf(text, bytes.Index(text, []byte(field[1])))
		if n, err = decode(request, false); err == nil && n == 0 {
			return errorAt(line, "the field %s is not in OTLP, and without it the resource has no span or log record", field[1])
		} else if err == nil {
			d.lenient = true
			c.note(line, "left out the field %s, and any others that are not in OTLP", field[1])
			return nil
		}
	}
	return c.explain(err)
}

// pdataError takes apart the errors of pdata's decoder, which quote the text
// around the fault and give no position.
var pdataError = regexp.MustCompile(`(?s)^(?:[\w.]+: )?(.*), error found in #\d+ byte of \.\.\.\|(.*)\|\.\.\., bigger context \.\.\.\|(.*)\|\.\.\.$`)

// explain gives a decoding error its line, or else that of its resource.
func (c *capture) explain(err error) error {
	parts := pdataError.FindStringSubmatch(err.Error())
	if parts == nil {
		return err
	}
	cause, near, context := parts[1], parts[2], parts[3]
	at := bytes.Index(c.dialect.wrapped, []byte(context))
	if at >= 0 {
		at += strings.Index(context, near) + len(near)/2
	}
	return errorAt(c.lineOf(c.dialect.wrapped, at), "not valid OTLP: %s, near: %s", cause, strings.Join(strings.Fields(context), " "))
}

func (c *capture) lineOf(text []byte, offset int) int {
	return c.line + lineCount(text[:max(0, min(offset, len(text)))])
}

// renamed has the members that OTLP has renamed, or dropped, since Tempo's first exports.
var renamed = map[string]string{
	"instrumentationLibrarySpans": "scopeSpans", "instrumentation_library_spans": "scopeSpans",
	"instrumentationLibraryLogs": "scopeLogs", "instrumentation_library_logs": "scopeLogs",
	"instrumentationLibrary": "scope", "instrumentation_library": "scope",
	"deprecatedCode": "", "deprecated_code": "",
}

var idBytes = map[string]int{"traceId": 16, "trace_id": 16, "spanId": 8, "span_id": 8, "parentSpanId": 8, "parent_span_id": 8}

// modernize rewrites valid JSON as pdata takes it: with today's names, with ids
// in hex of full length, and without nulls. It reports whether it changed any.
func modernize(text []byte) (out []byte, changed bool) {
	d := jsontext.NewDecoder(bytes.NewBuffer(text), anyNames)
	out = make([]byte, 0, len(text))
	separate := func() {
		if last := out[len(out)-1]; last != '{' && last != '[' {
			out = append(out, ',')
		}
	}
	var value func(idSize int) error
	member := func(name []byte) error {
		if to, ok := renamed[string(name)]; ok {
			name, changed = []byte(to), true
		}
		before, idSize := len(out), idBytes[string(name)]
		drop := len(name) == 0
		separate()
		out, _ = jsontext.AppendQuote(out, name)
		if out = append(out, ':'); drop || d.PeekKind() == 'n' {
			out, changed = out[:before], true
			return d.SkipValue()
		}
		return value(idSize)
	}
	element := func() error {
		separate()
		return value(0)
	}
	value = func(idSize int) (err error) {
		switch d.PeekKind() {
		case '{':
			out = append(out, '{')
			err = eachMember(d, member)
			out = append(out, '}')
		case '[':
			out = append(out, '[')
			err = eachElement(d, element)
			out = append(out, ']')
		default:
			var scalar []byte
			if scalar, err = d.ReadValue(); err == nil && idSize > 0 && scalar[0] == '"' {
				if id, ok := fullHex(string(unquoted(scalar)), idSize); ok {
					scalar, changed = []byte(`"`+id+`"`), true
				}
			}
			out = append(out, scalar...)
		}
		return err
	}
	if value(0) != nil { // too deep, now that it is wrapped
		return text, false
	}
	return out, changed
}

// fullHex respells an id that is in base64, as protobuf's own JSON has bytes, or
// that lacks its leading zeros.
func fullHex(id string, size int) (string, bool) {
	if raw, err := base64.StdEncoding.DecodeString(id); err == nil && strings.HasSuffix(id, "=") && len(raw) <= size {
		id = hex.EncodeToString(raw)
	} else if id == "" || len(id) >= 2*size {
		return "", false
	}
	return strings.Repeat("0", 2*size-len(id)) + id, true
}
