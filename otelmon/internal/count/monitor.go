package count

import (
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/internal/bounds"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
	"github.com/otelmon/otelmon-go/otelmon/internal/words"
)

// Monitor is a compiled [Spec] with its counts.
type Monitor struct {
	Spec
	program   *Program
	tree      *syntax.Monitor
	quantity  syntax.Expr
	threshold float64
	prior     bounds.Prior
	whole     bounds.Result // with no evidence

	description func() *words.Description

	terms     []*term // distinct, in order of appearance
	termOf    map[*syntax.Term]*term
	pairs     []*pair
	groupings []*grouping
	// named has the symbols of the expression, and mentioned those of the prior too.
	named, mentioned []symbol.ID
	// extremes are the outermost min and max over $g, which all the results of a bare
	// $g share.
	extremes []*syntax.Call

	roles roles

	// rises and falls say what the quantity of a comparison can do as one of its terms rises.
	rises, falls bool

	scope   Scope
	recent  bool // it is about the newest steady stretch
	yearly  bool // its confidence is for each year
	several bool // it has more than one term, once $g is filled in
	wanders bool // under AssumeMarkov, a path can lead through any symbol

	timeline timeline
	// coarser, unless nil, is the timeline that it had when its window was changed.
	coarser      *timeline
	chain        map[transition]*row
	transitions  int            // in chain, without the visits
	chainEdition Edition        // from which chain counts
	first        symbol.Instant // of all counts
	// watermark divides the trials of TermResult.Settled from the newer ones.
	watermark  symbol.Instant
	needsSpans bool
	level      int  // of randomness, which all its rows must have
	changed    bool // since the last look
	view       *View
}

func (m *Monitor) uses(st Stratum) bool { return st == Recorded || (st == Holes) == m.needsSpans }

// rows yields the rows that can have trials.
func (m *Monitor) rows(yield func(*row) bool) {
	for _, t := range m.terms {
		for r := range t.rows {
			if !yield(r) {
				return
			}
		}
	}
	for _, r := range m.chain {
		if !yield(r) {
			return
		}
	}
}

// Keys returns the keys that the expression names, sorted, with "" for bare words. The names of
// numbers are among them.
func (m *Monitor) Keys() []string {
	keys := m.Numbers()
	for _, t := range m.tree.Terms() {
		for _, s := range t.Symbols() {
			if s.Kind == syntax.Plain || s.Kind == syntax.Group {
				keys = append(keys, s.Key)
			}
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// Symbols returns the symbols that the expression names, other than Start and End.
func (m *Monitor) Symbols() []symbol.ID { return m.named }

// Terms returns the expression's terms.
func (m *Monitor) Terms() []*syntax.Term { return m.tree.Terms() }

// Eventual returns the symbols that the outcomes await after .* or [^...]*, and so
// take from anywhere later in a sequence.
func (m *Monitor) Eventual() []symbol.ID {
	var ids []symbol.ID
	for _, t := range m.terms {
		for _, text := range t.outcome.automaton.Awaited() {
			ids = append(ids, m.program.alphabet.Name(text))
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// AwaitedWithin returns the keys that terms with within, and times, name in their outcomes, with
// "" for bare words.
func (m *Monitor) AwaitedWithin() (keys []string) {
	for _, t := range m.terms {
		t.tree.Outcome.Walk(func(p *syntax.Pattern) {
			for _, s := range p.Symbols {
				if t.timed() && s.Kind == syntax.Plain {
					keys = append(keys, s.Key)
				}
			}
		})
	}
	return keys
}

// Crosses reports whether one request of a sequence can change the trials of another, as far
// as traffic has shown.
func (m *Monitor) Crosses() bool {
	return slices.ContainsFunc(m.terms, func(t *term) bool { return t.first || t.fromStart || t.lingers })
}

// Heeds reports whether a symbol can change the monitor's trials.
func (m *Monitor) Heeds(id symbol.ID) bool {
	if _, named := slices.BinarySearch(m.named, id); named || id == symbol.Gap {
		return true
	}
	u := m.program.use(id)
	return u == nil || slices.ContainsFunc(m.terms, func(t *term) bool {
		return t.moved[Anywhere] || t.fromStart || t.amount.is(syntax.Sum) || t.ranges(id)
	})
}
