package otelmon

import (
	"errors"
	"time"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
)

// Key says which requests form one sequence. Its values are hashed at once, and
// reach no metric, log or saved state.
//
// It is enough for one span or event of a request to have the key. Where a
// request has several, as in a batch, each span goes to its own key or else to
// that of its nearest ancestor. A request without a key is in no sequence.
type Key struct{ rule rules.KeyRule }

// TraceKey makes a sequence of all that this process sees of a trace.
func TraceKey() Key { return Key{rules.KeyRule{Trace: true}} }

// AttrKey takes the key from an attribute of a span, an event or the resource.
func AttrKey(key string) Key { return Key{rules.KeyRule{Attribute: key}} }

// BaggageKey takes the key from a baggage member.
func BaggageKey(member string) Key { return Key{rules.KeyRule{Baggage: member}} }

// FuncKey takes the key from a function, which returns "" for none. It also sees
// a span's links and baggage, and gets the event of [Emit] or a log record as a
// Span without a SpanID. f runs as that of [SpanFunc] does.
func FuncKey(f func(Span) string) Key { return Key{rules.KeyRule{Func: f}} }

// WithKey makes a sequence of all requests with the same key, in the order in
// which they began, where the default is one sequence a request. A sequence ends
// when its key has been idle for this long; zero means 10 seconds for a trace
// and 30 minutes for any other key.
//
// All requests of a key must reach this process. Where they are spread over
// replicas, each sees pieces of the sequence, and its numbers are wrong.
func WithKey(key Key, idle time.Duration) Option {
	return func(c *config) {
		if !key.rule.IsSet() {
			c.fail(errors.New("WithKey: the key is empty"))
		}
		c.engine.Key, c.engine.Idle = key.rule, idle
	}
}

// WithStream makes one endless sequence of everything, with no START or END. It
// is for sources that really are serial: concurrent requests would follow one
// another in it by chance.
func WithStream() Option { return func(c *config) { c.engine.Stream = true } }

// WithEntrySpans decides which spans with a local parent begin a request of
// their own. By default those are the server and consumer spans. A span without
// a local parent always does. f sees the span as it starts, and must be quick
// and safe for concurrent use.
func WithEntrySpans(f func(sdktrace.ReadOnlySpan) bool) Option {
	return func(c *config) { c.isEntry = f }
}
