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
// The processor asks for and reads the records of severity from or above, and
// those without a severity. With [log.SeverityUndefined] it asks for none, and
// reads all that another processor beside it asks for.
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
	return p.from != log.SeverityUndefined && p.takes(param.Severity)
}

func (p *logProcessor) takes(s log.Severity) bool { return s >= p.from || s == log.SeverityUndefined }

func (p *logProcessor) OnEmit(ctx context.Context, record *sdklog.Record) error {
	// Any other processor can have enabled the record.
	if !p.takes(record.Severity()) || !p.source.Rules().ReadsEvents() {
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
		Severity: rules.Severity(int(record.Severity()), record.SeverityText()), Resource: record.Resource(),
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
