package main

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"time"
)

// prompt is how the simulated model behaves under one.
type prompt struct {
	name      string
	wantsTool float64 // in each turn
	loops     float64 // after a tool's error: it asks for that tool for ever
}

const toolFails = 0.1

var errTool = errors.New("the search timed out")

// simulated is the backend of one run. Its clock runs without waiting.
type simulated struct {
	prompt
	random  *rand.Rand
	began   time.Time
	elapsed time.Duration

	turns, calls, tokens int
	failed, stuck        bool
}

func (s *simulated) now() time.Time { return s.began.Add(s.elapsed) }

func (s *simulated) wait(median time.Duration) {
	s.elapsed += time.Duration(float64(median) * math.Exp(0.4*s.random.NormFloat64()))
}

func (s *simulated) chat(toolErr error) (wantsTool bool, in, out int) {
	s.wait(time.Second)
	in, out = 300+150*s.turns, 50+s.random.IntN(100) // the context grows
	s.turns, s.tokens = s.turns+1, s.tokens+in+out
	s.stuck = s.stuck || toolErr != nil && s.random.Float64() < s.loops
	return s.stuck || s.random.Float64() < s.wantsTool, in, out
}

func (s *simulated) callTool() error {
	s.wait(300 * time.Millisecond)
	if s.calls++; s.stuck || s.random.Float64() < toolFails {
		s.failed = true
		return errTool
	}
	return nil
}

// truth is what a great many runs under a prompt come to.
type truth struct {
	calls, tokens, answer float64
	// failed is the share of runs with a tool's error, and recovered of those that also answer.
	failed, recovered float64
}

func truthOf(p prompt) (t truth) {
	const runs = 200_000
	random, times := rand.New(rand.NewPCG(0, 0)), make([]float64, runs)
	for i := range times {
		s, answered := simulated{prompt: p, random: random}, false
		for toolErr := error(nil); s.turns < maxTurns; toolErr = s.callTool() {
			if wantsTool, _, _ := s.chat(toolErr); !wantsTool {
				answered = true
				break
			}
		}
		if times[i] = s.elapsed.Seconds(); !answered {
			times[i] = math.Inf(1)
		}
		t.calls, t.tokens = t.calls+float64(s.calls)/runs, t.tokens+float64(s.tokens)/runs
		if s.failed {
			t.failed += 1.0 / runs
		}
		if s.failed && answered {
			t.recovered += 1.0 / runs
		}
	}
	slices.Sort(times)
	t.answer = times[runs*95/100]
	return t
}
