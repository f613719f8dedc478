package input

import (
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// stdoutSpan is a span as the Go SDK's exporter stdouttrace writes it.
type stdoutSpan struct {
	Name                string
	SpanContext, Parent stdoutContext
	SpanKind            ptrace.SpanKind // the two enumerations agree
	StartTime, EndTime  time.Time
	Status              struct{ Code anyValue }
	Attributes          anyValue
	Resource            anyValue
	Events              []struct {
		Name                  string
		Time                  time.Time
		Attributes            anyValue
		DroppedAttributeCount uint32
	}
	Links                            []struct{ SpanContext stdoutContext }
	DroppedAttributes, DroppedEvents uint32
}

type stdoutContext struct {
	TraceID    traceID
	SpanID     spanID
	TraceState string
	Remote     bool
}

func (c *capture) stdoutSpan(text []byte) error {
	var s stdoutSpan
	if err := unmarshal(text, c.line, "stdouttrace span", &s); err != nil {
		return err
	}
	batch := ptrace.NewTraces()
	span := addSpan(stdoutTags(s.Resource.raw).addResource(batch),
		s.SpanContext.TraceID, s.SpanContext.SpanID, s.Parent.SpanID, s.Name, timestampOf(s.StartTime), timestampOf(s.EndTime))
	span.SetKind(s.SpanKind)
	span.TraceState().FromRaw(s.SpanContext.TraceState)
	if code := s.Status.Code.raw; code == "Error" || code == int64(1) {
		span.Status().SetCode(ptrace.StatusCodeError)
	}
	if s.Parent.Remote {
		const hasRemoteParent = 0x300
		span.SetFlags(hasRemoteParent)
	}
	span.SetDroppedAttributesCount(s.DroppedAttributes)
	span.SetDroppedEventsCount(s.DroppedEvents)
	stdoutTags(s.Attributes.raw).moveTo(span.Attributes())
	for _, e := range s.Events {
		stdoutTags(e.Attributes.raw).addEvent(span, e.Name, timestampOf(e.Time)).SetDroppedAttributesCount(e.DroppedAttributeCount)
	}
	for _, link := range s.Links {
		addLink(span, link.SpanContext.TraceID, link.SpanContext.SpanID)
	}
	return c.addSpans(batch)
}

// timestampOf gives 0 for the zero time, which WithoutTimestamps writes.
func timestampOf(t time.Time) pcommon.Timestamp {
	if t.IsZero() {
		return 0
	}
	return pcommon.NewTimestampFromTime(t)
}

// stdoutTags reads an object of attributes, or a list of them. Each in a list is
// {key: value} or, from older SDKs, {"Key": key, "Value": {"Type": ..., "Value": value}}.
func stdoutTags(raw any) tags {
	if members, ok := raw.(map[string]any); ok {
		return members
	}
	list, _ := raw.([]any)
	t := make(tags, len(list))
	for _, element := range list {
		members, _ := element.(map[string]any)
		if key, ok := members["Key"].(string); ok && len(members) == 2 {
			typed, _ := members["Value"].(map[string]any)
			t.set(key, typed["Value"])
			continue
		}
		for key, value := range members {
			t.set(key, value)
		}
	}
	return t
}
