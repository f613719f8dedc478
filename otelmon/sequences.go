package otelmon

import (
	"errors"
	"time"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
)

// Key says which requests form one sequence. Its values are salted and hashed at
// once, and reach no metric, log or saved state.
//
// It is enough for one span or event of a request to have the key. Where a
// request has several, as in a batch, each span goes to its own key or else to
// that of its nearest ancestor. A request without the key still counts: it is a sequence
// whose end is unknown, though it opens no trial of a term with first.
type Key struct{ rule rules.KeyRule }

// TraceKey makes a sequence of all that this process sees of a trace.
func TraceKey() Key { return Key{rules.KeyRule{Trace: true}} }

// LinkKey makes a trace continue the sequence of the span that its entry span links to, as
// a message's consumer does that of its producer. A batch continues each of them. Its
// idle time, by default 5 minutes, must be longer than a message waits.
func LinkKey() Key { return Key{rules.KeyRule{Links: true}} }

// AttrKey takes the key from an attribute of a span, an event or the resource.
func AttrKey(key string) Key { return Key{rules.KeyRule{Attribute: key}} }

// BaggageKey takes the key from a baggage member.
func BaggageKey(member string) Key { return Key{rules.KeyRule{Baggage: member}} }

// FuncKey takes the key from a function, which returns "" for none. It also sees
// a span's links and baggage, and gets the event of [Emit] or a log record as a
// Span without a SpanID. f runs as that of [SpanFunc] does.
func FuncKey(f func(Span) string) Key {
	if f == nil {
		return Key{}
	}
	return Key{rules.KeyRule{Func: &f}}
}

// Per makes each of a monitor's sequences of all requests with the same key, in the order
// in which they began. A sequence ends when its key has been idle for this long; zero
// means 10 seconds for a trace, 5 minutes for links and 30 minutes for any other key.
//
// All requests of a key must reach this process. Where they are spread over
// replicas, use the Collector connector.
func Per(key Key, idle time.Duration) MonitorOption {
	return func(m *monitorConfig) {
		if m.Per = (&engine.Sequences{Key: key.rule, Idle: idle}); !key.rule.IsSet() {
			m.err = errors.New("Per: the key is empty")
		}
	}
}

// CompleteSequences says that a monitor's sequences are as they should be, though they look
// incomplete. Without it, keys that have the outcome but never had the condition widen the
// interval or take the verdict away, since that is what a visit spread over replicas looks like.
// Give it where routing is sticky and many buyers really do come without a search.
func CompleteSequences() MonitorOption { return func(m *monitorConfig) { m.Complete = true } }

// PerRequest makes each request a sequence of a monitor, whatever [WithKey] or
// [WithStream] say.
func PerRequest() MonitorOption { return func(m *monitorConfig) { m.Per = new(engine.Sequences) } }

// WithKey is [Per] for the learner, and for all monitors that do not choose their own
// sequences.
func WithKey(key Key, idle time.Duration) Option {
	return func(c *config) {
		if !key.rule.IsSet() {
			c.fail(errors.New("WithKey: the key is empty"))
		}
		c.source.Default.Key, c.source.Default.Idle = key.rule, idle
	}
}

// WithStream makes one endless sequence of everything, with no START or END, for the
// learner and for all monitors that do not choose their own sequences. It is for sources
// that really are serial: concurrent requests would follow one another in it by chance.
func WithStream() Option {
	return func(c *config) { c.source.Default.Whole, c.source.Default.Stream = true, true }
}

// WithEntrySpans decides which spans with a local parent begin a request of
// their own. By default those are the server and consumer spans. A span without
// a local parent always does. f sees the span as it starts, and must be quick
// and safe for concurrent use.
func WithEntrySpans(f func(sdktrace.ReadOnlySpan) bool) Option {
	return func(c *config) { c.isEntry = f }
}
