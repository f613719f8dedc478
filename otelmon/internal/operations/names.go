package operations

import (
	"hash/crc32"
	"hash/fnv"
	"strings"
	"unicode/utf8"

	"github.com/otelmon/otelmon-go/otelmon/internal/sightings"
)

const (
	// Sightings is the number of different traces, and keys where they have any, in which a name must have come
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

// A gate counts the traces and the keys with which names come, without keeping them.
// The requests of one trace may come apart, and between others.
type gate struct {
	byTrace sightings.Traces
	byKey   sightings.Gate
	text    []byte
	// Of the trace in hand:
	serial uint32
	id     uint16
	keys   sightings.Keys
}

func (g *gate) begin(t *Trace) {
	g.serial, g.id, g.keys = g.serial+1, uint16(g.serial), t.Keys
	if t.ID != [16]byte{} {
		g.id = uint16(crc32.ChecksumIEEE(t.ID[:]))
	}
}

// passes notes that the name with a hash came in the trace in hand.
func (g *gate) passes(hash uint64) bool {
	traces, keys := g.byTrace.Passes(hash, g.id), g.byKey.Passes(hash, g.serial, g.keys)
	return traces && keys
}

func (g *gate) hash(n Name) uint64 {
	g.text = append(append(append(g.text[:0], n.Service...), 0), n.Operation...)
	h := fnv.New64a()
	_, _ = h.Write(g.text) // never fails
	return h.Sum64()
}

// SpanNames tells which span names of a recording may be shown. The zero value is ready.
type SpanNames struct {
	gate   gate
	passed map[string]bool
}

// Add takes the next trace.
func (n *SpanNames) Add(t *Trace) {
	if n.gate.begin(t); n.passed == nil {
		n.passed = map[string]bool{}
	}
	for i := range t.Spans {
		if name := t.Spans[i].Name; !n.passed[name] && n.gate.passes(n.gate.hash(Name{Operation: name})) {
			n.passed[strings.Clone(name)] = true
		}
	}
}

// Passed reports whether a name has come in enough traces.
func (n *SpanNames) Passed(name string) bool { return n.passed[name] }
