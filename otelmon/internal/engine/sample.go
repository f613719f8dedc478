package engine

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/count"
	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
)

// A question about a sample is answered by an engine of its own, which counts its requests again
// with all that the first knows of sampling.

// Sample is a fair sample of the recent sequences of one kind, open ones included, or of all
// those of a recording. It shares nothing that changes with its engine, and is safe for
// concurrent use.
type Sample struct {
	// Kind says what one sequence is, and IsDefault that monitors have it unless they choose.
	Kind      Sequences
	IsDefault bool
	// What each sequence has had from Since until Time is in it with the chance Share. Of a
	// stream it has stretches.
	Since, Time time.Time
	Share       float64
	// Declared is what the engine had.
	Declared

	config   Config
	rules    *rules.Set
	alphabet *symbol.Alphabet
	sampling samplingSigns
	started  symbol.Instant
	entries  []keptSequence // by when they last had a request
	lost     int64
	flights  map[symbol.Instant]int64
}

// Samples returns one for each kind of sequence that the engine has, if [Config.Sample] is set.
func (e *Engine) Samples() (samples []*Sample) {
	if e.config.Sample == 0 {
		return nil
	}
	alphabet, signs := e.Alphabet.Copy(), e.sampling.copy()
	byDefault, _ := e.config.Default.complete() // it has been compiled, if a set has it
	for _, s := range e.sets {
		kept := s.sample.Sample()
		samples = append(samples, &Sample{
			Kind: s.Sequences, IsDefault: s.Sequences == byDefault, Since: kept.Since.Time(), Time: e.now.Time(), Share: kept.Share,
			Declared: Declared{e.config.Rules, e.config.Monitors},
			config:   e.config, rules: e.Rules, alphabet: alphabet, sampling: signs, started: e.started,
			entries: joined(kept.Entries), lost: kept.Lost, flights: maps.Clone(e.flights),
		})
	}
	return samples
}

func lastOf(kept *keptSequence) (last symbol.Instant) {
	for _, r := range kept.Items {
		last = max(last, r.Ended)
	}
	return last
}

// Len returns the number of sequences.
func (s *Sample) Len() int { return len(s.entries) }

// Part returns the sample of those sequences that keep chooses by their place alone.
func (s *Sample) Part(keep func(i int) bool) *Sample {
	part := *s
	part.entries = nil
	for i, kept := range s.entries {
		if keep(i) {
			part.entries = append(part.entries, kept)
		}
	}
	share := float64(len(part.entries)+1) / float64(len(s.entries)+1)
	part.Share, part.lost = share*s.Share, int64(math.Ceil(share*float64(s.lost)))
	return &part
}

// Numbers returns the names of the numbers that rules give.
func (s *Sample) Numbers() []string {
	return slices.Compact(slices.Sorted(slices.Values(rules.NumberNames(s.Rules))))
}

// Symbols yields the symbols of each sequence, in order and as text, with "" for a gap, and
// their timestamps. The slices are valid until the next.
func (s *Sample) Symbols(yield func([]string, []symbol.Instant) bool) {
	var sorter tree.Sorter
	var all tree.Forest
	var texts []string
	var times []symbol.Instant
	for _, kept := range s.entries {
		all.Reset()
		for _, r := range kept.Items {
			if r.Late == nil || len(kept.Items) > 1 {
				all.AppendWithoutTraits(r.Forest)
			}
		}
		texts, times = texts[:0], times[:0]
		for _, step := range sorter.Steps(&all) {
			if text, known := s.alphabet.Lookup(step.Symbol); known {
				texts, times = append(texts, text), append(times, step.At)
			} else if step.Unsure == 0 {
				texts, times = append(texts, ""), append(times, step.At)
			}
		}
		if kept.Rest != nil {
			texts, times = append(texts, ""), append(times, all.End())
		}
		if !yield(texts, times) {
			return
		}
	}
}

// Ask returns the results that monitors of all time have on the sample, or the error that
// declaring them would give. Its time is that of counting each kept request once.
func (s *Sample) Ask(specs ...count.Spec) ([]count.Result, error) {
	c := s.config
	c.Default, c.Follow, c.Monitors, c.Sample = s.Kind, nil, nil, 0
	for _, spec := range specs {
		spec.AllTime, spec.Window = true, 0
		c.Monitors = append(c.Monitors, Monitor{Spec: spec})
	}
	e := newEngine(s.alphabet.Copy())
	e.edition = 1 // so that sequences which began before the sample can be older than its terms
	next, err := e.compile(c)
	if err != nil {
		return nil, err
	}
	e.adopt(next)
	e.Rules.Inherit(s.rules)
	e.sampling = s.sampling.copy()
	now := symbol.At(s.Time)
	e.Advance(now)
	e.started, e.readsAll = s.started, false

	set, names := e.sets[0], s.renamingFor(e)
	for i, kept := range s.entries {
		set.replay(&kept, tree.Key{uint64(i) + 1}, names)
	}
	e.Lose(now, s.lost)
	for began, n := range s.flights {
		e.InFlight(began, int64(math.Ceil(s.Share*float64(n))))
	}
	if e.Settle(now + 1); c.Recording {
		e.Drain(now)
	}
	return e.Look().Report().Results, nil
}

// replay counts a sequence of a sample, under a key if it needs one.
func (s *set) replay(kept *keptSequence, key tree.Key, names renaming) {
	last := &Request{Began: s.engine.now, Ended: s.engine.now, Forest: new(tree.Forest)}
	add := func(r *Request) {
		switch {
		case !s.joins(r):
			s.addWhole(r)
		case r.keyless:
			s.keyed.place(r, tree.Key{}, r.Forest)
		default:
			s.keyed.place(r, key, r.Forest)
		}
	}
	for i := range kept.Items {
		last = kept.Items[i]
		r := *last
		if r.Forest, r.Edition = names.forest(last), s.edition; i == 0 && r.continues {
			r.Edition = 0
		}
		add(&r)
	}
	for id, n := range kept.Rest {
		s.program.Miss(last.Began, count.Missing{Symbols: []symbol.ID{id}, Place: count.Shed, Times: n})
	}
	if kept.Rest != nil || s.Whole && s.Stream {
		rest := Request{Forest: new(tree.Forest), Edition: s.edition, Origin: last.Origin, Began: last.Ended, Ended: last.Ended, Part: last.Part}
		rest.Forest.Add(tree.Node{Start: last.Forest.End(), End: last.Forest.End()})
		rest.Forest.Put(symbol.Gap)
		add(&rest)
	}
}
