package markov

import "math/bits"

// maxCells bounds a tally. A full one empties itself into a ledger of its own.
const maxCells = 1 << 14

// Tally is a buffer of changes to the counts, by the time at which their
// trials opened. Sequences write to it, and a [Ledger] absorbs it. Its memory
// is bounded however long that takes.
//
// It is not safe for concurrent use. A service keeps one for each lock, and
// swaps it for an empty one to have it absorbed off the request path.
type Tally struct {
	// A change goes to its key's place in front, and moves on to cells when
	// another key or cohort needs that place.
	front [256]cell
	cells []cell
	index []uint16 // a hash table of places in cells, plus one
	shift uint8    // turns a hash into a place in index
	spill *Ledger

	program *Program
	seen    []bool // by class
	checked []check
	samples []sample
}

// golden is 2^64/φ. Multiplying by it spreads consecutive keys evenly.
const golden = 0x9e3779b97f4a7c15

type cell struct {
	key    key
	tick   int64
	change vector
}

// NewTally returns an empty tally.
func (p *Program) NewTally() *Tally {
	t := &Tally{program: p, seen: make([]bool, len(p.symbols)), checked: make([]check, len(p.terms))}
	t.resize(64)
	return t
}

// Begin records a request in flight since at. Until [Tally.Finish] it is an
// open trial of every term, also in groups that are not known yet.
func (t *Tally) Begin(at Instant) { t.cell(requestsKey, tickOf(at))[pending]++ }

// Finish undoes the [Tally.Begin] with the same at, which may have gone to
// another tally.
func (t *Tally) Finish(at Instant) { t.cell(requestsKey, tickOf(at))[pending]-- }

// Lose records a request that was shed whole: a lost trial of every term.
func (t *Tally) Lose(at Instant) { t.cell(requestsKey, tickOf(at))[lost]++ }

// cell returns the change to a key's counts in a cohort. The pointer is good
// until the next call.
func (t *Tally) cell(k key, tick int64) *vector {
	c := &t.front[k.place()]
	if !c.holds(k, tick) {
		t.claim(c, k, tick)
	}
	return &c.change
}

func (k key) place() uint8 { return uint8(k * golden >> 56) }

func (c *cell) holds(k key, tick int64) bool { return c.key == k && c.tick == tick }

// claim gives a place in front to a key and cohort.
func (t *Tally) claim(c *cell, k key, tick int64) {
	if c.change != (vector{}) {
		t.find(c.key, c.tick).add(c.change)
	}
	*c = cell{key: k, tick: tick}
}

// find returns the change to a key's counts in cells.
func (t *Tally) find(k key, tick int64) *vector {
	for i := t.hash(k, tick); ; i = (i + 1) & (len(t.index) - 1) {
		place := t.index[i]
		if place == 0 {
			return t.insert(k, tick, i)
		}
		if c := &t.cells[place-1]; c.holds(k, tick) {
			return &c.change
		}
	}
}

func (t *Tally) hash(k key, tick int64) int {
	return int((uint64(k) + uint64(tick)<<11) * golden >> (t.shift & 63))
}

func (t *Tally) insert(k key, tick int64, i int) *vector {
	switch {
	case len(t.cells) == maxCells:
		if t.spill == nil {
			t.spill = t.program.NewLedger()
		}
		t.spill.absorbCells(t)
		return t.find(k, tick)
	case 4*len(t.cells) >= len(t.index):
		t.resize(2 * len(t.index))
		return t.find(k, tick)
	}
	t.cells = append(t.cells, cell{key: k, tick: tick})
	t.index[i] = uint16(len(t.cells))
	return &t.cells[len(t.cells)-1].change
}

func (t *Tally) resize(size int) {
	t.index, t.shift = make([]uint16, size), uint8(64-bits.TrailingZeros(uint(size)))
	for place, c := range t.cells {
		i := t.hash(c.key, c.tick)
		for t.index[i] != 0 {
			i = (i + 1) & (size - 1)
		}
		t.index[i] = uint16(place + 1)
	}
}
