package otelmon

import (
	"context"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
)

var _ sdktrace.SpanProcessor = (*Observer)(nil)

// OnStart implements [sdktrace.SpanProcessor]. Only spans that the sampler
// records reach a processor.
func (o *Observer) OnStart(parent context.Context, s sdktrace.ReadWriteSpan) {
	o.source.StartSpan(parent, s, o.isEntry)
}

// OnEnd implements [sdktrace.SpanProcessor]. A request is counted when its entry
// span and all the spans started under it have ended.
func (o *Observer) OnEnd(s sdktrace.ReadOnlySpan) { o.source.EndSpan(s) }
