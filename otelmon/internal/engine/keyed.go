package engine

import (
	"container/heap"
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/internal/count"
	"github.com/otelmon/otelmon-go/otelmon/internal/list"
	"github.com/otelmon/otelmon-go/otelmon/internal/report"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
)

// wholeKey is the key of everything, where all is one sequence.
var wholeKey = tree.Key{1}

// keyed holds the sequences of a set that joins requests.
//
// A request waits in its key's sequence as a piece, until all requests that began before it
// have finished, or for Limits.ReorderWait. Then it is counted, together with the pieces
// that overlap it in time, since one may be a descendant of another. Where the key is the
// trace, any later piece may be a descendant, so all wait for the idle time. A waiting piece
// is still in flight.
type keyed struct {
	*set
	open map[tree.Key]*sequence
	// byUse has the open sequences, the longest idle first. ended has those that have
	// ended while a request was in flight that may yet turn out to be theirs.
	byUse, ended list.List[sequence]
	waiting      []*sequence // those with pieces
	timers       timers
	sleepers

	held int64
	// counted is how many requests have been counted since the last save.
	counted int64
	// lastHole is when an unsampled request last left a hole in a sequence, and lastWhole
	// when any other came.
	lastHole, lastWhole symbol.Instant

	// A sequence that begins by blindUntil may go on from requests that came before the set.
	blindUntil symbol.Instant
	// stretch is the weight so far of the sample's latest stretch of a stream.
	stretch int

	everKeyed bool
	chains    chains

	byTime   []*piece
	splitter tree.Sorter
	merged   tree.Forest
}

func newKeyed(s *set) keyed {
	return keyed{set: s, open: map[tree.Key]*sequence{}, blindUntil: -symbol.Never}
}

func (k *keyed) add(r *Request) (why report.Reason, ok bool) {
	switch {
	case k.Whole:
		return k.place(r, wholeKey, r.Forest)
	case k.Key.Trace:
		return k.place(r, tree.TraceKey(r.Trace), r.Forest)
	case k.Key.Links:
		return k.addLinked(r)
	}
	ok = true
	k.splitter.ByKey(r.Forest, k.key, func(key tree.Key, part *tree.Forest) {
		if itsWhy, placed := k.place(r, key, part); !placed {
			why, ok = itsWhy, false
		}
	})
	return why, ok
}

// place puts part of r in the sequence of a key.
func (k *keyed) place(r *Request, key tree.Key, part *tree.Forest) (why report.Reason, ok bool) {
	s := k.byUse.Back() // which often has the key, in a file
	if s == nil || s.key != key {
		s = k.open[key]
	}
	begins := s == nil
	if !begins {
		k.wake(s)
		defer k.rest(s)
	}
	switch late := r.Late; {
	case late != nil && late.Unsure:
		k.offer(r, part)
		k.program.Lose(r.Began, 1)
		return k.late(r, part)
	case late != nil && !k.Whole && (s == nil || s.state == nil && len(s.pieces) == 0):
		k.offer(r, part)
		return k.late(r, part) // its sequence has ended, or it has no key
	case key == tree.Key{}:
		return k.keyless(r, part)
	case s == nil:
		s = k.begin(key, r)
		defer k.rest(s)
	}
	if r.Unsampled && !k.Key.Trace {
		k.program.Doubt(count.Holes, r.Began, 1)
		k.lastHole = r.Began
	} else {
		k.lastWhole = r.Began
	}
	k.noteRoute(r, part)
	k.keepInSequence(s, r, part, begins)
	if k.byUse.Back() != s {
		k.byUse.PushBack(s, &s.use)
	}
	for range max(1, r.Times) {
		k.hold(s, r, part)
	}
	return 0, true
}

func (k *keyed) keyless(r *Request, part *tree.Forest) (why report.Reason, ok bool) {
	steps := k.sorter.Steps(part)
	if len(steps)+len(part.Numbers()) == 0 {
		return 0, true
	}
	k.noteKeyless(part.Symbols())
	if k.sample.Bar() > 0 {
		keyless := *r
		keyless.keyless = true
		k.offer(&keyless, part)
	}
	k.single.Seen, k.single.Times, k.single.Stratum = r.Began, max(1, r.Times), stratumOf(r.Unsampled, r.Forest.Sample)
	k.single.Sample, k.single.Edition = k.sampleOf(r.Forest.Sample, true), r.Edition
	k.single.Request(&count.Request{Origin: r.Origin}, steps)
	k.single.Keyless(steps, k.sorter.Measures)
	if slices.ContainsFunc(steps, lacksSymbols) { // the key may be what is missing
		k.program.Doubt(count.Recorded, r.Began, max(1, r.Times))
		return report.DropIncomplete, false
	}
	return report.DropNoKey, false
}

