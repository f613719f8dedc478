package engine

import (
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/internal/contrast"
	"github.com/otelmon/otelmon-go/otelmon/internal/count"
	"github.com/otelmon/otelmon-go/otelmon/internal/report"
	"github.com/otelmon/otelmon-go/otelmon/internal/sampling"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
)

// set is one kind of sequence, with the monitors that read it.
type set struct {
	Sequences
	engine   *Engine
	program  *count.Program
	monitors []*monitor
	follow   func(Origin) Follower
	key      int // the place of its key among those of the rules

	allowance contrast.Allowance // if the engine reads all

	begun  int64 // sequences
	sorter tree.Sorter
	single *count.Sequence // for each request that is a sequence
	keyed  keyed           // the open sequences, if they join requests
}

func (s *set) init(key int) {
	s.key, s.single = key, s.program.NewSequence()
	s.keyed = keyed{set: s, open: map[tree.Key]*sequence{}, pins: map[tree.Key]int{}}
}

// add takes a request, and says why if some of it is left out.
func (s *set) add(r *Request) (why report.Reason, ok bool) {
	untraced := (s.Key.Trace || s.Key.Links) && r.Trace == [16]byte{} // it is all that there is of its trace
	switch {
	case s.Whole || s.Joins() && r.Part != Complete && !untraced:
		return s.keyed.add(r)
	case r.Late != nil:
		return s.late(r, r.Forest)
	case r.Part == Fragment:
		return 0, true
	}
	steps := s.sorter.Steps(r.Forest)
	s.countWhole(new(describe(r.Origin, r.Forest, s.chooses(r.Forest), r.Unsampled)), steps, s.sorter.Measures, r.Began, max(1, r.Times), r.Forest.Sample)
	if s.follow != nil && !s.sorter.Measures.Alone() {
		for range max(1, r.Times) {
			if f := s.follow(r.Origin); f != nil {
				f.Steps(steps)
				f.End(true)
			}
		}
	}
	return report.DropIncomplete, !hasGap(steps)
}

// lacksSymbols reports whether a step is a gap that may hide a part of the request itself.
func lacksSymbols(step symbol.Step) bool {
	return step.Symbol == symbol.Gap && (step.Unsure == 0 || step.Unsure&symbol.MissingSpan == symbol.MissingSpan)
}

func hasGap(steps []symbol.Step) bool {
	return slices.ContainsFunc(steps, func(step symbol.Step) bool { return step.Symbol == symbol.Gap })
}

// countWhole counts n equal sequences.
func (s *set) countWhole(r *count.Request, steps []symbol.Step, m symbol.Measures, seen symbol.Instant, n int64, mark sampling.Mark) {
	state := s.single
	state.Seen, state.Times, state.Stratum, state.Sample = seen, n, stratumOf(r.NoSpans, mark), s.sampleOf(mark, true)
	if mark.Linked {
		s.noteLinked(steps, n)
	}
	if len(steps) > 0 {
		m.Start, m.End = min(m.Start, steps[0].At), max(m.End, steps[len(steps)-1].At)
	} else if m.Alone() {
		state.Alone(m)
		return
	}
	s.begun += n
	state.Request(r, steps)
	state.Start(m.Start)
	state.Read(steps, m)
	state.End(m.End)
}
