// Package otlp reads the Collector's pdata through a set of rules.
//
// A [Converter] adds each span and log record to the [Trace] that its caller
// keeps for that trace id, so a trace may arrive in any number of batches, in
// any order. Only the attributes that the rules name are converted, and nothing
// of a batch is kept but the names in [Trace.Timings]. When a trace is complete:
//
//	forest := converter.Finish(t)
//	steps := sorter.Steps(forest) // or sorter.ByKey; a repeated span counts once
package otlp

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/operations"
	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
	"github.com/otelmon/otelmon-go/otelmon/internal/sampling"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
)

// remoteParent is set in a span's flags when its parent is known to be in
// another process: SPAN_FLAGS_CONTEXT_HAS_IS_REMOTE and _IS_REMOTE.
const remoteParent = 0x300

// Trace gathers what has arrived of one trace. The zero value is empty.
type Trace struct {
	forest tree.Forest
	end    symbol.Instant

	// Timed asks for Timings: the names and times of the spans, which need no rule.
	Timed   bool
	Timings []operations.Span

	// Whether a rule for entry spans or the resource reads a log record depends on
	// the record's span, which usually arrives later. With such a rule, records wait here.
	records []rules.Event
	entries []uint64
	waiting int // the size of records
	hasSpan bool
}

// Size returns the number of spans, events and symbols held, which measures memory.
func (t *Trace) Size() int { return t.forest.Size() + t.waiting }

// Begun reports whether [Converter.Finish] is sure to give a forest that is not empty.
func (t *Trace) Begun() bool { return t.forest.Len() > 0 }

// End returns the latest time of a span's end or a log record.
func (t *Trace) End() symbol.Instant { return t.end }

// Reset empties the trace and keeps its memory.
func (t *Trace) Reset() {
	t.forest.Reset()
	clear(t.records)
	clear(t.Timings)
	t.hasSpan, t.Timed, t.Timings = false, false, t.Timings[:0]
	t.end, t.waiting, t.records, t.entries = 0, 0, t.records[:0], t.entries[:0]
}

// Lookup returns the Trace for one span or log record, or nil to leave that out.
// The id is invalid for a log record that belongs to no trace; such a record
// should get a Trace of its own.
type Lookup func(trace.TraceID) *Trace

// Converter is the working memory for reading batches. It is not safe for
// concurrent use, but several may share a set of rules.
type Converter struct {
	set          *rules.Set
	holdsRecords bool
	callers      tree.Callers
	// Unless readsAll, attributes matter only to the status of a server span with
	// events, and events only to the status of a server span.
	readsAll, readsResource bool

	span  rules.Span
	attrs []attribute.KeyValue
	// traits begins with those of the current resource: ofResource of them, or -1 until they are read.
	traits     []attribute.KeyValue
	ofResource int
	clock      uint32 // of the current resource
}

var sorters = sync.Pool{New: func() any { return new(tree.Sorter) }}

// NewConverter returns a Converter for set, which was compiled from list.
func NewConverter(set *rules.Set, list []rules.Rule) *Converter {
	c := &Converter{set: set, readsAll: set.ReadsEvents(), readsResource: set.Needs().Resource}
	for _, r := range list {
		c.holdsRecords = c.holdsRecords || r.Source == rules.Resource || r.OrResource || r.EntryOnly && (r.Source == rules.Attr || r.Source == rules.EventName || r.Source == rules.EventFunc)
		c.readsAll = c.readsAll || r.Source == rules.Route || r.Source == rules.SpanFunc || r.Where != nil
	}
	c.holdsRecords = c.holdsRecords && set.ReadsEvents()
	return c
}

// Traces adds the spans of a batch, with their events. It returns how many it
// left out because they lack a trace id or a span id.
func (c *Converter) Traces(batch ptrace.Traces, lookup Lookup) (invalid int) {
	return c.Spans(batch, func(span ptrace.Span) *Trace { return lookup(trace.TraceID(span.TraceID())) })
}

