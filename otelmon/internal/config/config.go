// Package config is the YAML form of rules, sequences and monitors, which a service,
// the command and the Collector connector all read. Its fields are described in
// docs/configuration.md.
package config

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
	"github.com/otelmon/otelmon-go/otelmon/internal/example"
	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// Config is a whole configuration. The zero value is valid, and reads nothing.
type Config struct {
	Symbols   []Rule    `yaml:"symbols" mapstructure:"symbols"`
	Sequences Sequences `yaml:"sequences" mapstructure:"sequences"`
	Monitors  []Monitor `yaml:"monitors" mapstructure:"monitors"`
	Limits    Limits    `yaml:"limits" mapstructure:"limits"`

	// Contrast lists further attributes that may tell failing sequences from the rest.
	Contrast []string `yaml:"contrast" mapstructure:"contrast"`
	// RulesOnly turns off the reading of what no rule names.
	RulesOnly bool `yaml:"rules_only" mapstructure:"rules_only"`
	// TraceURL is the address of a trace in the tracing UI, with {trace_id} for its id.
	TraceURL string `yaml:"trace_url" mapstructure:"trace_url"`

	// The command uses none of the rest, and a service only Learner.

	Storage              string   `yaml:"storage" mapstructure:"storage"`
	Traces               Traces   `yaml:"traces" mapstructure:"traces"`
	Learner              Learner  `yaml:"learner" mapstructure:"learner"`
	MetricsFlushInterval Duration `yaml:"metrics_flush_interval" mapstructure:"metrics_flush_interval"`
}

// Sequences says what belongs to one sequence, for the learner and for monitors that do
// not choose. By default that is a trace.
type Sequences struct {
	// Key is the attribute or column whose value names a sequence.
	Key string `yaml:"key" mapstructure:"key"`
	// Idle ends a key's sequence when nothing has happened in it for so long.
	Idle Duration `yaml:"idle" mapstructure:"idle"`
	// FollowLinks makes a trace continue the sequence of the span that its entry span links to.
	FollowLinks bool `yaml:"follow_links" mapstructure:"follow_links"`
	// Stream puts everything in one sequence, with no START or END.
	Stream bool `yaml:"stream" mapstructure:"stream"`
}

// Limits bounds the alphabet and the groups. Zero stands for the default.
type Limits struct {
	Symbols      int `yaml:"symbols" mapstructure:"symbols"`
	ValuesPerKey int `yaml:"values_per_key" mapstructure:"values_per_key"`
	SymbolBytes  int `yaml:"symbol_bytes" mapstructure:"symbol_bytes"`
	Groups       int `yaml:"groups" mapstructure:"groups"`

	// The rest bound what a service or the connector keeps of live traffic.

	Held       int      `yaml:"held" mapstructure:"held"`
	Length     int      `yaml:"length" mapstructure:"length"`
	Age        Duration `yaml:"age" mapstructure:"age"`
	Remembered int      `yaml:"remembered" mapstructure:"remembered"`
	Sequences  int      `yaml:"sequences" mapstructure:"sequences"`
	Series     int      `yaml:"series" mapstructure:"series"`
}

// Limits that fit the traffic of a fleet, where those of the library fit one service.
const (
	defaultSymbols      = 100_000
	defaultValuesPerKey = 10_000
	defaultGroups       = 1000
)

// Validate checks every field, and every expression against the rules.
func (c *Config) Validate() error {
	ec, err := c.Engine()
	if err != nil {
		return err
	}
	if ec.AnySymbol { // the rules are to come from flags or defaults, and so may any number
		for _, m := range c.Monitors {
			for _, name := range summed(termsOf(m.Expr)) {
				ec.Rules = append(ec.Rules, rules.Rule{Source: rules.Number, Attribute: name})
			}
		}
	}
	return ec.Validate()
}

// Engine returns what the configuration means, to the command and the connector alike.
// Without rules, an expression may name any symbol.
func (c *Config) Engine() (engine.Config, error) {
	list, rulesErr := c.Rules()
	monitors, monitorsErr := c.monitors()
	s, l := c.Sequences, c.Limits
	return engine.Config{
		Rules: list, AnySymbol: len(list) == 0, Monitors: monitors,
		Contrast: c.Contrast, RulesOnly: c.RulesOnly, TraceURL: example.TraceURL(c.TraceURL),
		Default: engine.Sequences{Key: s.key(), Idle: s.Idle.Std(), Whole: s.Stream, Stream: s.Stream},
		Limits: engine.Limits{
			Limits: symbol.Limits{
				Symbols: cmp.Or(l.Symbols, defaultSymbols), ValuesPerKey: cmp.Or(l.ValuesPerKey, defaultValuesPerKey), SymbolBytes: l.SymbolBytes,
			},
			Groups: cmp.Or(l.Groups, defaultGroups), Sequences: l.Sequences, Length: l.Length,
		},
	}, errors.Join(rulesErr, s.check(), monitorsErr)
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

func (c *Config) monitors() ([]engine.Monitor, error) {
	var specs []engine.Monitor
	var errs []error
	names := map[string]bool{}
	for i, m := range c.Monitors {
		spec, err := m.monitor(c.Sequences)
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

func (s Sequences) key() rules.KeyRule { return rules.KeyRule{Attribute: s.Key, Links: s.FollowLinks} }

func (s Sequences) check() error {
	switch {
	case s.Idle < 0:
		return errors.New("sequences: idle must not be negative")
	case s.Idle > 0 && !s.key().IsSet():
		return errors.New("sequences: idle needs a key")
	case s.FollowLinks && s.Key != "":
		return errors.New("sequences: give a key or follow_links, not both")
	case s.Stream && s.key().IsSet():
		return errors.New("sequences: a stream is one sequence, so it cannot have a key")
	}
	return nil
}
