package engine

import (
	"container/heap"

	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// timers is a heap of the sequences with a trial that `within` will fail.
type timers []*sequence

func (t timers) Len() int           { return len(t) }
func (t timers) Less(i, j int) bool { return t[i].deadline < t[j].deadline }

func (t timers) Swap(i, j int) {
	t[i], t[j] = t[j], t[i]
	t[i].timer, t[j].timer = i, j
}

func (t *timers) Push(x any) {
	s := x.(*sequence)
	s.timer = len(*t)
	*t = append(*t, s)
}

func (t *timers) Pop() any {
	last := len(*t) - 1
	s := (*t)[last]
	(*t)[last], *t = nil, (*t)[:last]
	s.timer = -1
	return s
}

// setTimer files s under its next deadline. It has none while pieces wait, as
// those may settle the trial in time.
func (k *keyedSequences) setTimer(s *sequence) {
	if s.timer >= 0 {
		heap.Remove(&k.timers, s.timer)
	}
	if !k.engine.timed || s.state == nil || len(s.pieces) > 0 {
		return
	}
	if deadline, ok := s.state.Deadline(); ok {
		s.deadline = deadline
		heap.Push(&k.timers, s)
	}
}

// expire fails the trials that nothing unfinished could still settle in time.
func (k *keyedSequences) expire(watermark markov.Instant) {
	for len(k.timers) > 0 && k.timers[0].deadline < watermark-1 {
		s := k.timers[0]
		s.at = max(s.at, s.deadline+1)
		s.state.Expire(s.tally, s.at)
		k.setTimer(s)
	}
}
