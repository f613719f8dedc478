package rules

import (
	"slices"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
)

// Unaided reports whether a request without a recorded span shows all symbols of
// these keys, as far as traffic has told: each key has come from a middleware,
// Emit or a log record, and none from what only a span has.
func (s *Set) Unaided(keys []string) bool {
	for _, key := range keys {
		seen := false
		for _, c := range slices.AppendSeq(s.numbering(key), s.giving(key)) {
			if c.fromSpan.Seen() {
				return false
			}
			seen = seen || c.unaided.Seen()
		}
		if !seen {
			return false
		}
	}
	return true
}

// noteOrigin records whether the middleware alone would have given the symbol
// that c has just read from span.
func (c *compiled) noteOrigin(span *Span, served *Served) {
	if span.Entry && c.needsOnly(span, served) {
		c.unaided.Note()
	} else {
		c.fromSpan.Note()
	}
}

func (c *compiled) needsOnly(span *Span, served *Served) bool {
	sameName := span.Name == served.Name
	switch {
	case c.Source == SpanFunc || c.Where != nil:
		// A function may read anything, and only a recorded span has a resource.
		return span.Resource == nil
	case len(c.Spans) > 0 && !sameName, c.Source == Resource:
		return false
	case (c.Source == Status || c.Source == Result) && span.Failed != served.Failed:
		return false
	case c.Source == SpanName || c.keyedByName():
		return sameName
	case c.Source == Attr || c.Source == Number:
		return c.Attribute == SpanKind && span.Kind == trace.SpanKindServer || find(served.Attributes, attribute.Key(c.Attribute)) != nil
	case c.Source == Route:
		return span.provenance.route == route(served.Name, served.Attributes)
	default:
		return true
	}
}

// Inherit takes over from the set that s replaces: its salt, and what traffic has shown of the
// rules that stay. Call it before any telemetry is read.
func (s *Set) Inherit(old *Set) {
	if s.Salt, s.panics = old.Salt, old.panics; old.stated.Seen() {
		s.stated.Note()
	}
	for i := range s.rules {
		for j := range old.rules {
			c, was := &s.rules[i], &old.rules[j]
			if same := c.same(&was.Rule); same && was.fromSpan.Seen() {
				c.fromSpan.Note()
			} else if same && was.unaided.Seen() {
				c.unaided.Note()
			}
		}
	}
	for _, a := range s.awaited {
		if was := old.firstAwaiting(a.id); was != nil {
			a.names[0].Store(was.names[0].Load())
			a.names[1].Store(was.names[1].Load())
		}
	}
}
