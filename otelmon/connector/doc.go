//go:generate go tool -modfile=tools.mod mdatagen metadata.yaml

// Package connector is an OpenTelemetry Collector connector that turns traces and
// logs into otelmon's metrics: intervals and verdicts for monitors over whole
// traces or keyed sequences, and what the learner makes of them.
//
// Add it to a Collector with the builder, as builder.yaml does. config.yaml is an
// example configuration, and docs/collector.md the manual.
//
// A consumer call reads the symbols that the rules name into the open traces, and
// keeps nothing else of a batch. One goroutine hands the traces that have gone
// quiet to the engine, another computes and exports the metrics, and a third saves
// the state to a storage extension.
package connector
