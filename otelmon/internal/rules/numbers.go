package rules

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"go.opentelemetry.io/otel/attribute"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
)

// givesNumbers reports whether the rule has a number, whose name is its key.
func (r *Rule) givesNumbers() bool { return r.Source == Number || r.Source == Duration }

// SameNumber reports whether two rules give one number, which then counts once. Different
// attributes under one name add up.
func (r *Rule) SameNumber(other *Rule) bool {
	return r.givesNumbers() && r.Source == other.Source && r.Attribute == other.Attribute && r.key() == other.key()
}

// repeats reports whether an earlier rule has given c's number.
func (s *Set) repeats(c *compiled, applies func(*compiled) bool) bool {
	for _, earlier := range s.numbers {
		if earlier == c {
			break
		} else if earlier.name == c.name && earlier.SameNumber(&c.Rule) && applies(earlier) {
			return true
		}
	}
	return false
}

// NumberNames returns the names of the numbers that rules give.
func NumberNames(list []Rule) []string {
	names := []string{}
	for i := range list {
		if list[i].givesNumbers() {
			names = append(names, list[i].key())
		}
	}
	return names
}

// ReadAllNumbers has numbers read that no monitor sums. Call it before any telemetry is read.
func (s *Set) ReadAllNumbers() { s.summed = s.numbers }

// ReadsNumber reports whether numbers of a name are read.
func (s *Set) ReadsNumber(name symbol.NumberID) bool {
	return slices.ContainsFunc(s.summed, func(c *compiled) bool { return c.name == name })
}

// addSpanNumbers gives the span's node its numbers. What is not known
// becomes NaN and never a gap, which would reach the terms that have no number.
func (s *Set) addSpanNumbers(f *tree.Forest, span *Span, served *Served) {
	for _, c := range s.summed {
		applies, ok := s.applies(c, span)
		x, found := math.NaN(), !ok
		switch {
		case !applies:
		case c.Source == Duration:
			x, found = symbol.Amount(syntax.Seconds(span.End.Sub(span.Start))), true
		case span.DroppedEvents > 0:
			found = true
		default:
			x, found = c.find(span.Attributes, span.DroppedAttributes)
		}
		if found && !s.repeats(c, func(c *compiled) bool { applies, _ := s.applies(c, span); return applies }) {
			if f.PutNumber(c.name, x); served != nil {
				c.noteOrigin(span, served)
			}
		}
	}
}

// addEventNumbers gives the node of an event its numbers. span is nil if it came by itself.
func (s *Set) addEventNumbers(f *tree.Forest, e *Event, span *Span, entry, served bool) {
	applies := func(c *compiled) bool {
		if span == nil {
			return !c.limited && (entry || !c.EntryOnly)
		}
		applies, _ := s.applies(c, span) // after a panic the span's own number is NaN
		return applies
	}
	for _, c := range s.summed {
		if c.Source != Number {
			continue
		}
		x, found := c.find(e.Attributes, e.DroppedAttributes)
		if !found || !applies(c) || s.repeats(c, applies) {
			continue
		}
		if f.PutNumber(c.name, x); span == nil {
			c.unaided.Note()
		} else if served {
			c.fromSpan.Note()
		}
	}
}

// find returns the rule's attribute as an amount, if it is there or may have been dropped.
func (c *compiled) find(attrs []attribute.KeyValue, dropped int) (x float64, found bool) {
	v := find(attrs, attribute.Key(c.Attribute))
	if v == nil {
		return math.NaN(), dropped > 0
	}
	switch v.Type() {
	case attribute.INT64:
		return symbol.Amount(float64(v.AsInt64())), true
	case attribute.FLOAT64:
		return symbol.Amount(v.AsFloat64()), true
	case attribute.STRING:
		return ParseAmount(v.AsString()), v.AsString() != ""
	default:
		return math.NaN(), v.Type() != attribute.EMPTY
	}
}

// ParseAmount returns the number in a text, or the seconds of a duration such as 120ms. It
// returns NaN for what can be no amount.
func ParseAmount(text string) float64 {
	x, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err == nil {
		return symbol.Amount(x)
	}
	if d, err := syntax.ParseDuration(strings.TrimSpace(text)); err == nil {
		return symbol.Amount(syntax.Seconds(d))
	}
	return math.NaN()
}

// numbering returns the rules that give numbers of a name.
func (s *Set) numbering(name string) []*compiled {
	return slices.DeleteFunc(slices.Clone(s.numbers), func(c *compiled) bool { return c.Rule.key() != name })
}
