// Package backends tests the metrics, and the dashboard and alerts in deploy/,
// against a real Prometheus and the Collector's OTLP receiver.
package backends