// Spans is Traces with a lookup that sees the whole span.
func (c *Converter) Spans(batch ptrace.Traces, lookup func(ptrace.Span) *Trace) (invalid int) {
	for _, rs := range batch.ResourceSpans().All() {
		res := c.resource(rs.Resource())
		c.ofResource, c.clock = -1, clockOf(rs.Resource())
		provenance := rules.ProvenanceOf(&c.span)
		provenance.Service = sampling.Hash(text(rs.Resource(), "service.name"), "")
		provenance.DropsAnyEvents = text(rs.Resource(), "telemetry.sdk.language") != "go"
		for _, scope := range rs.ScopeSpans().All() {
			for _, span := range scope.Spans().All() {
				if span.TraceID().IsEmpty() || span.SpanID().IsEmpty() {
					invalid++
				} else if t := lookup(span); t != nil {
					if !t.Begun() {
						t.forest.Detailed = c.set.Allowance.Take()
					}
					if c.addSpan(t, span, res); t.forest.Detailed {
						c.addTraits(t, span, rs.Resource())
					}
					if t.Timed {
						t.time(span, rs.Resource())
					}
				}
			}
		}
	}
	return invalid
}

// resource converts a resource, or returns nil if nothing reads it.
func (c *Converter) resource(from pcommon.Resource) *resource.Resource {
	if !c.readsResource {
		return nil
	}
	c.attrs = c.attrs[:0]
	return resource.NewSchemaless(c.attributes(from.Attributes())...)
}

func (c *Converter) addSpan(t *Trace, from ptrace.Span, res *resource.Resource) {
	c.attrs = c.attrs[:0]
	kind := trace.SpanKind(from.Kind()) // the two enumerations agree
	hasLocalParent := !from.ParentSpanID().IsEmpty() && from.Flags()&remoteParent != remoteParent
	s := &c.span
	s.TraceID, s.SpanID, s.ParentID = trace.TraceID(from.TraceID()), trace.SpanID(from.SpanID()), trace.SpanID(from.ParentSpanID())
	s.Name, s.Kind, s.Entry = from.Name(), kind, rules.IsEntry(kind, hasLocalParent)
	s.Start, s.End = time.Unix(0, int64(from.StartTimestamp())), time.Unix(0, int64(from.EndTimestamp()))
	s.Failed = from.Status().Code() == ptrace.StatusCodeError
	s.DroppedAttributes, s.DroppedEvents = int(from.DroppedAttributesCount()), int(from.DroppedEventsCount())
	t.hasSpan, t.forest.Sample.Spanless = true, false
	s.Attributes, s.Events, s.Resource = nil, s.Events[:0], nil
	if c.readsAll || kind == trace.SpanKindServer && from.Events().Len() > 0 {
		s.Attributes, s.Events = c.attributes(from.Attributes()), c.events(from.Events())
	}
	rules.ProvenanceOf(s).State = sampling.Member(from.TraceState().AsRaw())
	if s.Links = s.Links[:0]; t.forest.Clock == 0 || !s.ParentID.IsValid() {
		t.forest.Clock = c.clock
	}
	if s.Entry {
		for _, link := range from.Links().All() {
			to := trace.SpanContextConfig{TraceID: trace.TraceID(link.TraceID()), SpanID: trace.SpanID(link.SpanID())}
			s.Links = append(s.Links, sdktrace.Link{SpanContext: trace.NewSpanContext(to)})
		}
		if route, ok := from.Attributes().Get(string(rules.HTTPRoute)); ok && s.Attributes == nil {
			c.attrs = append(c.attrs, rules.HTTPRoute.String(route.Str())) // samplers choose by it
			s.Attributes = c.attrs
		}
		s.Resource = res
		if c.holdsRecords {
			t.entries = append(t.entries, tree.NewID(s.TraceID, s.SpanID).Span)
		}
	}
	c.set.AddSpan(&t.forest, s)
	t.end = max(t.end, symbol.Instant(from.EndTimestamp()))
}

