// Package config is the YAML form of rules, sequences and monitors, which the
// command and the Collector connector both read. Its fields are described in
// docs/command.md.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// Config is a whole configuration. The zero value is valid, and reads nothing.
type Config struct {
	Symbols   []Rule    `yaml:"symbols" mapstructure:"symbols"`
	Sequences Sequences `yaml:"sequences" mapstructure:"sequences"`
	Monitors  []Monitor `yaml:"monitors" mapstructure:"monitors"`
	Limits    Limits    `yaml:"limits" mapstructure:"limits"`

	// The rest, described in docs/collector.md, is for the connector alone.

	Traces               Traces        `yaml:"traces" mapstructure:"traces"`
	Learner              Learner       `yaml:"learner" mapstructure:"learner"`
	MetricsFlushInterval time.Duration `yaml:"metrics_flush_interval" mapstructure:"metrics_flush_interval"`
}

// Sequences says what belongs to one sequence. By default that is a trace.
type Sequences struct {
	// Key is the attribute or column whose value names a sequence.
	Key string `yaml:"key" mapstructure:"key"`
	// Idle ends a key's sequence when nothing has happened in it for so long.
	Idle time.Duration `yaml:"idle" mapstructure:"idle"`
	// Stream puts everything in one sequence, with no START or END.
	Stream bool `yaml:"stream" mapstructure:"stream"`
}

// Limits are those of [markov.Config]. Zero stands for the default.
type Limits struct {
	Symbols      int `yaml:"symbols" mapstructure:"symbols"`
	ValuesPerKey int `yaml:"values_per_key" mapstructure:"values_per_key"`
	SymbolBytes  int `yaml:"symbol_bytes" mapstructure:"symbol_bytes"`
	Groups       int `yaml:"groups" mapstructure:"groups"`

	// The rest bound what the connector keeps of live traffic.

	Held       int           `yaml:"held" mapstructure:"held"`
	Length     int           `yaml:"length" mapstructure:"length"`
	Age        time.Duration `yaml:"age" mapstructure:"age"`
	Remembered int           `yaml:"remembered" mapstructure:"remembered"`
	Sequences  int           `yaml:"sequences" mapstructure:"sequences"`
	Series     int           `yaml:"series" mapstructure:"series"`
}

// Compiled is a configuration in the forms that the engine takes.
type Compiled struct {
	Rules   []rules.Rule
	Key     rules.KeyRule
	Specs   []markov.Spec
	Program *markov.Program
	Set     *rules.Set
}

// Validate reports all that Compile would.
func (c *Config) Validate() error {
	_, err := c.Compile()
	return err
}

// Compile checks every field, and every expression against the rules. Without
// rules, an expression may name any symbol.
func (c *Config) Compile() (*Compiled, error) {
	list, rulesErr := c.Rules()
	specs, specsErr := c.Specs()
	if err := errors.Join(rulesErr, c.Sequences.check(), specsErr); err != nil {
		return nil, err
	}
	out := &Compiled{Rules: list, Key: rules.KeyRule{Attribute: c.Sequences.Key}, Specs: specs}
	var err error
	if out.Program, err = markov.Compile(c.Markov(list), specs...); err != nil {
		return nil, err
	}
	if out.Set, err = rules.Compile(out.Program, len(specs), list, out.Key); err != nil {
		return nil, err
	}
	return out, nil
}

// Markov returns the description of the sequences that list gives.
func (c *Config) Markov(list []rules.Rule) markov.Config {
	m := markov.Config{
		Stream:          c.Sequences.Stream,
		MaxSymbols:      c.Limits.Symbols,
		MaxValuesPerKey: c.Limits.ValuesPerKey,
		MaxSymbolBytes:  c.Limits.SymbolBytes,
		MaxGroups:       c.Limits.Groups,
	}
	if len(list) > 0 {
		rules.Describe(&m, list)
	}
	return m
}

// Rules returns the rules, in order.
func (c *Config) Rules() ([]rules.Rule, error) {
	var list []rules.Rule
	var errs []error
	for i := range c.Symbols {
		own, err := c.Symbols[i].rules()
		if err != nil {
			errs = append(errs, fmt.Errorf("symbols, entry %d: %w", i+1, err))
		}
		list = append(list, own...)
	}
	return list, errors.Join(errs...)
}

// Specs returns the monitors, in order.
func (c *Config) Specs() ([]markov.Spec, error) {
	var specs []markov.Spec
	var errs []error
	names := map[string]bool{}
	for i, m := range c.Monitors {
		spec, err := m.spec()
		if names[m.Name] && m.Name != "" {
			err = cmp.Or(err, fmt.Errorf("an earlier monitor is named %q too", m.Name))
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("monitors, entry %d: %w", i+1, err))
		}
		names[m.Name] = true
		specs = append(specs, spec)
	}
	return specs, errors.Join(errs...)
}

func (s Sequences) check() error {
	switch {
	case s.Idle < 0:
		return errors.New("sequences: idle must not be negative")
	case s.Idle > 0 && s.Key == "":
		return errors.New("sequences: idle needs a key")
	case s.Stream && s.Key != "":
		return errors.New("sequences: a stream is one sequence, so it cannot have a key")
	}
	return nil
}
