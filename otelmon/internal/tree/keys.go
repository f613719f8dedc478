package tree

import (
	"crypto/sha256"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/internal/sightings"
)

// Key names a keyed sequence. It is a salted 128-bit hash, so it has a fixed size and
// does not keep the value. The zero Key is no key.
type Key [2]uint64

// Salt makes the keys of one service unlike those of any other.
type Salt [16]byte

// Key returns the Key of a value, and no key for the empty one.
func (s *Salt) Key(value string) Key {
	if value == "" {
		return Key{}
	}
	var room [128]byte
	sum := sha256.Sum256(append(append(room[:0], s[:]...), value...))
	return TraceKey([16]byte(sum[:]))
}

// TraceKey returns the Key of a trace, and no key for the invalid id.
func TraceKey(t [16]byte) Key {
	return Key{binary.BigEndian.Uint64(t[:8]), binary.BigEndian.Uint64(t[8:])}
}

// nodeKey is the key that one of the key rules gives a node.
type nodeKey struct {
	node, rule int32
	key        Key
}

// SetKey gives the last node its key by one of the key rules, if it has one.
func (f *Forest) SetKey(rule int, key Key) {
	if key != (Key{}) {
		f.keys = append(f.keys, nodeKey{int32(len(f.nodes) - 1), int32(rule), key})
	}
}

// Keys yields the keys of the nodes, by any rule.
func (f *Forest) Keys(yield func(Key) bool) {
	for i := 0; i < len(f.keys) && yield(f.keys[i].key); {
		i++
	}
}

// KeyBits returns what the gate for texts needs of the keys.
func (f *Forest) KeyBits() (keys sightings.Keys) {
	for _, k := range f.keys {
		keys |= sightings.KeyOf(k.key)
	}
	return keys
}

// DistinctKeyRules returns how many of the first 64 key rules have given a key.
func (f *Forest) DistinctKeyRules() int {
	var rules uint64
	for _, k := range f.keys {
		rules |= 1 << k.rule
	}
	return bits.OnesCount64(rules)
}

// ByKey splits one trace or request by the keys of a rule, and calls yield with each part, in
// no fixed order. A part is valid during the call, and yield may not use s.
//
// If the nodes name one key between them, all belong to it, so it is enough for
// any span or event to carry the key. If they name several, as in a batch, a
// node without a key takes that of its nearest ancestor. What is left comes
// under the zero Key.
func (s *Sorter) ByKey(f *Forest, rule int, yield func(Key, *Forest)) {
	if key, ok := f.onlyKey(rule); ok {
		yield(key, f)
		return
	}

	s.link(f)
	s.keys = zeroed(s.keys, len(f.nodes))
	for _, k := range f.keys {
		if int(k.rule) == rule {
			s.keys[k.node] = k.key
		}
	}
	s.queue = append(s.queue[:0], s.children(root)...)
	for at := 0; at < len(s.queue); at++ { // parents before their children
		i := s.queue[at]
		if p := s.parent[i]; p != root && (s.keys[i] == Key{}) {
			s.keys[i] = s.keys[p]
		}
		s.queue = append(s.queue, s.children(i)...)
	}

	slices.SortFunc(s.order, func(a, b int32) int {
		if c := slices.Compare(s.keys[a][:], s.keys[b][:]); c != 0 {
			return c
		}
		return int(a - b)
	})
	for at, i := range s.order {
		s.part.copyNode(f, int(i))
		if n := &s.part.nodes[len(s.part.nodes)-1]; n.Attached && s.keys[s.parent[i]] != s.keys[i] {
			n.Attached = false
		}
		if at+1 == len(s.order) || s.keys[s.order[at+1]] != s.keys[i] {
			yield(s.keys[i], &s.part)
			s.part.Reset()
		}
	}
}

// onlyKey returns the one key that the nodes name, or the zero Key if they name
// none. It fails if they name several.
func (f *Forest) onlyKey(rule int) (key Key, ok bool) {
	for _, k := range f.keys {
		switch {
		case int(k.rule) != rule || k.key == key:
		case key == Key{}:
			key = k.key
		default:
			return Key{}, false
		}
	}
	return key, true
}
