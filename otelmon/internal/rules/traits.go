package rules

import (
	"strconv"

	"go.opentelemetry.io/otel/attribute"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
)

// conventions are the attributes that are read without a rule, with their older names.
var conventions = []attribute.Key{
	serviceName, "service.version", "deployment.environment.name", "deployment.environment", "cloud.region", "cloud.availability_zone",
	"peer.service", "service.peer.name", "server.address", "net.peer.name", "db.system.name", "db.system",
	"error.type", "exception.type", HTTPStatusCode, "http.status_code", "rpc.response.status_code", "rpc.grpc.status_code", "db.response.status_code",
}

const (
	serviceName = attribute.Key("service.name")
	// maxTraitBytes is how much of a value is read.
	maxTraitBytes = 256
)

// traits says what is read of a request that is chosen for the contrast.
type traits struct {
	keys map[attribute.Key]bool
	// outlines rules out most other keys faster than a map can.
	outlines [64]uint64
	// names says that span names are, and listed that the user has named attributes.
	names, listed bool
}

// Contrast says which traits to read: the listed attributes, and unless rulesOnly, span names and
// a few conventions. Call it before any telemetry is read. Keys of sequences are never read.
func (s *Set) Contrast(listed []string, rulesOnly bool) {
	s.traits = traits{keys: map[attribute.Key]bool{}, names: !rulesOnly, listed: len(listed) > 0}
	for _, key := range conventions {
		s.traits.keys[key] = !rulesOnly
	}
	for _, key := range listed {
		s.traits.keys[attribute.Key(key)] = true
		s.wanted[key], s.details = true, true // so that a middleware gives it
	}
	for _, k := range s.keys {
		for _, name := range k.Names() {
			delete(s.traits.keys, attribute.Key(name))
		}
	}
	for key := range s.traits.keys {
		s.traits.outlines[len(key)%64] |= 1 << (key[len(key)-1] % 64)
	}
}

// WantsTrait reports whether [Set.AddTraits] reads an attribute.
func (s *Set) WantsTrait(key string) bool {
	return key != "" && s.traits.outlines[len(key)%64]>>(key[len(key)-1]%64)&1 != 0 && s.traits.keys[attribute.Key(key)]
}

// AddTraits reads the traits of a span into f. It needs the span's Name, Failed, Attributes and
// Events, and any Resource, whose attributes may also be among its own. inner says that it is below the top of f, so that its failure is
// not that of the whole.
func (s *Set) AddTraits(f *tree.Forest, span *Span, inner bool) {
	s.AddAttributeTraits(f, span.Attributes)
	for i := range span.Events {
		s.AddAttributeTraits(f, span.Events[i].Attributes)
	}
	for it := span.Resource.Iter(); span.Resource != nil && it.Next(); {
		s.addTrait(f, new(it.Attribute()))
	}
	if s.traits.names {
		putTrait(f, symbol.SpanName, span.Name)
	}
	if s.traits.names && inner && span.Failed {
		putTrait(f, symbol.FailedSpan, span.Name)
		putTrait(f, symbol.FailedService, span.Attribute(serviceName).AsString())
	}
}

// AddAttributeTraits reads the traits among attributes into f.
func (s *Set) AddAttributeTraits(f *tree.Forest, attrs []attribute.KeyValue) {
	for i := range attrs {
		s.addTrait(f, &attrs[i])
	}
}

func (s *Set) addTrait(f *tree.Forest, kv *attribute.KeyValue) {
	switch v := &kv.Value; {
	case !s.WantsTrait(string(kv.Key)) || v.Type() == attribute.EMPTY:
	case v.Type() == attribute.INT64 && v.AsInt64() >= 0 && v.AsInt64() < int64(len(smallNumbers)):
		putTrait(f, string(kv.Key), smallNumbers[v.AsInt64()])
	case v.Type() == attribute.STRING:
		putTrait(f, string(kv.Key), v.AsString())
	default:
		putTrait(f, string(kv.Key), v.String())
	}
}

func putTrait(f *tree.Forest, key, value string) {
	if value != "" {
		f.PutTrait(symbol.NewTrait(key, value[:min(len(value), maxTraitBytes)]))
	}
}

// smallNumbers spares status codes an allocation.
var smallNumbers = func() (texts [600]string) {
	for i := range texts {
		texts[i] = strconv.Itoa(i)
	}
	return texts
}()
