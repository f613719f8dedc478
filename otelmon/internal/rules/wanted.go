package rules

import (
	"slices"

	"go.opentelemetry.io/otel/attribute"
)

// Wanted is a set of attribute keys, for a source that must convert what rules read. It tells
// most keys by their length, so that their text need not be fetched from memory.
type Wanted struct {
	all, some bool
	byLength  [64][]attribute.Key
}

func (w *Wanted) add(keys ...attribute.Key) {
	for _, key := range keys {
		if same := &w.byLength[len(key)%len(w.byLength)]; !slices.Contains(*same, key) {
			*same, w.some = append(*same, key), true
		}
	}
}

// Any reports whether the set is not empty.
func (w *Wanted) Any() bool { return w.all || w.some }

// Find reports whether the set has a key, and returns its own copy.
func (w *Wanted) Find(key string) (attribute.Key, bool) {
	for _, own := range w.byLength[len(key)%len(w.byLength)] {
		if string(own) == key {
			return own, true
		}
	}
	return attribute.Key(key), w.all
}

// WantedKeys has the attributes that a set reads, by where they are.
type WantedKeys struct {
	// Inner is for a span that is no entry span. Entry is for one that is, unless it [MayHavePanicked].
	Inner, Entry Wanted
	// Other is for that, and for events, log records and resources.
	Other Wanted
}

// WantedKeys is a finer [Set.Wants].
func (s *Set) WantedKeys() *WantedKeys {
	w := new(WantedKeys)
	w.Inner.all, w.Entry.all, w.Other.all = s.wantsAll, s.wantsAll, s.wantsAll
	for key := range s.wanted {
		w.Other.add(attribute.Key(key))
	}
	for _, k := range s.keys {
		for _, key := range k.Attributes() {
			w.Inner.add(attribute.Key(key))
			w.Entry.add(attribute.Key(key))
		}
	}
	for i := range s.rules {
		if c := &s.rules[i]; c.Source == Attr || c.Source == Number {
			if w.Entry.add(attribute.Key(c.Attribute)); !c.EntryOnly {
				w.Inner.add(attribute.Key(c.Attribute))
			}
		}
	}
	if s.readsRoute {
		w.Entry.add(naming...)
	}
	if s.readsInbound {
		w.Entry.add(probing...)
	}
	w.Entry.add(HTTPRoute) // samplers choose by it
	w.Other.add(HTTPRoute)
	return w
}

// naming are the attributes behind a route.
var naming = slices.DeleteFunc(slices.Clone(interpreted), func(k attribute.Key) bool { return k == HTTPStatusCode || k == oldHTTPStatusCode })

// MayHavePanicked reports whether the status of a server span with this last event depends on its attributes.
func MayHavePanicked(lastEvent string) bool { return lastEvent == "exception" }
