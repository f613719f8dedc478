package series

import (
	"runtime"
	"sync"
	"time"
	"weak"

	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
)

// starts gives each engine the value of its Started metric.
var starts = struct {
	sync.Mutex
	next time.Time
	of   map[weak.Pointer[engine.Engine]]time.Time
}{next: time.Now(), of: map[weak.Pointer[engine.Engine]]time.Time{}}

// startOf returns the start of the process in Unix seconds, and a microsecond
// more for each earlier engine. Rules over a fleet tell runs apart by it, since
// a counter that restarts can pass its old value between two scrapes.
func startOf(e *engine.Engine) float64 {
	starts.Lock()
	defer starts.Unlock()
	key := weak.Make(e)
	if _, known := starts.of[key]; !known {
		starts.of[key], starts.next = starts.next, starts.next.Add(time.Microsecond)
		runtime.AddCleanup(e, forgetStart, key)
	}
	return float64(starts.of[key].UnixMicro()) / 1e6
}

func forgetStart(key weak.Pointer[engine.Engine]) {
	starts.Lock()
	defer starts.Unlock()
	delete(starts.of, key)
}

// sequenceOf names what an engine takes as one sequence.
func sequenceOf(c engine.Config) string {
	switch {
	case c.Stream:
		return "stream"
	case c.Key.Trace:
		return "trace"
	case c.Key.IsSet():
		return "key"
	}
	return "request"
}
