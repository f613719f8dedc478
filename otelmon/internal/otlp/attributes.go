package otlp

import (
	"cmp"
	"slices"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/resource"

	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
	"github.com/otelmon/otelmon-go/otelmon/internal/sampling"
)

// origin is what is read of a resource, once for all its spans or records in a batch.
type origin struct {
	knownResource // empty if no rule reads it
	service       string
	// clock is a hash of what tells apart the processes that stamp telemetry.
	clock uint32
	isGo  bool
}

func (c *Converter) originOf(from pcommon.Resource) (o origin) {
	var host, instance string
	for key, v := range from.Attributes().All() {
		switch key {
		case "service.name":
			o.service = v.Str()
		case "host.name":
			host = v.Str()
		case "service.instance.id":
			instance = v.Str()
		case "telemetry.sdk.language":
			o.isGo = v.Str() == "go"
		}
	}
	if o.clock = sampling.Hash(o.service, cmp.Or(host, instance)); c.needs.Resource {
		c.attrs = c.attrs[:0]
		o.knownResource = c.know(o.clock, c.attributes(from.Attributes(), &c.wanted.Other))
	}
	return o
}

// knownResource is the last resource of a process, which sends the same in batch after batch.
type knownResource struct {
	attrs    []attribute.KeyValue
	resource *resource.Resource
}

func (c *Converter) know(clock uint32, attrs []attribute.KeyValue) knownResource {
	const remembered = 1024
	known, ok := c.resources[clock]
	if !ok || !slices.Equal(known.attrs, attrs) {
		if c.resources == nil || len(c.resources) == remembered {
			c.resources = map[uint32]knownResource{}
		}
		known = knownResource{slices.Clone(attrs), resource.NewSchemaless(attrs...)}
		c.resources[clock] = known
	}
	return known
}

// attributes converts those that are wanted, into the end of c.attrs.
func (c *Converter) attributes(from pcommon.Map, wanted *rules.Wanted) []attribute.KeyValue {
	if !wanted.Any() {
		return nil
	}
	first := len(c.attrs)
	for key, v := range from.All() {
		if key, ok := wanted.Find(key); ok {
			c.attrs = append(c.attrs, attribute.KeyValue{Key: key, Value: value(v)})
		}
	}
	return slices.Clip(c.attrs[first:])
}

func value(v pcommon.Value) attribute.Value {
	switch v.Type() {
	case pcommon.ValueTypeStr:
		return attribute.StringValue(v.Str())
	case pcommon.ValueTypeInt:
		return attribute.Int64Value(v.Int())
	case pcommon.ValueTypeDouble:
		return attribute.Float64Value(v.Double())
	case pcommon.ValueTypeBool:
		return attribute.BoolValue(v.Bool())
	case pcommon.ValueTypeBytes:
		return attribute.ByteSliceValue(v.Bytes().AsRaw())
	case pcommon.ValueTypeSlice:
		elements := make([]attribute.Value, 0, v.Slice().Len())
		for _, e := range v.Slice().All() {
			elements = append(elements, value(e))
		}
		return attribute.SliceValue(elements...)
	case pcommon.ValueTypeMap:
		members := make([]attribute.KeyValue, 0, v.Map().Len())
		for key, m := range v.Map().All() {
			members = append(members, attribute.KeyValue{Key: attribute.Key(key), Value: value(m)})
		}
		return attribute.MapValue(members...)
	default:
		return attribute.Value{}
	}
}
