package engine

import (
	"cmp"
	"container/list"
	"slices"

	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// sequence is all with one key.
type sequence struct {
	key   tree.Key
	trace trace.TraceID // of its first request
	use   *list.Element
	tally *markov.Tally
	// last is when its latest request finished.
	last markov.Instant

	pieces []piece
	size   int
	listed bool // it is in keyedSequences.waiting
	lost   bool // it outgrew the limit, and its pieces are only accounted for

	// state is nil until a piece has been fed. at is the time of its last step,
	// and the last piece fed ran from began to fed.
	state          *markov.Sequence
	at, began, fed markov.Instant
	shift          markov.Instant
	deadline       markov.Instant
	timer          int // its place in timers, or -1

	// symbols are kept for the learner, unless some are missing.
	symbols []markov.Symbol
	partial bool
}

// piece is a finished request, or the part of it that has one key.
type piece struct {
	forest       tree.Forest
	began, ended markov.Instant
	home         *shard
}

func (p *piece) cost() int64 { return int64(requestCost/2 + p.forest.Size()) }

// hold makes part of r wait in s.
func (k *keyedSequences) hold(s *sequence, r *request, part *tree.Forest) {
	if s.lost {
		miss(k.tally, part, r.began)
		return
	}
	p := piece{began: r.began, ended: r.ended, home: r.home}
	p.forest.Append(part)
	p.home.held.Add(p.cost())
	k.tally.Begin(p.began)
	s.pieces = append(s.pieces, p)

	if !k.engine.cfg.Key.Trace {
		if !s.listed {
			s.listed = true
			k.waiting = append(k.waiting, s)
		}
	} else if s.size += part.Size(); s.size > k.engine.cfg.Limits.Length {
		k.lose(s, DropLength)
	}
}

// lose gives up a trace, none of which has been fed.
func (k *keyedSequences) lose(s *sequence, why Reason) {
	if s.lost {
		return
	}
	s.lost = true
	k.engine.Drop(why, 1)
	k.tally.Lose(s.pieces[0].began)
	for i := range s.pieces {
		miss(k.tally, &s.pieces[i].forest, s.pieces[i].began)
	}
	k.letGo(s, len(s.pieces))
}

// letGo removes the first n pieces.
func (k *keyedSequences) letGo(s *sequence, n int) {
	for i := range s.pieces[:n] {
		p := &s.pieces[i]
		k.tally.Finish(p.began)
		p.home.held.Add(-p.cost())
	}
	if s.pieces = slices.Delete(s.pieces, 0, n); len(s.pieces) == 0 {
		s.pieces = nil
	}
}

// release feeds each run of overlapping pieces that finished before watermark,
// and of an unfinished run the pieces that finished before overdue.
func (k *keyedSequences) release(s *sequence, watermark, overdue markov.Instant) {
	slices.SortStableFunc(s.pieces, func(a, b piece) int { return cmp.Compare(a.began, b.began) })
	done := 0
	for done < len(s.pieces) {
		rest := s.pieces[done:]
		n, ended := 1, rest[0].ended
		for n < len(rest) && (rest[n].began < ended || k.engine.cfg.Key.Trace) {
			ended = max(ended, rest[n].ended)
			n++
		}
		if ended >= watermark {
			if n = slices.IndexFunc(rest, func(p piece) bool { return p.ended >= overdue }); n <= 0 {
				break
			}
		}
		k.feed(s, rest[:n])
		done += n
	}
	k.letGo(s, done)
	k.setTimer(s)
}

// feed steps s through a run of pieces.
func (k *keyedSequences) feed(s *sequence, run []piece) {
	e := k.engine
	began := run[0].began
	if s.state != nil && !e.cfg.Stream && began-s.fed >= markov.Instant(e.cfg.Idle) {
		k.end(s) // it went idle between two ticks
	}
	k.merged.Reset()
	for i := range run {
		if run[i].began < s.began {
			// It took so long that later requests have gone before it.
			e.late(k.tally, &run[i].forest, run[i].began, false)
		}
		s.began = max(s.began, run[i].began)
		k.merged.Append(&run[i].forest)
		s.fed = max(s.fed, run[i].ended)
	}
	if e.timed && k.merged.Len() > 0 && (s.state == nil || !e.cfg.Delayed) {
		s.shift = began - k.merged.Start()
	}
	if s.state == nil {
		s.state, s.at = e.program.NewSequence(), max(s.at, began)
		s.state.Start(s.tally, s.at)
	}
	if !e.timed {
		s.at = max(s.at, began)
	}
	var complete bool
	s.at, complete = k.feeder.feed(s.tally, s.state, &k.merged, s.at, s.shift)
	k.keepSymbols(s, complete)
}

// end gives s its END.
func (k *keyedSequences) end(s *sequence) {
	if s.state == nil {
		return
	}
	s.state.End(s.tally, max(s.at, s.fed+markov.Instant(k.engine.cfg.Idle)))
	s.state = nil
	if k.batch != nil && !s.partial {
		k.batch.Add(s.symbols, s.trace)
	}
	k.forgetSymbols(s)
}

// keepSymbols saves what was just fed for the learner.
func (k *keyedSequences) keepSymbols(s *sequence, complete bool) {
	symbols, limits := k.feeder.symbols, &k.engine.cfg.Limits
	switch {
	case k.batch == nil || s.partial:
	case k.engine.cfg.Stream:
		if !complete {
			k.batch.Gap()
		}
		k.batch.Add(symbols, trace.TraceID{})
	case !complete || len(s.symbols)+len(symbols) > limits.Length || k.kept+len(symbols) > 4*limits.Held:
		k.forgetSymbols(s)
		s.partial = true
		k.engine.Drop(DropLearner, 1)
	default:
		s.symbols = append(s.symbols, symbols...)
		k.kept += len(symbols)
	}
}

func (k *keyedSequences) forgetSymbols(s *sequence) {
	k.kept -= len(s.symbols)
	s.symbols, s.partial = nil, false
}
