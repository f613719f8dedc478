package otelmon

import (
	"fmt"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// WithMonitor declares an expression to watch, such as
// "P(status=error | route=$g) < 0.01". The name is the value of the attribute
// monitor in the metrics.
//
// By default the monitor is about now: it judges the trials since the last change in
// their rates, which it finds by itself.
func WithMonitor(name, expr string, opts ...MonitorOption) Option {
	return func(c *config) {
		if name == "" {
			c.fail(fmt.Errorf("the monitor %q has no name", expr))
		}
		m := monitorConfig{Monitor: engine.Monitor{Spec: markov.Spec{Name: name, Expr: expr}}}
		for _, opt := range opts {
			opt(&m)
		}
		if m.err != nil {
			c.fail(fmt.Errorf("monitor %q: %w", name, m.err))
		}
		c.source.Monitors = append(c.source.Monitors, m.Monitor)
	}
}

// MonitorOption configures one monitor.
type MonitorOption func(*monitorConfig)

type monitorConfig struct {
	engine.Monitor
	err error
}

// Confidence sets the probability with which the interval is right: at every look of a
// year, or under [AllTime] at every look ever. The default is 0.95.
func Confidence(level float64) MonitorOption { return func(m *monitorConfig) { m.Confidence = level } }

// Window judges the trials that opened in the last d, for a question that is about just
// that time. The default notices a change sooner, and needs no length.
func Window(d time.Duration) MonitorOption { return func(m *monitorConfig) { m.Window = d } }

// AllTime judges all trials ever, as an A/B test or an audit needs. Do not alert on it:
// the longer it runs, the longer it takes to notice a change.
func AllTime() MonitorOption { return func(m *monitorConfig) { m.AllTime = true } }

// Method chooses how the interval is made. Only the default, [markov.Anytime],
// stays right when a dashboard or an alert looks at it all the time. The others are
// about all time, or the [Window].
func Method(method markov.Method) MonitorOption { return func(m *monitorConfig) { m.Method = method } }

// Prior sets the prior of the methods [markov.Bayes] and [markov.Credible].
func Prior(p *markov.Prior) MonitorOption { return func(m *monitorConfig) { m.Prior = p } }

// AssumeMarkov derives the terms from the transition matrix, where the default
// measures each directly. It pools evidence, which helps on rare paths, and is
// wrong unless a symbol depends on the one before it alone: see [Model.Gain]. The
// monitor is then about all time, or the [Window].
func AssumeMarkov() MonitorOption { return func(m *monitorConfig) { m.AssumeMarkov = true } }
