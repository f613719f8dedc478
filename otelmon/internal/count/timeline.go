package count

import (
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// Bucket edges lie on the Unix clock, so that the counts of replicas add up. An edge
// of level l is a multiple of finest·2^l.
const (
	finest = symbol.Instant(125 * time.Millisecond)
	// The starts have the levels from 8 s to 97 days, and live to 4 widths of age.
	firstStartLevel, lastLevel = 6, 26
	startWidths                = 4
	// While trials are open, edges live to 16 widths, so that a cut before the open
	// trials is at most an eighth older than they are.
	cutWidths = 16

	windowSteps = 60
	// ancient is the edge of all that is older than the oldest start.
	ancient = -symbol.Never

	day  = 24 * time.Hour
	year = 365 * day
)

// timeline says which edges a monitor's buckets have now. As time goes on edges only
// go and never come back. So buckets only merge, a trial's end finds the bucket of its
// opening, and a sum between two edges is exact whether or not the buckets inside
// have been merged yet.
type timeline struct {
	now symbol.Instant
	// settled is a time before which no trial is open.
	settled symbol.Instant
	window  time.Duration
	step    symbol.Instant // of the window

	last struct{ at, edge symbol.Instant } // of floor
}

func newTimeline(window time.Duration) timeline {
	tl := timeline{window: window, step: windowStep(window), settled: ancient}
	tl.set(0)
	return tl
}

// windowStep returns about a sixtieth of a window, in whole cells.
func windowStep(window time.Duration) symbol.Instant {
	return max(1, (symbol.Instant(window/windowSteps)+finest-1)/finest) * finest
}

func (tl *timeline) set(now symbol.Instant) {
	const limit = symbol.Never - 10*symbol.Instant(year) // so that no edge overflows
	tl.now = min(max(now, -limit), limit)
	tl.last.at, tl.last.edge = ancient, ancient
}

// floor returns the latest edge that is not after t.
func (tl *timeline) floor(t symbol.Instant) symbol.Instant {
	if t == tl.last.at {
		return tl.last.edge
	}
	edge := ancient
	cell, present := floorDiv(t, finest), floorDiv(tl.now, finest)
	for level := range lastLevel + 1 {
		age := present>>level - cell>>level
		if age = max(age, -age); age >= cutWidths {
			continue
		}
		start := cell >> level << level * finest
		if level >= firstStartLevel && age < startWidths || start+finest<<level > tl.settled {
			edge = start
			break
		}
	}
	if tl.window > 0 && t >= tl.windowStart() && t < tl.end() {
		edge = max(edge, floorDiv(t, tl.step)*tl.step)
	}
	tl.last.at, tl.last.edge = t, edge
	return edge
}

// ceiling returns the first edge from t on, to within a step. A sum from t has nothing earlier,
// since the bucket that holds t begins before it.
func (tl *timeline) ceiling(t, step symbol.Instant) symbol.Instant {
	edge := t
	for edge < tl.now && tl.floor(edge) < t {
		edge += step
	}
	return max(t, edge-step)
}

// windowStart returns the first step that lies wholly in the window.
func (tl *timeline) windowStart() symbol.Instant {
	return (floorDiv(tl.now.Add(-tl.window), tl.step) + 1) * tl.step
}

// end returns where the present ends. It allows for a clock that has been set back a
// little.
func (tl *timeline) end() symbol.Instant { return tl.now.Add(max(tl.window, time.Minute)) }

// starts returns the edges from which a stretch may begin, the newest first.
func (tl *timeline) starts() []symbol.Instant {
	var starts []symbol.Instant
	present, age := floorDiv(tl.now, finest), symbol.Instant(0)
	for level := firstStartLevel; level <= lastLevel; level++ {
		for ; age < startWidths; age++ {
			starts = append(starts, (present>>level-age)<<level*finest)
		}
		age = startWidths / 2 // the newer ones are starts of the level below
	}
	return starts
}

func floorDiv(a, b symbol.Instant) symbol.Instant {
	if a%b < 0 {
		return a/b - 1
	}
	return a / b
}

// Cell returns the start of the finest bucket that can hold t. No count tells apart the times
// in one.
func Cell(t symbol.Instant) symbol.Instant { return floorDiv(t, finest) * finest }
