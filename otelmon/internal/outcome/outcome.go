// Package outcome compiles the outcome of a term into a deterministic
// automaton that accepts at the first match, and rejects as soon as no match
// is possible.
package outcome

import (
	"errors"
	"fmt"
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

// Limits on an outcome. [Compile] stops as soon as it passes one.
const (
	MaxPositions = 1024    // symbols, classes and dots, with repeats written out
	MaxStates    = 1024    // states of the automaton
	MaxArcs      = 1 << 16 // states times columns
)

// The targets that settle a trial.
const (
	Accept int32 = -1
	Reject int32 = -2
)

// The columns of an automaton. Symbols[i] has the column Named+i.
const (
	Other = 0 // every symbol that the outcome does not name, but END
	End   = 1
	Named = 2
)

// Automaton starts in state 0. Every state can reach Accept.
type Automaton struct {
	Symbols []string  // flat texts, in order of first mention
	Next    [][]int32 // by state and column
}

// Compile returns the automaton of a pattern. It is an error if the pattern
// matches the empty word or nothing.
func Compile(p *syntax.Pattern) (*Automaton, error) {
	if size(p) > MaxPositions {
		return nil, fmt.Errorf("the outcome has more than %d symbols when its repeats are written out", MaxPositions)
	}
	var g positions
	whole := g.build(p)
	if whole.empty {
		return nil, errors.New("the outcome matches the empty word, so it would succeed before any symbol: use + for *, or add what must follow")
	}
	symbols, readers := g.columns()
	next, err := g.determinize(whole, readers)
	if err != nil {
		return nil, err
	}
	a := &Automaton{Symbols: symbols, Next: next}
	if a.prune(); len(a.Next) == 0 {
		return nil, errors.New("the outcome can never succeed, as nothing follows END")
	}
	return a, nil
}

// columns returns the named symbols, and for each column the positions that
// read it.
func (g *positions) columns() (symbols []string, readers []set) {
	places := map[*syntax.Pattern]set{}
	var leaves []*syntax.Pattern
	var wild set
	for i, leaf := range g.reads {
		s, ok := places[leaf]
		if !ok {
			leaves = append(leaves, leaf)
		}
		s.add(i)
		places[leaf] = s
		if leaf.Kind == syntax.NoneOf {
			wild.add(i)
		}
	}
	mentions := make([]set, Named)
	column := map[string]int{}
	for _, leaf := range leaves {
		for _, s := range leaf.Symbols {
			c := End
			if s.Kind != syntax.End {
				if c = column[s.Text()]; c == 0 {
					c = len(mentions)
					column[s.Text()] = c
					symbols, mentions = append(symbols, s.Text()), append(mentions, set{})
				}
			}
			mentions[c] = mentions[c].union(places[leaf])
		}
	}
	// A mention makes a plain position read the symbol, and a wild one not.
	for c := range mentions {
		for i := range wild {
			if c == End {
				mentions[c][i] &^= wild[i]
			} else {
				mentions[c][i] ^= wild[i]
			}
		}
	}
	return symbols, mentions
}

// determinize is the subset construction. A state is the set of positions that
// may read the next symbol.
func (g *positions) determinize(whole fragment, readers []set) ([][]int32, error) {
	states := []set{whole.first}
	ids := map[set]int32{whole.first: 0}
	after := map[set]int32{} // by the positions that have just read
	var next [][]int32
	for i := 0; i < len(states); i++ {
		if len(states) > MaxStates || len(states)*len(readers) > MaxArcs {
			return nil, fmt.Errorf("the outcome's automaton is too large: the limits are %d states and %d arcs", MaxStates, MaxArcs)
		}
		row := make([]int32, len(readers))
		for c := range row {
			read := states[i].intersect(readers[c])
			target, known := after[read]
			switch {
			case read.intersect(whole.last) != set{}:
				target = Accept
			case c == End || read == set{}:
				target = Reject
			case !known:
				var state set
				for position := range read.all() {
					state = state.union(g.follow[position])
				}
				if target, known = ids[state]; !known {
					target = int32(len(states))
					ids[state], states = target, append(states, state)
				}
				after[read] = target
			}
			row[c] = target
		}
		next = append(next, row)
	}
	return next, nil
}

// prune turns the states that cannot reach Accept into Reject.
func (a *Automaton) prune() {
	exits := a.exits()
	renamed := make([]int32, len(a.Next))
	var kept [][]int32
	for state, row := range a.Next {
		renamed[state] = Reject
		if exits[state] >= 0 {
			renamed[state], kept = int32(len(kept)), append(kept, row)
		}
	}
	for _, row := range kept {
		for c, target := range row {
			if target >= 0 {
				row[c] = renamed[target]
			}
		}
	}
	a.Next = kept
}

// arc leaves a state by a column.
type arc struct{ state, column int }

// exits returns, for each state, the column that begins a shortest way to
// Accept, or -1 if there is no way.
func (a *Automaton) exits() []int {
	into := map[int32][]arc{}
	for state, row := range a.Next {
		for c, target := range row {
			into[target] = append(into[target], arc{state, c})
		}
	}
	exits := slices.Repeat([]int{-1}, len(a.Next))
	for queue := []int32{Accept}; len(queue) > 0; queue = queue[1:] {
		for _, in := range into[queue[0]] {
			if exits[in.state] < 0 {
				exits[in.state], queue = in.column, append(queue, int32(in.state))
			}
		}
	}
	return exits
}
