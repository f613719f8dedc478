package connector

import (
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
)

// savedTraces is the history of every shard, without its spans and groups. By it the next
// connector knows the remainder of a trace that a shutdown has cut.
type savedTraces struct {
	Salt   uint64 // of the fingerprints
	Shards [shards]savedHistory
}

type savedHistory struct {
	Lost, Others []uint64
	Filters      [2]filter
}

func (a *assembler) saveTraces() *savedTraces {
	saved := &savedTraces{Salt: a.salt}
	for i := range a.shards {
		s := &a.shards[i]
		s.mu.Lock()
		saved.Shards[i] = s.history.save()
		s.mu.Unlock()
	}
	return saved
}

// restore takes up what the last connector knew of traces, before any batch. It is
// remembered from now, since senders may have queued the remainders however long that took.
func (a *assembler) restore(found *stored, now time.Time) {
	if found.missed(now, a.cfg.Traces.Wait.Std()) {
		a.recovered = now
	}
	if found.traces.Salt == 0 {
		return
	}
	a.salt = found.traces.Salt
	for i := range a.shards {
		a.shards[i].history.restore(&found.traces.Shards[i], now)
	}
}

func (h *history) save() savedHistory {
	saved := savedHistory{Filters: [2]filter{h.filters[0].filter, h.filters[1].filter}}
	for _, g := range []*generation{&h.old, &h.young} {
		for _, e := range g.traces.entries {
			if e.fate == lost {
				saved.Lost = append(saved.Lost, e.fingerprint)
			} else {
				saved.Others = append(saved.Others, e.fingerprint)
			}
		}
	}
	return saved
}

func (h *history) restore(saved *savedHistory, now time.Time) {
	for i, f := range saved.Filters {
		if len(f) > 0 {
			h.filters[i] = timedFilter{lifetime{now, now}, f}
		}
	}
	for _, fingerprint := range saved.Others {
		h.add(fingerprint, past{fate: faded}, now)
	}
	for _, fingerprint := range saved.Lost {
		h.add(fingerprint, past{fate: lost}, now)
	}
}

// mayBeCut reports whether part of a trace may have been missed before the start, and so be
// in no history. f is what has come of it since.
func (a *assembler) mayBeCut(t *openTrace, f *tree.Forest) bool {
	if a.recovered.IsZero() || !t.id.IsValid() {
		return false
	}
	since, waits := a.began.Add(t.first).Sub(a.recovered), &a.cfg.Traces
	// By its length alone, whatever its sender's clock, it may have begun before.
	if length := time.Duration(f.End() - f.Start()); since-waits.Wait.Std() < length && since < waits.Remember.Std() {
		return true
	}
	// A sender that retries is later than that.
	return since < waits.RootWait.Std() && (!t.hasRoot || f.Start().Time().Before(a.recovered))
}
