package config

import "github.com/otelmon/otelmon-go/otelmon/internal/defaults"

// WithConnectorDefaults returns c, and if that has no rule, with the connector's. If it has no
// monitor either, it gets the errors and the latency of each route of each service.
func (c Config) WithConnectorDefaults() *Config {
	return c.withDefaults(defaults.Fleet, Rule{Resource: "service.name", As: "service"}, Rule{Read: request})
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
