package live

import (
	"go.opentelemetry.io/otel/codes"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
)

// readTraits reads a span of a request that is chosen for the contrast. r.mu is held.
func (p *plan) readTraits(r *request, from sdktrace.ReadOnlySpan, entry bool) {
	span := rules.Span{Name: from.Name(), Failed: from.Status().Code == codes.Error, Attributes: from.Attributes(), Events: from.Events()}
	if entry {
		span.Resource = from.Resource()
	}
	p.rules.AddTraits(&r.forest, &span, !entry)
}

func (r *request) origin() engine.Origin {
	return engine.Origin{Trace: r.trace, NotSampled: !r.sampled}
}
