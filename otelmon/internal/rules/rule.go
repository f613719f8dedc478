// Package rules turns spans and events into symbols.
//
// The library, the command and the connector describe their telemetry as a
// [Span] or an [Event], and pass it through one compiled [Set] into a
// [tree.Forest], so all three read the same symbols from it.
package rules

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/count"
)

// Source is what a rule reads.
type Source int

// The sources. Attr, EventName and EventFunc read events, and so does Number;
// all but EventName and EventFunc read spans.
const (
	Attr      Source = iota + 1 // key=value of the attribute Rule.Attribute
	Resource                    // the same from the resource, at the entry span
	SpanName                    // the span's name, bare
	EventName                   // the event's name, bare
	Status                      // status=ok or status=error
	Result                      // <span name>=ok or =error
	Route                       // route=/cart, at the entry span
	Duration                    // duration=<bucket>, and the number duration
	SpanFunc                    // key=<what Rule.SpanFunc returns>
	EventFunc                   // key=<what Rule.EventFunc returns>
	Number                      // no symbol, but the attribute Rule.Attribute as a number
)

// Rule says how to get symbols from telemetry.
type Rule struct {
	Source    Source
	Attribute string
	// OrResource lets an Attr rule read the resource where an entry span, or a log
	// record outside any span, lacks the attribute.
	OrResource bool
	SpanFunc   func(Span) string
	EventFunc  func(Event) string

	// Key replaces the source's own key. The functions have none of their own,
	// and give bare words without it.
	Key string
	// Bounds are the rising upper ends of buckets for a number. For Duration they
	// are nanoseconds, and default to 100 ms and 1 s.
	Bounds []float64
	// Map replaces values, after bucketing. A value that it lacks stays, unless
	// Other is set. An empty replacement gives no symbol.
	Map   map[string]string
	Other *string
	// Missing is the value of a Resource rule for a resource without the attribute.
	Missing string

	// EntryOnly limits the rule to entry spans and their events. Spans, which
	// lists names, and Where limit it to some spans and their span events, so it
	// reads no event that came by itself, such as a log record.
	EntryOnly bool
	Spans     []string
	Where     func(Span) bool
	// InboundOnly limits it to the entry spans of [Inbound], which has the rules that it needs.
	InboundOnly bool

	// After puts a span's symbol after its children.
	After bool
}

// Same reports whether two lists have the same rules, in the same order.
func Same(a, b []Rule) bool {
	return slices.EqualFunc(a, b, func(a, b Rule) bool { return a.same(&b) })
}

// SameFor reports whether two lists have the same rules for the symbols and numbers of some keys.
func SameFor(a, b []Rule, keys []string) bool {
	return !slices.ContainsFunc(keys, func(key string) bool { return !Same(rulesFor(a, key), rulesFor(b, key)) })
}

// rulesFor returns the rules that give a key, or if none names it, those that can give any.
func rulesFor(list []Rule, key string) []Rule {
	var naming, open []Rule
	for _, r := range list {
		if keys, fixed := r.keys(); !fixed {
			open = append(open, r)
		} else if slices.Contains(keys, key) || r.givesNumbers() && r.key() == key {
			naming = append(naming, r)
		}
	}
	if naming == nil {
		return open
	}
	return naming
}

// same takes functions to be the same if their code is.
func (r *Rule) same(other *Rule) bool {
	parts := func(r Rule) []any {
		code := func(f any) uintptr { return reflect.ValueOf(f).Pointer() }
		funcs := [...]uintptr{code(r.SpanFunc), code(r.EventFunc), code(r.Where)}
		r.SpanFunc, r.EventFunc, r.Where = nil, nil, nil
		return []any{r, funcs}
	}
	return reflect.DeepEqual(parts(*r), parts(*other))
}

// Request returns the rules for the route, status and duration of the entry span.
func Request(bounds ...time.Duration) []Rule {
	return []Rule{
		{Source: Route},
		{Source: Status, EntryOnly: true},
		{Source: Duration, EntryOnly: true, Bounds: Nanoseconds(bounds)},
	}
}

// Nanoseconds converts durations to the bounds of a Duration rule.
func Nanoseconds(bounds []time.Duration) []float64 {
	var ns []float64
	for _, b := range bounds {
		ns = append(ns, float64(b))
	}
	return ns
}

// Describe tells c which symbols the rules can produce.
func Describe(c *count.Config, list []Rule) {
	c.Keys, c.Words, c.Closed, c.EventKeys = []string{}, false, nil, []string{}
	c.Renamed = map[string]string{}
	for i := range list {
		if own := list[i]; own.Key != "" && own.Source != Number && own.Map == nil {
			own.Key = ""
			keys, _ := own.keys()
			for _, key := range keys {
				if key != "" {
					c.Renamed[key] = list[i].Key
				}
			}
		}
		if list[i].Source == Route {
			c.Pools = append(c.Pools, list[i].key()+"="+UnknownRoute)
		}
		if list[i].readsEvents() {
			c.EventKeys = append(c.EventKeys, list[i].key())
		}
	}
	open := map[string]bool{}
	for i := range list {
		keys, fixed := list[i].keys()
		if !fixed {
			c.Keys, c.Words = nil, false
			return
		}
		_, closed := list[i].values()
		for _, k := range keys {
			open[k] = open[k] || !closed
			if k == "" {
				c.Words = true
			} else if !slices.Contains(c.Keys, k) {
				c.Keys = append(c.Keys, k)
			}
		}
	}
	c.Closed = slices.DeleteFunc(slices.Clone(c.Keys), func(k string) bool { return open[k] })
}

