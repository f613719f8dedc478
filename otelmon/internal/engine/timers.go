package engine

import (
	"container/heap"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// timers is a heap of the sequences with a trial that `within` will fail.
type timers []timer

type timer struct {
	deadline symbol.Instant
	sequence *sequence
}

func (t timers) Len() int           { return len(t) }
func (t timers) Less(i, j int) bool { return t[i].deadline < t[j].deadline }

func (t timers) Swap(i, j int) {
	t[i], t[j] = t[j], t[i]
	t[i].sequence.timer, t[j].sequence.timer = int32(i), int32(j)
}

// Push takes a *sequence. Its deadline is the last of all, until the caller fixes it.
func (t *timers) Push(x any) {
	s := x.(*sequence)
	s.timer = int32(len(*t))
	*t = append(*t, timer{symbol.Never, s})
}

func (t *timers) Pop() any {
	last := len(*t) - 1
	s := (*t)[last].sequence
	(*t)[last], *t = timer{}, (*t)[:last]
	s.timer = -1
	return s
}

// setTimer files s under its next deadline. It has none while pieces wait, as
// those may settle the trial in time.
func (k *keyed) setTimer(s *sequence) {
	if s.timer >= 0 {
		heap.Remove(&k.timers, int(s.timer))
	}
	if s.state == nil || len(s.pieces) > 0 {
		return
	}
	if due := s.state.Due(); due != symbol.Never {
		heap.Push(&k.timers, s)
		k.timers[s.timer].deadline = due.Add(time.Duration(s.lag))
		heap.Fix(&k.timers, int(s.timer))
	}
}

// expire fails the trials whose within ran out before the horizon.
func (k *keyed) expire(horizon symbol.Instant) {
	for len(k.timers) > 0 && k.timers[0].deadline < horizon-1 {
		s := k.timers[0].sequence
		if k.wake(s); len(s.pieces) == 0 {
			s.expired = s.state.Due()
			s.state.Expire(s.expired)
		}
		k.setTimer(s)
		k.rest(s)
	}
}
