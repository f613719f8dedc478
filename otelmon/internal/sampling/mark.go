// Package sampling reads what telemetry shows of how it was sampled.
//
// There are three signs. A span may state its threshold in its trace state. A ratio
// sampler states nothing, but keeps only trace ids that are small. And a middleware sees
// the requests that have no span.
package sampling

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"strconv"
	"strings"
)

// Levels is the highest level of randomness. The traces of level l and above are one in 2^l.
const Levels = 20

// FailedRoute is the bit by which a route differs for its failed requests, since a tail sampler
// chooses by that too.
const FailedRoute = 2

// Mark is how one request or trace was sampled. The zero value says nothing.
type Mark struct {
	// Route is a hash of the service and the route where it entered, by which samplers
	// often choose their rate. It is zero without an entry span.
	Route uint32
	// Threshold is the largest that one of its spans states.
	Threshold Threshold
	// Level is that of its randomness, if Leveled is set.
	Level   uint8
	Leveled bool
	// Impossible says that its randomness is below its threshold, so that no sampler
	// which follows the specification would have kept it.
	Impossible bool
	// Served says that a middleware saw it, as it would have without any span.
	Served bool
	// Loose says that it has no span of its own, and that a span inside it began a trace.
	Loose bool
	// Spanless says that it is only log records, of a trace that was not sampled.
	Spanless bool
	// Root says that Route is that of the trace's root.
	Root bool
	// Linked says that it handles work from another trace, whose sampling was a choice of its own.
	Linked bool
}

// Merge adds what another part of the request shows.
func (m *Mark) Merge(other Mark) {
	if other.Route != 0 && (m.Route == 0 || other.Root && !m.Root) {
		m.Route, m.Served, m.Root = other.Route, other.Served, other.Root
	}
	if other.Leveled && (!m.Leveled || other.Threshold > m.Threshold) {
		m.Level, m.Leveled = other.Level, true
	}
	m.Linked, m.Loose, m.Spanless = m.Linked || other.Linked, m.Loose || other.Loose, m.Spanless || other.Spanless
	m.Threshold, m.Impossible = max(m.Threshold, other.Threshold), m.Impossible || other.Impossible
}

// Drawn reports whether a sampler may have chosen the request, or a span in it, by its trace id.
func (m Mark) Drawn() bool { return m.Route != 0 && (!m.Served || m.Loose) }

// Threshold is the share of traces that a sampler drops, in units of 2^-32.
type Threshold uint32

// Kept returns the share of traces that pass the threshold.
func (t Threshold) Kept() float64 { return 1 - float64(t)/(1<<32) }

// Level returns the lowest level whose traces all pass the threshold. It may be above [Levels].
func (t Threshold) Level() int {
	if t == 0 {
		return 0
	}
	return bits.LeadingZeros32(^uint32(t-1)) + 1
}

var seed = maphash.MakeSeed()

// Hash returns a number other than zero for two texts, which is the same within one process.
func Hash(a, b string) uint32 {
	h := maphash.String(seed, a)
	if b != "" {
		h += 31 * maphash.String(seed, b)
	}
	return uint32(h) | 1
}

// Member returns the value of OpenTelemetry's member of a W3C trace state.
func Member(traceState string) string { return field(traceState, ",", "ot=") }

func field(list, separator, prefix string) string {
	for item := range strings.SplitSeq(list, separator) {
		if value, ok := strings.CutPrefix(strings.TrimSpace(item), prefix); ok {
			return value
		}
	}
	return ""
}

// Read returns the threshold and the level of a span with this member in its trace state.
// See https://opentelemetry.io/docs/specs/otel/trace/tracestate-probability-sampling/.
func Read(member string, trace [16]byte) (m Mark, stated bool) {
	const digits = 14 // of 56 bits
	random, threshold := binary.BigEndian.Uint64(trace[8:])<<8, uint64(0)
	if member != "" {
		if rv := field(member, ";", "rv:"); len(rv) == digits {
			if n, err := strconv.ParseUint(rv, 16, 64); err == nil {
				random = n << 8
			}
		}
		if th := field(member, ";", "th:"); th != "" && len(th) <= digits {
			if n, err := strconv.ParseUint(th, 16, 64); err == nil {
				threshold, stated = n<<(64-4*len(th)), true
			}
		}
	}
	m = Mark{Threshold: Threshold(threshold >> 32), Level: uint8(min(bits.LeadingZeros64(^random), Levels)), Leveled: true, Impossible: random < threshold}
	if uint32(threshold) != 0 && m.Threshold < 1<<32-1 {
		m.Threshold++
	}
	return m, stated
}
