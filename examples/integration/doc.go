// Package integration tests otelmon beside the real otelhttp, otelgrpc and slog
// bridge, and as a user installs it.
package integration
