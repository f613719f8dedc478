package symbol

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"
)

// Limits bounds an alphabet. Zero stands for the default.
type Limits struct {
	// Symbols caps the alphabet, ValuesPerKey the values of each key and the bare
	// words, and SymbolBytes the length of a symbol's text.
	Symbols, ValuesPerKey, SymbolBytes int
}

const (
	maxSymbols = 1_000_000
	// maxKeys bounds the keys, each of which may own an overflow symbol. Pairs
	// with further keys are treated as words.
	maxKeys = 1024
)

// Alphabet gives symbols their ids. A symbol's identity is its flat text, so the
// word "group=A" is the value A of the key group. A value that finds no place
// becomes its key's [Overflow] symbol, until it has come often enough to take the
// place of one that is out of use.
//
// It is safe for concurrent use. Looking up a known value, or one that
// overflows, takes no lock and allocates nothing.
type Alphabet struct {
	limits  Limits
	longest atomic.Int64 // no longer text has a place

	keys       table[*Key]
	words      *Key
	full       atomic.Bool
	keysFull   atomic.Bool
	overflowed atomic.Int64

	mu       sync.Mutex
	slots    []*entry
	byText   map[string]*entry
	named    []*entry
	admitted int // symbols that count towards Limits.Symbols
	places   places
	numbers  map[string]NumberID
}

// entry is a symbol.
type entry struct {
	id     ID
	usage  atomic.Uint32
	text   string
	key    *Key // whose limit it counts towards, if any
	holds  int
	named  bool
	common bool
}

// Values of entry.usage.
const (
	inUse  = iota // looked up again in this minute
	idle          // not so
	unseen        // only an expression has named it
	gone          // it has given up its place
)

// NewAlphabet returns an alphabet that has Start and End.
func NewAlphabet(l Limits) (*Alphabet, error) {
	if min(l.Symbols, l.ValuesPerKey, l.SymbolBytes) < 0 {
		return nil, errors.New("the limits on symbols must not be negative")
	}
	if l.Symbols > maxSymbols {
		return nil, fmt.Errorf("the limit on symbols is %d, and can be at most %d", l.Symbols, maxSymbols)
	}
	l = Limits{cmp.Or(l.Symbols, 10_000), cmp.Or(l.ValuesPerKey, 1000), cmp.Or(l.SymbolBytes, 256)}
	a := &Alphabet{limits: l, byText: map[string]*entry{}, slots: []*entry{{id: Start, text: "START"}, {id: End, text: "END"}}}
	a.longest.Store(int64(l.SymbolBytes))
	a.words = a.newKey("")
	return a, nil
}

// Len returns the number of slots. Until a symbol has given up its place, the ids
// are the numbers below it.
func (a *Alphabet) Len() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return len(a.slots)
}

// Lookup returns a symbol's flat text, "word" or "key=value", which is valid UTF-8:
// other bytes are spelt \xNN. It fails for a [Gap], and once the symbol's slot has gone to another.
func (a *Alphabet) Lookup(id ID) (string, bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if slot := id.Slot(); slot < len(a.slots) && a.slots[slot].id == id {
		return a.slots[slot].text, true
	}
	return Overflow, false
}

// Text is Lookup with [Overflow] for a symbol that is forgotten.
func (a *Alphabet) Text(id ID) string {
	text, _ := a.Lookup(id)
	return text
}

// Seen reports whether telemetry has had a symbol.
func (a *Alphabet) Seen(id ID) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.slots[id.Slot()].usage.Load() != unseen
}

// MarkCommon notes that a symbol has come often.
func (a *Alphabet) MarkCommon(id ID) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if e := a.slots[id.Slot()]; e.id == id {
		e.common = true
	}
}

// Common reports whether a symbol has a place, and has been marked so.
func (a *Alphabet) Common(text string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	e := a.byText[text]
	return e != nil && e.common
}

// Texts returns the symbols that telemetry has had, from a slot on, and the slot
// after them.
func (a *Alphabet) Texts(from int) (texts []string, next int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, e := range a.slots[max(from, int(End)+1):] {
		if e.usage.Load() != unseen {
			texts = append(texts, e.text)
		}
	}
	return texts, len(a.slots)
}

// Overflowed returns how many look-ups have given an overflow symbol.
func (a *Alphabet) Overflowed() int64 { return a.overflowed.Load() }

// Intern returns the symbol with a flat text, "word" or "key=value".
func (a *Alphabet) Intern(text string) ID { return a.words.Intern(text) }

// Find returns the symbol with a flat text, if it has a place.
func (a *Alphabet) Find(text string) (ID, bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if e := a.byText[text]; e != nil {
		return e.id, true
	}
	return Gap, false
}

// Copy returns an alphabet with the same ids, for counting what has been read with this one.
func (a *Alphabet) Copy() *Alphabet {
	c, _ := NewAlphabet(a.limits) // which have been checked
	a.mu.Lock()
	defer a.mu.Unlock()
	c.numbers = maps.Clone(a.numbers)
	for _, from := range a.slots[End+1:] {
		e := &entry{id: from.id, text: from.text, named: from.named, common: from.common}
		if e.usage.Store(from.usage.Load()); e.usage.Load() != gone {
			c.byText[e.text] = e
		}
		c.slots = append(c.slots, e)
	}
	return c
}

// keyOf returns the interner that a flat text belongs to.
func (a *Alphabet) keyOf(text string) *Key {
	if name, _, isPair := strings.Cut(text, "="); isPair {
		if k, ok := a.keys.get(name); ok {
			return k
		}
	}
	return a.words
}

// Key returns the interner of a key's values, or of bare words if name is
// empty. Keep it, to save a look-up for each value.
func (a *Alphabet) Key(name string) *Key {
	if name == "" {
		return a.words
	}
	a.longest.Store(max(a.longest.Load(), int64(len(name)+1)))
	if k := a.findKey(name); k != nil {
		return k
	}
	// Past the limits the alphabet does not keep the key, and the key admits
	// nothing new.
	a.mu.Lock()
	defer a.mu.Unlock()
	k := a.newKey(name + "=")
	k.full.Store(true)
	k.overflow.Store(uint32(a.words.overflowLocked()))
	return k
}

// findKey returns the key with a name, or nil if there is no room for it.
func (a *Alphabet) findKey(name string) *Key {
	if k, ok := a.keys.get(name); ok || a.keysFull.Load() {
		return k
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	k, ok := a.keys.get(name)
	if !ok && a.keys.size < maxKeys {
		k = a.newKey(name + "=")
		a.keys.put(k.prefix[:len(name)], k)
		a.keysFull.Store(a.keys.size >= maxKeys)
	}
	return k
}

func (a *Alphabet) newKey(prefix string) *Key {
	k := &Key{alphabet: a, prefix: prefix}
	for _, e := range a.named {
		k.learn(e)
	}
	return k
}

// add returns the symbol with a valid text, which it makes if need be. a.mu is held.
func (a *Alphabet) add(text string) *entry {
	if e := a.byText[text]; e != nil {
		return e
	}
	e := &entry{id: a.places.nextID(len(a.slots)), text: text}
	e.usage.Store(unseen)
	if e.id.Slot() == len(a.slots) {
		a.slots = append(a.slots, nil)
	}
	a.slots[e.id.Slot()], a.byText[text] = e, e
	return e
}

// ValidText spells the bytes of text that are not UTF-8 as \xNN, which keeps
// different values apart where a replacement character would merge them.
func ValidText(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	var b strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&b, `\x%02x`, text[0])
		} else {
			b.WriteString(text[:size])
		}
		text = text[size:]
	}
	return b.String()
}
