package otelmon

import (
	"fmt"
	"slices"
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
		m, err := declare(name, expr, opts)
		if err != nil {
			c.fail(err)
		}
		c.source.Monitors = append(c.source.Monitors, m)
	}
}

func declare(name, expr string, opts []MonitorOption) (engine.Monitor, error) {
	m := monitorConfig{Monitor: engine.Monitor{Spec: markov.Spec{Name: name, Expr: expr}}}
	for _, opt := range opts {
		opt(&m)
	}
	switch {
	case name == "":
		return m.Monitor, fmt.Errorf("the monitor %q has no name", expr)
	case m.err != nil:
		return m.Monitor, fmt.Errorf("monitor %q: %w", name, m.err)
	}
	return m.Monitor, nil
}

// SetMonitor declares a monitor while the service runs, or replaces the one of that name. Its
// arguments are those of [WithMonitor]. After an error, such as a bad expression, nothing has
// changed. It keeps no request waiting.
//
// Other monitors keep their counts. So does each term that the monitor had before, if its key
// and idle time are the same, so a new threshold has its verdict at once. A Q under a new
// threshold loses its open trials, and starts afresh where a sequence has several.
//
// A new term takes up what saved state has for it, and judges only the sequences that begin
// from now on. Without first or START it counts the trials of older ones as lost, until after
// one idle time it takes those that remain for keys that are never idle, and judges their later
// trials too.
// If no monitor had its key and idle time, it cannot tell a visitor who arrives from one who is
// back, and so waits for one idle time before all that.
func (o *Observer) SetMonitor(name, expr string, opts ...MonitorOption) error {
	m, err := declare(name, expr, opts)
	if err == nil {
		err = o.source.Change(func(d *engine.Declared) error {
			if i := slices.IndexFunc(d.Monitors, isNamed(name)); i >= 0 {
				d.Monitors[i] = m
			} else {
				d.Monitors = append(d.Monitors, m)
			}
			return nil
		})
	}
	if err != nil {
		return fmt.Errorf("otelmon: %w", err)
	}
	return nil
}

// RemoveMonitor removes a monitor, if there is one of that name, and forgets its counts. Its
// series end with the next collection.
func (o *Observer) RemoveMonitor(name string) {
	// What is left has been accepted before, so this fails only after Shutdown.
	_ = o.source.Change(func(d *engine.Declared) error {
		d.Monitors = slices.DeleteFunc(d.Monitors, isNamed(name))
		return nil
	})
}

func isNamed(name string) func(engine.Monitor) bool {
	return func(m engine.Monitor) bool { return m.Name == name }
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
