package rules

import (
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/resource"

	"github.com/otelmon/otelmon-go/otelmon/internal/contrast"
	"github.com/otelmon/otelmon-go/otelmon/internal/count"
	"github.com/otelmon/otelmon-go/otelmon/internal/sampling"
	"github.com/otelmon/otelmon-go/otelmon/internal/sign"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
)

// Set is a list of rules, bound to an alphabet. It is safe for concurrent use.
type Set struct {
	// Salt hashes keys. It is random, and may be replaced before any telemetry is read.
	Salt tree.Salt
	// Allowance chooses the requests whose traits are read.
	Allowance contrast.Allowance

	alphabet *symbol.Alphabet
	rules    []compiled
	// The rules that give a span's own symbols, those after its children, and an event's.
	own, after, events []*compiled
	// numbers are the rules that give one, and summed those of them that are read.
	numbers, summed []*compiled
	// records adds the resource's to events, for a log record outside any span.
	records                 []*compiled
	keys                    []KeyRule
	baggage                 bool
	wanted                  map[string]bool
	wantsAll, details       bool
	readsRoute, readsStatus bool
	readsInbound            bool
	// onlyAttributes says that all rules are of the kind Attr.
	onlyAttributes bool

	eventNumbers bool

	traits  traits
	awaited []awaited
	panics  *atomic.Int64
	// stated says that a span has stated a sampling threshold.
	stated sign.Sign
}

type compiled struct {
	Rule
	key     *symbol.Key
	name    symbol.NumberID // of its number, if it gives one
	bounds  []float64
	labels  []string
	limited bool
	plain   bool // it gives an attribute of any span as it is
	// Whether the rule has given a symbol that needs a recorded span, and one that does not.
	fromSpan, unaided sign.Sign
}

// Compile checks the rules, also against the monitors, and binds them to an alphabet.
// A forest gets the keys of each key rule under its place in keys, where a zero rule gives none.
func Compile(alphabet *symbol.Alphabet, monitors []*count.Monitor, list []Rule, keys []KeyRule) (*Set, error) {
	s := &Set{
		alphabet: alphabet,
		rules:    make([]compiled, len(list)),
		keys:     keys,
		wanted:   map[string]bool{},
		panics:   new(atomic.Int64),
	}
	rand.Read(s.Salt[:])
	for _, k := range keys {
		for _, name := range k.Attributes() {
			s.wanted[name] = true
		}
		s.baggage = s.baggage || k.IsSet() && k.Attribute == ""
		s.wantsAll, s.details = s.wantsAll || k.Func != nil, s.details || k.Attribute != ""
	}
	for i, r := range list {
		if err := r.validate(); err != nil {
			return nil, fmt.Errorf("rule %d: %w", i+1, err)
		}
		r.Map, r.Spans, r.Bounds = maps.Clone(r.Map), slices.Clone(r.Spans), slices.Clone(r.Bounds)
		r.EntryOnly = r.entryOnly()
		c := &s.rules[i]
		c.Rule, c.key, c.bounds, c.labels = r, s.alphabet.Key(r.key()), r.bounds(), r.Labels()
		c.limited = len(r.Spans) > 0 || r.Where != nil || r.InboundOnly
		c.plain = r.Source == Attr && !c.limited && !r.EntryOnly && c.labels == nil && r.Map == nil && r.Other == nil
		s.file(c)
	}
	s.onlyAttributes = !slices.ContainsFunc(list, func(r Rule) bool { return r.Source != Attr && r.Source != Number })
	s.details = s.details || s.wantsAll
	var sums []string
	for i, m := range monitors {
		if err := s.checkValues(m); err != nil {
			return nil, err
		}
		if err := s.checkWithin(m.AwaitedWithin()); err != nil {
			return nil, m.Refusal(err)
		}
		s.await(i, m.Eventual())
		sums = append(sums, m.Numbers()...)
	}
	s.summed = slices.DeleteFunc(slices.Clone(s.numbers), func(c *compiled) bool { return !slices.Contains(sums, c.Rule.key()) })
	return s, nil
}

func (s *Set) file(c *compiled) {
	if c.givesNumbers() {
		c.name, s.numbers = s.alphabet.NumberName(c.Rule.key()), append(s.numbers, c)
	}
	if c.Source == Number {
		s.wanted[c.Attribute], s.eventNumbers, s.details = true, true, true
		s.wantsAll = s.wantsAll || c.Where != nil
		return
	}
	if c.readsEvents() {
		s.events = append(s.events, c)
	}
	if c.readsRecords() {
		s.records = append(s.records, c)
	}
	if c.After {
		s.after = append(s.after, c)
	} else if c.readsSpans() {
		s.own = append(s.own, c)
	}
	s.wantsAll = s.wantsAll || c.Source == SpanFunc || c.Where != nil
	if c.InboundOnly {
		s.readsInbound = true
		for _, k := range probing {
			s.wanted[string(k)] = true
		}
	}
	switch c.Source {
	case Attr, Resource:
		s.wanted[c.Attribute], s.details = true, true
	case Route, Status, Result:
		s.readsRoute, s.readsStatus = s.readsRoute || c.Source == Route, s.readsStatus || c.Source != Route
		for _, k := range interpreted {
			s.wanted[string(k)] = true
		}
	default:
	}
}

// Wants reports whether a rule or the key may read the attribute, so that a caller
// can spare itself converting the others. A Go function may read any.
func (s *Set) Wants(attribute string) bool { return s.wantsAll || s.wanted[attribute] }

// WantsDetails reports whether any attribute is read, besides those that give a
// route and a status.
func (s *Set) WantsDetails() bool { return s.details }

