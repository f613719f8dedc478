// Package symbol numbers the words and key=value pairs that sequences are made of.
package symbol

import (
	"math"
	"time"
)

// ID identifies a symbol in one [Alphabet]. It belongs to no monitor, and keeps
// its meaning for as long as the symbol has a place.
type ID uint32

// Start and End begin and finish a sequence. They are not the words "START"
// and "END", which are ordinary symbols.
const (
	Start ID = 0
	End   ID = 1
)

// Gap stands where symbols may be missing: the SDK dropped events or attributes,
// or a rule panicked. No alphabet has it, or the 10,000 ids below it.
const Gap ID = math.MaxUint32

// An id is a slot, and above that the number of symbols that had the slot before.
const slotBits = 22

// Slot returns a small number, for tables by symbol. A symbol that gives up its
// place leaves its slot to one with another id.
func (id ID) Slot() int { return int(id & (1<<slotBits - 1)) }

// Overflow is the value that stands for all the values of a key, or all the
// words, that found no place in the alphabet. It also names the pool of the groups
// that have no place.
const Overflow = "(overflow)"

// Instant is a time in Unix nanoseconds.
type Instant int64

// Never is later than any time.
const Never Instant = math.MaxInt64

// At returns t as an Instant. The zero time gives 0.
func At(t time.Time) Instant {
	if t.IsZero() {
		return 0
	}
	return Instant(t.Sub(time.Unix(0, 0))) // saturates, unlike UnixNano
}

// Time returns the instant as a time.
func (t Instant) Time() time.Time { return time.Unix(0, int64(t)) }

// Add returns t+d, or the first or last instant if that is out of range.
func (t Instant) Add(d time.Duration) Instant {
	switch sum := t + Instant(d); {
	case d > 0 && sum < t:
		return Never
	case d < 0 && sum > t:
		return -Never
	default:
		return sum
	}
}

// Step is a symbol of a sequence, or a [Gap], with its timestamp.
type Step struct {
	Symbol ID
	// Dropped is how many events the SDK dropped in this gap and the following ones.
	Dropped uint32
	At      Instant
	// Slack is how many nanoseconds later than At the symbol may have happened, if its
	// clock is known to be wrong. Steps with one Slack and Clock have exact distances.
	Slack float32
	Clock uint16
	// Unsure, unless zero, makes a gap one that has no place: it parts no symbols, and says
	// what is not known of the request that it begins. Dropped then counts its UnsureTrial.
	Unsure Unsure
}

// Unsure is a set of doubts about a request whose symbols are counted all the same.
type Unsure uint8

// The doubts.
const (
	// UnsureOutcome says that the request's trials may have ended otherwise.
	UnsureOutcome Unsure = 1 << iota
	// UnsureTrial says that it may have had one more trial, of any group.
	UnsureTrial
	// UnsureStart is UnsureOutcome for the trials that START opened alone: the request lacks
	// its caller, and is whole otherwise.
	UnsureStart
	// MissingSpan is for any other span.
	MissingSpan = UnsureOutcome | UnsureTrial
)
