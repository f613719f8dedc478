package operations

import (
	"hash/fnv"
	"strings"
	"unicode/utf8"
)

const (
	// Sightings is the number of different traces in which a name must have come
	// before it is kept. One that holds an id is then neither shown nor saved.
	Sightings     = 20
	maxOperations = 2048
	maxNameBytes  = 256
	gateSlots     = 1 << 14
)

// Name is an operation.
type Name struct {
	Service   string `json:"service"`
	Operation string `json:"operation"`
}

func (n Name) String() string { return strings.TrimSpace(n.Service + " " + n.Operation) }

func (n Name) valid() bool {
	return max(len(n.Service), len(n.Operation)) <= maxNameBytes && utf8.ValidString(n.Service) && utf8.ValidString(n.Operation)
}

// nameOf cuts a long name, such as a query, to its beginning.
func nameOf(s *Span) Name { return Name{clip(s.Service), clip(s.Name)} }

func clip(text string) string {
	return strings.ToValidUTF8(text[:min(len(text), maxNameBytes)], "")
}

// A gate counts the traces in which names come, in fixed memory and without
// keeping them. A name wears down the count of another that has its slot, so
// counts are never too high, and a flood of unique names keeps out only the rare.
type gate struct {
	slots [gateSlots]struct {
		hash         uint64
		count, trace uint32
	}
	text []byte
}

// passes notes that a name came in the trace with the given serial number.
func (g *gate) passes(n Name, trace uint32) bool {
	g.text = append(append(append(g.text[:0], n.Service...), 0), n.Operation...)
	h := fnv.New64a()
	_, _ = h.Write(g.text) // never fails
	hash := h.Sum64()
	// With two slots to choose from, two common names seldom keep each other out.
	mixed := hash * 0x9e3779b97f4a7c15
	slot, other := &g.slots[mixed>>50], &g.slots[mixed>>36%gateSlots]
	if slot.hash != hash && (other.hash == hash || other.count < slot.count) {
		slot = other
	}
	switch {
	case slot.hash == hash && slot.trace == trace:
	case slot.hash == hash:
		slot.count, slot.trace = slot.count+1, trace
	case slot.count <= 1:
		slot.hash, slot.count, slot.trace = hash, 1, trace
	default:
		slot.count--
	}
	return slot.hash == hash && slot.count >= Sightings
}
