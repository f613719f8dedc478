package markov

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"
)

// Symbol identifies a word or a key=value pair in one [Alphabet]. Symbols are
// dense: they run from 0 to the alphabet's Len.
type Symbol uint32

// Start and End begin and finish a sequence. They are not the words "START"
// and "END", which are ordinary symbols.
const (
	Start Symbol = 0
	End   Symbol = 1
)

// Overflow is the value that stands for all the values of a key, or all the
// words, that found no place in the alphabet. It also names the group that
// pools the groups past [Config.MaxGroups].
const Overflow = "(overflow)"

// maxKeys bounds the keys, each of which may own an overflow symbol. Pairs
// with further keys are treated as words.
const maxKeys = 1024

// Alphabet gives symbols their numbers, up to the limits of a [Config]. A
// symbol's identity is its flat text, so the word "group=A" is the value A of
// the key group. Symbols that an expression names always have a place.
//
// It is safe for concurrent use. Looking up a known value, or one that
// overflows, takes no lock and allocates nothing.
type Alphabet struct {
	limits  Config
	longest int // no longer text has a place

	symbols    atomic.Pointer[[]symbolInfo]
	keys       table[*Key]
	words      *Key
	full       atomic.Bool
	keysFull   atomic.Bool
	overflowed atomic.Int64

	mu        sync.Mutex
	byText    map[string]Symbol
	named     int // the symbols below this are Start, End and those of expressions
	admitted  int // symbols that count towards MaxSymbols
	groupings []*grouping
}

type symbolInfo struct {
	text  string
	group groupID
}

// Key interns the values of one key, or bare words. It is safe for concurrent
// use.
type Key struct {
	alphabet *Alphabet
	prefix   string // "key=", or empty for words
	values   table[Symbol]
	// first has the first values to come, which are mostly the common ones, where
	// they can be found without hashing.
	first    [16]atomic.Pointer[tableEntry[Symbol]]
	full     atomic.Bool
	overflow atomic.Uint32 // Start until the key first overflows
	admitted int
}

// newAlphabet returns an alphabet in which named[i] is Symbol(i+2).
func newAlphabet(limits Config, named []string, groupings []*grouping) *Alphabet {
	a := &Alphabet{limits: limits, longest: limits.MaxSymbolBytes, byText: map[string]Symbol{}, groupings: groupings}
	a.symbols.Store(&[]symbolInfo{{text: "START"}, {text: "END"}})
	for _, text := range named {
		a.add(text)
		a.longest = max(a.longest, len(text))
	}
	a.named = a.Len()
	a.words = a.newKey("")
	for _, g := range groupings {
		a.longest = max(a.longest, len(g.key)+1)
		a.keys.put(g.key, a.newKey(g.key+"="))
	}
	return a
}

// Len returns the number of symbols so far, Start and End among them.
func (a *Alphabet) Len() int { return len(*a.symbols.Load()) }

// Text returns a symbol's flat text, "word" or "key=value". It is valid UTF-8:
// other bytes are spelt \xNN.
func (a *Alphabet) Text(s Symbol) string { return (*a.symbols.Load())[s].text }

// Overflowed returns how many look-ups have given an overflow symbol.
func (a *Alphabet) Overflowed() int64 { return a.overflowed.Load() }

// Intern returns the symbol with a flat text, "word" or "key=value".
func (a *Alphabet) Intern(text string) Symbol { return a.words.Intern(text) }

// Key returns the interner of a key's values, or of bare words if name is
// empty. Keep it, to save a look-up for each value.
func (a *Alphabet) Key(name string) *Key {
	if name == "" {
		return a.words
	}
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
	if len(name) > a.longest {
		return nil
	}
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
	for i, info := range (*a.symbols.Load())[2:a.named] {
		if value, ok := strings.CutPrefix(info.text, prefix); ok {
			k.values.put(value, Symbol(i+2))
		}
	}
	return k
}

