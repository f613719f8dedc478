package count

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// A saved series is a list of signed varints: for each bucket how much later it starts
// than the one before, or than zero, and then its fields.

func (t *trials) fields() []*int64 { return []*int64{&t.successes, &t.failures, &t.lost, &t.doubted} }

func (s *sums) fields() []*int64 {
	return []*int64{&s.ss, &s.sn, &s.ns, &s.nn, &s.filed, &s.opened, &s.largest}
}

func (r *savedRow) pack(from *record) {
	r.Trials = pack(from.trials, (*trials).fields, func(t *trials) { t.lost += max(t.open, 0) })
	r.Sums = pack(from.sums, (*sums).fields, func(*sums) {})
	r.Amounts = packAmounts(from.amounts)
}

func pack[T summable[T]](s series[T], fieldsOf func(*T) []*int64, prepare func(*T)) []byte {
	if len(s) == 0 {
		return nil
	}
	var counts T
	var room [2048]byte
	packed, fields, last := room[:0], fieldsOf(&counts), symbol.Instant(0)
	for _, b := range s {
		counts = b.counts
		prepare(&counts)
		packed, last = binary.AppendVarint(packed, int64(b.start-last)), b.start
		for _, n := range fields {
			packed = binary.AppendVarint(packed, *n)
		}
	}
	return slices.Clone(packed)
}

func (r *savedRow) unpack() (to record, err error) {
	if to.trials, err = unpack(r.Trials, (*trials).fields); err == nil {
		to.sums, err = unpack(r.Sums, (*sums).fields)
	}
	if err == nil {
		to.amounts, err = unpackAmounts(r.Amounts)
	}
	return to, err
}

func unpack[T summable[T]](packed []byte, fieldsOf func(*T) []*int64) (s series[T], err error) {
	var b bucket[T]
	in, fields := numbers{rest: packed}, fieldsOf(&b.counts)
	for in.more() {
		b.start += symbol.Instant(in.next())
		for _, n := range fields {
			*n = in.next()
		}
		s = append(s, b)
	}
	return s, in.err
}

// validate checks each number, and takes it from room.
func (r *record) validate(room *int64) (err error) {
	take := func(fields []*int64) {
		for _, n := range fields {
			if *n < 0 || *n > *room {
				err = errors.New("a count is negative or too large")
			} else {
				*room -= *n
			}
		}
	}
	for i := range r.trials {
		take(r.trials[i].counts.fields())
	}
	for _, b := range r.amounts {
		for i := range b.counts.bins {
			take([]*int64{&b.counts.bins[i].n})
		}
	}
	// A sequence's pairs can have left another bucket than they came to, if the clock went back.
	total := r.sums.sum(ancient, symbol.Never)
	take(total.fields())
	return err
}

// numbers reads varints. After an error it gives zeros.
type numbers struct {
	rest []byte
	err  error
}

func (in *numbers) more() bool { return len(in.rest) > 0 }

func (in *numbers) next() int64 {
	n, size := binary.Varint(in.rest)
	if size <= 0 {
		in.fail()
		return 0
	}
	in.rest = in.rest[size:]
	return n
}

// below reads a number from 0 to limit-1.
func (in *numbers) below(limit int) int {
	n := in.next()
	if n < 0 || n >= int64(limit) {
		in.fail()
		return 0
	}
	return int(n)
}

func (in *numbers) fail() {
	in.rest, in.err = nil, errors.New("its numbers are cut short or out of range")
}
