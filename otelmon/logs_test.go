package otelmon_test

import (
	"context"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/log"
	sdklog "go.opentelemetry.io/otel/sdk/log"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/otelmon/otelmon-go/otelmon"
)

func (r *rig) logger(from log.Severity) log.Logger {
	return sdklog.NewLoggerProvider(sdklog.WithProcessor(r.LogProcessor(from))).Logger("test")
}

func logEvent(ctx context.Context, logger log.Logger, name string, attrs ...attribute.KeyValue) {
	var record log.Record
	record.SetEventName(name)
	record.SetBody(attribute.StringValue("body"))
	record.AddAttributes(attrs...)
	logger.Emit(ctx, record)
}

func TestRecordJoinsTheSpanItWasLoggedIn(t *testing.T) {
	expr := exactly("root slow inner quick named")
	r := newRig(t, names, list(expr))
	logger := r.logger(log.SeverityInfo)
	r.span(background, "root", func(root context.Context) {
		r.span(root, "slow", func(slow context.Context) {
			r.span(root, "quick", nil)
			logEvent(slow, logger, "inner")
		})
		logEvent(root, logger, "")
		logEvent(root, logger, "", str("event.name", "named"))
	})
	r.want(expr, once)
}

func TestRecordOutsideARequest(t *testing.T) {
	r := newRig(t, events, list(exactly("alone")))
	logger := r.logger(log.SeverityInfo)
	logEvent(background, logger, "alone")
	logEvent(background, logger, "")
	logEvent(unsampledTrace(), logger, "part")
	r.want(exactly("alone"), once)
	r.wantDropped("no_request", 1)
}

func TestRecordJoinsTheMiddlewareOrItsKey(t *testing.T) {
	expr := exactly("inside outside")
	r := newRig(t, events, list(expr), byVisitor)
	logger := r.logger(log.SeverityInfo)
	ctx, request := r.StartRequest(background, "visit", nil)
	logEvent(ctx, logger, "inside", visitor(1))
	request.End(false)
	logEvent(background, logger, "outside", visitor(1))
	r.Advance(time.Hour)
	r.want(expr, once)
}

func TestLogProcessorLeavesTheLevelFilterAlone(t *testing.T) {
	r := newRig(t, list(otelmon.EventName()), nil)
	for _, c := range []struct {
		from, level log.Severity
		want        bool
	}{
		{log.SeverityUndefined, log.SeverityError, false}, {log.SeverityInfo, log.SeverityDebug, false}, {log.SeverityInfo, log.SeverityInfo, true},
	} {
		if got := r.logger(c.from).Enabled(background, log.EnabledParameters{Severity: c.level}); got != c.want {
			t.Errorf("from %v, %v is enabled: %v", c.from, c.level, got)
		}
	}
}

// greedy is a processor that asks for every record.
type greedy struct{ sdklog.Processor }

func (greedy) Enabled(context.Context, sdklog.EnabledParameters) bool { return true }
func (greedy) OnEmit(context.Context, *sdklog.Record) error           { return nil }

func TestSeverityAndResourceOfRecords(t *testing.T) {
	const expr = "P(log.severity=error service.name=shop)"
	for from, want := range map[log.Severity]string{log.SeverityWarn: "2/3 open 0 lost 0", log.SeverityUndefined: "2/4 open 0 lost 0"} {
		r := newRig(t, list(otelmon.Attr("log.severity"), otelmon.ResourceAttr("service.name")), list(expr))
		logger := sdklog.NewLoggerProvider(sdklog.WithResource(resource.NewSchemaless(str("service.name", "shop"))),
			sdklog.WithProcessor(greedy{}), sdklog.WithProcessor(r.LogProcessor(from))).Logger("test")
		// The last gives no symbol but its resource's, and so is no sequence.
		for _, severity := range list(log.SeverityInfo, log.SeverityWarn, log.SeverityError, log.SeverityError4, log.SeverityUndefined) {
			var record log.Record
			record.SetSeverity(severity)
			logger.Emit(background, record)
		}
		r.want(expr, want)
	}
}

func TestKeyOnTheResourceOfARecord(t *testing.T) {
	expr := exactly("search checkout")
	r := newRig(t, names, list(expr), otelmon.WithKey(otelmon.AttrKey("session.id"), time.Minute))
	res := resource.NewSchemaless(str("session.id", "s"))
	_, span := r.tracerWith(sdktrace.WithResource(res)).Start(background, "search")
	span.End()
	logEvent(background, sdklog.NewLoggerProvider(sdklog.WithResource(res), sdklog.WithProcessor(r.LogProcessor(log.SeverityInfo))).Logger("test"), "checkout")
	r.Advance(time.Hour)
	r.want(expr, once)
}
