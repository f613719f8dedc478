package engine

import (
	"cmp"
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/internal/compact"
	"github.com/otelmon/otelmon-go/otelmon/internal/count"
	"github.com/otelmon/otelmon-go/otelmon/internal/list"
	"github.com/otelmon/otelmon-go/otelmon/internal/report"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
)

// sequence is all with one key. Its times are on the engine's clock, but for expired, latest and ended.
type sequence struct {
	key tree.Key
	use list.Link[sequence]
	// last is when its latest request ended.
	last symbol.Instant
	// awake is nil while the rest of its fields are packed in asleep.
	*awake
	asleep compact.Packed
	timer  int32 // its place in timers, or -1
	rests  bool  // it is in sleepers.lately
}

// awake is the rest of a sequence. [keyed.fields] must list each that outlasts its pieces.
type awake struct {
	// counted is when the latest request that has been counted ended.
	counted symbol.Instant
	// A request that began before passed, or has a timestamp before expired, comes too late.
	passed, expired symbol.Instant
	// latest is the timestamp of the latest piece that has mattered to a monitor.
	latest symbol.Instant
	// lag is how much later than their timestamps its latest requests began or ended, and
	// ended the timestamp at which they ended.
	lag, ended symbol.Instant

	pieces []piece
	// state is nil unless a piece has been counted, and the sequence has not ended since.
	state    *count.Sequence
	follower Follower
	// kept is its entry in the sample, if its lot, a part of 2^32, is low enough.
	kept     *keptSequence
	lot      uint32
	progress []progress // by monitor, once one has any

	size      int  // of a trace's pieces
	waits     bool // it is in keyed.waiting
	lost      bool // it is a trace that was given up, and its pieces are only accounted for
	unsampled bool
	// chosen says that it is contrasted, and firstTraits that only its first request gives traits.
	chosen, firstTraits bool
	// early is as in [incompleteSigns], and resumed says that it began in another process.
	early, resumed bool
}

// piece is a finished request, or the part of it that has one key.
type piece struct {
	forest       tree.Forest
	origin       Origin
	began, ended symbol.Instant
	clock        uint32 // as in a forest
	edition      count.Edition
	unsampled    bool
}

// cost returns what a piece counts towards [Engine.Held].
func (p *piece) cost() int64 { return int64(4 + p.forest.Size()) }

// hold makes part of r wait in s.
func (k *keyed) hold(s *sequence, r *Request, part *tree.Forest) {
	s.last = max(s.last, r.Ended)
	if s.lost {
		k.miss(part, r.Began)
		return
	}
	if s.state == nil && len(s.pieces) == 0 {
		s.chosen = k.chooses(r.Forest)
	}
	p := piece{origin: r.Origin, began: r.Began, ended: r.Ended, clock: r.Forest.Clock, edition: r.Edition, unsampled: r.Unsampled}
	if k.engine.config.Recording && r.Ended <= r.Began && len(s.pieces) == 0 && !k.Key.Trace {
		// Nothing can come before it, or lie inside it.
		p.forest = *part
		k.count(s, []piece{p})
		k.setTimer(s)
		return
	}
	if s.chosen {
		p.forest.Append(part)
	} else {
		p.forest.AppendWithoutTraits(part)
	}
	if r.Late != nil && r.Late.Rest != nil && r.Late.Rest.Keyless && part.Len() > 0 {
		// The sequence may lack the rest of the request.
		p.forest.Add(tree.Node{Start: part.Start(), End: part.Start()})
		p.forest.Put(symbol.Gap)
	}
	k.held += p.cost()
	k.program.InFlight(p.began, 1)
	s.pieces = append(s.pieces, p)

	if k.Key.Trace {
		if s.size += part.Size(); s.size > k.engine.config.Limits.Length {
			k.lose(s, report.DropLength)
		}
	} else if !s.waits {
		s.waits, k.waiting = true, append(k.waiting, s)
	}
}

// lose gives up a trace, none of which has been counted.
func (k *keyed) lose(s *sequence, why report.Reason) {
	if len(s.pieces) == 0 {
		return
	}
	s.lost = true
	k.engine.Dropped.Add(why, 1)
	k.program.Lose(s.pieces[0].began, 1)
	var symbols []symbol.ID
	var events int64
	for i := range s.pieces {
		f := &s.pieces[i].forest
		k.miss(f, s.pieces[i].began)
		symbols, events = append(symbols, f.Symbols()...), events+f.Dropped()
	}
	if why == report.DropLength {
		k.program.Overrun(s.pieces[0].began, symbols, events)
	}
	k.letGo(s, len(s.pieces))
}

func (k *keyed) miss(f *tree.Forest, at symbol.Instant) {
	k.program.Miss(at, count.Missing{Symbols: f.Symbols(), Events: f.Dropped(), Place: count.Shed})
}

// letGo removes the first n pieces.
func (k *keyed) letGo(s *sequence, n int) {
	for i := range s.pieces[:n] {
		k.program.InFlight(s.pieces[i].began, -1)
		k.held -= s.pieces[i].cost()
	}
	if s.pieces = slices.Delete(s.pieces, 0, n); len(s.pieces) == 0 {
		s.pieces = nil
	}
}

