package operations

import (
	"cmp"
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/internal/sightings"
)

// MaxSpans is the most spans of a trace that is read. A larger one is skipped.
const MaxSpans = 1 << 14

// ServiceKey is the attribute of a resource that names its service.
const ServiceKey = "service.name"

// Span is what is read of a span without a rule.
type Span struct {
	Service, Name string
	// ID and Parent are span ids. A span whose parent is missing is an entry.
	ID, Parent uint64
	// Start and End are in Unix nanoseconds.
	Start, End int64
	// Client marks a span that stands for a call to another process.
	Client bool
	Failed bool
}

// Trace is the spans of a trace, or of one service's part of it, in any order.
type Trace struct {
	ID    [16]byte
	Spans []Span
	// Began, unless it is 0, is its time in place of the start of its first entry.
	Began int64
	// Keys are those of the sequences that it is part of.
	Keys sightings.Keys
}

// A layout is the tree of a trace. Its memory is reused.
type layout struct {
	spans  []Span
	byID   map[uint64]int32
	parent []int32
	// sorted has the spans by parent and then by start, the entries first. The
	// children of span i are sorted[first[i+1]:first[i+2]].
	sorted, first []int32
}

const (
	noParent = -1
	repeated = -2 // as a parent: the span came twice
)

func (l *layout) build(spans []Span) {
	l.spans = spans
	l.link()
	l.sorted = l.sorted[:0]
	l.first = append(l.first[:0], make([]int32, len(spans)+2)...)
	for i, p := range l.parent {
		if p != repeated {
			l.sorted = append(l.sorted, int32(i))
			l.first[p+2]++
		}
	}
	for i := 1; i < len(l.first); i++ {
		l.first[i] += l.first[i-1]
	}
	slices.SortFunc(l.sorted, func(a, b int32) int {
		if l.parent[a] != l.parent[b] {
			return cmp.Compare(l.parent[a], l.parent[b])
		}
		return cmp.Or(cmp.Compare(spans[a].Start, spans[b].Start), cmp.Compare(spans[a].End, spans[b].End), cmp.Compare(a, b))
	})
}

// link finds each span's parent. Under B3 a server span has the id of its client
// span: it is then that span's child, and the parent of what names the id.
func (l *layout) link() {
	if len(l.byID) > 1024 || l.byID == nil { // clearing takes as long as the map was large
		l.byID = map[uint64]int32{}
	}
	clear(l.byID)
	const unknown = -3
	l.parent = l.parent[:0]
	for i := range l.spans {
		s, at := &l.spans[i], int32(i)
		l.parent = append(l.parent, unknown)
		twin, shared := l.byID[s.ID]
		switch {
		case !shared:
			l.byID[s.ID] = at
		case l.spans[twin].Client == s.Client || l.parent[twin] != unknown:
			l.parent[i] = repeated
		case s.Client:
			l.parent[twin] = at
		default:
			l.parent[i], l.byID[s.ID] = twin, at
		}
	}
	for i := range l.spans {
		if l.parent[i] != unknown {
			continue
		}
		s := &l.spans[i]
		if l.parent[i] = noParent; s.Parent != 0 && s.Parent != s.ID {
			if p, ok := l.byID[s.Parent]; ok {
				l.parent[i] = p
			}
		}
	}
}

// children returns those of a span by their start, or the entries for noParent.
// Spans whose parents form a cycle are reached from no entry.
func (l *layout) children(span int32) []int32 { return l.sorted[l.first[span+1]:l.first[span+2]] }

// selfTime is a span's duration less what its children cover. Another service's
// clock may be off, so of a child there only the duration is believed.
func (l *layout) selfTime(span int32) int64 {
	s := &l.spans[span]
	var covered, until int64
	for _, i := range l.children(span) {
		c := &l.spans[i]
		start, end := c.Start, c.End
		if c.Service == s.Service {
			start, end = max(start, s.Start), min(end, s.End)
		}
		if start = max(start, until); end > start {
			covered, until = covered+end-start, end
		}
	}
	return max(0, s.End-s.Start-covered)
}

// failedItself reports whether a span failed though none of its children did.
func (l *layout) failedItself(span int32) bool {
	return l.spans[span].Failed && !slices.ContainsFunc(l.children(span), func(i int32) bool { return l.spans[i].Failed })
}

// crossing returns the span in another service that a span only carries a call
// to, or −1. Its self time is then that of the network, or of a queue.
func (l *layout) crossing(span int32) int32 {
	s, children := &l.spans[span], l.children(span)
	if len(children) != 1 || l.spans[children[0]].Service == s.Service {
		return -1
	}
	if parent := l.parent[span]; s.Client || parent >= 0 && l.spans[parent].Service == s.Service {
		return children[0]
	}
	return -1
}
