package input

import (
	"cmp"
	"encoding/binary"
	"hash/fnv"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
)

// zipkinSpan is a span of https://zipkin.io/zipkin-api/, version 2.
type zipkinSpan struct {
	TraceID       traceID `json:"traceId"`
	ID            spanID  `json:"id"`
	ParentID      spanID  `json:"parentId"`
	Name          string  `json:"name"`
	Kind          string  `json:"kind"`
	Timestamp     micros  `json:"timestamp"`
	Duration      micros  `json:"duration"`
	Shared        bool    `json:"shared"`
	LocalEndpoint struct {
		ServiceName string `json:"serviceName"`
	} `json:"localEndpoint"`
	Annotations []zipkinAnnotation `json:"annotations"`
	Tags        zipkinTags         `json:"tags"`
	Version1    *[]struct{}        `json:"binaryAnnotations"`

	line    int
	twin    *zipkinSpan // the next with the same id
	hasTwin bool
}

type zipkinAnnotation struct {
	Timestamp micros `json:"timestamp"`
	Value     string `json:"value"`
}

type zipkinTag struct {
	key   string
	value any
}

// zipkinTags keeps those that describe the span, and those that a rule reads.
type zipkinTags struct {
	set  *rules.Set
	list []zipkinTag
}

func (t *zipkinTags) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	if d.PeekKind() != '{' {
		return json.UnmarshalDecode(d, new(struct{})) // which takes only null
	}
	return eachMember(d, func(name []byte) error {
		key := string(name)
		if !slices.Contains(describingTags, key) && !t.set.Wants(key) && !t.set.WantsTrait(key) {
			return d.SkipValue()
		}
		var v anyValue
		err := v.UnmarshalJSONFrom(d)
		t.list = append(t.list, zipkinTag{key, v.raw})
		return err
	})
}

type zipkinID struct {
	trace traceID
	span  spanID
}

// zipkinSpans holds spans until the end of the file. A span
// may come in parts, and a server may share its client's id, so one
// span alone does not tell its place in the tree.
type zipkinSpans struct {
	list []*zipkinSpan
	byID map[zipkinID]*zipkinSpan
}

// maxTwins bounds the spans with one id that are compared with each other.
const maxTwins = 100

func (c *capture) zipkinSpan(text []byte) error {
	span := &zipkinSpan{line: cmp.Or(c.batch, c.line), Tags: zipkinTags{set: c.set}}
	err := unmarshal(text, c.line, "Zipkin span", span)
	switch {
	case span.ID == spanID{} && !hasMember(text, "id"):
		c.leaveOut(c.line, "a log line")
		return nil
	case err != nil:
		return err
	case span.Version1 != nil:
		return errorAt(c.line, "this is version 1 of Zipkin's JSON; export version 2, from /api/v2/traces")
	case !c.zipkin.add(span):
		return errorAt(c.line, "more than the limit of %d spans share the id %x", maxTwins, span.ID)
	}
	c.held += max(len(text), 256) / heldBytes
	return nil
}

func hasMember(object []byte, name string) bool {
	var members map[string]jsontext.Value
	return json.Unmarshal(object, &members, anyNames) == nil && members[name] != nil
}

func (z *zipkinSpans) add(span *zipkinSpan) bool {
	id := zipkinID{span.TraceID, span.ID}
	twins, first := 0, z.byID[id]
	for other := first; other != nil; other = other.twin {
		if twins++; other.merge(span) {
			return true
		}
	}
	if z.byID == nil {
		z.byID = map[zipkinID]*zipkinSpan{}
	}
	if span.twin, z.byID[id] = first, span; first != nil {
		span.hasTwin, first.hasTwin = true, true
	}
	z.list = append(z.list, span)
	return twins < maxTwins
}

// merge takes in a part or a repeat of s, and reports false for another span.
func (s *zipkinSpan) merge(part *zipkinSpan) bool {
	service := &s.LocalEndpoint.ServiceName
	if differ(s.Kind, part.Kind) || differ(*service, part.LocalEndpoint.ServiceName) || differ(s.Timestamp, part.Timestamp) ||
		s.Shared && part.Kind == "CLIENT" || part.Shared && s.Kind == "CLIENT" {
		return false
	}
	s.Kind, s.Name, *service = cmp.Or(s.Kind, part.Kind), cmp.Or(s.Name, part.Name), cmp.Or(*service, part.LocalEndpoint.ServiceName)
	s.Timestamp, s.Duration = cmp.Or(s.Timestamp, part.Timestamp), cmp.Or(s.Duration, part.Duration)
	s.ParentID, s.Shared = cmp.Or(s.ParentID, part.ParentID), s.Shared || part.Shared
	s.Annotations, s.Tags.list = append(s.Annotations, part.Annotations...), append(s.Tags.list, part.Tags.list...)
	return true
}

