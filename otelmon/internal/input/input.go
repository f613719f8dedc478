package input

import (
	"errors"
	"fmt"
	"iter"

	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
	"github.com/otelmon/otelmon-go/otelmon/internal/operations"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// Limits on a file. Reading stops as soon as one is passed.
const (
	MaxWordBytes = 16 << 10
	MaxRowBytes  = 16 << 20
	// MaxBatchBytes bounds one resource, trace or batch of telemetry.
	MaxBatchBytes = 256 << 20
	// MaxPacking bounds how many times its size a file unpacks to, beyond MaxBatchBytes.
	MaxPacking = 500
	// MaxHeld bounds the symbols, spans and events of a file that is put in order
	// at its end: traces, and a table with a key or a time.
	MaxHeld = 100_000_000
	// MaxCount bounds the sum of a column of counts.
	MaxCount = 1e15
	// heldBytes is how much text that is held counts as one symbol.
	heldBytes = 32
)

// Options say how to read files.
type Options struct {
	Format Format
	// Engine has the rules, the keys and the monitors. In a table each rule and key
	// names a column as its attribute. Lines take none of the first two.
	Engine engine.Config
	// Follow says that Read will get a Sink.
	Follow bool

	// Time has the columns that together order rows, and TimeFormat is empty or one of
	// TimeFormats. NeedsClock refuses times that give only an order.
	Time       []string
	TimeFormat string
	NeedsClock bool
	// Count is the column that says how many times a row stands, or CountOnce.
	Count string
	// Missing has the columns whose empty cells count as the value [Missing].
	Missing []string
	// Decimal is empty, or a key of DecimalMarks.
	Decimal string

	// Several says that there will be more than one file, so that keys which
	// files share are worth a note.
	Several bool
	// Note gets a message about what was left out of a file, or looks wrong in it.
	Note func(string)
}

// Reader reads files of one format. It is not safe for concurrent use.
type Reader struct {
	feed
	// Traces, if it is set, gets the names and times of the spans of each trace, in
	// order of their start, and before the sequences of their file.
	Traces func(*operations.Trace) error

	opts    Options
	read    func(*File) error
	maxHeld int
	file    string

	// earlier has the keys or trace ids of the files before this one, by hash.
	earlier map[uint64]bool
	shared  int
}

// NewReader checks the options, and makes the engine.
func NewReader(opts Options) (r *Reader, err error) {
	r = &Reader{opts: opts, maxHeld: MaxHeld, earlier: map[uint64]bool{}}
	config := opts.Engine
	config.Recording, config.Limits.Sequences = true, MaxHeld
	if opts.Follow {
		config.Follow = r.sequences.follow
	}
	if opts.Format == Lines { // a line of any length comes in pieces, and is drained
		config.Default.Whole = true
	}
	if r.Engine, err = engine.New(config); err != nil {
		return nil, err
	}
	r.nextLook = never
	switch opts.Format {
	case Lines:
		r.read = newLineReader(r).read
	case CSV, JSONLog, AccessLog:
		r.read, err = r.prepareTable()
	case OTLP:
		r.read = r.readTelemetry
	default:
		err = fmt.Errorf("unknown format %q; use %s", opts.Format, FormatNames)
	}
	return r, err
}

// Read counts one file, and passes its default sequences to sink, which is nil
// without Options.Follow. A fault in the file is an [*Error]; some of the file
// may have been counted before that.
func (r *Reader) Read(f *File, sink Sink) error {
	r.file, r.sequences, r.keyless, r.shared = f.Name, sequences{sink: sink}, occurrences{}, 0
	err := r.read(f)
	if err == nil {
		err = r.finish()
	}
	if stop := (callerError{}); errors.As(err, &stop) {
		return stop.error
	} else if err != nil {
		return inFile(f.Name, err)
	}
	return nil
}

func (r *Reader) finish() error {
	if err := r.drain(); err != nil {
		return err
	}
	if key, ok := r.Engine.MissingKey(); ok {
		return fmt.Errorf("no row, span, event or log record has the key %s", listOf(key.Attributes()))
	}
	r.noteAll(r.keyless, "a row, a trace or a part of one has no key, and joins no sequence")
	if r.shared > 0 {
		r.note(0, "an earlier file has %d of the same keys or traces, but sequences end with their file; to join them, pipe the files through cat", r.shared)
	}
	return r.sequences.flush()
}

// callerError is no fault of the file.
type callerError struct{ error }

func fromCaller(err error) error {
	if err != nil {
		return callerError{err}
	}
	return nil
}

// remember takes the distinct hashes of a file's keys or trace ids, and counts those that an
// earlier file had.
func (r *Reader) remember(hashes iter.Seq[uint64]) {
	for hash := range hashes {
		if r.earlier[hash] {
			r.shared++
		}
		r.earlier[hash] = true
	}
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

func (r *Reader) tooLarge(line int) error {
	return errorAt(line, "the file has more than the limit of %d symbols and spans that can be held for grouping; split it by key", r.maxHeld)
}

// noSymbol is what a cell gives that a rule maps to nothing. No rule gives Start.
const noSymbol = symbol.Start
