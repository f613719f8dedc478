package rules

import (
	"go.opentelemetry.io/otel/attribute"

	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// KeyRule says where the key of a keyed sequence comes from. At most one field
// is set; with none, nothing has a key.
type KeyRule struct {
	Trace bool
	// Attribute is read from spans and events, and else from an entry span's resource.
	Attribute string
	Baggage   string
	// Func gets an event that came by itself as a Span with no SpanID.
	Func func(Span) string
}

// IsSet reports whether the rule gives keys.
func (k *KeyRule) IsSet() bool {
	return k.Trace || k.Attribute != "" || k.ReadsBaggage()
}

// ReadsBaggage reports whether the rule needs Span.Baggage and Event.Baggage.
func (k *KeyRule) ReadsBaggage() bool { return k.Baggage != "" || k.Func != nil }

// setKey gives the last node the key of span, or a gap if the user's function panics.
func (s *Set) setKey(f *tree.Forest, node *tree.Node, span *Span) {
	ok := true
	switch k := &s.key; {
	case k.Trace:
		node.Key = tree.TraceKey(span.TraceID)
	case k.Attribute != "":
		v := span.Attribute(attribute.Key(k.Attribute))
		if v.Type() == attribute.EMPTY && span.Entry {
			v, _ = span.Resource.Set().Value(attribute.Key(k.Attribute))
		}
		node.Key = valueKey(v)
	case k.Baggage != "":
		node.Key = tree.NewKey(span.Baggage.Member(k.Baggage).Value())
	default:
		var value string
		value, ok = guard(s, k.Func, *span)
		node.Key = tree.NewKey(value)
	}
	if !ok {
		f.Put(tree.Gap)
	}
}

// addEvent starts the node of an event under parent.
func (s *Set) addEvent(f *tree.Forest, parent tree.ID, e *Event, keyed bool) *tree.Node {
	node, at := f.Next(), markov.Instant(e.Time.UnixNano())
	node.ID.Trace, node.Parent, node.Start, node.End = parent.Trace, parent.Span, at, at
	if keyed {
		s.setKey(f, node, &Span{
			TraceID: e.TraceID, ParentID: e.SpanID, Name: e.Name, Start: e.Time, End: e.Time,
			Attributes: e.Attributes, Baggage: e.Baggage,
		})
	}
	return node
}

// valueKey gives the number 7 and the text "7" the same key.
func valueKey(v attribute.Value) tree.Key {
	if v.Type() == attribute.EMPTY {
		return tree.Key{}
	}
	return tree.NewKey(v.String())
}
