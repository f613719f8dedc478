package otelmon

import (
	"slices"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
)

// Span is what a rule's function sees of a finished span, or of a request that
// only a middleware saw. It has the fields TraceID, SpanID, ParentID, Name, Kind,
// Start, End, Failed, Entry, Attributes, Events, Links, Resource and Baggage, and
// the method Attribute(key). Its slices must not be changed or kept.
type Span = rules.Span

// Event is what a rule's function sees of a span event, a log record, or a call
// of [Emit]. It has the fields Name, Time and Attributes, and the method
// Attribute(key). Its slice must not be changed or kept.
type Event = rules.Event

// Rule turns telemetry into symbols. Nothing that no rule names is ever read into
// a symbol. Its methods return changed copies; [New] reports any mistake.
type Rule struct{ parts []rules.Rule }

func newRule(r rules.Rule) Rule { return Rule{[]rules.Rule{r}} }

// Attr gives key=value for an attribute of a span or event, one for each element
// of an array. A missing or empty attribute gives no symbol.
func Attr(key string) Rule { return newRule(rules.Rule{Source: rules.Attr, Attribute: key}) }

// Number reads an attribute of a span or event as a number, for sum(key) in E and Q. It is
// no symbol, so it changes no other term. A missing attribute adds nothing. One that is
// negative, infinite or no number loses its trial, with a warning. Attributes that [Rule.As]
// gives one name add up.
func Number(key string) Rule { return newRule(rules.Rule{Source: rules.Number, Attribute: key}) }

// ResourceAttr gives key=value for an attribute of the resource, once a request,
// at its entry span.
func ResourceAttr(key string) Rule {
	return newRule(rules.Rule{Source: rules.Resource, Attribute: key})
}

// Entry gives three symbols for a request's entry span alone, the same from
// spans and from the middleware, such as route="/cart/{id}" status=ok
// duration=upto-100ms. It is [Route], then [Status] and [Duration] with
// [Rule.OnEntry], and so gives the number duration too.
func Entry(bounds ...time.Duration) Rule { return Rule{rules.Request(bounds...)} }

// Route gives route=value for an entry span. In HTTP the value is the path of
// the matched pattern, or "unknown"; elsewhere it is the span's name, which is
// shown from its first sighting, with any id that it holds.
func Route() Rule { return newRule(rules.Rule{Source: rules.Route}) }

// Result gives one symbol for each span with one of these names: name=ok or
// name=error. Unlike that of [Status], it tells which span failed.
//
//	Result("PaymentService/Charge").As("pay") // pay=ok, pay=error
func Result(span string, more ...string) Rule {
	return newRule(rules.Rule{Source: rules.Result, Spans: append([]string{span}, more...)})
}

// Status gives status=error or status=ok for every span. An unset status is ok.
// The symbol forgets its span, so that some status=ok follows almost any error:
// prefer [Entry] and [Result].
func Status() Rule { return newRule(rules.Rule{Source: rules.Status}) }

// Duration gives the bucket of every span's duration. The bounds rise, and a
// bucket includes its upper one. The default bounds, 100 ms and 1 s, give
// duration=upto-100ms, duration=100ms-1s and duration=over-1s. It also gives
// the number duration, in seconds.
func Duration(bounds ...time.Duration) Rule {
	return newRule(rules.Rule{Source: rules.Duration, Bounds: rules.Nanoseconds(bounds)})
}

// SpanName gives every span's name as a bare word.
func SpanName() Rule { return newRule(rules.Rule{Source: rules.SpanName}) }

// EventName gives every event's name as a bare word. A log record's name is its
// event name, or else its attribute event.name; never its body.
func EventName() Rule { return newRule(rules.Rule{Source: rules.EventName}) }

// SpanFunc gives key=value for what f returns for a span: no symbol for "", and
// a bare word if key is "". f runs in the request, and must be quick and safe
// for concurrent use. If it panics, the trials that it could affect are lost.
func SpanFunc(key string, f func(Span) string) Rule {
	return newRule(rules.Rule{Source: rules.SpanFunc, Key: key, SpanFunc: f})
}

// EventFunc is [SpanFunc] for events.
func EventFunc(key string, f func(Event) string) Rule {
	return newRule(rules.Rule{Source: rules.EventFunc, Key: key, EventFunc: f})
}

func (r Rule) with(change func(*rules.Rule)) Rule {
	r.parts = slices.Clone(r.parts)
	for i := range r.parts {
		change(&r.parts[i])
	}
	return r
}

// As gives the symbols another key, and a number another name.
func (r Rule) As(key string) Rule { return r.with(func(p *rules.Rule) { p.Key = key }) }

// Buckets replaces a number by its bucket. The bounds 10 and 100 give the values
// upto-10, 10-100 and over-100, and "invalid" for what is no number.
func (r Rule) Buckets(bounds ...float64) Rule {
	return r.with(func(p *rules.Rule) { p.Bounds = bounds })
}

// Map replaces values, after Buckets. A value that m lacks stays as it is, and
// one that m maps to "" gives no symbol.
func (r Rule) Map(m map[string]string) Rule { return r.with(func(p *rules.Rule) { p.Map = m }) }

// Otherwise replaces every value that Map does not; "" gives no symbol.
func (r Rule) Otherwise(value string) Rule { return r.with(func(p *rules.Rule) { p.Other = &value }) }

// OnEntry limits the rule to entry spans and their events, those of [Emit] too.
func (r Rule) OnEntry() Rule { return r.with(func(p *rules.Rule) { p.EntryOnly = true }) }

// In limits the rule to spans with one of these names, and their span events. It
// then reads nothing from [Emit] or logs.
func (r Rule) In(span string, more ...string) Rule {
	return r.with(func(p *rules.Rule) { p.Spans = append([]string{span}, more...) })
}

// Where limits the rule to the spans that f accepts, and their span events. It
// then reads nothing from [Emit] or logs. f runs as that of [SpanFunc] does.
func (r Rule) Where(f func(Span) bool) Rule { return r.with(func(p *rules.Rule) { p.Where = f }) }

// AfterChildren puts a span's symbol after its events and children, and gives it
// the time of the span's end.
func (r Rule) AfterChildren() Rule { return r.with(func(p *rules.Rule) { p.After = true }) }
