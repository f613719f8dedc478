package markov

import (
	"slices"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
	"github.com/otelmon/otelmon-go/otelmon/markov/internal/bounds"
	"github.com/otelmon/otelmon-go/otelmon/markov/internal/outcome"
)

// Program is a set of compiled monitors. It is safe for concurrent use, and
// nothing in it changes but its alphabet. Methods that take a monitor take its
// index among the specs.
type Program struct {
	stream   bool
	patience time.Duration
	closed   []string // as in Config
	alphabet *Alphabet
	monitors []*monitor
	terms    []*term // each distinct term once

	// symbols has an entry for each symbol that an expression names, and a last
	// one for all the others. An index into it is a class.
	symbols []symbolUse
	// slots gives the term behind each set of counts: one for a plain term,
	// and one a group for a term with $g.
	slots []*term
	// scopes lists the spans of time that monitors look at. The first is all
	// time, and the rest are windows.
	scopes []scope

	groupings []*grouping
	keyUses   []*keyUse // by groupID
	context   int       // how many symbols a sequence must remember

	chain     bool // whether any transitions are counted
	wholeRows bool // whether all are, between any two symbols

	nearest nearestCache
}

// symbolUse is what must be done at one symbol.
type symbolUse struct {
	bit     uint64 // stands for the symbol in masks, which may be shared
	direct  direct
	opens   []*term // the other terms whose condition it finishes
	namedBy []*term
	row     bool // whether the transitions from it are counted
	busy    bool // whether it has such terms, a row or a place inside a condition
}

// direct is a term such as P(b | a), whose trial opens at each a and settles
// at the next symbol, and so needs no state. A symbol has one at most.
type direct struct {
	results    []uint8 // successes or failures by the next class; nil if there is no term
	key        key
	term       int32
	place      uint8 // of the key
	remembered bool
}

// keyUse is what must be done at any value of a key that is used with $g.
type keyUse struct {
	opens   []*term
	namedBy []*term
	row     bool
}

// term is a distinct term, shared by the monitors that have it.
type term struct {
	index     int
	tree      *syntax.Term
	text      string
	outcome   *matcher
	condition []Symbol // with pooled in the place of $g
	within    Instant
	first     bool
	fromStart bool // the condition begins with START, so it occurs once

	slot     uint32    // with $g, that of the pool, and the other groups follow
	grouping *grouping // nil without $g
	groupAt  int       // the place of $g in the condition

	scopes     []int    // where it is counted: always all time, then windows
	allTime    bool     // whether a monitor without a window has it
	partners   []uint32 // slots of the terms with which it keeps pair sums
	remembered bool     // whether a sequence remembers its settled trials
	witnesses  []witness
	eventful   bool       // whether each of many events could open a trial
	reached    [shed]bool // where a symbol that it does not name can move it
}

func (t *term) slotOf(g groupID) uint32 {
	if t.grouping == nil {
		return t.slot
	}
	return t.slot + uint32(g-t.grouping.pool)
}

func (t *term) slotCount() int {
	if t.grouping == nil {
		return 1
	}
	return t.grouping.size
}

// matcher is an outcome's automaton, laid out for stepping.
type matcher struct {
	automaton *outcome.Automaton
	columns   []uint16 // by class
	next      []int32  // by state*width + column
	width     int
	wakes     []uint64 // by state: the bits of the symbols that leave it
	oneStep   bool
	forBounds *bounds.Automaton
}

// monitor is a compiled Spec.
type monitor struct {
	Spec
	tree      *syntax.Monitor
	quantity  syntax.Expr
	threshold float64
	terms     []*term // distinct, in order of appearance
	termOf    map[*syntax.Term]*term
	pairs     [][2]*term
	named     []Symbol
	scope     int
	prior     bounds.Prior
	wanders   bool // under AssumeMarkov, a path can lead through any symbol
}

// Alphabet returns the alphabet whose symbols the program reads.
func (p *Program) Alphabet() *Alphabet { return p.alphabet }

// Named returns the keys that a monitor's expression names, sorted, with ""
// for bare words.
func (p *Program) Named(monitor int) []string {
	var keys []string
	for _, t := range p.monitors[monitor].tree.Terms() {
		for _, s := range t.Symbols() {
			if s.Kind == syntax.Plain || s.Kind == syntax.Group {
				keys = append(keys, s.Key)
			}
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// NamedSymbols returns the symbols that a monitor's expression names, other
// than Start and End.
func (p *Program) NamedSymbols(monitor int) []Symbol {
	return slices.Clone(p.monitors[monitor].named)
}

// Eventual returns the symbols that a monitor's outcomes await after .* or
// [^...]*, and so take from anywhere later in a sequence.
func (p *Program) Eventual(monitor int) []Symbol {
	var symbols []Symbol
	for _, t := range p.monitors[monitor].terms {
		for _, text := range t.outcome.automaton.Awaited() {
			symbols = append(symbols, p.alphabet.Intern(validText(text)))
		}
	}
	slices.Sort(symbols)
	return slices.Compact(symbols)
}

// Timed reports whether a monitor has a window or a term with within, and so
// means nothing unless symbols come with their times.
func (p *Program) Timed(monitor int) bool {
	m := p.monitors[monitor]
	return m.Window > 0 || slices.ContainsFunc(m.terms, func(t *term) bool { return t.within > 0 })
}

// AwaitedWithin returns the keys that a monitor's terms with within name in their
// outcomes, with "" for bare words.
func (p *Program) AwaitedWithin(monitor int) (keys []string) {
	for _, t := range p.monitors[monitor].terms {
		t.tree.Outcome.Walk(func(p *syntax.Pattern) {
			for _, s := range p.Symbols {
				if t.within > 0 && s.Kind == syntax.Plain {
					keys = append(keys, s.Key)
				}
			}
		})
	}
	return keys
}

// HasWithin reports whether a term has within, which alone needs the times of
// single symbols.
func (p *Program) HasWithin() bool {
	return slices.ContainsFunc(p.terms, func(t *term) bool { return t.within > 0 })
}

func (p *Program) classOf(s Symbol) int { return min(int(s), len(p.symbols)-1) }

func (p *Program) isGroup(s Symbol) bool { return len(p.groupings) > 0 && p.alphabet.groupOf(s) != 0 }

func (p *Program) groupingOf(key string) *grouping {
	key = validText(key)
	return p.groupings[slices.IndexFunc(p.groupings, func(g *grouping) bool { return g.key == key })]
}

// A tick is the finest cohort: 2^26 ns, about 67 ms.
const tickShift = 26

func tickOf(at Instant) int64 { return int64(at) >> tickShift }

// windowBuckets is the most buckets that a window spans.
const windowBuckets = 60

// scope is all time, or a sliding window.
type scope struct {
	window time.Duration // 0 for all time
	ticks  int64         // in a bucket
	used   bool          // whether any monitor looks at it
	chain  bool          // whether one with AssumeMarkov does
}

func newScope(window time.Duration) scope {
	return scope{window: window, ticks: int64(window)/windowBuckets>>tickShift + 1}
}

// bucket returns the bucket that holds a tick. All time is one bucket.
func (s *scope) bucket(tick int64) int64 {
	if s.window == 0 {
		return 0
	}
	if tick < 0 {
		tick -= s.ticks - 1
	}
	return tick / s.ticks
}
