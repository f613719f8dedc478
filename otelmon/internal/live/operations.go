package live

import (
	"encoding/binary"
	"math/rand/v2"
	"strings"
	"sync/atomic"

	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/operations"
	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
)

// WantsTrace says whether the learner has time for the names and times of a
// request or trace that is about to begin.
func (e *Source) WantsTrace() bool { return e.wantsTrace(rand.Float64()) }

func (e *Source) wantsTrace(lot float64) bool {
	return e.learner != nil && lot < e.learner.TraceShare()
}

// time notes a span that has ended. r.mu is held.
func (e *Source) time(r *request, ended sdktrace.ReadOnlySpan, span *rules.Span) {
	if len(r.timings) > operations.MaxSpans {
		return
	}
	r.timings = append(r.timings, operations.Span{
		Service: e.services.of(ended.Resource()), Name: ended.Name(),
		ID: binary.BigEndian.Uint64(span.SpanID[:]), Parent: binary.BigEndian.Uint64(span.ParentID[:]),
		Start: ended.StartTime().UnixNano(), End: ended.EndTime().UnixNano(),
		Client: span.Kind == trace.SpanKindClient || span.Kind == trace.SpanKindProducer,
		Failed: ended.Status().Code == codes.Error,
	})
}

// teach gives a finished request to the learner. One that was not sampled would
// seem to make no calls, unless no request has spans.
func (e *Source) teach(r *request) {
	if r.late != nil || r.unsampled && e.sawSpan() {
		return
	}
	if r.served() {
		r.timeEntry(e.services.latest())
	}
	t := operations.Trace{ID: r.trace, Spans: r.timings, Keys: r.forest.KeyBits()}
	if e.cfg.Now != nil {
		t.Began = int64(r.began)
	}
	e.learner.AddTrace(&t)
}

// timeEntry adds what a middleware knows of the entry, which may have no span,
// and is then of the given service.
func (r *request) timeEntry(service string) {
	views := r.entryViews
	id, entry := binary.BigEndian.Uint64(views.span.SpanID[:]), -1
	for i := range r.timings {
		if s := &r.timings[i]; s.ID == id {
			entry = i
		} else if s.Parent == tree.Entry.Span {
			s.Parent = id
		}
	}
	if entry < 0 {
		entry, r.timings = len(r.timings), append(r.timings, operations.Span{
			Service: service, Name: views.served.Name, ID: id, Start: views.span.Start.UnixNano(), End: views.span.End.UnixNano(),
		})
	}
	s := &r.timings[entry]
	if s.Failed = s.Failed || views.served.Failed; !strings.Contains(s.Name, r.route()) {
		s.Name = views.served.Name
	}
}

// serviceNames remembers those of the last few resources, as looking one up allocates.
type serviceNames struct {
	known [32]atomic.Pointer[serviceName]
	next  atomic.Uint32
}

type serviceName struct {
	resource *resource.Resource
	name     string
}

// latest returns the name that was looked up last, or "".
func (n *serviceNames) latest() string {
	if known := n.known[(n.next.Load()-1)%uint32(len(n.known))].Load(); known != nil {
		return known.name
	}
	return ""
}

func (n *serviceNames) of(r *resource.Resource) string {
	for i := range n.known {
		if known := n.known[i].Load(); known != nil && known.resource == r {
			return known.name
		}
	}
	value, _ := r.Set().Value(operations.ServiceKey)
	known := &serviceName{r, value.AsString()}
	n.known[(n.next.Add(1)-1)%uint32(len(n.known))].Store(known)
	return known.name
}
