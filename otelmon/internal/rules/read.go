package rules

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/resource"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
)

// output is the place of the node being read.
type output struct {
	forest *tree.Forest
	after  bool
}

func (o output) put(sym symbol.ID) {
	if o.after {
		o.forest.PutAfter(sym)
	} else {
		o.forest.Put(sym)
	}
}

// applies reports whether c's limits let it read span; ok is false after a panic.
func (s *Set) applies(c *compiled, span *Span) (applies, ok bool) {
	if c.EntryOnly && !span.Entry || c.InboundOnly && !span.provenance.inbound || len(c.Spans) > 0 && !slices.Contains(c.Spans, span.Name) {
		return false, true
	}
	if c.Where == nil {
		return true, true
	}
	return guard(s, c.Where, *span)
}

// admits is applies, with a gap in place of a panic.
func (s *Set) admits(out output, c *compiled, span *Span) bool {
	if !c.limited {
		return span.Entry || !c.EntryOnly
	}
	applies, ok := s.applies(c, span)
	if !ok {
		out.put(symbol.Gap)
	}
	return applies
}

// readSpan applies one rule.
func (s *Set) readSpan(out output, c *compiled, span *Span, served *Served) {
	if !s.admits(out, c, span) {
		return
	}
	before := len(out.forest.Symbols())
	switch c.Source {
	case Attr:
		var field string
		if c.Attribute == SpanKind {
			field = trace.ValidateSpanKind(span.Kind).String()
		}
		c.attribute(out, span.Attributes, field, span.Resource, span.DroppedAttributes)
	case Resource:
		if v := find(span.provenance.Resource, attribute.Key(c.Attribute)); v != nil && v.AsString() != "" {
			c.value(out, v)
		} else {
			c.resource(out, span.Resource)
		}
	case SpanName:
		c.text(out, span.Name)
	case Status:
		c.word(out, result(span))
	case Result:
		s.readResult(out, c, span)
	case Route:
		c.word(out, span.provenance.route)
	case Duration:
		c.number(out, float64(span.End.Sub(span.Start)))
	default:
		value, ok := guard(s, c.SpanFunc, *span)
		c.returned(out, value, ok)
	}

	given := out.forest.Symbols()[before:]
	if len(given) == 0 {
		return
	}
	if served != nil {
		c.noteOrigin(span, served)
	}
	c.noteForeign(span)
	if len(s.awaited) > 0 && c.forgetsSpan() {
		s.noteNames(given, span.Name)
	}
}

func (s *Set) readResult(out output, c *compiled, span *Span) {
	if !c.keyedByName() {
		c.word(out, result(span))
	} else if value := c.mapped(result(span)); value != "" && span.Name != "" {
		out.put(s.alphabet.Intern(span.Name + "=" + value))
	}
}

// readEvent applies one rule, and reports whether it gave a symbol. res is nil
// unless the event stands in the place of an entry span.
func (s *Set) readEvent(out output, c *compiled, e *Event, res *resource.Resource) bool {
	before := len(out.forest.Symbols())
	switch c.Source {
	case Attr:
		var field string
		if c.Attribute == LogSeverity {
			field = e.Severity
		}
		c.attribute(out, e.Attributes, field, res, e.DroppedAttributes)
	case Resource:
		c.resource(out, res)
	case EventName:
		c.text(out, e.Name)
	default:
		value, ok := guard(s, c.EventFunc, *e)
		c.returned(out, value, ok)
	}
	return len(out.forest.Symbols()) > before
}

func (c *compiled) returned(out output, value string, ok bool) {
	if ok {
		c.text(out, value)
	} else {
		out.put(symbol.Gap)
	}
}

// attribute reads the attribute, or else the field of that name, or else the resource.
func (c *compiled) attribute(out output, attrs []attribute.KeyValue, field string, res *resource.Resource, dropped int) {
	switch v := find(attrs, attribute.Key(c.Attribute)); {
	case v != nil:
		c.value(out, v)
	case field != "":
		c.text(out, field)
	case dropped > 0 && c.Attribute != SpanKind && c.Attribute != LogSeverity:
		out.put(symbol.Gap)
	case c.OrResource:
		c.resource(out, res)
	}
}

func (c *compiled) resource(out output, res *resource.Resource) {
	if res != nil {
		v, _ := res.Set().Value(attribute.Key(c.Attribute))
		if c.Missing != "" && v.String() == "" {
			v = attribute.StringValue(c.Missing)
		}
		c.value(out, &v)
	}
}

func (c *compiled) value(out output, v *attribute.Value) {
	switch v.Type() {
	case attribute.EMPTY:
	case attribute.STRING:
		c.text(out, v.AsString())
	case attribute.BOOL:
		c.text(out, strconv.FormatBool(v.AsBool()))
	case attribute.INT64:
		c.integer(out, v.AsInt64())
	case attribute.FLOAT64:
		c.number(out, v.AsFloat64())
	default:
		c.composite(out, v)
	}
}

// composite gives a symbol for each element of an array.
func (c *compiled) composite(out output, v *attribute.Value) {
	switch v.Type() {
	case attribute.STRINGSLICE:
		for _, e := range v.AsStringSlice() {
			c.text(out, e)
		}
	case attribute.BOOLSLICE:
		for _, e := range v.AsBoolSlice() {
			c.text(out, strconv.FormatBool(e))
		}
	case attribute.INT64SLICE:
		for _, e := range v.AsInt64Slice() {
			c.integer(out, e)
		}
	case attribute.FLOAT64SLICE:
		for _, e := range v.AsFloat64Slice() {
			c.number(out, e)
		}
	case attribute.SLICE:
		for _, e := range v.AsSlice() {
			c.value(out, &e)
		}
	default:
		c.text(out, v.String())
	}
}

func (c *compiled) text(out output, value string) {
	if value == "" || c.labels == nil {
		c.word(out, value)
		return
	}
	x, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
	if err != nil {
		x = math.NaN()
	}
	c.number(out, x)
}

func (c *compiled) integer(out output, n int64) {
	if c.labels != nil {
		c.number(out, float64(n))
		return
	}
	var buf [20]byte
	c.word(out, string(strconv.AppendInt(buf[:0], n, 10)))
}

func (c *compiled) number(out output, x float64) {
	switch {
	case c.labels == nil:
		var buf [32]byte
		c.word(out, string(strconv.AppendFloat(buf[:0], x, 'f', -1, 64)))
	case math.IsNaN(x):
		c.word(out, valueInvalid)
	default:
		bucket, _ := slices.BinarySearch(c.bounds, x)
		c.word(out, c.labels[bucket])
	}
}

func (c *compiled) word(out output, value string) {
	if value != "" && (c.Map != nil || c.Other != nil) {
		value = c.mapped(value)
	}
	if value != "" {
		out.put(c.key.Intern(value))
	}
}
