package otlp

import (
	"cmp"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
)

// waitingRecords are a trace's log records, if a rule is for entry spans or the resource. Whether
// that reads a record depends on the record's span, which usually arrives later.
type waitingRecords struct {
	records []rules.Event
	size    int      // of records
	entries []uint64 // the ids of entry spans
}

func (t *Trace) wait() *waitingRecords {
	if t.waiting == nil {
		t.waiting = new(waitingRecords)
	}
	return t.waiting
}

// all yields each record, and whether it is known to belong to an entry span, or to no span.
func (w *waitingRecords) all(yield func(e *rules.Event, atEntry bool) bool) {
	if w == nil || len(w.records) == 0 {
		return
	}
	slices.Sort(w.entries)
	for i := range w.records {
		e := &w.records[i]
		_, entry := slices.BinarySearch(w.entries, tree.NewID(e.TraceID, e.SpanID).Span)
		if !yield(e, entry || !e.SpanID.IsValid()) {
			return
		}
	}
}

// Logs adds the records of a batch as events of their spans. It does nothing if
// no rule reads events. Records have no id, so a repeated one counts again.
func (c *Converter) Logs(batch plog.Logs, lookup Lookup) {
	if !c.set.ReadsEvents() {
		return
	}
	for _, rl := range batch.ResourceLogs().All() {
		c.origin = c.originOf(rl.Resource())
		for _, scope := range rl.ScopeLogs().All() {
			for _, record := range scope.LogRecords().All() {
				if t := lookup(trace.TraceID(record.TraceID())); t != nil {
					c.addRecord(t, record)
				}
			}
		}
	}
}

func (c *Converter) addRecord(t *Trace, from plog.LogRecord) {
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
		Attributes:        c.attributes(from.Attributes(), &c.wanted.Other),
		Resource:          c.origin.resource,
		DroppedAttributes: int(from.DroppedAttributesCount()),
	}
	if c.set.Wants(rules.LogSeverity) {
		e.Severity = rules.Severity(int(from.SeverityNumber()), from.SeverityText())
	}
	t.end, t.forest.Clock = max(t.end, symbol.Instant(at)), cmp.Or(t.forest.Clock, c.origin.clock)
	t.forest.Sample.Spanless = !t.hasSpan && e.TraceID.IsValid() && e.SpanID.IsValid() && !from.Flags().IsSampled()
	switch {
	case !e.TraceID.IsValid():
		c.set.AddEvent(&c.read, tree.ID{}, &e, rules.Scene{Entry: true, Alone: true})
	case !c.holdsRecords:
		c.set.AddEvent(&c.read, tree.NewID(e.TraceID, e.SpanID), &e, rules.Scene{})
	case e.Name != "" || e.Severity != "" || c.set.OnlyAttributes() || len(e.Attributes) > 0 || e.DroppedAttributes > 0:
		e.Name, e.Attributes = strings.Clone(e.Name), slices.Clone(e.Attributes)
		w := t.wait()
		w.records, w.size = append(w.records, e), w.size+recordSize(&e)
	}
	t.forest.Take(&c.read)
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

func (c *Converter) addWaiting(t *Trace, alone bool) {
	for e, atEntry := range t.waiting.all {
		c.set.AddEvent(&c.read, tree.NewID(e.TraceID, e.SpanID), e, rules.Scene{Entry: atEntry, Alone: alone})
		t.forest.Take(&c.read)
	}
	t.waiting = nil
}

// addGaps adds one for each record that would give more symbols if its span were an entry span.
func (c *Converter) addGaps(t *Trace) {
	var asEntry, asOther tree.Forest
	for e, atEntry := range t.waiting.all {
		if atEntry {
			continue
		}
		parent := tree.NewID(e.TraceID, e.SpanID)
		asEntry.Reset()
		asOther.Reset()
		c.set.AddEvent(&asEntry, parent, e, rules.Scene{Entry: true})
		c.set.AddEvent(&asOther, parent, e, rules.Scene{})
		if len(asEntry.Symbols()) > len(asOther.Symbols()) {
			at := symbol.Instant(e.Time.UnixNano())
			c.read.Add(tree.Node{ID: tree.ID{Trace: parent.Trace}, Parent: parent.Span, Start: at, End: at})
			c.read.Put(symbol.Gap)
			t.forest.Take(&c.read)
		}
	}
}