// events converts names even where no rule reads events, since a span's status
// depends on whether it ends in an exception.
func (c *Converter) events(from ptrace.SpanEventSlice) []sdktrace.Event {
	events := c.span.Events[:0]
	for _, e := range from.All() {
		event := sdktrace.Event{Name: e.Name(), Time: e.Timestamp().AsTime(), DroppedAttributeCount: int(e.DroppedAttributesCount())}
		if c.set.ReadsEvents() {
			event.Attributes = c.attributes(e.Attributes())
		}
		events = append(events, event)
	}
	return events
}

// Logs adds the records of a batch as events of their spans. It does nothing if
// no rule reads events. Records have no id, so a repeated one counts again.
func (c *Converter) Logs(batch plog.Logs, lookup Lookup) {
	if !c.set.ReadsEvents() {
		return
	}
	for _, rl := range batch.ResourceLogs().All() {
		res := c.resource(rl.Resource())
		c.clock = clockOf(rl.Resource())
		for _, scope := range rl.ScopeLogs().All() {
			for _, record := range scope.LogRecords().All() {
				if t := lookup(trace.TraceID(record.TraceID())); t != nil {
					c.addRecord(t, record, res)
				}
			}
		}
	}
}

func (c *Converter) addRecord(t *Trace, from plog.LogRecord, res *resource.Resource) {
	c.attrs = c.attrs[:0]
	at := from.Timestamp()
	if at == 0 {
		at = from.ObservedTimestamp()
	}
	e := rules.Event{
		TraceID:           trace.TraceID(from.TraceID()),
		SpanID:            trace.SpanID(from.SpanID()),
		Name:              eventName(from),
		Time:              at.AsTime(),
		Attributes:        c.attributes(from.Attributes()),
		Resource:          res,
		DroppedAttributes: int(from.DroppedAttributesCount()),
	}
	if c.set.Wants(rules.LogSeverity) {
		e.Severity = rules.Severity(int(from.SeverityNumber()), from.SeverityText())
	}
	t.end, t.forest.Clock = max(t.end, symbol.Instant(at)), cmp.Or(t.forest.Clock, c.clock)
	t.forest.Sample.Spanless = !t.hasSpan && e.TraceID.IsValid() && e.SpanID.IsValid() && !from.Flags().IsSampled()
	switch {
	case !e.TraceID.IsValid():
		c.set.AddEvent(&t.forest, tree.ID{}, &e, rules.Scene{Entry: true, Alone: true})
	case !c.holdsRecords:
		c.set.AddEvent(&t.forest, tree.NewID(e.TraceID, e.SpanID), &e, rules.Scene{})
	case e.Name != "" || e.Severity != "" || c.set.OnlyAttributes() || len(e.Attributes) > 0 || e.DroppedAttributes > 0:
		e.Name, e.Attributes = strings.Clone(e.Name), slices.Clone(e.Attributes)
		t.records = append(t.records, e)
		t.waiting += recordSize(&e)
	}
}

// recordSize measures a waiting record, which unlike a symbol has its text.
func recordSize(e *rules.Event) int {
	const bytesPerItem = 64
	text := len(e.Name)
	for _, a := range e.Attributes {
		text += len(a.Value.String())
	}
	return 1 + len(e.Attributes) + text/bytesPerItem
}

func eventName(record plog.LogRecord) string {
	if record.EventName() == "" {
		if v, ok := record.Attributes().Get(string(rules.EventNameKey)); ok {
			return v.Str()
		}
	}
	return record.EventName()
}

