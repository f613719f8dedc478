package demo

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/otelmon/otelmon-go/otelmon"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// Truth is what a monitor's result should find.
type Truth struct {
	Monitor, Group string
	// Value returns the least and the greatest true value since a time. They differ while
	// a result rests on trials from both sides of a change.
	Value func(since time.Time) (low, high float64)
}

// Exactly returns the Value of a [Truth] that never changes.
func Exactly(x float64) func(time.Time) (low, high float64) {
	return func(time.Time) (low, high float64) { return x, x }
}

// History records a true value that changes.
type History struct{ spells []spell }

type spell struct {
	value float64
	from  time.Time
}

// Set says what the value is from a time on.
func (h *History) Set(at time.Time, value float64) {
	if n := len(h.spells); n == 0 || h.spells[n-1].value != value {
		h.spells = append(h.spells, spell{value, at})
	}
}

// Times returns the Value of a [Truth] that is a multiple of the recorded one.
func (h *History) Times(factor float64) func(time.Time) (low, high float64) {
	return func(since time.Time) (low, high float64) {
		low, high = math.Inf(1), math.Inf(-1)
		for i, s := range h.spells {
			if i == len(h.spells)-1 || !h.spells[i+1].from.Before(since) {
				low, high = min(low, factor*s.value), max(high, factor*s.value)
			}
		}
		return low, high
	}
}

func (t Truth) text(r markov.Result) string {
	low, high := t.Value(r.Since)
	if low == high {
		return number(low)
	}
	return fmt.Sprintf("%.2f..%.2f", low, high)
}

func (t Truth) result(s otelmon.Snapshot) markov.Result {
	if r, ok := s.Result(t.Monitor, t.Group); ok {
		return r
	}
	unseen := markov.Result{Monitor: t.Monitor, Estimate: math.NaN(), Lower: math.NaN(), Upper: math.NaN()} // a group not seen yet
	if i := slices.IndexFunc(s.Results, func(r markov.Result) bool { return r.Monitor == t.Monitor }); i >= 0 {
		unseen.Expr = s.Results[i].Expr
	}
	return unseen
}
