package pfsa

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"unicode/utf8"
)

// Limits on any automaton. [Learn] stays below them.
const (
	maxStates  = 1 << 11
	maxSymbols = 1 << 16
	maxArcs    = 1 << 18
	maxCount   = 1 << 44
)

// Arc is one transition: in state From, Symbol comes next with the given
// Probability and leads to state To. An arc on [End] leads to state 0.
type Arc struct {
	From        int
	Symbol      Symbol
	To          int
	Probability float64
	// Count is how often the training data took the arc. A state whose counts
	// are all zero is taken as known exactly, and is hardly smoothed.
	Count int64
}

// Automaton is a probabilistic finite-state automaton: the state and the next
// symbol fix the next state, and every state can reach every other. If it models
// sequences, they begin in state 0, and [End] leads back there.
//
// It is immutable and safe for concurrent use. The zero value is only good for
// UnmarshalJSON.
type Automaton struct {
	stream   bool
	alphabet []string
	ids      map[string]Symbol
	arcs     []Arc // ordered by From, then Symbol
	first    []int // the arcs of state q are arcs[first[q]:first[q+1]]

	stationary func() []float64 // computed once, when first needed
	smoothed   func() *smoothed // likewise
}

// New checks and returns the automaton with the given arcs, whose symbols index
// alphabet. States are numbered from 0 without gaps, and the probabilities of
// each must be positive and sum to 1. It may have 2,048 states, 65,536 symbols
// and 262,144 arcs.
func New(stream bool, alphabet []string, arcs []Arc) (*Automaton, error) {
	if len(alphabet) > maxSymbols || len(arcs) > maxArcs {
		return nil, fmt.Errorf("pfsa: %d symbols and %d arcs, but the limits are %d and %d",
			len(alphabet), len(arcs), maxSymbols, maxArcs)
	}
	a := &Automaton{stream: stream, alphabet: slices.Clone(alphabet), arcs: slices.Clone(arcs)}
	slices.SortFunc(a.arcs, func(x, y Arc) int {
		return cmp.Or(cmp.Compare(x.From, y.From), cmp.Compare(x.Symbol, y.Symbol))
	})
	for _, step := range []func() error{a.indexAlphabet, a.indexArcs, a.checkStates, a.checkConnected} {
		if err := step(); err != nil {
			return nil, fmt.Errorf("pfsa: %w", err)
		}
	}
	a.stationary = sync.OnceValue(a.solveStationary)
	a.smoothed = sync.OnceValue(a.smooth)
	return a, nil
}

func (a *Automaton) indexAlphabet() error {
	a.ids = make(map[string]Symbol, len(a.alphabet))
	for i, text := range a.alphabet {
		if !utf8.ValidString(text) {
			return fmt.Errorf("the symbol %.40q is not valid UTF-8", text)
		}
		if _, twice := a.ids[text]; twice {
			return fmt.Errorf("the symbol %.40q is in the alphabet twice", text)
		}
		a.ids[text] = Symbol(i)
	}
	return nil
}

func (a *Automaton) indexArcs() error {
	if len(a.arcs) == 0 {
		return errors.New("an automaton needs at least one arc")
	}
	states := 0
	for _, arc := range a.arcs {
		if err := a.checkArc(arc); err != nil {
			return fmt.Errorf("the arc from state %d on symbol %d: %w", arc.From, arc.Symbol, err)
		}
		states = max(states, arc.From+1, arc.To+1)
	}
	a.first = make([]int, states+1)
	for _, arc := range a.arcs {
		a.first[arc.From+1]++
	}
	for q := range states {
		a.first[q+1] += a.first[q]
	}
	return nil
}

func (a *Automaton) checkArc(arc Arc) error {
	switch {
	case min(arc.From, arc.To) < 0 || max(arc.From, arc.To) >= maxStates:
		return fmt.Errorf("states must be from 0 to %d", maxStates-1)
	case arc.Symbol < End || int(arc.Symbol) >= len(a.alphabet):
		return errors.New("the alphabet has no such symbol")
	case arc.Symbol == End && a.stream:
		return errors.New("a stream has no end")
	case arc.Symbol == End && arc.To != 0:
		return errors.New("the end must lead to state 0")
	case !(arc.Probability > 0 && arc.Probability <= 1):
		return fmt.Errorf("the probability %v is not above 0 and at most 1", arc.Probability)
	case arc.Count < 0 || arc.Count > maxCount:
		return fmt.Errorf("the count %d is not from 0 to %d", arc.Count, int64(maxCount))
	}
	return nil
}

func (a *Automaton) checkStates() error {
	ends := false
	for q := range a.States() {
		sum, out := 0.0, a.out(q)
		for i, arc := range out {
			if i > 0 && arc.Symbol == out[i-1].Symbol {
				return fmt.Errorf("state %d has two arcs on symbol %d", q, arc.Symbol)
			}
			sum += arc.Probability
			ends = ends || arc.Symbol == End
		}
		if math.Abs(sum-1) > 1e-6 {
			return fmt.Errorf("the probabilities of state %d sum to %v, not 1", q, sum)
		}
	}
	if !a.stream && !ends {
		return errors.New("no state can end a sequence")
	}
	return nil
}

func (a *Automaton) checkConnected() error {
	forward, backward := make([][]int, a.States()), make([][]int, a.States())
	for _, arc := range a.arcs {
		forward[arc.From] = append(forward[arc.From], arc.To)
		backward[arc.To] = append(backward[arc.To], arc.From)
	}
	if q := firstUnreached(forward); q >= 0 {
		return fmt.Errorf("state %d cannot be reached from state 0", q)
	}
	if q := firstUnreached(backward); q >= 0 {
		return fmt.Errorf("state %d never leads back to state 0", q)
	}
	return nil
}

// firstUnreached returns a node with no path from node 0, or -1.
func firstUnreached(edges [][]int) int {
	seen := make([]bool, len(edges))
	seen[0] = true
	for queue := []int{0}; len(queue) > 0; queue = queue[1:] {
		for _, to := range edges[queue[0]] {
			if !seen[to] {
				seen[to] = true
				queue = append(queue, to)
			}
		}
	}
	return slices.Index(seen, false)
}

// Stream reports whether a models an endless stream, and not sequences.
func (a *Automaton) Stream() bool { return a.stream }

// States returns the number of states. All of them recur, and there is no
// separate final one.
func (a *Automaton) States() int { return max(len(a.first)-1, 0) }

// Alphabet returns the text of each symbol.
func (a *Automaton) Alphabet() []string { return slices.Clone(a.alphabet) }

// Symbol returns the symbol with the given text, or [Unknown].
func (a *Automaton) Symbol(text string) Symbol {
	if s, ok := a.ids[text]; ok {
		return s
	}
	return Unknown
}

// Arcs returns all arcs, ordered by state and then by symbol, [End] first.
func (a *Automaton) Arcs() []Arc { return slices.Clone(a.arcs) }

func (a *Automaton) out(q int) []Arc { return a.arcs[a.first[q]:a.first[q+1]] }

// find returns the index of the arc from q on s, or -1.
func (a *Automaton) find(q int, s Symbol) int {
	lo, end := a.first[q], a.first[q+1]
	for hi := end; lo < hi; {
		if mid := int(uint(lo+hi) >> 1); a.arcs[mid].Symbol < s {
			lo = mid + 1
		} else {
			hi = mid
		}
	}
	if lo < end && a.arcs[lo].Symbol == s {
		return lo
	}
	return -1
}