// differ reports whether both are given, and not the same.
func differ[T comparable](a, b T) bool {
	var none T
	return a != none && b != none && a != b
}

func (s *zipkinSpan) serves() bool { return s.Shared || s.Kind == "SERVER" }

// owner returns the span that keeps an id: the client, if there is one.
func (z *zipkinSpans) owner(id zipkinID) *zipkinSpan {
	owner := z.byID[id]
	for s := owner; s != nil; s = s.twin {
		if !s.serves() || owner.serves() {
			owner = s
		}
	}
	return owner
}

// idOf gives a span that shares another's id one of its own.
func (z *zipkinSpans) idOf(s *zipkinSpan) (id spanID) {
	if !s.hasTwin || z.owner(zipkinID{s.TraceID, s.ID}) == s {
		return s.ID
	}
	hash := fnv.New64a()
	hash.Write(append(binary.BigEndian.AppendUint64(s.ID[:], uint64(s.Timestamp)), s.Kind+s.LocalEndpoint.ServiceName...))
	return spanID(hash.Sum(nil))
}

// parentOf puts a server under the client whose id it shares. Of those two, a
// child belongs to the one in its own service, and else to the server.
func (z *zipkinSpans) parentOf(s *zipkinSpan) spanID {
	if s.hasTwin && s.serves() && !z.owner(zipkinID{s.TraceID, s.ID}).serves() {
		return s.ID
	}
	var best *zipkinSpan
	bestFit := -1
	for p := z.byID[zipkinID{s.TraceID, s.ParentID}]; p != nil; p = p.twin {
		fit := 0
		for _, fits := range []bool{p.LocalEndpoint == s.LocalEndpoint, p.serves(), p.Timestamp <= s.Timestamp} {
			if fit *= 2; fits {
				fit++
			}
		}
		if fit > bestFit || fit == bestFit && p.Timestamp > best.Timestamp {
			best, bestFit = p, fit
		}
	}
	if best == nil {
		return s.ParentID
	}
	return z.idOf(best)
}

// addZipkinSpans passes on the spans that are held, and lets go of them.
func (c *capture) addZipkinSpans() error {
	c.batch = 0
	batch, t := ptrace.NewTraces(), tags{}
	resource := batch.ResourceSpans().AppendEmpty()
	spans := resource.ScopeSpans().AppendEmpty().Spans()
	for _, s := range c.zipkin.list {
		slices.SortStableFunc(s.Annotations, func(a, b zipkinAnnotation) int { return cmp.Compare(a.Timestamp, b.Timestamp) })
		start := s.Timestamp
		if start == 0 && len(s.Annotations) > 0 { // the start was lost
			start = s.Annotations[0].Timestamp
		}
		resource.Resource().Attributes().PutStr(serviceName, s.LocalEndpoint.ServiceName)
		spans.RemoveIf(func(ptrace.Span) bool { return true })
		span := addSpan(spans, s.TraceID, c.zipkin.idOf(s), c.zipkin.parentOf(s), s.Name, start.timestamp(), (start + s.Duration).timestamp())
		clear(t)
		for _, tag := range s.Tags.list {
			t.set(tag.key, tag.value)
		}
		t.describe(span, s.Kind)
		seen := map[zipkinAnnotation]bool{} // they are a set, so that a repeated span counts once
		for _, a := range s.Annotations {
			if !seen[a] {
				seen[a] = true
				name, attributes := a.event()
				attributes.addEvent(span, name, a.Timestamp.timestamp())
			}
		}
		c.line = s.line
		if err := c.addSpans(batch); err != nil {
			return err
		}
	}
	c.zipkin = zipkinSpans{}
	return nil
}

// event undoes the ways in which OpenTelemetry's exporters spell an event with
// attributes: name: {...}, "name":{...} and name|{...}|dropped.
func (a zipkinAnnotation) event() (string, tags) {
	open, end := strings.IndexByte(a.Value, '{'), strings.LastIndexByte(a.Value, '}')+1
	if open < 0 || end < open {
		return a.Value, nil
	}
	before := strings.TrimSuffix(a.Value[:open], " ")
	dropped, counted := strings.CutPrefix(a.Value[end:], "|")
	name, ok := strings.CutSuffix(before, ":")
	if counted {
		name, ok = strings.CutSuffix(before, "|")
	}
	var v anyValue
	if !ok || !counted && dropped != "" || json.Unmarshal([]byte(a.Value[open:end]), &v, anyNames) != nil {
		return a.Value, nil
	}
	attributes, _ := v.raw.(map[string]any)
	if counted {
		attributes[droppedAttributesTag] = dropped
	}
	return strings.Trim(name, `"`), attributes
}
