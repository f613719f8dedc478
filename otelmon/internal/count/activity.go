package count

import (
	"math"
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

// presence says which trials of a sum have had its number. It goes by trials, so that neither
// a quiet night nor a number that few trials have looks like one that has stopped.
type presence struct {
	Trials int64 `json:"trials"`
	With   int64 `json:"with"`
	// Run is how many trials have ended without it since Last, the newest of them at Latest.
	Run    int64          `json:"run"`
	Last   symbol.Instant `json:"last"`
	Latest symbol.Instant `json:"latest"`
	// Longest, Newer and Renewed are for runs what an activity has for gaps.
	Longest int64          `json:"longest"`
	Newer   int64          `json:"newer"`
	Renewed symbol.Instant `json:"renewed"`
}

func (p *presence) note(at symbol.Instant, n int64, has bool) {
	if p.Trials == 0 {
		p.Renewed = at
	}
	if p.Trials, p.Latest = p.Trials+n, at; !has {
		p.Run += n
		return
	}
	p.With, p.Run, p.Last, p.Longest, p.Newer = p.With+n, 0, at, max(p.Longest, p.Run), max(p.Newer, p.Run)
	if time.Duration(at-p.Renewed) > gapLife {
		p.Longest, p.Newer, p.Renewed = p.Newer, 0, at
	}
}

func (p *presence) merge(q presence) {
	switch {
	case p.Trials == 0:
		*p = q
	case q.Trials > 0:
		*p = presence{
			p.Trials + q.Trials, p.With + q.With, min(p.Run, q.Run), max(p.Last, q.Last), max(p.Latest, q.Latest),
			max(p.Longest, q.Longest), max(p.Newer, q.Newer), max(p.Renewed, q.Renewed),
		}
	}
}

// stopped reports whether the run without the number is ten times the longest before it, and
// chance would leave so many of the newest trials without it less than once in 10,000.
func (p *presence) stopped() bool {
	const tick = time.Second // within which equal requests are counted together, out of their order
	return p.With > 0 && p.Run/10 > p.Longest && time.Duration(p.Latest-p.Last) > tick &&
		math.Pow(1-float64(p.Run)/float64(p.Trials), float64(p.With)) < 1e-4
}
