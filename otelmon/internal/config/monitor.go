package config

import (
	"errors"
	"fmt"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// Monitor is a [markov.Spec].
type Monitor struct {
	Name         string        `yaml:"name" mapstructure:"name"`
	Expr         string        `yaml:"expr" mapstructure:"expr"`
	Method       string        `yaml:"method" mapstructure:"method"`
	Confidence   float64       `yaml:"confidence" mapstructure:"confidence"`
	AssumeMarkov bool          `yaml:"assume_markov" mapstructure:"assume_markov"`
	Window       time.Duration `yaml:"window" mapstructure:"window"`
	Prior        *Prior        `yaml:"prior" mapstructure:"prior"`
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

func (m *Monitor) spec() (spec markov.Spec, err error) {
	spec = markov.Spec{Name: m.Name, Expr: m.Expr, Confidence: m.Confidence, AssumeMarkov: m.AssumeMarkov, Window: m.Window}
	switch {
	case m.Name == "":
		return spec, errors.New("name is missing")
	case m.Expr == "":
		return spec, errors.New("expr is missing")
	}
	if m.Method != "" {
		if spec.Method, err = markov.ParseMethod(m.Method); err != nil {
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
