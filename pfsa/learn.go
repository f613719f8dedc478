package pfsa

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/otelmon/otelmon-go/pfsa/internal/genesess"
)

// ErrNoData is the error of [Learn] for a corpus with no sequence, or for a
// stream with no symbol.
var ErrNoData = errors.New("pfsa: no data to learn from")

// Option changes how [Learn] works.
type Option func(*settings)

type settings struct {
	epsilon float64
	literal bool
	pause   func()
}

// WithEpsilon runs GenESeSS as it was published: two strings lead to the same state if
// their next-symbol frequencies differ by at most epsilon, which must be between 0 and
// 1. Use it to compare with published results; the default is nearly always more
// accurate.
func WithEpsilon(epsilon float64) Option {
	return func(s *settings) { s.epsilon, s.literal = epsilon, true }
}

// WithPause has Learn call pause after every millisecond or so of work. By
// sleeping there, a caller can hold learning to a share of a core.
func WithPause(pause func()) Option {
	return func(s *settings) { s.pause = pause }
}

// Learn infers an automaton from the corpus. It runs on the calling goroutine,
// gives the same result for the same corpus, and returns the context's error
// soon after the context is done.
//
// The automaton has at most 1,024 states and the 8,191 most frequent symbols,
// which must be valid UTF-8. Time and memory are bounded, but for a few passes
// over the corpus.
func Learn(ctx context.Context, c *Corpus, options ...Option) (*Automaton, error) {
	var set settings
	for _, option := range options {
		option(&set)
	}
	if err := checkEpsilon(set.epsilon); set.literal && err != nil {
		return nil, err
	}
	if c.Sequences() == 0 || c.stream && c.Len() == 0 {
		return nil, ErrNoData
	}
	tape, used := c.tape()
	arcs, err := genesess.Learn(tape, set.epsilon, func() error {
		if set.pause != nil && ctx.Err() == nil {
			set.pause()
		}
		return ctx.Err()
	})
	if errors.Is(err, genesess.ErrTooLarge) {
		return nil, fmt.Errorf("pfsa: with epsilon %v, %w: choose a larger one, or none", set.epsilon, err)
	}
	if err != nil {
		return nil, err
	}
	alphabet := make([]string, len(used))
	for i, s := range used {
		alphabet[i] = c.texts[s]
	}
	return New(c.stream, alphabet, normalized(arcs))
}

func checkEpsilon(epsilon float64) error {
	if epsilon > 0 && epsilon < 1 {
		return nil
	}
	return fmt.Errorf("pfsa: epsilon must be between 0 and 1, not %v", epsilon)
}

// tape numbers the symbols in use from 1, the most frequent first, and leaves
// out the rarest if there are too many. Symbol i+1 of the tape is used[i].
func (c *Corpus) tape() (t genesess.Tape, used []Symbol) {
	counts := make([]int, len(c.texts))
	for _, s := range c.symbols {
		if counts[s]++; counts[s] == 1 {
			used = append(used, s)
		}
	}
	slices.SortStableFunc(used, func(a, b Symbol) int { return counts[b] - counts[a] })
	used = used[:min(len(used), genesess.MaxWidth-1)]
	number := make([]uint16, len(c.texts))
	for i, s := range used {
		number[s] = uint16(i + 1)
	}
	symbols := make([]uint16, 0, c.Len()+c.Sequences())
	for i := range c.Sequences() {
		for _, s := range c.Sequence(i) {
			if number[s] != 0 {
				symbols = append(symbols, number[s])
			}
		}
		symbols = append(symbols, genesess.Stop)
	}
	return genesess.Tape{Symbols: symbols, Width: len(used) + 1, Stream: c.stream}, used
}

// normalized turns counts into probabilities. An arc with no count weighs as 1.
func normalized(counted []genesess.Arc) []Arc {
	visits := map[int]int{}
	for _, arc := range counted {
		visits[arc.From] += max(arc.Count, 1)
	}
	arcs := make([]Arc, len(counted))
	for i, arc := range counted {
		arcs[i] = Arc{
			From: arc.From, Symbol: Symbol(arc.Symbol) - 1, To: arc.To, // Stop becomes End
			Probability: float64(max(arc.Count, 1)) / float64(visits[arc.From]), Count: int64(arc.Count),
		}
	}
	return arcs
}
