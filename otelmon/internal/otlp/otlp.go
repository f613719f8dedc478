// Package otlp reads the Collector's pdata through a set of rules.
//
// A [Converter] adds each span and log record to the [Trace] that its caller
// keeps for that trace id, so a trace may arrive in any number of batches, in
// any order. Only the attributes that the rules name are converted, and nothing
// of a batch is kept but the names in a timed trace. When a trace is complete:
//
//	forest := converter.Finish(t)
//	steps := sorter.Steps(forest) // or sorter.ByKey; a repeated span counts once
package otlp

import (
	"slices"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/operations"
	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
)

// Trace gathers what has arrived of one trace. The zero value is empty.
type Trace struct {
	forest tree.Packed
	end    symbol.Instant

	hasSpan bool
	// Timed asks for [Converter.Timings], which need no rule.
	Timed bool
	names []spanName // of a timed trace's spans, in the order of the forest

	waiting *waitingRecords
}

// Size returns the number of spans, events and symbols held, which measures memory.
func (t *Trace) Size() int {
	if t.waiting != nil {
		return t.forest.Size() + t.waiting.size
	}
	return t.forest.Size()
}

// Begun reports whether [Converter.Finish] is sure to give a forest that is not empty.
func (t *Trace) Begun() bool { return t.forest.Len() > 0 }

// End returns the latest time of a span's end or a log record.
func (t *Trace) End() symbol.Instant { return t.end }

// Reset empties the trace, and leaves its memory for the next.
func (t *Trace) Reset() {
	t.forest.Reset()
	*t = Trace{forest: t.forest}
}

// Lookup returns the Trace for one span or log record, or nil to leave that out.
// The id is invalid for a log record that belongs to no trace; such a record
// should get a Trace of its own.
type Lookup func(trace.TraceID) *Trace

// Converter is the working memory for reading batches. It is not safe for
// concurrent use; see [Converter.Clone].
type Converter struct {
	*plan
	origin    origin // of the current spans or records
	resources map[uint32]knownResource

	span  rules.Span
	attrs []attribute.KeyValue
	// read has what rules give for one span or record, until its trace takes that.
	read tree.Forest
	// traits begins with those of the current resource: ofResource of them, or -1 until they are read.
	traits     []attribute.KeyValue
	ofResource int

	finished tree.Forest
	sorter   tree.Sorter
	timings  []operations.Span
}

// plan is what clones of a converter share.
type plan struct {
	set          *rules.Set
	needs        rules.Needs
	wanted       *rules.WantedKeys
	holdsRecords bool
	callers      tree.Callers
}

// NewConverter returns a Converter for set, which was compiled from list.
func NewConverter(set *rules.Set, list []rules.Rule) *Converter {
	holdsRecords := set.ReadsEvents() && slices.ContainsFunc(list, func(r rules.Rule) bool {
		return r.Source == rules.Resource || r.OrResource || r.EntryOnly && (r.Source == rules.Attr || r.Source == rules.EventName || r.Source == rules.EventFunc)
	})
	return &Converter{plan: &plan{set: set, needs: set.Needs(), wanted: set.WantedKeys(), holdsRecords: holdsRecords}}
}

// Clone returns a converter for another goroutine, which may work on the same traces. It is
// safe for concurrent use.
func (c *Converter) Clone() *Converter { return &Converter{plan: c.plan} }

// Finish returns the spans and events of a complete trace, with its holes noted.
// The forest is valid until c finishes another. It is empty if t got only log records that
// gave neither symbol nor key.
func (c *Converter) Finish(t *Trace) *tree.Forest {
	c.addWaiting(t, !t.hasSpan)
	t.forest.Unpack(&c.finished)
	c.sorter.FindHoles(&c.finished, &c.callers)
	return &c.finished
}

// FinishLate is Finish for what came after the rest of its trace. Whether a log
// record belongs to an entry span may then be unknown, which leaves a gap.
func (c *Converter) FinishLate(t *Trace) *tree.Forest {
	c.addGaps(t)
	c.addWaiting(t, false)
	t.forest.Unpack(&c.finished)
	return &c.finished
}
