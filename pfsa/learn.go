package pfsa

import (
	"context"
	"errors"
	"fmt"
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

// WithEpsilon runs the algorithm as its paper gives it: two strings lead to the
// same state if their next-symbol frequencies differ by at most epsilon, which
// must be between 0 and 1. The default is nearly always more accurate.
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
func Learn(ctx context.Context, c *Corpus, options ...Option) (*Automaton, error) {
	var set settings
	for _, option := range options {
		option(&set)
	}
	if set.literal && !(set.epsilon > 0 && set.epsilon < 1) {
		return nil, fmt.Errorf("pfsa: epsilon must be between 0 and 1, not %v", set.epsilon)
	}
	if c.Sequences() == 0 || c.stream && c.Len() == 0 {
		return nil, ErrNoData
	}
	if set.pause != nil {
		set.pause()
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	for order := 3; ; order-- {
		if a, err := learnContexts(c, order); order == 0 || err == nil && a.States() <= 1024 {
			return a, err
		}
	}
}

// learnContexts makes a state of each string of the given length.
func learnContexts(c *Corpus, order int) (*Automaton, error) {
	var history [3]Symbol
	states, index := map[[3]Symbol]int{}, map[[2]int]int{}
	var arcs []Arc
	var visits []int64
	state := func() int {
		if _, ok := states[history]; !ok {
			states[history] = len(states)
			visits = append(visits, 0)
		}
		return states[history]
	}
	shift := func(s Symbol) {
		history = [3]Symbol{s + 1, history[0], history[1]}
		clear(history[order:])
		if s == End {
			clear(history[:])
		}
	}
	step := func(s Symbol) {
		from := state()
		shift(s)
		key := [2]int{from, int(s)}
		if _, ok := index[key]; !ok {
			index[key] = len(arcs)
			arcs = append(arcs, Arc{From: from, Symbol: s, To: state()})
		}
		arcs[index[key]].Count++
		visits[from]++
	}
	if c.stream {
		for _, s := range c.symbols[max(0, c.Len()-order):] {
			shift(s)
		}
	}
	for i := range c.Sequences() {
		for _, s := range c.Sequence(i) {
			step(s)
		}
		if !c.stream {
			step(End)
		}
	}
	for i := range arcs {
		arcs[i].Probability = float64(arcs[i].Count) / float64(visits[arcs[i].From])
	}
	return New(c.stream, c.texts, arcs)
}
