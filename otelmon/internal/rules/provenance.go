package rules

import (
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/sampling"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
)

// Provenance is what no rule reads of a span, but the premises of a verdict rest on.
type Provenance struct {
	// DropsAnyEvents says that dropped events may not be the oldest, as they are in Go's SDK.
	DropsAnyEvents bool
	// Overdue says that a deadline had passed, so that the client may have seen an error
	// which the span does not show.
	Overdue bool
	// State is OpenTelemetry's member of the trace state.
	State string
	// Service is a hash of the service's name, where spans of several come.
	Service uint32
	// Resource, if not nil, has the attributes of Span.Resource, in which they are slow to find.
	Resource []attribute.KeyValue

	// These are worked out once for an entry span, if some rule needs them.
	route   string
	inbound bool
}

// ProvenanceOf returns a span's provenance, for its source to fill in. It is no field, as
// users see the type Span.
func ProvenanceOf(span *Span) *Provenance { return &span.provenance }

// noteProvenance tells f how a span was sampled, and where it links to. Until some span states
// a threshold, levels would only part requests that are otherwise equal.
func (s *Set) noteProvenance(f *tree.Forest, span *Span, served *Served) {
	var mark sampling.Mark
	from := &span.provenance
	if from.State != "" || s.stated.Seen() {
		read, stated := sampling.Read(from.State, span.TraceID)
		if stated {
			s.stated.Note()
		}
		if s.stated.Seen() {
			mark = read
		}
	}
	if span.Entry {
		name, attrs := span.Name, span.Attributes
		if mark.Served, mark.Root = served != nil, !span.ParentID.IsValid(); mark.Served {
			name, attrs = served.Name, served.Attributes // which are the same without the span
		}
		route := ""
		if v := find(attrs, HTTPRoute); v != nil {
			route = v.AsString()
		}
		mark.Route = sampling.Hash(name, route) ^ from.Service<<1
		if span.Failed && !mark.Served {
			mark.Route ^= sampling.FailedRoute
		}
		for i := range span.Links {
			if to := span.Links[i].SpanContext.TraceID(); to.IsValid() && to != span.TraceID {
				f.Links, f.RootLinks = append(f.Links, tree.TraceKey(to)), f.RootLinks || mark.Root
				mark.Linked = span.Kind != trace.SpanKindServer // a public endpoint links to any caller
			}
		}
	}
	f.Sample.Merge(mark)
}

// foreign reports whether a span came from another process, where no middleware can stand in for it.
func (s *Span) foreign() bool { return s.provenance.Service != 0 }

// noteForeign records that c has read a symbol from span, if nothing else would have given it.
func (c *compiled) noteForeign(span *Span) {
	if span.foreign() {
		c.fromSpan.Note()
	}
}