// keys returns the keys of r's symbols, "" for bare words, if they are known.
func (r *Rule) keys() (keys []string, fixed bool) {
	if r.Source == Number {
		return nil, true
	}
	if r.keyedByName() {
		return r.Spans, len(r.Spans) > 0
	}
	return []string{r.key()}, true
}

// DurationKeys returns the beginnings of the symbols that the rules give for durations.
func DurationKeys(list []Rule) (prefixes []string) {
	for i := range list {
		if r := &list[i]; r.Source == Duration && !slices.Contains(prefixes, r.key()+"=") {
			prefixes = append(prefixes, r.key()+"=")
		}
	}
	return prefixes
}

// SameKey reports whether two rules give symbols of one key.
func (r *Rule) SameKey(other *Rule) bool {
	return r.key() == other.key() && (r.Source == Number) == (other.Source == Number)
}

func (r *Rule) keyedByName() bool { return r.Source == Result && r.Key == "" }

func (r *Rule) key() string {
	if r.Key != "" {
		return r.Key
	}
	switch r.Source {
	case Attr, Resource, Number:
		return r.Attribute
	case Status:
		return "status"
	case Route:
		return "route"
	case Duration:
		return "duration"
	default:
		return ""
	}
}

func (r *Rule) readsSpans() bool { return r.Source != EventName && r.Source != EventFunc }

func (r *Rule) readsEvents() bool { return r.Source == Attr || !r.readsSpans() }

// readsRecords includes the rules that read only a log record outside any span.
func (r *Rule) readsRecords() bool { return r.readsEvents() || r.Source == Resource }

func (r *Rule) entryOnly() bool {
	return r.EntryOnly || r.InboundOnly || r.Source == Resource || r.Source == Route
}

func (r *Rule) validate() error {
	switch {
	case r.Source < Attr || r.Source > Number:
		return errors.New("it reads nothing")
	case (r.Source == Attr || r.Source == Resource || r.Source == Number) && r.Attribute == "":
		return errors.New("the attribute's name is empty")
	case r.Source == SpanFunc && r.SpanFunc == nil, r.Source == EventFunc && r.EventFunc == nil:
		return errors.New("the function is nil")
	case len(r.Bounds) > 0 && (r.Source == Status || r.Source == Result || r.Source == Route):
		return errors.New("buckets need a number, and this rule gives none")
	case r.Source == Number && (len(r.Bounds) > 0 || r.Map != nil || r.Other != nil || r.After):
		return errors.New("a number is no symbol, so it has no buckets, map or place; read the attribute as a symbol for those")
	case r.After && !r.readsSpans():
		return errors.New("an event has no children to come after")
	case slices.Contains(r.Spans, ""):
		return errors.New("a span's name is empty")
	}
	for i, b := range r.Bounds {
		if math.IsNaN(b) || math.IsInf(b, 0) || i > 0 && b <= r.Bounds[i-1] {
			return fmt.Errorf("bucket bounds must be finite and rise, and bound %d does not", i+1)
		}
	}
	return nil
}

func (r *Rule) bounds() []float64 {
	if r.Source == Duration && len(r.Bounds) == 0 {
		return Nanoseconds([]time.Duration{100 * time.Millisecond, time.Second})
	}
	return r.Bounds
}

// Labels returns the values of r's buckets, before Map: upto-10, 10-100 and
// over-100 for the bounds 10 and 100. A bucket includes its upper end.
func (r *Rule) Labels() []string {
	var labels []string
	lower := "upto"
	for _, b := range r.bounds() {
		upper := strconv.FormatFloat(b, 'f', -1, 64)
		if r.Source == Duration {
			upper = strings.Replace(time.Duration(b).String(), "µ", "u", 1)
		}
		labels = append(labels, lower+"-"+upper)
		lower = upper
	}
	if labels == nil {
		return nil
	}
	return append(labels, "over-"+lower)
}

// mapped applies Map and Other.
func (r *Rule) mapped(value string) string {
	if to, ok := r.Map[value]; ok {
		return to
	}
	if r.Other != nil {
		return *r.Other
	}
	return value
}

// values returns all the values that r can give, if they are known.
func (r *Rule) values() (values []string, fixed bool) {
	switch {
	case r.Source == Status || r.Source == Result:
		values = []string{valueOK, valueError}
	case r.Source == Duration:
		values = r.Labels()
	case len(r.Bounds) > 0:
		values = append(r.Labels(), valueInvalid)
	case r.Other != nil:
		for _, to := range r.Map {
			values = append(values, to)
		}
		slices.Sort(values)
		return append(values, *r.Other), true
	default:
		return nil, false
	}
	for i, v := range values {
		values[i] = r.mapped(v)
	}
	return values, true
}