// release counts each run of overlapping pieces that ended before the horizon, and of an
// unfinished run the pieces that ended before overdue.
func (k *keyed) release(s *sequence, horizon, overdue symbol.Instant) {
	slices.SortStableFunc(s.pieces, func(a, b piece) int { return cmp.Compare(a.began, b.began) })
	done := 0
	for done < len(s.pieces) {
		rest := s.pieces[done:]
		n, ended := 1, rest[0].ended
		for n < len(rest) && (rest[n].began < ended || k.Key.Trace) {
			ended = max(ended, rest[n].ended)
			n++
		}
		if ended >= horizon && horizon != symbol.Never {
			if n = slices.IndexFunc(rest, func(p piece) bool { return p.ended >= overdue }); n <= 0 {
				break
			}
		}
		k.count(s, rest[:n])
		done += n
	}
	k.letGo(s, done)
	k.setTimer(s)
}

// count steps s through a run of pieces.
func (k *keyed) count(s *sequence, run []piece) {
	began := run[0].began
	if s.state != nil && s.counted.Add(k.Idle) < began {
		k.end(s) // it went idle since the last call of Settle
	}
	k.merged.Reset()
	latest := s.latest
	for i := range run {
		p := &run[i]
		overtaken := false
		if k.comesByArrival(p) {
			overtaken, s.latest = p.forest.Start() < latest, max(s.latest, p.forest.Start())
		}
		if k.merged.AppendWithoutTraits(&p.forest); overtaken || p.began < s.passed || p.forest.Len() > 0 && p.forest.Start() < s.expired {
			// It took so long that the sequence has gone on without it.
			k.program.Miss(p.began, count.Missing{Symbols: p.forest.Symbols(), Numbers: p.forest.Numbers()})
			k.engine.Dropped.Add(report.DropLate, min(1, int64(len(p.forest.Symbols()))))
		}
		s.passed, s.counted = max(s.passed, p.began), max(s.counted, p.ended)
	}
	start, end := began-s.lag, s.counted-s.lag
	if k.counted += int64(len(run)); k.merged.Len() > 0 {
		start, end = k.merged.Start(), k.merged.End()
		s.lag = max(began-start, s.counted-end)
	}
	begins := s.state == nil
	if begins {
		k.start(s, run, start)
		s.ended = end
	} else if k.Stream {
		s.state.Renew(editionOf(run))
	}
	s.ended = max(s.ended, end)
	k.watch(s, run)
	steps := k.sorter.Steps(&k.merged)
	if k.Key.Trace && k.merged.Sample.Linked {
		k.noteLinked(steps, 1)
	}
	s.state.Seen, s.state.Sample = began, k.sampleOf(k.merged.Sample, k.Key.Trace)
	k.describe(s, run, steps, begins)
	s.state.PauseAt(pausesIn(run))
	s.state.Read(steps, k.sorter.Measures)
	s.state.Pause()
	if hasGap(steps) {
		k.engine.Dropped.Add(report.DropIncomplete, 1)
	}
	if s.follower != nil {
		s.follower.Steps(steps)
	}
}

// comesByArrival reports whether a piece that matters to a monitor has its place in its key's
// sequence by when it arrived from another process, which its timestamp may contradict.
func (k *keyed) comesByArrival(p *piece) bool {
	return p.clock != 0 && k.Key.IsSet() && !k.engine.config.Recording && slices.ContainsFunc(k.monitors, func(m *monitor) bool {
		return slices.ContainsFunc(p.forest.Symbols(), m.Heeds)
	})
}

// pausesIn returns the timestamps at which a request of a run starts after all earlier ones
// have ended. Traces that waited together in a Collector are a run, but need not overlap.
func pausesIn(run []piece) (pauses []symbol.Instant) {
	if len(run) == 1 {
		return nil
	}
	var times [][2]symbol.Instant
	for i := range run {
		if f := &run[i].forest; f.Len() > 0 {
			times = append(times, [2]symbol.Instant{f.Start(), f.End()})
		}
	}
	slices.SortFunc(times, func(a, b [2]symbol.Instant) int { return cmp.Compare(a[0], b[0]) })
	for i := 1; i < len(times); i++ {
		if times[i][0] > times[i-1][1] {
			pauses = append(pauses, times[i][0])
		}
		times[i][1] = max(times[i][1], times[i-1][1])
	}
	return pauses
}

// editionOf returns the oldest edition among pieces.
func editionOf(run []piece) count.Edition {
	edition := run[0].edition
	for i := range run {
		edition = min(edition, run[i].edition)
	}
	return edition
}

func (k *keyed) start(s *sequence, run []piece, at symbol.Instant) {
	first := &run[0]
	k.begun++
	s.early = k.isEarly(first.began)
	s.state = k.newState()
	s.state.Seen, s.state.Stratum, s.state.Edition = first.began, count.Recorded, editionOf(run)
	if first.began <= k.blindUntil {
		s.state.Edition = 0 // which is before the set, and so before all its terms
	}
	if k.Key.Trace {
		s.state.Stratum = stratumOf(s.unsampled, k.merged.Sample)
	}
	s.state.Start(at)
	if k.follow != nil {
		s.follower = k.follow(first.origin)
	}
}

// end gives s its END, after the idle time.
func (k *keyed) end(s *sequence) {
	if s.state != nil {
		s.passed = s.counted.Add(k.Idle)
		s.state.End(s.ended.Add(k.Idle))
		k.finish(s, true)
	}
}

func (k *keyed) finish(s *sequence, ended bool) {
	if s.follower != nil {
		s.follower.End(ended)
	}
	s.progress, s.resumed = s.progress[:0], false
	k.spareState, s.state, s.follower, s.expired, s.size = s.state, nil, nil, -symbol.Never, 0
	k.setTimer(s)
}
