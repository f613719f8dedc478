package otelmon

import "github.com/otelmon/otelmon-go/otelmon/internal/example"

// WithTraceURL gives the address of a trace in your tracing UI, with {trace_id} in place of
// its id. Examples then have a URL, and the page links to it.
//
//	otelmon.WithTraceURL("https://jaeger.example.com/trace/{trace_id}")
func WithTraceURL(pattern string) Option {
	return func(c *config) { c.source.TraceURL = example.TraceURL(pattern) }
}

// WithContrast lists further attributes of spans, events and resources that may tell the
// failing sequences of a violated monitor from the rest. Symbols, span names and a few
// semantic conventions are contrasted unasked. A value is shown only once it has come in 20
// sequences, and never reaches a metric or the saved state.
func WithContrast(attributes ...string) Option {
	return func(c *config) { c.source.Contrast = append(c.source.Contrast, attributes...) }
}
