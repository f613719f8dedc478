package tree

import (
	"slices"
)

// ByKey splits one trace or request by key, and calls yield with each part, in
// no fixed order. A part is valid during the call, and yield may not use s.
//
// If the nodes name one key between them, all belong to it, so it is enough for
// any span or event to carry the key. If they name several, as in a batch, a
// node without a key takes that of its nearest ancestor. What is left comes
// under the zero Key.
func (s *Sorter) ByKey(f *Forest, yield func(Key, *Forest)) {
	if key, ok := f.onlyKey(); ok {
		yield(key, f)
		return
	}

	s.link(f)
	s.keys = zeroed(s.keys, len(f.nodes))
	s.queue = append(s.queue[:0], s.children(root)...)
	for at := 0; at < len(s.queue); at++ { // parents before their children
		i := s.queue[at]
		s.keys[i] = f.nodes[i].Key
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
func (f *Forest) onlyKey() (key Key, ok bool) {
	for i := range f.nodes {
		switch k := f.nodes[i].Key; {
		case k == Key{} || k == key:
		case key == Key{}:
			key = k
		default:
			return Key{}, false
		}
	}
	return key, true
}
