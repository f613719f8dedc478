package config

import (
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/internal/defaults"
	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

// WithConnectorDefaults returns c, and if that has no rule, with the connector's. If it has no
// monitor either, it gets the errors and the latency of each route of each service.
func (c Config) WithConnectorDefaults() *Config {
	return c.withDefaults(defaults.Fleet, Rule{Read: inbound})
}

// WithServiceDefaults returns c as a service reads it, for that service's traces. more are the
// expressions to be watched beside c's. If the expressions ask nothing of the default rules, c
// stays without rules, and the command reads the names of spans.
func (c Config) WithServiceDefaults(more []string) *Config {
	exprs := slices.Clone(more)
	for _, m := range c.Monitors {
		exprs = append(exprs, m.Expr)
	}
	if len(exprs) > 0 && !slices.ContainsFunc(exprs, asksOfRequests) {
		return &c
	}
	full := c.withDefaults(defaults.Traces, Rule{Read: request})
	if len(more) > 0 {
		full.Monitors = c.Monitors
	}
	return full
}

// asksOfRequests reports whether an expression names a route, a status or a duration.
func asksOfRequests(expr string) bool {
	given := func(key string) bool {
		return slices.ContainsFunc(rules.Request(), func(r rules.Rule) bool { return r.Name() == key })
	}
	terms := termsOf(expr)
	return slices.ContainsFunc(summed(terms), given) || slices.ContainsFunc(terms, func(t *syntax.Term) bool {
		return slices.ContainsFunc(t.Symbols(), func(s syntax.Symbol) bool { return given(s.Key) })
	})
}

// termsOf returns nothing for a bad expression, which the engine reports.
func termsOf(expr string) []*syntax.Term {
	parsed, err := syntax.Parse(expr)
	if err != nil {
		return nil
	}
	return parsed.Terms()
}

// summed returns the names of the numbers that the terms sum.
func summed(terms []*syntax.Term) (names []string) {
	for _, t := range terms {
		if t.Amount != nil && t.Amount.Kind == syntax.Sum {
			names = append(names, t.Amount.Of.Value)
		}
	}
	return names
}

func (c Config) withDefaults(scope defaults.Scope, symbols ...Rule) *Config {
	if len(c.Symbols) > 0 {
		return &c
	}
	if c.Symbols = symbols; len(c.Monitors) == 0 {
		c.Monitors = nil
		for _, m := range scope.Monitors() {
			c.Monitors = append(c.Monitors, Monitor{Name: m.Name, Expr: m.Expr, PerRequest: true})
		}
	}
	return &c
}
