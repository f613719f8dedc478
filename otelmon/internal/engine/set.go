package engine

import (
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/internal/contrast"
	"github.com/otelmon/otelmon-go/otelmon/internal/count"
	"github.com/otelmon/otelmon-go/otelmon/internal/report"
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
	key      int           // the place of its key among those of the rules
	edition  count.Edition // its first
	sample   setSample

	allowance contrast.Allowance // if the engine reads all

	begun  int64 // sequences
	sorter tree.Sorter
	single *count.Sequence // for each request that is a sequence
	keyed  keyed           // the open sequences, if they join requests
}

// add takes a request, and says why if some of it is left out.
func (s *set) add(r *Request) (why report.Reason, ok bool) {
	switch {
	case r.Edition < s.edition:
		s.missed(r.Ended)
		return 0, true
	case s.joins(r):
		return s.keyed.add(r)
	}
	return s.addWhole(r)
}

// joins reports whether a request is only a part of its sequence.
func (s *set) joins(r *Request) bool {
	untraced := (s.Key.Trace || s.Key.Links) && r.Trace == [16]byte{} // it is all that there is of its trace
	return s.Whole || s.Joins() && r.Part != Complete && !untraced
}

// addWhole is add for a request that is a sequence.
func (s *set) addWhole(r *Request) (why report.Reason, ok bool) {
	if r.Part == Fragment && r.Late == nil {
		return 0, true
	}
	if s.offer(r, r.Forest); r.Late != nil {
		return s.late(r, r.Forest)
	}
	steps := s.sorter.Steps(r.Forest)
	s.countWhole(&Ordered{
		Request: describe(r.Origin, r.Forest, s.chooses(r.Forest), r.Unsampled), Steps: steps, Measures: s.sorter.Measures,
		Mark: r.Forest.Sample, Began: r.Began, Times: max(1, r.Times), Edition: r.Edition,
	})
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

// countWhole counts requests that are sequences.
func (s *set) countWhole(r *Ordered) {
	state, steps, m, n := s.single, r.Steps, r.Measures, r.Times
	state.Seen, state.Times, state.Edition, state.Scope = r.Began, n, r.Edition, r.Scope
	state.Stratum, state.Sample = stratumOf(r.NoSpans, r.Mark), s.sampleOf(r.Mark, true)
	if r.Mark.Linked && r.Scope != count.WithSums {
		s.noteLinked(steps, n)
	}
	if len(steps) > 0 {
		m.Start, m.End = min(m.Start, steps[0].At), max(m.End, steps[len(steps)-1].At)
	} else if m.Alone() {
		state.Alone(m)
		return
	}
	if r.Scope != count.WithSums {
		s.begun += n
	}
	state.Request(&r.Request, steps)
	state.Start(m.Start)
	state.Read(steps, m)
	state.End(m.End)
}
