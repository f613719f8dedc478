package engine

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/count"
	"github.com/otelmon/otelmon-go/otelmon/internal/recent"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
)

// Each set keeps the requests of some of its sequences. A [Sample] is a copy of those.

// shortestPeriod is the least time that a sample reaches back, once the engine is that old.
const shortestPeriod = 5 * time.Minute

type keptSequence = recent.Entry[*Request]

// setSample is a set's sample.
type setSample struct {
	recent.Reservoir[*Request]
	// edition is the first with the present rules.
	edition count.Edition
}

func (s *set) startSample() {
	e, shortest := s.engine, shortestPeriod
	if s.Idle != NoIdle {
		shortest = max(shortest, 2*min(s.Idle, 100*24*time.Hour)) // so that some sequences have ended
	}
	s.sample.Close()
	s.sample = setSample{recent.New[*Request](e.config.Sample, shortest), e.edition}
	if e.now != -symbol.Never {
		s.advanceSample()
	}
}

func (s *set) advanceSample() {
	if e := s.engine; !e.config.Recording || e.now == e.started { // all of a recording is sampled alike
		s.sample.Advance(e.now)
	}
}

// Bar returns what the lot of a request must be below to be of use, where no sequences join. It
// is safe for concurrent use.
func (e *Engine) Bar() float64 { return math.Float64frombits(e.bar.Load()) }

func (e *Engine) noteBar() {
	bar := 0.0
	for _, s := range e.sets {
		bar = max(bar, s.sample.Bar())
	}
	e.bar.Store(math.Float64bits(bar))
}

// Offer puts a request of [Engine.AddSteps] in the sample, if its lot is low enough.
func (e *Engine) Offer(r *Request) {
	for _, s := range e.sets {
		if !s.joins(r) && r.Part != Fragment {
			s.offer(r, r.Forest)
		}
	}
}

// offer puts part of r in the sample as a sequence by itself, as often as it is drawn.
func (s *set) offer(r *Request, part *tree.Forest) {
	if s.sample.Bar() == 0 || r.Edition < s.sample.edition {
		return
	}
	keep := func(lot float64) bool {
		kept := s.sample.Begin(r.Began, lot)
		if kept != nil {
			s.keep(kept, *r, part, 1)
		}
		return kept != nil
	}
	if r.Lot != 0 && r.Times <= 1 {
		keep(r.Lot)
		return
	}
	recent.Lots(s.engine.random, max(1, r.Times))(keep)
}

// keep adds part of r, so many times, to a sequence of the sample.
func (s *set) keep(kept *keptSequence, r Request, part *tree.Forest, times int64) {
	s.sample.Append(kept, 4+part.Size(), part.Symbols(), times, func() *Request {
		own := r
		own.Forest, own.Times = &tree.Forest{Stands: part.Stands}, times
		if own.Forest.AppendWithoutTraits(part); r.Late != nil {
			own.Late = &Late{Last: r.Late.Last, Unsure: r.Late.Unsure}
		}
		return &own
	})
}

// keepInSequence is keep for a request that has found its sequence, which has one lot for all its
// life. A stream is cut into stretches, each of which draws a lot.
func (k *keyed) keepInSequence(s *sequence, r *Request, part *tree.Forest, begins bool) {
	if k.sample.Bar() == 0 || r.Edition < k.sample.edition {
		return
	}
	if k.Whole && k.Stream {
		const stretch = 2048
		if begins, k.stretch = k.stretch == 0, k.stretch+4+part.Size(); k.stretch > stretch {
			k.stretch = 0
		}
	}
	if begins || s.lot == 0 {
		s.lot, s.kept = k.engine.random.Uint32()|1, nil
	}
	if !k.sample.Has(s.kept, r.Began) {
		s.kept = k.sample.Begin(r.Began, float64(s.lot)/(1<<32))
	}
	if s.kept != nil {
		own := *r
		own.key, own.continues = s.key, !begins || r.Began <= k.blindUntil
		k.keep(s.kept, own, part, max(1, r.Times))
	}
}

// joined returns the sequences of a sample, by when they last had a request. One that has outlasted
// a period has an entry in each.
func joined(entries []keptSequence) (sequences []keptSequence) {
	type identity struct {
		key tree.Key
		lot float64
	}
	places := map[identity]int{}
	for _, e := range slices.Backward(entries) { // the older period first
		var id identity
		if len(e.Items) > 0 && e.Items[0].key != (tree.Key{}) {
			id = identity{e.Items[0].key, e.Lot}
		}
		i, known := places[id]
		switch {
		case !known || id == identity{}:
			places[id], sequences = len(sequences), append(sequences, e)
		case sequences[i].Rest == nil:
			sequences[i].Items, sequences[i].Rest = slices.Concat(sequences[i].Items, e.Items), e.Rest
		default: // it goes on after what was left out
			sequences = append(sequences, e)
		}
	}
	slices.SortStableFunc(sequences, func(a, b keptSequence) int { return cmp.Compare(lastOf(&a), lastOf(&b)) })
	return sequences
}
