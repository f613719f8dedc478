package engine

import (
	"slices"
	"strings"

	"github.com/otelmon/otelmon-go/otelmon/internal/count"
	"github.com/otelmon/otelmon-go/otelmon/internal/report"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
)

// Late describes spans and events that came after the rest of their request was added.
// With a key they join their sequence, if that is open. Otherwise they put in doubt the
// trials that they could have changed.
type Late struct {
	// Last says that they belong after all of the rest.
	Last bool
	// Unsure says that they may be a repeat, or a request of their own, and so must not join.
	Unsure bool
	// Rest, if known, narrows the doubt.
	Rest *Summary
}

// Summary is what is worth remembering of a request, in case more of it comes.
type Summary struct {
	// Groups has its values of the keys that $g ranges over.
	Groups []symbol.ID
	// Keyless says that it had symbols, and lacked one of the keys.
	Keyless bool
	// Holes are the spans that it lacked, each of which cost every group a lost trial at Began.
	Holes []uint64
	Began symbol.Instant
}

// Summarizer makes summaries beside the engine's own work. It is not safe for concurrent use.
type Summarizer struct {
	engine   *Engine
	prefixes []string
	known    []knownSymbol // by slot
}

type knownSymbol struct {
	id      symbol.ID
	isGroup bool
}

// NewSummarizer is safe for concurrent use.
func (e *Engine) NewSummarizer() *Summarizer {
	s := &Summarizer{engine: e}
	for _, m := range e.monitors {
		for _, t := range m.Terms() {
			if prefix := symbol.ValidText(t.GroupKey()) + "="; prefix != "=" && !slices.Contains(s.prefixes, prefix) {
				s.prefixes = append(s.prefixes, prefix)
			}
		}
	}
	return s
}

// Summarize describes a request in to, whose memory it uses again.
func (s *Summarizer) Summarize(f *tree.Forest, to *Summary) {
	to.Groups, to.Keyless = to.Groups[:0], len(f.Symbols()) > 0 && f.DistinctKeyRules() < s.engine.Rules.KeyRules()
	if to.Holes = to.Holes[:0]; !f.Sample.Leveled { // whose losses lie apart
		to.Holes = f.Holes(to.Holes)
	}
	if len(s.prefixes) == 0 {
		return
	}
	for _, id := range f.Symbols() {
		if id == symbol.Gap || s.isGroup(id) {
			to.Groups = append(to.Groups, id)
		}
	}
	slices.Sort(to.Groups)
	to.Groups = slices.Compact(to.Groups)
}

func (s *Summarizer) isGroup(id symbol.ID) bool {
	if missing := id.Slot() + 1 - len(s.known); missing > 0 {
		s.known = append(s.known, make([]knownSymbol, missing)...)
	}
	known := &s.known[id.Slot()]
	if known.id != id {
		text := s.engine.Alphabet.Text(id)
		*known = knownSymbol{id, slices.ContainsFunc(s.prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })}
	}
	return known.isGroup
}

// late accounts for a part of r whose sequence was counted without it.
func (s *set) late(r *Request, part *tree.Forest) (why report.Reason, ok bool) {
	m := count.Missing{Symbols: part.Symbols(), Numbers: part.Numbers(), Events: part.Dropped()}
	if !s.Joins() {
		if r.Late.Last {
			m.Place = count.Last
		}
		if rest := r.Late.Rest; rest != nil && !slices.Contains(rest.Groups, symbol.Gap) {
			m.Counted, m.Known = rest.Groups, true
			s.program.Found(rest.Began, part.Fills(rest.Holes))
		}
	}
	s.program.Miss(r.Began, m)
	if why = report.DropLate; r.Late.Unsure {
		why = report.DropForgotten
	}
	return why, len(m.Symbols)+len(m.Numbers) == 0
}

// Lose accounts for n requests that were shed. Each is a lost trial of every term. Where it
// would have been part of a longer sequence, that may have ended wrongly without it.
func (e *Engine) Lose(began symbol.Instant, n int64) {
	for _, s := range e.sets {
		s.sample.Lose(began, n)
		if s.program.Lose(began, n); s.Joins() {
			s.program.Doubt(count.Recorded, began, n)
		}
	}
}

// Miss accounts for symbols of a request that was shed, and for events that the SDK dropped
// among them. Each trial that they could have opened is lost.
func (e *Engine) Miss(began symbol.Instant, symbols []symbol.ID, events int64, part Part) {
	for _, s := range e.sets {
		m := count.Missing{Symbols: symbols, Events: events, Place: count.Shed}
		if s.Joins() && part != Complete {
			m.Place = count.Anywhere
		}
		s.program.Miss(began, m)
	}
}

// Overrun says that a request that is lost was so for its age or length. See [count.Program.Overrun].
func (e *Engine) Overrun(began symbol.Instant, symbols []symbol.ID, events int64) {
	for _, s := range e.sets {
		s.program.Overrun(began, symbols, events)
	}
}