// OnlyAttributes reports whether all rules are of the kind Attr, so that a log
// record may give a sequence by its resource alone.
func (s *Set) OnlyAttributes() bool { return s.onlyAttributes }

// ReadsEvents reports whether an event can give a symbol, a number or a key.
func (s *Set) ReadsEvents() bool { return len(s.events) > 0 || len(s.keys) > 0 || s.eventNumbers }

// Panics returns how often a user's function has panicked.
func (s *Set) Panics() int64 { return s.panics.Load() }

// AddSpan adds a span and its events to f. It keeps nothing of span.
func (s *Set) AddSpan(f *tree.Forest, span *Span) { s.AddServed(f, span, nil) }

// Served is what a middleware knows of a request's entry span without a tracer.
// It is empty for the other spans of that request.
type Served struct {
	Name       string
	Failed     bool
	Attributes []attribute.KeyValue
}

// AddServed is AddSpan for a span of a request that a middleware saw. It also
// notes which symbols the request would lack if unsampled; see [Set.Unaided].
func (s *Set) AddServed(f *tree.Forest, span *Span, served *Served) {
	id := tree.IDOf(&span.TraceID, &span.SpanID)
	node := f.Next()
	node.ID, node.Parent = id, binary.BigEndian.Uint64(span.ParentID[:])
	node.Start, node.End = symbol.Instant(span.Start.UnixNano()), symbol.Instant(span.End.UnixNano())
	node.Kind, node.Entry, node.Failed = uint8(span.Kind), span.Entry, span.Failed
	if span.Entry {
		if s.readsRoute {
			span.provenance.route = route(span.Name, span.Attributes)
		}
		span.provenance.inbound = s.readsInbound && isInbound(span)
		if node.Unsure = s.unsureOf(span); span.provenance.Service != 0 && node.Parent != 0 {
			node.Operation = sampling.Hash(span.Name, "") ^ span.provenance.Service<<1
		}
	}
	if span.DroppedEvents > 0 && s.readsEventsOf(span) {
		node.Dropped, node.DroppedAnywhere = uint32(span.DroppedEvents), span.provenance.DropsAnyEvents
	}
	s.noteProvenance(f, span, served)
	s.setKeys(f, span, false)
	for _, c := range s.own {
		// The commonest case is written out.
		if c.plain && served == nil {
			if v := find(span.Attributes, attribute.Key(c.Attribute)); v != nil && v.Type() == attribute.STRING && v.AsString() != "" {
				f.Put(c.key.Intern(v.AsString()))
				c.noteForeign(span)
				continue
			}
		}
		s.readSpan(output{f, false}, c, span, served)
	}
	for _, c := range s.after {
		s.readSpan(output{f, true}, c, span, served)
	}
	s.addSpanNumbers(f, span, served)
	if len(span.Events) > 0 && s.ReadsEvents() {
		s.addSpanEvents(f, id, span, served != nil)
	}
}

func (s *Set) readsEventsOf(span *Span) bool {
	return slices.ContainsFunc(s.events, func(c *compiled) bool {
		applies, ok := s.applies(c, span)
		return c.Attribute != SpanKind && c.Attribute != LogSeverity && (applies || !ok)
	})
}

func (s *Set) addSpanEvents(f *tree.Forest, id tree.ID, span *Span, served bool) {
	for i := range span.Events {
		from := &span.Events[i]
		e := Event{
			TraceID: span.TraceID, SpanID: span.SpanID, Name: from.Name, Time: from.Time,
			Attributes: from.Attributes, DroppedAttributes: from.DroppedAttributeCount,
		}
		s.addEvent(f, id, &e, true)
		out := output{f, false}
		for _, c := range s.events {
			if s.admits(out, c, span) && s.readEvent(out, c, &e, nil) && (served || span.foreign()) {
				c.fromSpan.Note()
			}
		}
		s.addEventNumbers(f, &e, span, span.Entry, served)
		f.DropIfBare()
	}
}

// AddEvent adds an event that came by itself to f, under the span parent, which
// may be [tree.Entry] or the zero ID. It keeps nothing of e.
func (s *Set) AddEvent(f *tree.Forest, parent tree.ID, e *Event, in Scene) {
	if s.addEvent(f, parent, e, false); s.traits.listed {
		s.AddAttributeTraits(f, e.Attributes)
	}
	var res *resource.Resource
	if in.Alone {
		res = e.Resource
	}
	worthwhile := false
	for _, c := range s.records {
		if !c.limited && (in.Entry || !c.EntryOnly || c.Source == Resource) && s.readEvent(output{f, false}, c, e, res) {
			c.unaided.Note()
			worthwhile = worthwhile || !c.readsOnlyResource(e) || s.onlyAttributes
		}
	}
	if !worthwhile {
		f.ClearLast()
	}
	if s.addEventNumbers(f, e, nil, in.Entry, false); e.Resource != nil && !f.LastIsBare() {
		s.setResourceKeys(f, e)
	}
	f.DropIfBare()
}

// Scene is where an event happened.
type Scene struct {
	// Entry lets the rules for entry spans read the event.
	Entry bool
	// Alone is in no span and no request. A log record then gives the symbols of
	// its resource too, as an entry span does. If it gives no others, and the rules
	// are about spans, it is left out: else every log line would be a sequence.
	Alone bool
}

func (c *compiled) readsOnlyResource(e *Event) bool {
	return c.Source == Resource || c.OrResource && c.Attribute != LogSeverity && find(e.Attributes, attribute.Key(c.Attribute)) == nil && e.DroppedAttributes == 0
}

// guard calls a user's function, and turns its panic into a count.
func guard[A, R any](s *Set, f func(A) R, arg A) (result R, ok bool) {
	defer func() {
		if !ok && recover() != nil {
			s.panics.Add(1)
		}
	}()
	return f(arg), true
}
