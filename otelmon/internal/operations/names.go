package operations

import (
	"hash/fnv"
	"strings"
	"unicode/utf8"

	"github.com/otelmon/otelmon-go/otelmon/internal/sightings"
)

const (
	// Sightings is the number of different traces, or keys where they have any, in which a name must have come
	// before it is kept. One that holds an id is then neither shown nor saved.
	Sightings     = sightings.Enough
	maxOperations = 2048
	maxNameBytes  = 256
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

// A gate counts the traces in which names come, without keeping them.
type gate struct {
	sightings.Gate
	text []byte
}

// passes notes that a name came in the trace with the given serial number.
func (g *gate) passes(n Name, trace uint32, keys sightings.Keys) bool {
	g.text = append(append(append(g.text[:0], n.Service...), 0), n.Operation...)
	h := fnv.New64a()
	_, _ = h.Write(g.text) // never fails
	return g.Passes(h.Sum64(), trace, keys)
}
