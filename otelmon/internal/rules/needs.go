package rules

// Needs tells which fields of a [Span] a set reads, besides its ids, Kind
// and Entry. The SDK copies a whole span for each field that one asks of it.
type Needs struct {
	Name, Failed, End, Links, Resource bool
	Attributes, DroppedAttributes      bool
	// Events includes the count of dropped ones. Panics says that those of a server span are read too.
	Events, Panics bool
	// Descendants says that more is read than entry spans.
	Descendants bool
	// Calls says that reading a span calls a user's function.
	Calls bool
	// After says that a span's symbol may come after its children.
	After bool
}

// Needs returns the fields that the rules and the key read.
func (s *Set) Needs() Needs {
	var n Needs
	for i := range s.rules {
		switch c := &s.rules[i]; {
		case c.Source == SpanFunc || c.Where != nil:
			return s.everything()
		case c.Source == Attr || c.Source == Number:
			n.Attributes, n.DroppedAttributes, n.Resource = true, true, n.Resource || c.OrResource
		case c.Source == Resource:
			n.Resource = true
		case c.Source == Duration:
			n.End = true
		case c.Source == Status || c.Source == Result:
			n.Name, n.Failed, n.Attributes, n.Panics = true, true, true, true // see panicked
		case c.Source == Route || c.Source == SpanName:
			n.Name, n.Attributes, n.Panics = true, true, n.Panics || c.Source == Route // see unsureOf
		}
		n.Name = n.Name || len(s.rules[i].Spans) > 0
		n.Descendants = n.Descendants || !s.rules[i].EntryOnly
		n.Calls = n.Calls || s.rules[i].Source == EventFunc
	}
	for _, k := range s.keys {
		if k.Func != nil {
			return s.everything()
		}
		if k.Attribute != "" {
			n.Attributes, n.Resource = true, true
		}
	}
	n.Name = n.Name || len(s.awaited) > 0
	n.Descendants = n.Descendants || len(s.keys) > 0
	n.After = len(s.after) > 0
	n.End = n.End || n.After
	n.Events = n.Events || s.ReadsEvents()
	return n
}

func (s *Set) everything() Needs {
	return Needs{
		Name: true, Failed: true, End: true, Links: true, Resource: true,
		Attributes: true, DroppedAttributes: true, Events: true, Descendants: true, Calls: true, After: len(s.after) > 0,
	}
}
