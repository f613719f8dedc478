package input

import (
	"cmp"
	"time"

	"math"

	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
	"github.com/otelmon/otelmon-go/otelmon/internal/report"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

const never = math.MaxInt64

// feed passes requests to the engine, in order of time.
type feed struct {
	Engine *engine.Engine
	// Symbols counts those read so far, and Longest is the most in one request.
	Symbols, Longest int64
	// Clocked says that the engine has the times of the file. Otherwise its clock
	// stands still, so that results depend on the sequences alone.
	Clocked bool

	first, last symbol.Instant // of the times that files have given

	until     symbol.Instant // the latest time since the last drain
	pending   bool           // something has been added since then
	name      *string        // of the file, for examples
	sequences sequences
	keyless   occurrences

	watchers []watcher
	nextLook int64
}

type watcher struct {
	next int64
	look func() (next int64, err error)
}

// Watch calls look once that many symbols have been read, after the request that
// has the last of them, and again at the number that it returns. Its error stops
// the reading.
func (f *feed) Watch(symbols int64, look func() (next int64, err error)) {
	f.watchers, f.nextLook = append(f.watchers, watcher{symbols, look}), min(f.nextLook, symbols)
}

func (f *feed) noteTime(at symbol.Instant) {
	f.first, f.last = min(cmp.Or(f.first, at), at), max(cmp.Or(f.last, at), at)
}

// Covers returns the time from the earliest row or trace to the latest, or 0 if
// they have no times.
func (f *feed) Covers() time.Duration { return max(0, time.Duration(f.last-f.first)) }

// add counts a request, whose Began and Ended are the times of the file.
func (f *feed) add(r *engine.Request, origin *Origin) error {
	if f.name == nil || *f.name != origin.File {
		f.name = new(origin.File)
	}
	if r.Place, r.File, r.Line = origin, f.name, int32(origin.Line); f.Clocked {
		f.Engine.Advance(r.Began)
		f.Engine.Settle(r.Began)
	} else {
		r.Began, r.Ended = 0, 0
	}
	if !f.pending || r.Ended > f.until {
		f.until, f.pending = r.Ended, true
	}
	keyless := &f.Engine.Dropped[report.DropNoKey]
	before := keyless.Load()
	if f.Engine.Add(r); keyless.Load() > before {
		f.keyless.add(origin.Line)
	}
	var n int64
	for _, id := range r.Forest.Symbols() {
		if id != symbol.Gap {
			n++
		}
	}
	f.Symbols, f.Longest = f.Symbols+n*max(1, r.Times), max(f.Longest, n)
	if f.Symbols >= f.nextLook && f.sequences.err == nil {
		return f.look()
	}
	return f.sequences.err
}

func (f *feed) look() (err error) {
	f.nextLook = never
	for i := range f.watchers {
		w := &f.watchers[i]
		if f.Symbols >= w.next && err == nil {
			w.next, err = w.look()
		}
		f.nextLook = min(f.nextLook, w.next)
	}
	return fromCaller(err)
}

// drain ends all sequences.
func (f *feed) drain() error {
	if f.pending {
		f.Engine.Advance(f.until)
		f.Engine.Drain(f.until)
	}
	f.pending = false
	return f.sequences.err
}
