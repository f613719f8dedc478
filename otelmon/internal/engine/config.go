package engine

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/learner"
	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// Config describes an engine. A zero number stands for its default.
type Config struct {
	Rules    []rules.Rule
	Monitors []markov.Spec
	// Reviews may change the results of the monitors that they are listed under.
	Reviews map[string]func(*markov.Result)

	// A sequence is a request, unless Key is set or all is one Stream.
	Key    rules.KeyRule
	Stream bool
	// Idle is the time without telemetry that ends a keyed sequence.
	Idle time.Duration
	// ReorderWait is the longest that a finished request waits for one that
	// began before it and may have the same key.
	ReorderWait time.Duration
	// Delayed says that telemetry arrives some time after it happened, so that
	// `within` must go by its own timestamps from one request to the next.
	Delayed bool

	Limits Limits
	// Learner is nil to learn nothing. The engine sets its Stream, Alphabet and Now.
	Learner *learner.Config
	// Now is nil for the system's clock.
	Now func() time.Time
}

// Limits bounds an engine's memory.
type Limits struct {
	// Sequences is the number of open keyed sequences.
	Sequences int
	// Length is the number of spans, events and symbols in one request, or in
	// one trace that is a sequence.
	Length int
	// Held is the number of spans, events and symbols that wait in all.
	Held int
	// Age is how long a request may stay unfinished.
	Age time.Duration
	// Series is the number of series in one metric.
	Series int
	// The rest are those of [markov.Config].
	Symbols, ValuesPerKey, SymbolBytes, Groups int
}

// Defaults of Config and Limits.
const (
	DefaultIdle        = 30 * time.Minute
	DefaultTraceIdle   = 10 * time.Second
	DefaultReorderWait = 10 * time.Second
	DefaultSequences   = 500_000
	DefaultLength      = 100_000
	DefaultHeld        = 2_000_000
	DefaultSeries      = 1999
	DefaultAge         = 10 * time.Minute
)

func (c *Config) complete() error {
	l := &c.Limits
	for name, v := range map[string]int64{
		"idle time": int64(c.Idle), "reorder wait": int64(c.ReorderWait), "age limit": int64(l.Age), "limit on series": int64(l.Series),
		"limit on sequences": int64(l.Sequences), "limit on length": int64(l.Length), "limit on held items": int64(l.Held),
	} {
		if v < 0 {
			return fmt.Errorf("the %s is negative", name)
		}
	}
	if c.Stream && c.Key.IsSet() {
		return errors.New("one stream cannot have keys")
	}
	if len(c.Rules) == 0 {
		return errors.New("there is no rule, so nothing would give a symbol")
	}
	for _, r := range c.Rules {
		if r.Attribute != "" && r.Attribute == c.Key.Attribute && r.Other == nil && len(r.Bounds) == 0 {
			return fmt.Errorf("the attribute %q is the key of sequences, and as a symbol its values would reach metrics and saved state", r.Attribute)
		}
	}
	if c.Key.Trace {
		c.Idle = cmp.Or(c.Idle, DefaultTraceIdle)
	}
	c.Idle = min(cmp.Or(c.Idle, DefaultIdle), longest)
	c.ReorderWait = min(cmp.Or(c.ReorderWait, DefaultReorderWait), longest)
	l.Age = min(cmp.Or(l.Age, DefaultAge), longest)
	l.Sequences = cmp.Or(l.Sequences, DefaultSequences)
	l.Length = cmp.Or(l.Length, DefaultLength)
	l.Series = cmp.Or(l.Series, DefaultSeries)
	l.Held = cmp.Or(l.Held, DefaultHeld)
	return nil
}

// longest stands for any longer wait, so that sums of times cannot overflow.
const longest = 50 * 365 * 24 * time.Hour

// Validate returns the error that New would, without starting anything.
func (c Config) Validate() error {
	if err := c.complete(); err != nil {
		return err
	}
	_, _, err := c.compile()
	return err
}

func (c *Config) compile() (*markov.Program, *rules.Set, error) {
	mc := markov.Config{
		Stream:     c.Stream,
		MaxSymbols: c.Limits.Symbols, MaxValuesPerKey: c.Limits.ValuesPerKey,
		MaxSymbolBytes: c.Limits.SymbolBytes, MaxGroups: c.Limits.Groups,
	}
	switch { // a request is in flight while it waits for others, too
	case c.Delayed:
		mc.Patience = c.Limits.Age
	case c.Key.Trace:
		mc.Patience = markov.DefaultPatience + c.Idle
	case c.Stream || c.Key.IsSet():
		mc.Patience = markov.DefaultPatience + c.ReorderWait
	}
	rules.Describe(&mc, c.Rules)
	program, err := markov.Compile(mc, c.Monitors...)
	if err != nil {
		return nil, nil, err
	}
	set, err := rules.Compile(program, len(c.Monitors), c.Rules, c.Key)
	return program, set, err
}
