package connector

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/confmap"

	"github.com/otelmon/otelmon-go/otelmon/internal/baseline"
	"github.com/otelmon/otelmon-go/otelmon/internal/config"
	"github.com/otelmon/otelmon-go/otelmon/internal/count"
	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
	"github.com/otelmon/otelmon-go/otelmon/internal/learner"
	"github.com/otelmon/otelmon-go/otelmon/internal/live"
	"github.com/otelmon/otelmon-go/otelmon/internal/state"
)

// Config is the connector's configuration, which `otelmon eval --config` reads
// too. docs/collector.md describes it. A zero number stands for its default.
type Config config.Config

const (
	defaultWait          = 10 * time.Second
	defaultRootWait      = time.Minute
	defaultRemember      = 10 * time.Minute
	defaultFlushInterval = 15 * time.Second
	defaultHeld          = 10_000_000
	defaultRemembered    = 10_000_000
	defaultSeries        = 50_000
	defaultSymbolBytes   = 256

	// The Collector reads a number without a unit as nanoseconds, so a duration
	// below shortest is a mistake.
	shortest = time.Millisecond
	longest  = 365 * 24 * time.Hour
	// mostItems keeps the number of spans in a trace within 32 bits.
	mostItems = 1_000_000_000
)

// Unmarshal implements [confmap.Unmarshaler]. It fills in the defaults last, as some depend on
// what is given: a long wait raises root_wait, and rules of one's own end the default monitors.
func (c *Config) Unmarshal(conf *confmap.Conf) error {
	var given config.Config
	if err := conf.Unmarshal(&given); err != nil {
		return err
	}
	*c = *(*Config)(&given).withDefaults()
	return nil
}

// Validate checks every field, and every expression against the rules. It does not
// open the learner's model.
func (c *Config) Validate() error {
	full := c.withDefaults()
	if err := errors.Join((*config.Config)(full).Validate(), full.checkRanges(), full.checkLearner(), c.checkStorage()); err != nil {
		return err
	}
	ec, err := full.live()
	if err != nil {
		return err
	}
	return ec.Validate()
}

func (c *Config) withDefaults() *Config {
	full := (*Config)(config.Config(*c).WithConnectorDefaults())
	t, l, learning := &full.Traces, &full.Limits, &full.Learner
	ec, _ := (*config.Config)(full).Engine() // its errors are for Validate
	l.Symbols, l.ValuesPerKey, l.Groups = ec.Limits.Symbols, ec.Limits.ValuesPerKey, ec.Limits.Groups
	l.SymbolBytes = cmp.Or(l.SymbolBytes, defaultSymbolBytes)
	l.Sequences = cmp.Or(l.Sequences, engine.DefaultSequences)
	t.Wait = cmp.Or(t.Wait, config.Duration(defaultWait))
	t.RootWait = cmp.Or(t.RootWait, max(config.Duration(defaultRootWait), t.Wait))
	t.Remember = cmp.Or(t.Remember, config.Duration(defaultRemember))
	l.Held = cmp.Or(l.Held, defaultHeld)
	l.Length = cmp.Or(l.Length, engine.DefaultLength)
	l.Age = cmp.Or(l.Age, max(config.Duration(live.DefaultAge), t.RootWait))
	l.Series = cmp.Or(l.Series, defaultSeries)
	l.Remembered = cmp.Or(l.Remembered, defaultRemembered)
	full.MetricsFlushInterval = cmp.Or(full.MetricsFlushInterval, config.Duration(defaultFlushInterval))
	learning.BufferSymbols = cmp.Or(learning.BufferSymbols, learner.DefaultBufferSymbols)
	learning.CPUShare = cmp.Or(learning.CPUShare, 0.05) // more than in a service, whose requests would pay for it
	learning.AnomalyRate = cmp.Or(learning.AnomalyRate, baseline.DefaultAnomalyRate)
	learning.Warmup = cmp.Or(learning.Warmup, config.Duration(learner.DefaultWarmup))
	learning.Growth = cmp.Or(learning.Growth, config.Duration(learner.DefaultGrowth))
	return full
}

