package otlp

import (
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/otel/attribute"

	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
)

// addTraits reads a span of a trace that is chosen for the contrast.
func (c *Converter) addTraits(from ptrace.Span, res pcommon.Resource) {
	if c.traits = c.traits[:max(0, c.ofResource)]; c.ofResource < 0 {
		c.gatherTraits(res.Attributes())
		c.ofResource = len(c.traits)
	}
	c.gatherTraits(from.Attributes())
	for _, e := range from.Events().All() {
		c.gatherTraits(e.Attributes())
	}
	span := rules.Span{Name: from.Name(), Failed: from.Status().Code() == ptrace.StatusCodeError, Attributes: c.traits}
	c.set.AddTraits(&c.read, &span, !from.ParentSpanID().IsEmpty())
}

func (c *Converter) gatherTraits(from pcommon.Map) {
	for key, v := range from.All() {
		if c.set.WantsTrait(key) {
			c.traits = append(c.traits, attribute.KeyValue{Key: attribute.Key(key), Value: value(v)})
		}
	}
}
