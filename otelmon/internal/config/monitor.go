package config

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/otelmon/otelmon-go/otelmon/internal/bounds"
	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// Monitor is an [engine.Monitor].
type Monitor struct {
	Name         string   `yaml:"name" mapstructure:"name"`
	Expr         string   `yaml:"expr" mapstructure:"expr"`
	Method       string   `yaml:"method" mapstructure:"method"`
	Confidence   float64  `yaml:"confidence" mapstructure:"confidence"`
	AssumeMarkov bool     `yaml:"assume_markov" mapstructure:"assume_markov"`
	Window       Duration `yaml:"window" mapstructure:"window"`
	AllTime      bool     `yaml:"all_time" mapstructure:"all_time"`
	Objective    bool     `yaml:"objective" mapstructure:"objective"`
	Prior        *Prior   `yaml:"prior" mapstructure:"prior"`

	// Key, FollowLinks and Idle are as in [Sequences]. PerRequest makes each trace or row a sequence.
	Key         string   `yaml:"key" mapstructure:"key"`
	Idle        Duration `yaml:"idle" mapstructure:"idle"`
	PerRequest  bool     `yaml:"per_request" mapstructure:"per_request"`
	FollowLinks bool     `yaml:"follow_links" mapstructure:"follow_links"`
	// CompleteSequences says that sequences which look incomplete are as they should be.
	CompleteSequences bool `yaml:"complete_sequences" mapstructure:"complete_sequences"`
}

// Prior is a [markov.Prior].
type Prior struct {
	Named   float64  `yaml:"named" mapstructure:"named"`
	Other   float64  `yaml:"other" mapstructure:"other"`
	Weights []Weight `yaml:"weights" mapstructure:"weights"`
}

// Weight is the prior weight of one transition.
type Weight struct {
	From   string  `yaml:"from" mapstructure:"from"`
	To     string  `yaml:"to" mapstructure:"to"`
	Weight float64 `yaml:"weight" mapstructure:"weight"`
}

func (m *Monitor) monitor(sequences Sequences) (spec engine.Monitor, err error) {
	spec.Spec = markov.Spec{Name: m.Name, Expr: strings.TrimSpace(m.Expr), Confidence: m.Confidence, AssumeMarkov: m.AssumeMarkov, Window: m.Window.Std(), AllTime: m.AllTime, Objective: m.Objective}
	spec.Complete = m.CompleteSequences
	own := rules.KeyRule{Attribute: m.Key, Links: m.FollowLinks}
	switch key := cmp.Or(own, sequences.key()); {
	case m.Name == "":
		return spec, errors.New("name is missing")
	case m.Expr == "":
		return spec, errors.New("expr is missing")
	case m.FollowLinks && m.Key != "":
		return spec, errors.New("give a key or follow_links, not both")
	case m.PerRequest && (own.IsSet() || m.Idle != 0):
		return spec, errors.New("per_request cannot have a key or an idle time")
	case m.Idle < 0 || m.Idle > 0 && !key.IsSet():
		return spec, errors.New("idle must be positive, and needs a key")
	case m.PerRequest:
		spec.Per = new(engine.Sequences)
	case own.IsSet() || m.Idle != 0:
		spec.Per = &engine.Sequences{Key: key, Idle: m.Idle.Std()}
	}
	if m.Method != "" {
		if spec.Method, err = bounds.ParseMethod(m.Method); err != nil {
			return spec, err
		}
	}
	if m.Prior != nil {
		spec.Prior, err = m.Prior.prior()
	}
	return spec, err
}

func (p *Prior) prior() (*markov.Prior, error) {
	prior := &markov.Prior{Named: p.Named, Other: p.Other, Weights: map[string]map[string]float64{}}
	for i, w := range p.Weights {
		if w.From == "" || w.To == "" {
			return nil, fmt.Errorf("prior weight %d needs both from and to", i+1)
		}
		if _, twice := prior.Weights[w.From][w.To]; twice {
			return nil, fmt.Errorf("the prior has two weights from %q to %q", w.From, w.To)
		}
		if prior.Weights[w.From] == nil {
			prior.Weights[w.From] = map[string]float64{}
		}
		prior.Weights[w.From][w.To] = w.Weight
	}
	return prior, nil
}
