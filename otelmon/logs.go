package otelmon

import (
	"context"
	"sync"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/log"
	sdklog "go.opentelemetry.io/otel/sdk/log"

	"github.com/otelmon/otelmon-go/otelmon/internal/live"
	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
)

// LogProcessor returns a processor that reads log records as events. A record
// joins the request in its context, under the span that it was logged in. Outside
// a request it joins its key's sequence or the stream, or else is a sequence by
// itself. One in an unsampled trace that no middleware sees is then left out.
//
// The processor reads every record that it is given, and asks loggers for those
// of severity from or above. With [log.SeverityUndefined] it asks for none, and
// so leaves the application's level filter alone, but then needs another
// processor beside it that does ask.
//
// Shutting down the processor does not shut down the observer.
func (o *Observer) LogProcessor(from log.Severity) sdklog.Processor {
	return &logProcessor{source: o.source, from: from, buffers: sync.Pool{New: func() any { return new([]attribute.KeyValue) }}}
}

type logProcessor struct {
	source  *live.Source
	from    log.Severity
	buffers sync.Pool
}

func (p *logProcessor) Enabled(_ context.Context, param sdklog.EnabledParameters) bool {
	return p.from != log.SeverityUndefined && (param.Severity >= p.from || param.Severity == log.SeverityUndefined)
}

func (p *logProcessor) OnEmit(ctx context.Context, record *sdklog.Record) error {
	if !p.source.Rules().ReadsEvents() {
		return nil
	}
	attrs := p.buffers.Get().(*[]attribute.KeyValue)
	record.WalkAttributes(func(kv attribute.KeyValue) bool {
		*attrs = append(*attrs, kv)
		return true
	})
	event := rules.Event{
		TraceID: record.TraceID(), SpanID: record.SpanID(), Name: record.EventName(),
		Time: record.Timestamp(), Attributes: *attrs, DroppedAttributes: record.DroppedAttributes(),
	}
	if event.Name == "" {
		event.Name = event.Attribute(rules.EventNameKey).AsString()
	}
	p.source.Log(ctx, &event)

	clear(*attrs)
	*attrs = (*attrs)[:0]
	p.buffers.Put(attrs)
	return nil
}

func (*logProcessor) Shutdown(context.Context) error { return nil }

func (*logProcessor) ForceFlush(context.Context) error { return nil }