// add returns the symbol with a valid text, which it makes if need be. The
// caller holds the lock.
func (a *Alphabet) add(text string) Symbol {
	if s, ok := a.byText[text]; ok {
		return s
	}
	info := symbolInfo{text: text}
	for _, g := range a.groupings {
		if value, ok := strings.CutPrefix(text, g.key+"="); ok {
			info.group = g.admit(value, Symbol(a.Len()))
		}
	}
	// Readers never look past the length that they loaded, so the array can
	// be shared with them.
	symbols := *a.symbols.Load()
	symbols = append(symbols, info)
	a.symbols.Store(&symbols)
	a.byText[text] = Symbol(len(symbols) - 1)
	return a.byText[text]
}

// Intern returns the symbol for a value of the key. If the value is too long,
// or the key or the alphabet is full, that is the key's [Overflow] symbol.
func (k *Key) Intern(value string) Symbol {
	n := len(value)
	if n > k.alphabet.longest {
		return k.miss(value)
	}
	place := &k.first[0]
	if n > 0 {
		place = &k.first[uint(n+int(value[0])*3+int(value[n-1])*4)%uint(len(k.first))]
	}
	e := place.Load()
	if e != nil && e.name == value {
		return e.value
	}
	if known := k.values.entry(value); known != nil {
		if e == nil {
			place.Store(known)
		}
		return known.value
	}
	return k.miss(value)
}

func (k *Key) miss(value string) Symbol {
	a := k.alphabet
	if k == a.words {
		if i := strings.IndexByte(value[:min(len(value), a.longest)], '='); i > 0 {
			if key := a.findKey(value[:i]); key != nil {
				return key.Intern(value[i+1:])
			}
		}
	}
	if len(k.prefix)+len(value) <= a.limits.MaxSymbolBytes && !k.full.Load() && !a.full.Load() {
		if s, ok := k.admit(value); ok {
			return s
		}
	}
	// The value may have taken the last place since it was looked up.
	if len(value) <= a.longest {
		if s, ok := k.values.get(value); ok {
			return s
		}
	}
	a.overflowed.Add(1)
	if s := Symbol(k.overflow.Load()); s != Start {
		return s
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return k.overflowLocked()
}

func (k *Key) admit(value string) (Symbol, bool) {
	a := k.alphabet
	a.mu.Lock()
	defer a.mu.Unlock()
	if s, ok := k.values.get(value); ok || k.full.Load() || a.full.Load() {
		return s, ok
	}
	flat := strings.Clone(k.prefix + value)
	s := a.add(validText(flat))
	k.values.put(flat[len(k.prefix):], s)
	k.admitted++
	a.admitted++
	k.full.Store(k.admitted >= a.limits.MaxValuesPerKey)
	a.full.Store(a.admitted >= a.limits.MaxSymbols)
	return s, true
}

func (k *Key) overflowLocked() Symbol {
	s := k.alphabet.add(validText(k.prefix) + Overflow)
	k.overflow.Store(uint32(s))
	return s
}

// validText spells the bytes of text that are not UTF-8 as \xNN, which keeps
// different values apart where a replacement character would merge them.
func validText(text string) string {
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

// groupID numbers the groups of all the keys that are used with $g. Zero is
// no group.
type groupID uint32

// grouping deals out the groups of one key. It owns the ids from pool to
// pool+size-1, of which the first pools the values past the limit.
type grouping struct {
	key    string
	pool   groupID
	size   int
	groups []group // by id-pool; guarded by the alphabet's lock
}

// group is one value of $g.
type group struct {
	id     groupID
	value  string
	symbol Symbol
}

func (g *grouping) admit(value string, s Symbol) groupID {
	if value == Overflow || len(g.groups) == g.size {
		return g.pool
	}
	id := g.pool + groupID(len(g.groups))
	g.groups = append(g.groups, group{id, value, s})
	return id
}

func (a *Alphabet) groupOf(s Symbol) groupID { return (*a.symbols.Load())[s].group }

func (g *grouping) has(id groupID) bool { return id >= g.pool && int(id-g.pool) < g.size }

// groups returns a key's groups so far, the pool first.
func (a *Alphabet) groups(g *grouping) []group {
	a.mu.Lock()
	defer a.mu.Unlock()
	return g.groups
}
