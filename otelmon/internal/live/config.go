package live

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
	"github.com/otelmon/otelmon-go/otelmon/internal/learner"
	"github.com/otelmon/otelmon-go/otelmon/internal/report"
	"github.com/otelmon/otelmon-go/otelmon/internal/state"
)

// Config describes a source and its engine. A zero number stands for its default.
type Config struct {
	engine.Config
	// Held is the number of spans, events and symbols that wait in all.
	Held int
	// Age is how long a request may stay unfinished.
	Age time.Duration
	// Series is the number of series in one metric.
	Series int

	// Learner is nil to learn nothing. The source sets its Stream, Alphabet and Now, and
	// without a Model gives it that of Saved.
	Learner *learner.Config
	// Saved is nil to start with no counts.
	Saved *state.State
	// File, if set, says how the configuration file stands. It must be safe for concurrent use.
	File func() *report.Config
	// Now is nil for the system's clock.
	Now func() time.Time
}

// Defaults of Config.
const (
	DefaultHeld   = 2_000_000
	DefaultSeries = 1999
	DefaultAge    = 10 * time.Minute
)

func (c *Config) complete() error {
	if min(int64(c.Held), int64(c.Age), int64(c.Series)) < 0 {
		return errors.New("the limit on held items, on age or on series is negative")
	}
	c.Recent, c.Limits.Length = true, cmp.Or(c.Limits.Length, engine.DefaultLength)
	c.Held, c.Age, c.Series = cmp.Or(c.Held, DefaultHeld), cmp.Or(c.Age, DefaultAge), cmp.Or(c.Series, DefaultSeries)
	return c.check(engine.Declared{Rules: c.Rules, Monitors: c.Monitors})
}

// check refuses what an engine would take, but a live source may not.
func (c *Config) check(d engine.Declared) error {
	if len(d.Rules) == 0 {
		return errors.New("there is no rule, so nothing would give a symbol")
	}
	keys := c.Default.Key.Names()
	for _, m := range d.Monitors {
		if m.Per != nil {
			keys = append(keys, m.Per.Key.Names()...)
		}
	}
	for _, r := range d.Rules {
		if slices.Contains(keys, r.Attribute) && r.Other == nil && len(r.Bounds) == 0 {
			return fmt.Errorf("the attribute %q is the key of sequences, and as a symbol its values would reach metrics and saved state", r.Attribute)
		}
	}
	return nil
}

// Validate returns the error that New would, without starting anything.
func (c Config) Validate() error {
	if err := c.complete(); err != nil {
		return err
	}
	return c.Config.Validate()
}
