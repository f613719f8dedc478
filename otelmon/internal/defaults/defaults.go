// Package defaults holds what is watched where nothing is declared: the errors and the
// latency of each route.
package defaults

import (
	"github.com/otelmon/otelmon-go/otelmon/internal/count"
	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
)

// Scope says what one request is.
type Scope int

// The scopes.
const (
	// Service is for a request with one entry span, as the library sees it.
	Service Scope = iota
	// Traces is for whole traces, which may enter many services.
	Traces
	// Fleet is Traces with a result for each service.
	Fleet
)

// Monitors returns errors and latency. They compare nothing, and are about single requests
// whatever the default sequences are.
func (s Scope) Monitors() []engine.Monitor {
	given, amount := "route=$g", "sum(duration)"
	if s == Fleet {
		given = "service=$s " + given
	}
	if s != Service {
		amount += " until ." // or the durations of the services that it calls would be added
	}
	return []engine.Monitor{
		{Spec: count.Spec{Name: "errors", Expr: "P(status=error | " + given + ")"}, Per: new(engine.Sequences)},
		{Spec: count.Spec{Name: "latency", Expr: "Q(0.99, " + amount + " | " + given + ")"}, Per: new(engine.Sequences)},
	}
}

// Fill gives a service without any rule those for the route, status and duration of its
// requests. If it has no monitor either, it gets the default ones, and Fill returns true.
func Fill(c *engine.Config) (monitors bool) {
	if len(c.Rules) > 0 {
		return false
	}
	if c.Rules = rules.Request(); len(c.Monitors) > 0 {
		return false
	}
	c.Monitors = Service.Monitors()
	return true
}
