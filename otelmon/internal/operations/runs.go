package operations

import "github.com/otelmon/otelmon-go/otelmon/internal/bursts"

// A file holds runs as the [spread] that they give to batches of four, whose excess is this.
func excessOfFour(rho float64) float64 { return rho * (3 + rho*(2+rho)) / 2 }

func spreadOf(r bursts.Runs) spread {
	if r.Expected == 0 {
		return spread{}
	}
	variance := r.Expected / 2
	return spread{Seen: variance * (1 + excessOfFour(max(-1, 1-r.Changes/r.Expected))), Expected: variance}
}

func (s spread) runs() bursts.Runs {
	if s.Expected == 0 {
		return bursts.Runs{}
	}
	low, high := -1.0, 1.0
	for range 40 {
		if rho := (low + high) / 2; 1+excessOfFour(rho) < s.Seen/s.Expected {
			low = rho
		} else {
			high = rho
		}
	}
	return bursts.Runs{Changes: 2 * s.Expected * (1 - high), Expected: 2 * s.Expected}
}

// arrivals has the runs of the entries at which traces begin. They count only once
// an entry comes back: one after another, as in a sorted file, is no sign of bursts.
type arrivals struct {
	bursts.Runs
	since  bursts.Runs // those since an entry last came back
	recent [bursts.Memory]*position
	traces int
}

// follow takes the entry of the next trace.
func (a *arrivals) follow(entry *position) {
	if a.traces > 0 {
		a.since.Expected += 1 - float64(entry.arrived)/float64(min(a.traces, bursts.Memory))
		if a.recent[(a.traces-1)%bursts.Memory] != entry {
			if a.since.Changes++; entry.arrived > 0 {
				a.Add(a.since)
				a.since = bursts.Runs{}
			}
		}
	}
	slot := &a.recent[a.traces%bursts.Memory]
	if *slot != nil {
		(*slot).arrived--
	}
	*slot, entry.arrived, a.traces = entry, entry.arrived+1, a.traces+1
}

// burstiness returns that of the requests that reach p, for a kind of question.
// The ids of other entries, and runs of one entry, count only if the reference of p's
// own is too short to show bursts, or for the calls of a position that has such names too.
func (w *Watcher) burstiness(p *position, k kind) float64 {
	entry := p.entry()
	shown := max(entry.neighbours.Burstiness(), w.neighbours.Burstiness())
	if entry.traces >= grownTraces && (!k.ofCalls() || p.ladders[unlisted][0].rate() <= rare) {
		return shown
	}
	both := w.allNeighbours
	both.Add(w.arrivals.Runs)
	if !k.ofTime() {
		shown = max(shown, both.Possible(w.traces))
	}
	return max(shown, w.allNeighbours.Burstiness(), both.Burstiness())
}
