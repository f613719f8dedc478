package tree

import (
	"cmp"
	"math/bits"
	"math/rand/v2"
	"slices"

	"go.opentelemetry.io/otel/trace"
)

// link works out each node's parent and children. It leaves out repeats, and
// breaks cycles of parents.
func (s *Sorter) link(f *Forest) {
	s.parent = zeroed(s.parent, len(f.nodes))
	s.index = zeroed(s.index, 2<<bits.Len(uint(len(f.nodes))))
	clear(s.callers)
	for i := range f.nodes {
		if n := &f.nodes[i]; !n.isEvent() {
			if place := s.place(f, n.ID); *place == 0 {
				*place = int32(i) + 1
			} else if !s.share(f, place, int32(i)) {
				s.parent[i] = repeated
				s.Repeats++
			}
		}
	}

	owner := int32(root)
	for i := range f.nodes {
		n := &f.nodes[i]
		if !n.isEvent() {
			owner = int32(i)
		}
		switch {
		case s.parent[i] == repeated:
		case !n.Attached:
			s.parent[i] = *s.place(f, ID{n.ID.Trace, n.Parent}) - 1 // or root
		case s.parent[owner] == repeated:
			s.parent[i] = repeated
		default:
			s.parent[i] = owner
		}
	}
	for server, client := range s.callers {
		s.parent[server] = client
	}
	s.breakCycles(f)
	s.sortSiblings(f)
}

// share pairs the span i with the one at place, if they are the two sides of one
// call. The server takes the place, since children name its id as their parent.
func (s *Sorter) share(f *Forest, place *int32, i int32) bool {
	server, client := *place-1, i
	if f.nodes[i].is(trace.SpanKindServer) {
		server, client = client, server
	}
	if _, paired := s.callers[server]; paired || !f.nodes[server].is(trace.SpanKindServer) || !f.nodes[client].is(trace.SpanKindClient) {
		return false
	}
	if s.callers == nil {
		s.callers = map[int32]int32{}
	}
	s.callers[server], *place = client, server+1
	return true
}

// mix is random, so that no input can be made to collide.
var mix = [2]uint64{rand.Uint64() | 1, rand.Uint64() | 1}

// place returns the entry of s.index that has the span, or else an empty one.
func (s *Sorter) place(f *Forest, id ID) *int32 {
	mask := uint64(len(s.index) - 1)
	hi, lo := bits.Mul64(id.Span^id.Trace*mix[0], mix[1])
	for at := (hi ^ lo) * mix[0] >> 32; ; at++ {
		if p := &s.index[at&mask]; *p == 0 || f.nodes[*p-1].ID == id {
			return p
		}
	}
}

// breakCycles makes a root of the earliest span of each cycle, which only broken
// telemetry has.
func (s *Sorter) breakCycles(f *Forest) {
	s.first = zeroed(s.first, len(f.nodes))
	reachedFrom := s.first
	for start := range int32(len(f.nodes)) {
		i := start
		for i >= 0 && reachedFrom[i] == 0 {
			reachedFrom[i] = start + 1
			i = s.parent[i]
		}
		if i < 0 || reachedFrom[i] != start+1 {
			continue
		}
		earliest := i
		for j := s.parent[i]; j != i; j = s.parent[j] {
			if compareSiblings(f, j, earliest) < 0 {
				earliest = j
			}
		}
		s.parent[earliest] = root
	}
}

// sortSiblings groups the nodes by parent with a counting sort, and then sorts
// each group.
func (s *Sorter) sortSiblings(f *Forest) {
	first := zeroed(s.first, len(f.nodes)+3)
	for _, p := range s.parent {
		if p != repeated {
			first[p+3]++
		}
	}
	for i := 1; i < len(first); i++ {
		first[i] += first[i-1]
	}
	s.first, s.order = first, zeroed(s.order, int(first[len(first)-1]))
	for i, p := range s.parent {
		if p != repeated {
			s.order[first[p+2]] = int32(i)
			first[p+2]++
		}
	}
	for p := int32(root); int(p) < len(f.nodes); p++ {
		if siblings := s.children(p); len(siblings) > 1 {
			slices.SortFunc(siblings, func(a, b int32) int { return compareSiblings(f, a, b) })
		}
	}
}

func (s *Sorter) children(parent int32) []int32 { return s.order[s.first[parent+1]:s.first[parent+2]] }

func compareSiblings(f *Forest, a, b int32) int {
	x, y := &f.nodes[a], &f.nodes[b]
	switch {
	case x.Start != y.Start:
		return cmp.Compare(x.Start, y.Start)
	case x.isEvent() && y.isEvent():
		return int(a - b)
	default: // an event has the span id zero, so it comes first
		return compareIDs(x.ID, y.ID)
	}
}

func compareIDs(a, b ID) int {
	if a.Span != b.Span {
		return cmp.Compare(a.Span, b.Span)
	}
	return cmp.Compare(a.Trace, b.Trace)
}

func zeroed[T any](s []T, n int) []T {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}
