package otelmon

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/metric"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// Option configures an [Observer].
type Option func(*config)

type config struct {
	engine engine.Config
	// implied are the rules that ready-made monitors need, unless the user's give their keys.
	implied [][]rules.Rule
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

// WithSymbols adds rules. A span or event gives its symbols in their order.
func WithSymbols(list ...Rule) Option {
	return func(c *config) {
		for _, r := range list {
			if len(r.parts) == 0 {
				c.fail(errors.New("WithSymbols: a rule is the zero Rule"))
			}
			c.engine.Rules = append(c.engine.Rules, r.parts...)
		}
	}
}

// WithMonitor declares an expression to watch, such as
// "P(status=error | route=$g) < 0.01". The name is the value of the attribute
// monitor in the metrics.
func WithMonitor(name, expr string, opts ...MonitorOption) Option {
	return func(c *config) {
		if name == "" {
			c.fail(fmt.Errorf("the monitor %q has no name", expr))
		}
		spec := markov.Spec{Name: name, Expr: expr}
		for _, opt := range opts {
			opt(&spec)
		}
		c.engine.Monitors = append(c.engine.Monitors, spec)
	}
}

// MonitorOption configures one monitor.
type MonitorOption func(*markov.Spec)

// Confidence sets the probability with which the interval is right. The default
// is 0.95.
func Confidence(level float64) MonitorOption { return func(s *markov.Spec) { s.Confidence = level } }

// Window counts only the trials that opened in the last d. Without it a monitor
// counts from the start, and takes ever longer to notice a change.
func Window(d time.Duration) MonitorOption { return func(s *markov.Spec) { s.Window = d } }

// Method chooses how the interval is made. Only the default, [markov.Anytime],
// stays right when a dashboard or an alert looks at it all the time.
func Method(m markov.Method) MonitorOption { return func(s *markov.Spec) { s.Method = m } }

// Prior sets the prior of the methods [markov.Bayes] and [markov.Credible].
func Prior(p *markov.Prior) MonitorOption { return func(s *markov.Spec) { s.Prior = p } }

// AssumeMarkov derives the terms from the transition matrix, where the default
// measures each directly. It pools evidence, which helps on rare paths, and is
// wrong unless a symbol depends on the one before it alone: see [Model.Gain].
func AssumeMarkov() MonitorOption { return func(s *markov.Spec) { s.AssumeMarkov = true } }

// WithMeterProvider exports the metrics through mp in place of the global provider.
func WithMeterProvider(mp metric.MeterProvider) Option { return func(c *config) { c.meters = mp } }

// WithClock replaces the system's clock for windows, idle times and ages, and
// for the times of events outside recorded spans. now must be safe for
// concurrent use.
func WithClock(now func() time.Time) Option { return func(c *config) { c.engine.Now = now } }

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
	// Sequences caps the open keyed sequences; the longest idle makes room.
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
	// Groups caps the values that $g tells apart; the rest are pooled. Default 100.
	Groups int
	// Series caps the series of each metric. The default, 1,999, is what the SDK
	// exports before it folds series together.
	Series int
}

// WithLimits sets the limits.
func WithLimits(l Limits) Option {
	return func(c *config) {
		c.engine.ReorderWait = l.ReorderWait
		c.engine.Limits = engine.Limits{
			Sequences: l.Sequences, Length: l.Length, Held: l.Held, Age: l.Age, Series: l.Series,
			Symbols: l.Symbols, ValuesPerKey: l.ValuesPerKey, SymbolBytes: l.SymbolBytes, Groups: l.Groups,
		}
	}
}
