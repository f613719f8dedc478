package input

import (
	"cmp"

	"go.opentelemetry.io/collector/pdata/ptrace"
)

// jaegerTrace is a trace as Jaeger's UI downloads it and /api/traces gives it.
type jaegerTrace struct {
	TraceID   traceID                  `json:"traceID"`
	Spans     []jaegerSpan             `json:"spans"`
	Processes map[string]jaegerProcess `json:"processes"`
}

type jaegerSpan struct {
	jaegerID
	ParentSpanID  spanID            `json:"parentSpanID"` // before there were references
	OperationName string            `json:"operationName"`
	References    []jaegerReference `json:"references"`
	StartTime     micros            `json:"startTime"`
	Duration      micros            `json:"duration"`
	Tags          jaegerTags        `json:"tags"`
	Logs          []struct {
		Timestamp micros     `json:"timestamp"`
		Fields    jaegerTags `json:"fields"`
	} `json:"logs"`
	ProcessID string         `json:"processID"`
	Process   *jaegerProcess `json:"process"`
}

type jaegerID struct {
	TraceID traceID `json:"traceID"`
	SpanID  spanID  `json:"spanID"`
}

type jaegerReference struct {
	jaegerID
	RefType string `json:"refType"`
}

type jaegerProcess struct {
	ServiceName string     `json:"serviceName"`
	Tags        jaegerTags `json:"tags"`
}

type jaegerTags []struct {
	Key   string   `json:"key"`
	Value anyValue `json:"value"`
}

func (list jaegerTags) tags() tags {
	t := make(tags, len(list))
	for _, tag := range list {
		t.set(tag.Key, tag.Value.raw)
	}
	return t
}

func (c *capture) jaegerTrace(text []byte) error {
	var from jaegerTrace
	if err := unmarshal(text, c.line, "Jaeger trace", &from); err != nil {
		return err
	}
	batch, byProcess := ptrace.NewTraces(), map[string]ptrace.SpanSlice{}
	for i := range from.Spans {
		s := &from.Spans[i]
		s.TraceID = cmp.Or(s.TraceID, from.TraceID)
		spans, ok := byProcess[s.ProcessID]
		if s.Process != nil {
			spans = s.Process.addTo(batch)
		} else if !ok {
			spans = from.Processes[s.ProcessID].addTo(batch)
			byProcess[s.ProcessID] = spans
		}
		s.addTo(spans)
	}
	return c.addSpans(batch)
}

func (p jaegerProcess) addTo(batch ptrace.Traces) ptrace.SpanSlice {
	t := p.Tags.tags()
	t[serviceName] = p.ServiceName
	return t.addResource(batch)
}

func (s *jaegerSpan) addTo(spans ptrace.SpanSlice) {
	parent := s.parent()
	span := addSpan(spans, s.TraceID, s.SpanID, parent, s.OperationName, s.StartTime.timestamp(), (s.StartTime + s.Duration).timestamp())
	t := s.Tags.tags()
	t.describe(span, t.take("span.kind"))
	for _, log := range s.Logs {
		fields := log.Fields.tags()
		fields.addEvent(span, fields.take("event"), log.Timestamp.timestamp())
	}
	for _, to := range s.References {
		if to.jaegerID != (jaegerID{s.TraceID, parent}) {
			addLink(span, to.TraceID, to.SpanID)
		}
	}
}

// parent is the first span of the trace of which s is a child, or else the first
// that it follows from. The other references are links.
func (s *jaegerSpan) parent() (follows spanID) {
	for _, to := range s.References {
		if to.TraceID == s.TraceID && to.RefType == "CHILD_OF" {
			return to.SpanID
		} else if to.TraceID == s.TraceID {
			follows = cmp.Or(follows, to.SpanID)
		}
	}
	return cmp.Or(s.ParentSpanID, follows)
}
