package input

import (
	"cmp"
	"errors"
	"slices"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/otlp"
	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
)

// capture reads one file of spans and log records. Each format becomes pdata,
// and goes the way that the connector's data goes.
type capture struct {
	*Reader
	converter *otlp.Converter
	line      int // where what is being read begins
	batch     int // its number, in a file of batches

	dialect dialect
	rest    []byte // the members of a document that are no list
	zipkin  zipkinSpans

	traces []*heldTrace
	byID   map[trace.TraceID]*heldTrace
	last   *heldTrace // got the previous span or record
	before int        // its size before that
	held   int

	spans, logs int
	leftOut     []string
}

type heldTrace struct {
	otlp.Trace
	id   trace.TraceID
	line int
}

func (r *Reader) prepareOTLP() (read func(*File) error, err error) {
	var keys []rules.KeyRule
	if r.opts.Key != "" {
		keys = []rules.KeyRule{{Attribute: r.opts.Key}}
	}
	if r.set, err = rules.Compile(r.opts.Alphabet, r.opts.Monitors, r.opts.Rules, keys); err != nil {
		return nil, err
	}
	return func(f *File) error {
		c := &capture{Reader: r, converter: otlp.NewConverter(r.set, r.opts.Rules), byID: map[trace.TraceID]*heldTrace{}}
		return c.read(f)
	}, nil
}

func (c *capture) read(f *File) (err error) {
	if f.framed {
		err = c.readFrames(f)
	} else {
		err = c.readJSON(f.content)
	}
	if err == nil {
		err = c.addZipkinSpans()
	}
	switch {
	case err != nil:
		return err
	case c.spans+c.logs == 0:
		return errors.New("the file has no span and no log record of OTLP, Jaeger, Zipkin, Tempo or stdouttrace")
	case c.spans == 0 && !c.set.ReadsEvents():
		return errors.New("the file has only log records, and no rule reads those; use --symbol events, or name an attribute")
	case c.logs > 0 && !c.set.ReadsEvents():
		c.note(0, "left out the log records (%d), as no rule reads events or attributes", c.logs)
	}
	return c.emitTraces()
}

// checked applies the limit on what is held, after a part of the file.
func (c *capture) checked(err error) error {
	if err == nil && c.held > c.maxHeld {
		return c.tooLarge(c.line)
	}
	return err
}

// leaveOut notes the first few kinds of data that give no symbols.
func (c *capture) leaveOut(line int, what string) {
	if len(c.leftOut) < 5 && !slices.Contains(c.leftOut, what) {
		c.leftOut = append(c.leftOut, what)
		c.note(cmp.Or(c.batch, line), "left out %s, as only spans and log records are read", what)
	}
}

func (c *capture) addSpans(batch ptrace.Traces) error {
	if c.converter.Traces(batch, c.lookup) > 0 {
		return errorAt(c.line, "a span here has no trace id or no span id")
	}
	c.spans += batch.SpanCount()
	return nil
}

func (c *capture) addLogs(batch plog.Logs) {
	c.converter.Logs(batch, c.lookup)
	c.logs += batch.LogRecordCount()
}

func (c *capture) lookup(id trace.TraceID) *otlp.Trace {
	if c.last != nil {
		c.held += max(1, c.last.Size()-c.before)
	}
	if c.last == nil || c.last.id != id || !id.IsValid() {
		if c.last = c.byID[id]; c.last == nil {
			c.last = &heldTrace{id: id, line: cmp.Or(c.batch, c.line)}
			c.traces = append(c.traces, c.last)
			if id.IsValid() {
				c.byID[id] = c.last
			}
		}
	}
	c.before = c.last.Size()
	return &c.last.Trace
}
