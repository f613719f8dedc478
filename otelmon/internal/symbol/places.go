package symbol

import (
	"hash/maphash"
	"sync/atomic"
	"time"
)

const (
	// knocks is how often a value must come before it takes another's place. Junk
	// comes once, and so never does.
	knocks = 3
	// slotRest is how many minutes a slot rests before it is used again, so that
	// the requests that still have its last symbol can be counted.
	slotRest = 16
)

// places passes the places of symbols that are out of use to busier ones.
type places struct {
	// knocking has a hash of a value without a place, and in the low byte how much
	// more often it came than the others of its cell.
	knocking [1024]atomic.Uint32

	minute  Instant
	age     int           // in minutes at which Advance was called
	resting []restingSlot // the oldest first
}

type restingSlot struct {
	id    ID
	since int
}

// knock notes a value that has no place, and reports whether it deserves one.
func (p *places) knock(k *Key, value string) bool {
	hash := maphash.String(tableSeed, value) + 31*maphash.String(tableSeed, k.prefix)
	cell, mark := &p.knocking[hash%uint64(len(p.knocking))], uint32(hash>>32)&^0xff
	switch old := cell.Load(); {
	case old&^0xff == mark && old&0xff >= knocks-1:
		cell.Store(0)
		return true
	case old&^0xff == mark:
		cell.Store(old + 1)
	case old&0xff > 1:
		cell.Store(old - 1)
	default:
		cell.Store(mark + 1)
	}
	return false
}

// nextID returns an id in a slot that has rested, or else in a new one.
func (p *places) nextID(slots int) ID {
	if len(p.resting) == 0 || p.age-p.resting[0].since < slotRest {
		return ID(slots)
	}
	id := p.resting[0].id + 1<<slotBits
	p.resting = p.resting[1:]
	return id
}

// makeRoom takes the place of an idle symbol that nothing holds: one of k's own, if
// it is k that is full. alphabet.mu is held.
func (k *Key) makeRoom() bool {
	a, p := k.alphabet, &k.alphabet.places
	if len(p.resting) >= a.limits.Symbols && p.age-p.resting[0].since < slotRest {
		return false
	}
	for range a.slots {
		k.hand = (k.hand + 1) % len(a.slots)
		e := a.slots[k.hand]
		if e.key != nil && e.holds == 0 && !e.named && (e.key == k || !k.full.Load()) && e.usage.CompareAndSwap(idle, gone) {
			e.key.count(-1)
			a.evict(e, e.key)
			return true
		}
	}
	return false
}

// evict frees the slot of a value of k that is gone. a.mu is held.
func (a *Alphabet) evict(e *entry, k *Key) {
	delete(a.byText, e.text)
	a.places.resting = append(a.places.resting, restingSlot{e.id, a.places.age})
	isGone := func(e *entry) bool { return e.usage.Load() == gone }
	if k.values.retire(isGone); k != a.words {
		if named, _ := a.words.values.get(e.text); named == e {
			a.words.values.retire(isGone)
		}
	}
}

// Advance tells the time. Once a minute it makes the symbols idle until they come again,
// so that a busier value can have the place of one that does not. It is for one goroutine.
func (a *Alphabet) Advance(now Instant) {
	minute := now / Instant(time.Minute)
	if minute == a.places.minute {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.places.minute = minute
	a.places.age++
	for _, e := range a.slots {
		e.usage.CompareAndSwap(inUse, idle)
	}
	a.words.spent.Store(false)
	for _, k := range a.keys.all() {
		k.spent.Store(false)
	}
}

// Hold keeps a symbol in its place until [Alphabet.Release]. It fails if the symbol
// has given that up.
func (a *Alphabet) Hold(id ID) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	e := a.slots[id.Slot()]
	if e.id != id || e.usage.Load() == gone {
		return false
	}
	e.holds++
	return true
}

// Release undoes one [Alphabet.Hold].
func (a *Alphabet) Release(id ID) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.slots[id.Slot()].holds--
}
