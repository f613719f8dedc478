package count

import (
	"slices"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/bounds"
	"github.com/otelmon/otelmon-go/otelmon/internal/outcome"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

// Stand-ins that no alphabet has.
const (
	unnamed  = symbol.Gap - 1 - iota // any symbol that a monitor does not name
	anyGroup                         // $g in a condition, and the pool's value of it
	nothing                          // before the first symbol, or in a gap
	unknown                          // this and the ids below it: values of $g of which nothing is known
)

// term is one P, E or Q of a monitor.
type term struct {
	monitor   *Monitor
	index     int // among the monitor's
	tree      *syntax.Term
	text      string
	savedAs   string // its name in saved state
	outcome   *matcher
	amount    *amount // nil for a P
	condition []symbol.ID
	within    time.Duration
	first     bool
	fromStart bool // the condition begins with START, so it occurs once

	grouping *grouping // nil without $g

	// plain has the trials of a term without $g. shared has what is lost or doubted for
	// all groups, and retired counts as lost the groups that gave up their places.
	plain, shared, retired *row
	// unjudged takes the trials that are followed but not counted: see [Sequence.inStep].
	unjudged *row
	opened   activity
	// It counts the sequences of an edition or later, and of those that were saved the ones that
	// began since a time.
	edition Edition
	since   symbol.Instant
	// savedSince is what since was in the counts that it has claimed.
	savedSince symbol.Instant

	pairs      []*pair
	remembered bool // whether a sequence remembers its settled trials
	eventful   bool // whether each of many events could open a trial
	// moved says from where a symbol that the term does not name can change a trial.
	moved [Shed]bool
	// lingers says that a trial has stayed open from one request to the next.
	lingers bool
	// watched says which ends of a trial can count against the goal, by side.
	watched [2]bool
	// ifLingers has the doubts that count only once one has.
	ifLingers series[trials]

	// ungrouped counts as lost the values of decisionKey that came without a group.
	ungrouped   *row
	decisionKey string

	checks
}

// rows yields the rows of the term's trials.
func (t *term) rows(yield func(*row) bool) {
	if t.grouping == nil {
		yield(t.plain)
		return
	}
	for _, g := range t.grouping.groups {
		if !yield(g.row(t)) {
			return
		}
	}
}

// matcher is an outcome's automaton over the ids of symbols.
type matcher struct {
	automaton *outcome.Automaton
	symbols   []symbol.ID // of the automaton's named columns
	wakes     []uint64    // by state: the bits of the symbols that leave it
	oneStep   bool
	forBounds *bounds.Automaton
}

// bit stands for a symbol in a mask. Symbols may share one.
func bit(id symbol.ID) uint64 { return 1 << (id % 64) }

func newMatcher(a *outcome.Automaton, alphabet *symbol.Alphabet) *matcher {
	m := &matcher{automaton: a, oneStep: a.SingleStep(), forBounds: &bounds.Automaton{}}
	var order []int // of columns, as package bounds wants them
	if slices.ContainsFunc(a.Next, func(row []int32) bool { return row[outcome.End] == outcome.Accept }) {
		m.forBounds.Symbols, order = []bounds.Symbol{bounds.End}, []int{outcome.End}
	}
	for i, text := range a.Symbols {
		m.symbols = append(m.symbols, alphabet.Name(text))
		m.forBounds.Symbols = append(m.forBounds.Symbols, bounds.Symbol(m.symbols[i]))
		order = append(order, outcome.Named+i)
	}
	order = append(order, outcome.Other)

	for state, row := range a.Next {
		wake := bit(symbol.End)
		for i, id := range m.symbols {
			if int(row[outcome.Named+i]) != state {
				wake |= bit(id)
			}
		}
		if int(row[outcome.Other]) != state {
			wake = ^uint64(0)
		}
		m.wakes = append(m.wakes, wake)

		reordered := make([]int32, len(order))
		for i, column := range order {
			reordered[i] = row[column] // Accept and Reject are the same numbers in both
		}
		m.forBounds.Next = append(m.forBounds.Next, reordered)
	}
	return m
}

// next returns the state after a symbol, or outcome.Accept or outcome.Reject.
func (m *matcher) next(state int32, id symbol.ID) int32 {
	column := outcome.Other
	if i := slices.Index(m.symbols, id); i >= 0 {
		column = outcome.Named + i
	} else if id == symbol.End {
		column = outcome.End
	}
	return m.automaton.Next[state][column]
}

// movedBy tells whether a symbol that the outcome does not name can change how a trial
// ends, if it comes anywhere, and if it comes just before END.
func (m *matcher) movedBy() (anywhere, last bool) {
	next := m.automaton.Next
	for state, row := range next {
		after := row[outcome.Other]
		anywhere = anywhere || int(after) != state
		if after >= 0 {
			after = next[after][outcome.End]
		}
		last = last || after != row[outcome.End]
	}
	return anywhere, last
}

func (t *term) timed() bool { return t.within > 0 || t.amount.is(syntax.Time) }
