// Package sign has a flag that many requests set and none clears.
package sign

import "sync/atomic"

// Sign says that something has happened. It is safe for concurrent use.
type Sign struct{ seen atomic.Bool }

// Note sets the sign, without writing again to a cache line that all cores read.
func (s *Sign) Note() {
	if !s.seen.Load() {
		s.seen.Store(true)
	}
}

// Seen reports whether the sign has been set.
func (s *Sign) Seen() bool { return s.seen.Load() }
