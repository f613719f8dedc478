package rules

import (
	"strings"

	"go.opentelemetry.io/otel/attribute"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
)

// KeyRule says where the key of a keyed sequence comes from. At most one field
// is set; with none, nothing has a key. Equal rules give the same keys.
type KeyRule struct {
	Trace bool
	// Links joins a trace with those that its entry spans link to.
	Links bool
	// Attribute is read from spans and events, and else from the resource of an entry span or a log record.
	Attribute string
	Baggage   string
	// Func gets an event that came by itself as a Span with no SpanID.
	Func *func(Span) string
}

// JoinedKey returns the rule for a key of several attributes, all of which one span or
// event must have.
func JoinedKey(attributes ...string) KeyRule {
	return KeyRule{Attribute: strings.Join(attributes, "\x00")}
}

// Attributes returns those that make up the key.
func (k KeyRule) Attributes() []string {
	return strings.FieldsFunc(k.Attribute, func(r rune) bool { return r == 0 })
}

// Names returns those of the attributes or the baggage member whose values are never shown.
func (k KeyRule) Names() []string {
	if k.Baggage != "" {
		return []string{k.Baggage}
	}
	return k.Attributes()
}

// IsSet reports whether the rule gives keys.
func (k KeyRule) IsSet() bool { return k != KeyRule{} }

// IsRead reports whether the rule reads its keys from telemetry, and not from trace ids.
func (k KeyRule) IsRead() bool { return k.IsSet() && !k.Trace && !k.Links }

// String names the rule in saved state.
func (k KeyRule) String() string {
	switch {
	case k.Trace:
		return "trace"
	case k.Links:
		return "links"
	case k.Attribute != "":
		return "attribute " + k.Attribute
	case k.Baggage != "":
		return "baggage " + k.Baggage
	case k.Func != nil:
		return "function"
	}
	return ""
}

// Keys returns the key rules.
func (s *Set) Keys() []KeyRule { return s.keys }

// KeyRules returns the number of key rules.
func (s *Set) KeyRules() int { return len(s.keys) }

// ReadsBaggage reports whether a key needs Span.Baggage and Event.Baggage.
func (s *Set) ReadsBaggage() bool { return s.baggage }

// setKeys gives the last node the keys of span, or a gap if a user's function panics. A span's
// event has keys of its own only in its attributes.
func (s *Set) setKeys(f *tree.Forest, span *Span, attached bool) {
	for i := range s.keys {
		value, ok := "", true
		switch k := &s.keys[i]; {
		case k.Attribute != "":
			value = keyText(span, k.Attribute)
		case attached || !k.IsSet():
		case k.Baggage != "":
			value = span.Baggage.Member(k.Baggage).Value()
		default:
			value, ok = guard(s, *k.Func, *span)
		}
		if f.SetKey(i, s.Salt.Key(value)); !ok {
			f.Put(symbol.Gap)
		}
	}
}

// keyText returns the values of the attributes of a key, or "" if span lacks one.
func keyText(span *Span, attributes string) string {
	name, rest, more := strings.Cut(attributes, "\x00")
	v := span.Attribute(attribute.Key(name))
	if v.Type() == attribute.EMPTY && span.Entry {
		v, _ = span.Resource.Set().Value(attribute.Key(name))
	}
	if v.Type() == attribute.EMPTY {
		return ""
	}
	text := v.String() // so the number 7 and the text "7" are one key
	if !more || text == "" {
		return text
	}
	if rest = keyText(span, rest); rest == "" {
		return ""
	}
	return text + "\x00" + rest
}

// setResourceKeys gives the last node, a log record, the keys that need its resource.
func (s *Set) setResourceKeys(f *tree.Forest, e *Event) {
	own, whole := Span{Attributes: e.Attributes}, Span{Attributes: e.Attributes, Resource: e.Resource, Entry: true}
	for i, k := range s.keys {
		if k.Attribute != "" && keyText(&own, k.Attribute) == "" {
			f.SetKey(i, s.Salt.Key(keyText(&whole, k.Attribute)))
		}
	}
}

// addEvent starts the node of an event under parent.
func (s *Set) addEvent(f *tree.Forest, parent tree.ID, e *Event, attached bool) {
	node, at := f.Next(), symbol.Instant(e.Time.UnixNano())
	node.ID.Trace, node.Parent, node.Start, node.End, node.Attached = parent.Trace, parent.Span, at, at, attached
	if len(s.keys) > 0 {
		s.setKeys(f, &Span{
			TraceID: e.TraceID, ParentID: e.SpanID, Name: e.Name, Start: e.Time, End: e.Time,
			Attributes: e.Attributes, Baggage: e.Baggage,
		}, attached)
	}
}
