package engine

import (
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
)

// This file has what a reader of files tells its user. Where there are several kinds of
// sequence, numbers are of the first: the default one if it is followed, or else that of
// the first monitor.

// Sequences returns how many have begun.
func (e *Engine) Sequences() int64 { return e.sets[0].begun }

// Repeats returns how many spans were left out as copies of another.
func (e *Engine) Repeats() int { return e.sets[0].sorter.Repeats + e.sets[0].keyed.splitter.Repeats }

// Idles reports whether some sequences end at a pause.
func (e *Engine) Idles() bool {
	return slices.ContainsFunc(e.sets, func(s *set) bool { return s.Joins() && s.Idle != NoIdle })
}

// MissingKey returns a key under which no sequence has begun.
func (e *Engine) MissingKey() (key rules.KeyRule, ok bool) {
	for _, s := range e.sets {
		if s.Key.IsSet() && s.begun == 0 {
			return s.Key, true
		}
	}
	return key, false
}
