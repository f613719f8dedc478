package count

import (
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// gapLife is how long a gap is remembered at least, so that one long outage does not excuse
// every later silence. It spans a month.
const gapLife = 35 * day

// activity says when something has happened.
type activity struct {
	Known bool           `json:"known"`
	First symbol.Instant `json:"first"`
	Last  symbol.Instant `json:"last"`
	// Gap is the longest time between two occurrences that is remembered, and NewerGap the
	// longest since Renewed, which takes its place in time.
	Gap      time.Duration  `json:"gap"`
	NewerGap time.Duration  `json:"newer_gap,omitempty"`
	Renewed  symbol.Instant `json:"renewed"`
	// Down is how long no process has been counting since Last. It is no part of a gap.
	Down time.Duration `json:"down,omitempty"`
}

func happened(at symbol.Instant) activity {
	return activity{Known: true, First: at, Last: at, Renewed: at}
}

func (a *activity) note(at symbol.Instant) {
	switch {
	case !a.Known:
		*a = happened(at)
	case at <= a.Last:
		a.First = min(a.First, at)
	default:
		gap := time.Duration(at-a.Last) - a.Down
		a.Last, a.Down, a.Gap, a.NewerGap = at, 0, max(a.Gap, gap), max(a.NewerGap, gap)
		if since := time.Duration(at - a.Renewed); since > gapLife && since/20 > a.Gap {
			a.Gap, a.NewerGap, a.Renewed = a.NewerGap, 0, at
		}
	}
}

func (a *activity) merge(b activity) {
	switch {
	case !a.Known:
		*a = b
	case b.Known:
		*a = activity{
			true, min(a.First, b.First), max(a.Last, b.Last),
			max(a.Gap, b.Gap), max(a.NewerGap, b.NewerGap), max(a.Renewed, b.Renewed), min(a.Down, b.Down),
		}
	}
}

// resumed returns a saved activity for a process that starts now. What happened at no known
// time is taken to have gone on until then.
func (a activity) resumed(saved, now symbol.Instant) activity {
	if a.Known && a.Last == undated {
		a.Last, a.Renewed = now, now
	} else if a.Known && saved != 0 {
		a.Down += max(0, time.Duration(now-saved))
	}
	return a
}

// stopped reports whether nothing has happened for ten times the longest gap, and for
// at least a given time.
func (a *activity) stopped(now symbol.Instant, least time.Duration) bool {
	quiet := time.Duration(now - a.Last)
	return a.Known && quiet >= least && quiet/10 >= a.Gap
}

// leastSilence is the shortest time without a trial that counts as silence.
func (p *Program) leastSilence() time.Duration { return 10*time.Minute + 2*p.config.Idle }
