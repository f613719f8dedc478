package engine

import (
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// repeats counts requests that are the same as an earlier one since the last tick.
// A busy service has few distinct sequences, so most requests only add one to a
// count, and the tick steps through each sequence once.
type repeats struct {
	slots   [64]repeat
	symbols []markov.Symbol
}

// repeat is n more requests with symbols[from:to], at about one time.
type repeat struct {
	used     bool
	from, to int32
	at       markov.Instant
	n        int64
}

const maxRepeatLength = 256

// add reports whether it has counted the request. If not, the caller must.
func (rs *repeats) add(symbols []markov.Symbol, at markov.Instant) bool {
	if len(symbols) > maxRepeatLength {
		return false
	}
	var hash uint64
	for _, sym := range symbols {
		hash = hash*31 + uint64(sym)
	}
	first := hash * 0x9e3779b97f4a7c15 >> 58
	for _, i := range [...]uint64{first, first ^ 1} {
		r := &rs.slots[i]
		if !r.used {
			*r = repeat{used: true, from: int32(len(rs.symbols)), to: int32(len(rs.symbols) + len(symbols)), at: at}
			rs.symbols = append(rs.symbols, symbols...)
			return false
		}
		if near := markov.Instant(tickInterval); at-near <= r.at && r.at <= at+near && slices.Equal(rs.symbols[r.from:r.to], symbols) {
			r.n++
			return true
		}
	}
	return false
}

// drain moves the counts to a ledger, by way of a sequence and an empty tally.
func (rs *repeats) drain(l *markov.Ledger, s *markov.Sequence, t *markov.Tally) {
	for i := range rs.slots {
		r := rs.slots[i]
		if rs.slots[i] = (repeat{}); r.n > 0 {
			feedAt(s, t, rs.symbols[r.from:r.to], r.at)
			l.AbsorbTimes(t, r.n)
		}
	}
	rs.symbols = rs.symbols[:0]
}
