package input

import (
	"cmp"
	"errors"
	"hash/maphash"
	"maps"
	"slices"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
	"github.com/otelmon/otelmon-go/otelmon/internal/operations"
	"github.com/otelmon/otelmon-go/otelmon/internal/otlp"
	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
)

// capture reads one file of spans and log records. Each format becomes pdata,
// and goes the way that the connector's data goes.
type capture struct {
	*Reader
	set       *rules.Set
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
	id     trace.TraceID
	origin Origin
	place  int // in the file
	start  symbol.Instant
}

func (r *Reader) readTelemetry(f *File) (err error) {
	c := &capture{Reader: r, set: r.Engine.Rules, converter: otlp.NewConverter(r.Engine.Rules, r.opts.Engine.Rules), byID: map[trace.TraceID]*heldTrace{}}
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
	return c.addTraces()
}

// addTraces gives the engine the traces of a complete file, in order of their start.
func (c *capture) addTraces() error {
	var bare occurrences
	ranks := map[uint64]int{} // by the hash of a key or a trace
	c.byID = nil
	c.traces = slices.DeleteFunc(c.traces, func(t *heldTrace) bool {
		forest := c.converter.Finish(&t.Trace)
		if forest.Len() == 0 {
			bare.add(t.origin.Line)
			return true
		}
		if t.start = forest.Start(); c.opts.Several || c.opts.Follow {
			t.origin.rank = t.rankAmong(ranks, forest)
		}
		return false
	})
	c.noteAll(bare, "left out log records that have no span here and give no symbol")
	if c.opts.Several {
		c.remember(maps.Keys(ranks))
	}
	slices.SortFunc(c.traces, func(a, b *heldTrace) int { return cmp.Or(cmp.Compare(a.start, b.start), a.place-b.place) })

	for _, t := range c.traces {
		c.noteTime(t.start)
	}

	// The traces of a key that overlap in time are counted together.
	c.Clocked, c.sequences.gathers = c.opts.NeedsClock || c.Engine.Joins(), true
	repeats := c.Engine.Repeats()
	for i, t := range c.traces {
		if t.id.IsValid() && c.opts.Follow {
			t.origin.Key, t.origin.IsTrace = t.id.String(), true
		}
		r := engine.Request{Forest: c.converter.Finish(&t.Trace), Origin: engine.Origin{Trace: t.id}, Began: t.start, Ended: max(t.start, t.End())}
		if t.Timed {
			if err := c.Traces(&operations.Trace{ID: t.id, Spans: c.converter.Timings(&t.Trace), Keys: r.Forest.KeyBits()}); err != nil {
				return fromCaller(err)
			}
		}
		if err := c.add(&r, &t.origin); err != nil {
			return err
		}
		c.traces[i] = nil
	}
	err := c.drain()
	if repeats = c.Engine.Repeats() - repeats; repeats > 0 {
		c.note(0, "left out repeats of spans (%d), so that each counts once", repeats)
	}
	return err
}

// rankAmong returns the place of the first trace with t's key, or the latest such
// place if it has several. It adds t's keys or, if it has none, its id.
func (t *heldTrace) rankAmong(ranks map[uint64]int, forest *tree.Forest) int {
	rank := -1
	for key := range forest.Keys {
		if _, ok := ranks[key[0]]; !ok {
			ranks[key[0]] = t.place
		}
		rank = max(rank, ranks[key[0]])
	}
	if rank >= 0 {
		return rank
	}
	if t.id.IsValid() {
		ranks[maphash.Bytes(seed, t.id[:])] = t.place
	}
	return t.place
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
			c.last = &heldTrace{id: id, origin: Origin{File: c.file, Line: cmp.Or(c.batch, c.line)}, place: len(c.traces)}
			c.traces, c.last.Timed = append(c.traces, c.last), c.Traces != nil
			if id.IsValid() {
				c.byID[id] = c.last
			}
		}
	}
	c.before = c.last.Size()
	return &c.last.Trace
}
