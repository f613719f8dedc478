package engine

import (
	"errors"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/count"
	"github.com/otelmon/otelmon-go/otelmon/internal/report"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
)

// carried is how long saved counts are kept while no monitor claims them.
const carried = 30 * 24 * time.Hour

// State is what an engine saves. It has symbols, but of a key only a salted hash.
type State struct {
	Salt tree.Salt `json:"salt,omitzero"`
	// Sampling says that only some requests had their spans recorded.
	Sampling bool          `json:"sampling,omitempty"`
	Counts   []count.Saved `json:"counts"`
	Open     []Open        `json:"open"`
	// KeyCounts is by a monitor's name and expression.
	KeyCounts map[string]KeyCounts `json:"key_counts"`
}

// Open is the open sequences of one key.
type Open struct {
	count.SavedSequences
	// If the process went on after the save, at To, it had counted Requests since From.
	Requests int64          `json:"requests,omitempty"`
	From     symbol.Instant `json:"from,omitempty"`
	To       symbol.Instant `json:"to,omitempty"`
}

// Missed says that n requests came while no process was counting, as they can to a Collector.
func (o *Open) Missed(n int64) { o.Requests, o.From, o.To = n, 0, 0 }

// unsaved returns about how many requests may have come between the save and a restart: at
// twice the rate before it, and no more than between two saves.
func (o *Open) unsaved(restart symbol.Instant) int64 {
	share := min(1, 2*float64(max(0, restart-o.To))/float64(max(1, o.To-o.From)))
	return int64(math.Ceil(share * float64(o.Requests)))
}

// Save returns the counts and the open keyed sequences. The process goes on, and may die
// before the next save. The requests until then would be missing from the sequences, so
// Restore will doubt a trial for each.
func (e *Engine) Save() State { return e.save(true) }

func (e *Engine) save(goesOn bool) State {
	e.reviewSampling()
	state := State{Salt: e.Rules.Salt, Sampling: e.sampling.unsampled && e.sampling.partial}
	for _, s := range e.sets {
		state.Counts = append(state.Counts, s.program.Save()...)
		if !s.resumable() || len(s.program.Monitors()) == 0 {
			continue
		}
		k := &s.keyed
		open := Open{SavedSequences: s.program.Suspend(func(yield func(count.Notes, *count.Sequence) bool) {
			more := true
			for q := k.byUse.Front(); q != nil && more; q = q.use.Next() {
				k.peek(q, func() {
					notes := count.Notes{int64(q.key[0]), int64(q.key[1]), int64(q.counted), int64(q.passed - q.counted), int64(q.lag), int64(q.ended - q.counted)}
					more = q.state == nil || yield(notes, q.state)
				})
			}
		})}
		if goesOn {
			open.Requests, open.From, open.To = k.counted, max(e.saved, e.started), e.now
			k.counted = 0
		}
		state.Open = append(state.Open, open)
	}
	e.saved = e.now
	state.KeyCounts = map[string]KeyCounts{}
	for _, m := range e.monitors {
		if m.signs.later != (KeyCounts{}) {
			state.KeyCounts[m.savedAs()] = m.signs.later
		}
	}
	e.unclaimed = slices.DeleteFunc(e.unclaimed, func(s count.Saved) bool { return s.Claimed.Add(carried) < e.now })
	state.Counts = append(state.Counts, e.unclaimed...)
	return state
}

// resumable reports whether the set's sequences can go on after a restart. A stream would
// have a hole, and nothing of a trace is counted before it ends.
func (s *set) resumable() bool { return s.Key.IsRead() }

// Restore takes up a valid state. Call it once, after Advance and before any rule reads
// telemetry.
func (e *Engine) Restore(state *State) error {
	if state.Salt != (tree.Salt{}) {
		e.Rules.Salt = state.Salt
	}
	e.sampling.unsampled, e.sampling.partial, e.unclaimed = state.Sampling, state.Sampling, state.Counts
	for _, s := range e.sets {
		e.unclaimed = s.program.Restore(e.unclaimed, e.now)
	}
	e.unclaimedSigns = maps.Clone(state.KeyCounts)
	for _, m := range e.monitors {
		e.restoreSigns(m)
	}
	for i := range e.unclaimed {
		if s := &e.unclaimed[i]; s.Claimed == 0 || s.Claimed > e.now {
			s.Claimed = e.now
		}
	}
	var errs []error
	for _, s := range e.sets {
		for i := 0; i < len(state.Open) && s.resumable(); i++ {
			claimed, err := s.program.Reopen(&state.Open[i].SavedSequences, s.keyed.reopen)
			if errs = append(errs, err); claimed {
				if n := min(state.Open[i].unsaved(e.now), int64(len(s.keyed.open))); n > 0 {
					s.program.Doubt(count.Recorded, e.now, n)
				}
				break
			}
		}
	}
	return errors.Join(errs...)
}

func (m *monitor) savedAs() string { return m.Name + ": " + m.Expr }

// restoreSigns gives a monitor what its keys had shown when the state was saved.
func (e *Engine) restoreSigns(m *monitor) {
	if !m.complete && m.set.Key.IsSet() {
		m.signs.later = e.unclaimedSigns[m.savedAs()]
	}
	delete(e.unclaimedSigns, m.savedAs())
}

func (k *keyed) reopen(notes count.Notes, state *count.Sequence) {
	key, counted := tree.Key{uint64(notes[0]), uint64(notes[1])}, symbol.Instant(notes[2])
	if k.open[key] != nil {
		state.Abandon()
		return
	}
	// A clock that has been set back must not make the next requests late.
	counted = min(counted, k.engine.now)
	s := k.begin(key, &Request{Began: counted})
	s.state, s.passed, s.lag = state, counted+symbol.Instant(notes[3]), symbol.Instant(notes[4])
	s.ended = symbol.Instant(notes[2] + notes[5])
	s.resumed = true
	k.byUse.PushBack(s, &s.use)
	k.setTimer(s)
	k.rest(s)
}

// Close returns the last state, and then gives up all that is open. Every request has been
// added or lost.
func (e *Engine) Close() State {
	e.Settle(e.now + 1)
	giveUp := func(resumable bool) {
		for _, s := range e.sets {
			for q := s.keyed.byUse.Front(); q != nil && s.resumable() == resumable; q = s.keyed.byUse.Front() {
				s.keyed.abandon(q, report.DropShutdown)
			}
		}
	}
	giveUp(false)
	state := e.save(false)
	giveUp(true)
	return state
}

// Merge returns the exact sum of valid states. The sequences of different processes cannot go
// on in one, so their open trials are lost.
func Merge(states ...*State) (sum State, err error) {
	sum.KeyCounts = map[string]KeyCounts{}
	for _, s := range states {
		for monitor, h := range s.KeyCounts {
			sum.KeyCounts[monitor] = sum.KeyCounts[monitor].plus(h)
		}
		sum.Sampling, sum.Counts = sum.Sampling || s.Sampling, append(sum.Counts, s.Counts...)
	}
	sum.Counts, err = count.Merge(sum.Counts)
	return sum, err
}
