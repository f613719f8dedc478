package input

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// This file has what Jaeger, Zipkin and stdouttrace share. It undoes
// https://opentelemetry.io/docs/specs/otel/common/mapping-to-non-otlp/.

const serviceName = "service.name"

// The tags that stand for fields of a span.
const (
	errorTag             = "error"
	statusTag            = "otel.status_code"
	traceStateTag        = "w3c.tracestate"
	droppedAttributesTag = "otel.dropped_attributes_count"
	droppedEventsTag     = "otel.dropped_events_count"
)

var describingTags = []string{errorTag, statusTag, traceStateTag, droppedAttributesTag, droppedEventsTag}

// traceID and spanID are ids in hex, with or without leading zeros.
type (
	traceID pcommon.TraceID
	spanID  pcommon.SpanID
)

func (id *traceID) UnmarshalText(text []byte) error { return decodeID(id[:], text) }

func (id *spanID) UnmarshalText(text []byte) error { return decodeID(id[:], text) }

var errNoID = errors.New("is no id in hex")

func decodeID(id, text []byte) error {
	if missing := 2*len(id) - len(text); missing < 0 {
		return errNoID
	} else if missing > 0 {
		text = append(bytes.Repeat([]byte{'0'}, missing), text...)
	}
	if _, err := hex.Decode(id, text); err != nil {
		return errNoID
	}
	return nil
}

// micros is a time or a duration in microseconds.
type micros uint64

// UnmarshalJSONFrom also takes a number with a fraction or in quotes, as tools that
// pass traces on write it.
func (m *micros) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	text, err := d.ReadValue()
	if err != nil || text.Kind() == 'n' {
		return err
	}
	n, err := strconv.ParseFloat(string(bytes.Trim(text, `"`)), 64) // exact until the year 2255
	if err == nil && !(math.Abs(n) < math.MaxInt64/1000) {
		return strconv.ErrRange
	}
	*m = micros(max(0, math.Round(n)))
	return err
}

func (m micros) timestamp() pcommon.Timestamp { return pcommon.Timestamp(m) * 1000 }

// anyValue is JSON of any type. Unlike an any, it keeps large integers exact.
type anyValue struct{ raw any }

func (v *anyValue) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	switch d.PeekKind() {
	case '[':
		list := []any{}
		err := eachElement(d, func() error {
			err := v.UnmarshalJSONFrom(d)
			list = append(list, v.raw)
			return err
		})
		v.raw = list
		return err
	case '{':
		members := map[string]any{}
		err := eachMember(d, func(name []byte) error {
			key := string(name)
			err := v.UnmarshalJSONFrom(d)
			members[key] = v.raw
			return err
		})
		v.raw = members
		return err
	}
	text, err := d.ReadValue()
	switch text.Kind() {
	case '"':
		v.raw = string(unquoted(text))
	case 't', 'f':
		v.raw = text.Kind() == 't'
	case '0':
		if v.raw, err = strconv.ParseInt(string(text), 10, 64); err != nil {
			v.raw, err = strconv.ParseFloat(string(text), 64)
		}
	default:
		v.raw = nil
	}
	return err
}

// tags are attributes on their way into pdata.
type tags map[string]any

func (t tags) set(key string, value any) {
	if value != nil {
		t[key] = value
	}
}

// take removes a tag, and returns it as text.
func (t tags) take(key string) string {
	value, ok := t[key]
	if !ok {
		return ""
	}
	delete(t, key)
	if text, ok := value.(string); ok {
		return text
	}
	return fmt.Sprint(value)
}

func (t tags) takeCount(key string) uint32 {
	text := t.take(key)
	if text == "" {
		return 0
	}
	n, _ := strconv.ParseUint(text, 10, 32)
	return uint32(n)
}

// moveTo fills a map in linear time, which Put would not.
func (t tags) moveTo(attributes pcommon.Map) {
	_ = attributes.FromRaw(t) // anyValue gives only types that it takes
}

var spanKinds = map[string]ptrace.SpanKind{
	"internal": ptrace.SpanKindInternal, "server": ptrace.SpanKindServer, "client": ptrace.SpanKindClient,
	"producer": ptrace.SpanKindProducer, "consumer": ptrace.SpanKindConsumer,
}

// describe gives a span its attributes, and the fields that travel as tags.
func (t tags) describe(span ptrace.Span, kind string) {
	span.SetKind(max(ptrace.SpanKindInternal, spanKinds[strings.ToLower(kind)]))
	_, tagged := t[errorTag] // Zipkin's has the message, which may be empty
	failed := tagged && !strings.EqualFold(t.take(errorTag), "false")
	if code := t.take(statusTag); failed || strings.EqualFold(code, "error") {
		span.Status().SetCode(ptrace.StatusCodeError)
	}
	span.TraceState().FromRaw(t.take(traceStateTag))
	span.SetDroppedAttributesCount(t.takeCount(droppedAttributesTag))
	span.SetDroppedEventsCount(t.takeCount(droppedEventsTag))
	t.moveTo(span.Attributes())
}

func (t tags) addEvent(span ptrace.Span, name string, at pcommon.Timestamp) ptrace.SpanEvent {
	event := span.Events().AppendEmpty()
	event.SetName(name)
	event.SetTimestamp(at)
	event.SetDroppedAttributesCount(t.takeCount(droppedAttributesTag))
	t.moveTo(event.Attributes())
	return event
}

// addResource adds a resource with these attributes, and returns its spans.
func (t tags) addResource(batch ptrace.Traces) ptrace.SpanSlice {
	resource := batch.ResourceSpans().AppendEmpty()
	t.moveTo(resource.Resource().Attributes())
	return resource.ScopeSpans().AppendEmpty().Spans()
}

func addSpan(to ptrace.SpanSlice, of traceID, id, parent spanID, name string, start, end pcommon.Timestamp) ptrace.Span {
	span := to.AppendEmpty()
	span.SetTraceID(pcommon.TraceID(of))
	span.SetSpanID(pcommon.SpanID(id))
	span.SetParentSpanID(pcommon.SpanID(parent))
	span.SetName(name)
	span.SetStartTimestamp(start)
	span.SetEndTimestamp(end)
	return span
}

func addLink(span ptrace.Span, of traceID, id spanID) {
	link := span.Links().AppendEmpty()
	link.SetTraceID(pcommon.TraceID(of))
	link.SetSpanID(pcommon.SpanID(id))
}