func (c *Config) checkRanges() error {
	t, l := c.Traces, c.Limits
	errs := []error{
		checkDuration("traces::wait", t.Wait),
		checkDuration("traces::root_wait", t.RootWait),
		checkDuration("traces::remember", t.Remember),
		checkDuration("sequences::idle", c.Sequences.Idle),
		checkDuration("limits::age", l.Age),
		checkDuration("learner::warmup", max(c.Learner.Warmup, 0)),
		checkDuration("learner::growth", max(c.Learner.Growth, 0)),
		checkDuration("metrics_flush_interval", c.MetricsFlushInterval),
		checkCount("limits::held", l.Held),
		checkCount("limits::length", l.Length),
		checkCount("limits::remembered", l.Remembered),
		checkCount("limits::sequences", l.Sequences),
		checkCount("limits::series", l.Series),
	}
	for _, m := range c.Monitors {
		errs = append(errs, checkDuration(fmt.Sprintf("the idle time of %q", m.Name), m.Idle))
		if m.Window.Std() < shortest {
			errs = append(errs, checkDuration(fmt.Sprintf("the window of %q", m.Name), m.Window))
		}
	}
	if t.RootWait < t.Wait {
		errs = append(errs, fmt.Errorf("traces::root_wait (%v) is shorter than traces::wait (%v)", t.RootWait, t.Wait))
	}
	if l.Age < t.RootWait {
		errs = append(errs, fmt.Errorf("limits::age (%v) is shorter than traces::root_wait (%v)", l.Age, t.RootWait))
	}
	return errors.Join(errs...)
}

func checkDuration(name string, d config.Duration) error {
	if d != 0 && (d.Std() < shortest || d.Std() > longest) {
		return fmt.Errorf("%s is %v; give a duration from 1ms to a year, with its unit, such as 30s", name, d)
	}
	return nil
}

func checkCount(name string, n int) error {
	if n < 0 || n > mostItems {
		return fmt.Errorf("%s is %d; give a number from 1 to a billion", name, n)
	}
	return nil
}

func (c *Config) checkStorage() error {
	if err := new(component.ID).UnmarshalText([]byte(c.Storage)); err != nil && c.Storage != "" {
		return fmt.Errorf("storage is %q; give the name of a storage extension, such as file_storage: %w", c.Storage, err)
	}
	return nil
}

func (c *Config) checkLearner() error {
	if err := c.learner().Check(); err != nil {
		return fmt.Errorf("learner: %w", err)
	}
	return nil
}

func (c *Config) learner() learner.Config {
	l := c.Learner
	return learner.Config{
		BufferSymbols: l.BufferSymbols, CPUShare: l.CPUShare, AnomalyRate: l.AnomalyRate,
		Tolerance: l.Tolerance, Warmup: l.Warmup.Std(), Growth: l.Growth.Std(),
	}
}

// live returns the source's settings, without a learner. c has its defaults.
func (c *Config) live() (live.Config, error) {
	ec, err := (*config.Config)(c).Engine()
	t, l := c.Traces, c.Limits
	// An earlier trace of the same key may get its root at the last moment.
	ec.Limits.ReorderWait = t.RootWait.Std() + t.Wait.Std() + 2*sweepInterval
	// The assembler applies limits::age to arrivals. The wait comes on top.
	age := l.Age.Std() + t.RootWait.Std() + time.Minute
	ec.Patience = ec.Limits.ReorderWait + count.DefaultPatience
	return live.Config{Config: ec, Age: age, Held: l.Held, Series: l.Series}, err
}

// startSource starts a source with its engine and learner. c has its defaults.
func (c *Config) startSource(saved *state.State) (*live.Source, error) {
	ec, err := c.live()
	if err != nil {
		return nil, err
	}
	if ec.Saved = saved; !c.Learner.Disabled {
		ec.Learner = new(c.learner())
		if c.Learner.Model != "" {
			if ec.Learner.Model, err = baseline.Load(c.Learner.Model); err != nil {
				return nil, fmt.Errorf("learner::model %q: %w", c.Learner.Model, err)
			}
		}
	}
	return live.New(ec)
}