// Finish returns the spans and events of a complete trace, with its holes noted.
// The forest is t's own. It is empty if t got only log records that gave neither
// symbol nor key.
func (c *Converter) Finish(t *Trace) *tree.Forest {
	c.addWaiting(t, !t.hasSpan)
	sorter := sorters.Get().(*tree.Sorter)
	defer sorters.Put(sorter)
	sorter.FindHoles(&t.forest, &c.callers)
	return &t.forest
}

func (c *Converter) addWaiting(t *Trace, alone bool) {
	slices.Sort(t.entries)
	for i := range t.records {
		e := &t.records[i]
		parent := tree.NewID(e.TraceID, e.SpanID)
		_, entry := slices.BinarySearch(t.entries, parent.Span)
		c.set.AddEvent(&t.forest, parent, e, rules.Scene{Entry: entry || parent.Span == 0, Alone: alone})
	}
	t.records, t.waiting = nil, 0
}

// FinishLate is Finish for what came after the rest of its trace. Whether a log
// record belongs to an entry span may then be unknown, which leaves a gap.
func (c *Converter) FinishLate(t *Trace) *tree.Forest {
	var asEntry, asOther tree.Forest
	slices.Sort(t.entries)
	for i := range t.records {
		e := &t.records[i]
		parent := tree.NewID(e.TraceID, e.SpanID)
		if _, entry := slices.BinarySearch(t.entries, parent.Span); entry || parent.Span == 0 {
			continue
		}
		asEntry.Reset()
		asOther.Reset()
		c.set.AddEvent(&asEntry, parent, e, rules.Scene{Entry: true})
		c.set.AddEvent(&asOther, parent, e, rules.Scene{})
		if len(asEntry.Symbols()) > len(asOther.Symbols()) {
			at := symbol.Instant(e.Time.UnixNano())
			t.forest.Add(tree.Node{ID: tree.ID{Trace: parent.Trace}, Parent: parent.Span, Start: at, End: at})
			t.forest.Put(symbol.Gap)
		}
	}
	c.addWaiting(t, false)
	return &t.forest
}

// attributes converts those that a rule reads, into the end of c.attrs.
func (c *Converter) attributes(from pcommon.Map) []attribute.KeyValue {
	first := len(c.attrs)
	for key, v := range from.All() {
		if c.set.Wants(key) {
			c.attrs = append(c.attrs, attribute.KeyValue{Key: attribute.Key(key), Value: value(v)})
		}
	}
	return slices.Clip(c.attrs[first:])
}

func value(v pcommon.Value) attribute.Value {
	switch v.Type() {
	case pcommon.ValueTypeStr:
		return attribute.StringValue(v.Str())
	case pcommon.ValueTypeInt:
		return attribute.Int64Value(v.Int())
	case pcommon.ValueTypeDouble:
		return attribute.Float64Value(v.Double())
	case pcommon.ValueTypeBool:
		return attribute.BoolValue(v.Bool())
	case pcommon.ValueTypeBytes:
		return attribute.ByteSliceValue(v.Bytes().AsRaw())
	case pcommon.ValueTypeSlice:
		elements := make([]attribute.Value, 0, v.Slice().Len())
		for _, e := range v.Slice().All() {
			elements = append(elements, value(e))
		}
		return attribute.SliceValue(elements...)
	case pcommon.ValueTypeMap:
		members := make([]attribute.KeyValue, 0, v.Map().Len())
		for key, m := range v.Map().All() {
			members = append(members, attribute.KeyValue{Key: attribute.Key(key), Value: value(m)})
		}
		return attribute.MapValue(members...)
	default:
		return attribute.Value{}
	}
}

// text returns an attribute of a resource, or "".
func text(res pcommon.Resource, key string) string {
	if v, ok := res.Attributes().Get(key); ok {
		return v.Str()
	}
	return ""
}

// clockOf returns a hash of what tells apart the processes that stamp telemetry.
func clockOf(res pcommon.Resource) uint32 {
	return sampling.Hash(text(res, "service.name"), cmp.Or(text(res, "host.name"), text(res, "service.instance.id")))
}
