package live

import (
	"go.opentelemetry.io/otel/codes"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
)

// EndSpan reads a span's symbols into its request, and counts the request if
// this was the last of it.
func (e *Source) EndSpan(ended sdktrace.ReadOnlySpan) {
	if e.closed.Load() {
		return
	}
	own, p := ended.SpanContext(), e.plan.Load()
	var span rules.Span
	span.TraceID, span.SpanID = own.TraceID(), own.SpanID()
	var m member
	e.lookup(tree.IDOf(&span.TraceID, &span.SpanID), &m)
	span.ParentID, span.Kind, span.Entry, span.Baggage = m.parent, trace.SpanKind(m.kind), m.entry, m.baggage
	if state := own.TraceState(); state.Len() > 0 {
		rules.ProvenanceOf(&span).State = state.Get("ot")
	}
	if !own.IsSampled() {
		e.sawRecordOnly.Note()
	}

	r := m.lock()
	if r == nil {
		e.endStray(p, &span, ended)
		return
	}
	if r.sampled = r.sampled || own.IsSampled(); r.forest.Detailed {
		p.readTraits(r, ended, m.entry)
	}
	if r.timed {
		e.time(r, ended, &span)
	}
	if !m.entry && !p.needs.Descendants && !r.drawn {
		r.open--
		e.settle(r, 0)
		return
	}
	p.describe(&span, ended, r)
	e.read(p, r, &span)
}

// read applies the rules to a span of r, and unlocks r.
func (e *Source) read(p *plan, r *request, span *rules.Span) {
	var served *rules.Served
	if r.served() {
		served = &notEntry
	} else if span.Entry {
		r.amend(span)
	}
	switch {
	case r.served() && span.Entry:
		r.entryViews.span = *span
		r.open--
		e.settle(r, 0)
	case r.open == 1:
		r.claim()
		r.mu.Unlock()
		p.rules.AddServed(&r.forest, span, served)
		e.finish(r)
	case !p.needs.Calls:
		r.entrySpan.read = r.entrySpan.read || span.Entry
		before := r.forest.Size()
		p.rules.AddServed(&r.forest, span, served)
		r.open--
		e.settle(r, r.forest.Size()-before)
	default:
		r.entrySpan.read = r.entrySpan.read || span.Entry
		h := r.handle()
		r.mu.Unlock()
		f := e.getScratch()
		p.rules.AddServed(f, span, served)
		if !e.add(h, f, 1, false) {
			e.missAll(f)
		}
		e.putScratch(f)
	}
}

var notEntry rules.Served

// describe copies what rules read of a span of r, which is nil for a stray. It shares the
// span's slices.
func (p *plan) describe(to *rules.Span, from sdktrace.ReadOnlySpan, r *request) {
	needs, isServer := &p.needs, to.Kind == trace.SpanKindServer
	if needs.Name || to.Entry { // samplers choose by the name and the route
		to.Name = from.Name()
	}
	if needs.Attributes || to.Entry && isServer {
		to.Attributes = from.Attributes()
	}
	if needs.DroppedAttributes {
		to.DroppedAttributes = from.DroppedAttributes()
	}
	if needs.Events || needs.Panics && isServer {
		if to.Events = from.Events(); needs.Events {
			to.DroppedEvents = from.DroppedEvents()
		}
	}
	// A server span may link to any caller, which says nothing unless links are followed.
	if needs.Links || to.Entry && (!isServer || p.joins) {
		to.Links = from.Links()
	}
	if needs.Resource && to.Entry {
		to.Resource = from.Resource()
	}

	// Only the end and status of its client show that a server's clock is wrong.
	timesCall := p.timed && to.Kind == trace.SpanKindClient
	if needs.Failed || timesCall {
		to.Failed = from.Status().Code == codes.Error
	}
	whole := needs.End || r == nil || r.drawn
	if whole {
		to.End = from.EndTime()
	}
	// A span that is all of its request need not be put in order.
	if whole || p.joins || r.open > 1 || r.served() || r.forest.Len()+len(to.Events) > 0 {
		to.Start = from.StartTime()
	}
}

// endStray accounts for a span whose request was shed.
func (e *Source) endStray(p *plan, span *rules.Span, ended sdktrace.ReadOnlySpan) {
	f := e.getScratch()
	p.describe(span, ended, nil)
	p.rules.AddSpan(f, span)
	e.missAll(f)
	e.putScratch(f)
}
