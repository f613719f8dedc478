package otelmon

import (
	"reflect"
	"slices"
	"strconv"
	"sync"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
)

// namer keeps the series of observers on one MeterProvider apart: for equal
// attributes the SDK keeps one gauge value and sums counters. Whoever exports a
// monitor's name first has it as it is, and so too the series of no monitor. The
// others add the attribute observer, with a number from 2 on. A series never changes
// its attributes.
type namer struct {
	provider metric.MeterProvider
	// global says that provider was the global one, which may be a stand-in.
	global bool
	// number is zero until it is needed.
	number int
	// plain says of each name so far whether it goes without the number.
	plain map[string]bool
}

// namers are those of the running observers.
var namers struct {
	sync.Mutex
	list []*namer
}

func newNamer(provider metric.MeterProvider) *namer {
	n := &namer{provider: provider, global: sameProvider(provider, otel.GetMeterProvider()), plain: map[string]bool{}}
	namers.Lock()
	defer namers.Unlock()
	namers.list = append(namers.list, n)
	return n
}

// leave frees the names for a successor.
func (n *namer) leave() {
	namers.Lock()
	defer namers.Unlock()
	namers.list = slices.DeleteFunc(namers.list, func(other *namer) bool { return other == n })
}

// label returns the attributes under which to export a point.
func (n *namer) label(attrs []attribute.KeyValue) []attribute.KeyValue {
	var monitor string
	if at := slices.IndexFunc(attrs, func(kv attribute.KeyValue) bool { return kv.Key == "monitor" }); at >= 0 {
		monitor = attrs[at].Value.AsString()
	}
	namers.Lock()
	defer namers.Unlock()
	plain, known := n.plain[monitor]
	if !known {
		plain = !n.anyOther(func(other *namer) bool { return other.plain[monitor] })
		n.plain[monitor] = plain
	}
	if plain {
		return attrs
	}
	for number := 2; n.number == 0; number++ {
		if !n.anyOther(func(other *namer) bool { return other.number == number }) {
			n.number = number
		}
	}
	return append(slices.Clip(attrs), attribute.String("observer", strconv.Itoa(n.number)))
}

// anyOther reports whether f holds for another observer on this provider.
func (n *namer) anyOther(f func(*namer) bool) bool {
	return slices.ContainsFunc(namers.list, func(other *namer) bool {
		return other != n && f(other) && (sameProvider(n.provider, other.provider) || sameProvider(n.current(), other.current()))
	})
}

func (n *namer) current() metric.MeterProvider {
	if n.global {
		return otel.GetMeterProvider()
	}
	return n.provider
}

// sameProvider takes two that == would panic on for the same, if their type is.
func sameProvider(a, b metric.MeterProvider) bool {
	return reflect.TypeOf(a) == reflect.TypeOf(b) && (!reflect.ValueOf(a).Comparable() || !reflect.ValueOf(b).Comparable() || a == b)
}
