package otelmon

import (
	"errors"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/metric"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
	"github.com/otelmon/otelmon-go/otelmon/internal/live"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// Option is an argument of [New]: a rule, a monitor or a setting.
type Option func(*config)

type config struct {
	source  live.Config
	implied impliedRules
	file    fileStarter
	// denials says of each kind of labelled case whether one has been denied.
	denials   map[Fairness]*atomic.Bool
	isEntry   func(sdktrace.ReadOnlySpan) bool
	meters    metric.MeterProvider
	onVerdict func(was markov.Verdict, now markov.Result)
	learning  learningConfig
	state     stateConfig
	err       error
}

func (c *config) fail(err error) { c.err = errors.Join(c.err, err) }

// WithSymbols adds rules. A span or event gives its symbols in their order. They take the
// place of the default rule, so list [Entry] too to keep route, status and duration.
func WithSymbols(list ...Rule) Option {
	return func(c *config) {
		for _, r := range list {
			if len(r.parts) == 0 {
				c.fail(errors.New("WithSymbols: a rule is the zero Rule"))
			}
			c.source.Rules = append(c.source.Rules, r.parts...)
		}
	}
}

// WithRulesOnly reads nothing that neither a rule nor [WithContrast] names. By default the
// names, times and statuses of spans and a few semantic conventions are read, to learn each
// operation and to explain violations. Such a text is shown or saved only once it has come
// in 20 different requests, no two of which share a key. An id that recurs so often is
// shown, and so is whatever a rule gives, such as a [Route] that is a span's name.
func WithRulesOnly() Option { return func(c *config) { c.source.RulesOnly = true } }

// WithMeterProvider exports the metrics through mp in place of the global provider.
func WithMeterProvider(mp metric.MeterProvider) Option { return func(c *config) { c.meters = mp } }

// WithClock replaces the system's clock for windows, idle times and ages, and
// for the times of events outside recorded spans. now must be safe for
// concurrent use.
func WithClock(now func() time.Time) Option { return func(c *config) { c.source.Now = now } }

// OnVerdict calls f when a monitor's verdict changes, within about a second. Every
// monitor starts as undecided. Calls come one at a time and never from a request.
// f may use the observer, but not call Shutdown or CheckVerdicts, which wait for f.
func OnVerdict(f func(was markov.Verdict, now markov.Result)) Option {
	return func(c *config) { c.onVerdict = f }
}

// Limits bounds an observer's memory and its metrics. A zero field means its
// default. What is shed at a limit shows in the metric otelmon.dropped, and
// widens the intervals that it could have moved.
type Limits struct {
	// Sequences caps the open sequences of each key; the longest idle makes room.
	// Default 500,000.
	Sequences int
	// Length caps the spans, events and symbols of one request, or of one
	// trace under [TraceKey]. Default 100,000.
	Length int
	// Held caps the spans, events and symbols of all unfinished requests
	// together, where a request itself counts as 8. Default 2,000,000.
	Held int
	// Age is how long a request may stay unfinished. Default 10 minutes.
	Age time.Duration
	// ReorderWait is how long a keyed request waits for one that began before
	// it. One that runs longer joins the sequence when it ends, and counts as late.
	// Default 10 seconds.
	ReorderWait time.Duration

	// Symbols caps the alphabet (default 10,000), ValuesPerKey the values of one
	// key (1,000), and SymbolBytes a symbol's length (256). The excess becomes
	// key=(overflow). Symbols that an expression names always have a place.
	Symbols, ValuesPerKey, SymbolBytes int
	// Groups caps the values that a monitor's $g tells apart; the quietest are pooled.
	// Default 100.
	Groups int
	// Series caps the series of each metric. The default, 1,999, is what the SDK
	// exports before it folds series together.
	Series int
}

// WithLimits changes the bounds on memory and metrics, as for a service with over 100 routes.
func WithLimits(l Limits) Option {
	return func(c *config) {
		c.source.Held, c.source.Age, c.source.Series = l.Held, l.Age, l.Series
		c.source.Limits = engine.Limits{
			Sequences: l.Sequences, Length: l.Length, ReorderWait: l.ReorderWait, Groups: l.Groups,
			Limits: symbol.Limits{Symbols: l.Symbols, ValuesPerKey: l.ValuesPerKey, SymbolBytes: l.SymbolBytes},
		}
	}
}
