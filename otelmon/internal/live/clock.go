package live

import (
	"sync/atomic"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
)

// timekeeper is the engine's clock.
type timekeeper struct {
	// clock returns Unix time that, by default, does not jump when the system's clock is set.
	clock   func() symbol.Instant
	started time.Time
	// origin is a reading of the system's clock, and base the default clock's at that time.
	origin time.Time
	base   symbol.Instant
	// ticked is the time of the last tick.
	ticked atomic.Int64
}

// lastStart is the latest value of timekeeper.started, in Unix microseconds.
var lastStart atomic.Int64

func (k *timekeeper) init(now func() time.Time) {
	start := time.Now()
	k.origin, k.base = start, symbol.At(start)
	k.clock = func() symbol.Instant { return k.base + symbol.Instant(time.Since(start)) }
	if now != nil {
		k.clock = func() symbol.Instant { return symbol.Instant(now().UnixNano()) }
	}
	// Rules over a fleet tell runs apart by their start, since a counter that restarts can
	// pass its old value between two scrapes. So each has its own.
	for k.started.IsZero() {
		last := lastStart.Load()
		if next := max(start.UnixMicro(), last+1); lastStart.CompareAndSwap(last, next) {
			k.started = time.UnixMicro(next)
		}
	}
}

// at returns the default clock's time at a reading of the system's.
func (k *timekeeper) at(t time.Time) symbol.Instant { return k.base + symbol.Instant(t.Sub(k.origin)) }

// roughly returns the time at which to file a request. Reading the clock is a
// large part of a span's cost, and unless requests must be put in order, the time
// of the last tick will do.
func (k *timekeeper) roughly(p *plan) symbol.Instant {
	if p.coarse {
		return symbol.Instant(k.ticked.Load())
	}
	return k.clock()
}

func (k *timekeeper) noteTick(now symbol.Instant) { k.ticked.Store(int64(now)) }

// restamp puts spans that the system's clock has stamped on a clock that replaces it, so that
// within can go from one request to the next.
func restamp(f *tree.Forest, began symbol.Instant) {
	if f.Len() == 0 {
		return
	}
	start := f.Start().Time()
	if time.Since(start).Abs() < began.Time().Sub(start).Abs() {
		f.Shift(began - f.Start())
	}
}