func (k *keyed) begin(key tree.Key, r *Request) *sequence {
	if len(k.open) >= k.engine.config.Limits.Sequences {
		if s := k.ended.Front(); s != nil {
			k.remove(s)
		} else {
			s = k.byUse.Front()
			// If the key comes back, it begins anew, which may add a trial.
			k.program.Doubt(count.Recorded, s.last, 1)
			k.abandon(s, report.DropSequences)
		}
	}
	// A trace is sampled whole, or not at all.
	s := &sequence{key: key, last: r.Began, awake: k.newAwake(), timer: -1}
	s.counted, s.unsampled = r.Began, r.Unsampled && k.Key.Trace
	k.open[key], k.everKeyed = s, true
	return s
}

// settle is [Engine.Settle]. Nothing waits for a request that began before the horizon: if
// one of those turns out to have mattered, it is late.
func (k *keyed) settle(watermark, horizon symbol.Instant) {
	overdue := -symbol.Never
	if !k.engine.config.Recording {
		overdue = k.engine.now.Add(-k.engine.config.Limits.ReorderWait)
	}
	k.waiting = slices.DeleteFunc(k.waiting, func(s *sequence) bool {
		k.release(s, horizon, overdue)
		waits := len(s.pieces) > 0
		if s.waits = waits; !waits {
			k.rest(s)
		}
		return !waits
	})
	// Last, since after a long step of the clock an END may have come in time.
	defer k.expire(horizon)
	if k.Key.Trace { // pins tell which requests matter
		watermark, horizon = k.engine.now+1, k.engine.now+1
	}
	for s := k.byUse.Front(); s != nil && s.last.Add(k.Idle) < horizon; s = k.byUse.Front() {
		if k.wake(s); k.engine.pins[s.key] > 0 {
			k.rest(s)
			s.last = horizon - 1
			k.byUse.PushBack(s, &s.use)
			continue
		}
		k.release(s, symbol.Never, symbol.Never)
		if k.end(s); s.last.Add(k.Idle) < watermark {
			k.remove(s)
			continue
		}
		k.ended.PushBack(s, &s.use)
		k.rest(s)
	}
	for s := k.ended.Front(); s != nil && s.last.Add(k.Idle) < watermark; s = k.ended.Front() {
		k.remove(s)
	}
}

// rewind is for a clock that is about to be set back. What has happened after the new time then
// counts as having happened at it. Else no sequence would end until the clock had caught up.
func (k *keyed) rewind(now symbol.Instant) {
	k.blindUntil = min(k.blindUntil, now.Add(k.Idle))
	for s := k.byUse.Back(); s != nil && s.last > now; s = s.use.Prev() {
		k.wake(s)
		if !k.Key.Trace { // whose pieces wait for its end
			k.release(s, symbol.Never, symbol.Never)
		}
		if s.state != nil {
			s.state.LoseTimes()
			k.setTimer(s)
		}
		s.last, s.counted, s.passed = now, min(s.counted, now), min(s.passed, now)
		k.rest(s)
	}
}

func (k *keyed) drain(until symbol.Instant) {
	for s := k.byUse.Front(); s != nil; s = k.byUse.Front() {
		k.wake(s)
		if k.release(s, symbol.Never, symbol.Never); s.state != nil && s.last.Add(k.Idle) >= until {
			if k.engine.config.Recent && k.Idle != NoIdle { // as in a service, where it would go on
				s.state.Suspend(until - s.lag)
			} else {
				s.state.Stop(until - s.lag)
			}
			k.finish(s, true)
		}
		k.end(s)
		k.remove(s)
	}
	for s := k.ended.Front(); s != nil; s = k.ended.Front() {
		k.remove(s)
	}
	k.waiting = k.waiting[:0]
}

// abandon closes s without an END.
func (k *keyed) abandon(s *sequence, why report.Reason) {
	if k.wake(s); k.Key.Trace {
		k.lose(s, why) // more of the trace could have come anywhere in its order
	} else if k.release(s, symbol.Never, symbol.Never); s.state != nil {
		s.state.Abandon()
		k.finish(s, false)
		k.engine.Dropped.Add(why, 1)
	}
	k.remove(s)
}

func (k *keyed) remove(s *sequence) {
	s.use.Remove()
	delete(k.open, s.key)
	if s.timer >= 0 {
		heap.Remove(&k.timers, int(s.timer))
	}
	if s.awake != nil && !s.waits {
		k.spareAwake, s.awake = s.awake, nil
	}
}
