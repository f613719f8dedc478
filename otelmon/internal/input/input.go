// Package input reads text, CSV and OTLP JSON files as sequences of symbols.
//
// A file as people really save it gives the same sequences as a clean one. Where
// it is ambiguous, reading stops with an [Error] that names the line and the
// cause, and whatever is left out is reported through Options.Note.
//
// The sequences of a file end with that file, and come in the order in which they
// first appear.
package input

import (
	"errors"
	"fmt"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/count"
	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
)

// Limits on a file. Reading stops as soon as one is passed.
const (
	MaxWordBytes = 16 << 10
	MaxRowBytes  = 16 << 20
	// MaxBatchBytes bounds one resource, trace or batch of telemetry.
	MaxBatchBytes = 256 << 20
	// MaxPacking bounds how many times its size a file unpacks to, beyond MaxBatchBytes.
	MaxPacking = 500
	// MaxHeld bounds the symbols, spans and events of a file whose sequences are
	// complete only at its end: OTLP, and CSV with a key or a time.
	MaxHeld = 100_000_000
	// heldBytes is how much text that is held counts as one symbol.
	heldBytes = 32
)

// Options say how to read files.
type Options struct {
	Format   Format
	Alphabet *symbol.Alphabet
	// Monitors are what the rules are checked against.
	Monitors []*count.Monitor
	// Rules give the symbols of OTLP. In CSV each names a column as its attribute.
	Rules []rules.Rule

	// Key is the column or attribute that groups sequences. Idle, if not zero,
	// ends a key's sequence at a longer pause. Whole makes a file one sequence.
	Key   string
	Idle  time.Duration
	Whole bool

	// Time has the columns that together order rows, and TimeFormat is empty or one of
	// TimeFormats. NeedsClock refuses times that give only an order.
	Time       []string
	TimeFormat string
	NeedsClock bool
	// Count is the column that says how many times a row stands, or CountOnce.
	Count string
	// Decimal is empty, or a key of DecimalMarks.
	Decimal string

	// Several says that there will be more than one file, so that keys which
	// files share are worth a note.
	Several bool
	// Note gets a message about what was left out of a file, or looks wrong in it.
	Note func(string)
}

// Origin says where a sequence comes from.
type Origin struct {
	File string
	// Line is the sequence's first line. In OTLP it is where the resource with
	// its first span begins.
	Line int
	// Key is the key cell of CSV, or the id of the first trace of OTLP.
	Key string
	// Start and End enclose the times of the steps. All are 0 without a clock.
	Start, End symbol.Instant
}

// A Sink takes sequences, one after another. Its error stops the reading.
type Sink interface {
	// Begin starts a sequence. The Origin stays valid until End returns.
	Begin(*Origin)
	// Steps gives the next part of the sequence, valid during the call.
	Steps([]symbol.Step) error
	End() error
}

// Reader reads files of one format. It is not safe for concurrent use.
type Reader struct {
	opts    Options
	set     *rules.Set // for OTLP
	read    func(*File) error
	maxHeld int

	file string
	sink Sink

	// The keys of the file being read and of those before it.
	keys    []tree.Key
	earlier map[tree.Key]bool
}

// NewReader checks the options.
func NewReader(opts Options) (*Reader, error) {
	r := &Reader{opts: opts, maxHeld: MaxHeld, earlier: map[tree.Key]bool{}}
	var err error
	switch opts.Format {
	case Lines:
		r.read = newLineReader(r).read
	case CSV, JSONLog, AccessLog:
		r.read, err = r.prepareTable()
	case OTLP:
		r.read, err = r.prepareOTLP()
	default:
		err = fmt.Errorf("unknown format %q; use %s", opts.Format, FormatNames)
	}
	return r, err
}

// Read passes the sequences of one file to sink. A
// fault in it is an [*Error]; sink may have got sequences before that.
func (r *Reader) Read(f *File, sink Sink) error {
	for _, key := range r.keys {
		r.earlier[key] = true
	}
	r.file, r.sink, r.keys = f.Name, sink, r.keys[:0]
	err := r.read(f)
	if stop := (sinkError{}); errors.As(err, &stop) {
		return stop.error
	}
	if err != nil {
		return inFile(f.Name, err)
	}
	r.noteSharedKeys()
	return nil
}

// Warnings returns what the telemetry so far says against a monitor's expression.
func (r *Reader) Warnings(monitor int) []string {
	if r.set == nil {
		return nil
	}
	return r.set.Warnings(monitor)
}

// sinkError is no fault of the file.
type sinkError struct{ error }

func fromSink(err error) error {
	if err != nil {
		return sinkError{err}
	}
	return nil
}

// emit passes on a whole sequence.
func (r *Reader) emit(origin *Origin, steps []symbol.Step) error {
	origin.File = r.file
	r.sink.Begin(origin)
	if err := r.sink.Steps(steps); err != nil {
		return fromSink(err)
	}
	return fromSink(r.sink.End())
}

func (r *Reader) note(line int, format string, args ...any) {
	if r.opts.Note != nil {
		r.opts.Note((&Error{r.file, line, fmt.Errorf(format, args...)}).Error())
	}
}

// noteAll reports all occurrences at the line of the first.
func (r *Reader) noteAll(o occurrences, what string) {
	if o.count == 1 {
		r.note(o.firstLine, "%s", what)
	} else if o.count > 1 {
		r.note(o.firstLine, "%s (and %d more)", what, o.count-1)
	}
}

func (r *Reader) noteSharedKeys() {
	if len(r.earlier) == 0 {
		return
	}
	shared := 0
	for _, key := range r.keys {
		if r.earlier[key] {
			shared++
		}
	}
	if shared > 0 {
		r.note(0, "an earlier file has %d of the same keys or traces, but sequences end with their file; to join them, pipe the files through cat", shared)
	}
}

func (r *Reader) tooLarge(line int) error {
	return errorAt(line, "the file has more than the limit of %d symbols and spans that can be held for grouping; split it by key", r.maxHeld)
}
