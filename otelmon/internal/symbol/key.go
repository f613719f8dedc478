package symbol

import (
	"strings"
	"sync/atomic"
)

// Key interns the values of one key, or bare words. It is safe for concurrent
// use.
type Key struct {
	alphabet *Alphabet
	prefix   string // "key=", or empty for words
	values   table[*entry]
	// first has the first values to come, which are mostly the common ones, where
	// they can be found without hashing.
	first    [16]atomic.Pointer[tableEntry[*entry]]
	full     atomic.Bool
	overflow atomic.Uint32 // Start until the key first overflows
	// spent says that no symbol can make room for a value in this minute.
	spent atomic.Bool

	admitted int // under alphabet.mu, as is hand
	hand     int // the slot at which the last search for a place ended
}

// Intern returns the symbol for a value of the key. If the value is too long,
// or the key or the alphabet is full, that is the key's [Overflow] symbol.
func (k *Key) Intern(value string) ID {
	n := len(value)
	place := &k.first[0]
	if n > 0 {
		place = &k.first[uint(n+int(value[0])*3+int(value[n-1])*4)%uint(len(k.first))]
	}
	cached := place.Load()
	if cached != nil && cached.name == value && cached.value.use() {
		return cached.value.id
	}
	if n > int(k.alphabet.longest.Load()) {
		return k.miss(value)
	}
	if known := k.values.entry(value); known != nil && known.value.use() {
		if cached == nil || cached.value.usage.Load() == gone {
			place.Store(known)
		}
		return known.value.id
	}
	return k.miss(value)
}

// use notes that the symbol has come, and reports whether it still has its place.
func (e *entry) use() bool {
	usage := e.usage.Load()
	return usage == inUse || usage != gone && (e.usage.CompareAndSwap(usage, inUse) || e.usage.Load() != gone)
}

func (k *Key) miss(value string) ID {
	a := k.alphabet
	longest := int(a.longest.Load())
	if k == a.words {
		if i := strings.IndexByte(value[:min(len(value), longest)], '='); i > 0 {
			if key := a.findKey(value[:i]); key != nil {
				return key.Intern(value[i+1:])
			}
		}
	}
	if len(k.prefix)+len(value) <= a.limits.SymbolBytes && (!k.crowded() || !k.spent.Load() && a.places.knock(k, value)) {
		if id, ok := k.admit(value); ok {
			return id
		}
	}
	// The value may have taken the last place since it was looked up.
	if len(value) <= longest {
		if e, ok := k.values.get(value); ok && e.use() {
			return e.id
		}
	}
	a.overflowed.Add(1)
	if id := ID(k.overflow.Load()); id != Start {
		return id
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return k.overflowLocked()
}

func (k *Key) crowded() bool { return k.full.Load() || k.alphabet.full.Load() }

func (k *Key) admit(value string) (ID, bool) {
	a := k.alphabet
	a.mu.Lock()
	defer a.mu.Unlock()
	if e, ok := k.values.get(value); ok && e.use() {
		return e.id, true
	}
	if k.crowded() && !k.makeRoom() {
		k.spent.Store(true)
		return 0, false
	}
	flat := strings.Clone(k.prefix + value)
	e := a.add(ValidText(flat))
	k.values.put(flat[len(k.prefix):], e)
	if e.usage.CompareAndSwap(unseen, idle) {
		e.key = k
		k.count(1)
	}
	return e.id, true
}

// count changes how many places the key has taken.
func (k *Key) count(n int) {
	a := k.alphabet
	k.admitted, a.admitted = k.admitted+n, a.admitted+n
	k.full.Store(k.admitted >= a.limits.ValuesPerKey)
	a.full.Store(a.admitted >= a.limits.Symbols)
}

// learn makes a named symbol known to the key, if it is one of its values.
func (k *Key) learn(e *entry) {
	if value, ok := strings.CutPrefix(e.text, k.prefix); ok {
		k.values.put(value, e)
	}
}

func (k *Key) overflowLocked() ID {
	e := k.alphabet.add(ValidText(k.prefix) + Overflow)
	if e.use(); k.overflow.Swap(uint32(e.id)) != uint32(e.id) {
		e.holds++ // it may have come as a value before, as from saved state, and must not lose its place
	}
	return e.id
}
