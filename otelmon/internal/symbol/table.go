package symbol

import (
	"hash/maphash"
	"math/bits"
	"slices"
	"sync/atomic"
)

var tableSeed = maphash.MakeSeed()

// table maps strings to values. Any number of goroutines may call get, without a
// lock, while one changes it.
type table[V any] struct {
	slots atomic.Pointer[[]atomic.Pointer[tableEntry[V]]]
	size  int
	// retired counts the entries that wait to be removed.
	retired int
}

type tableEntry[V any] struct {
	name  string
	value V
}

func (t *table[V]) get(name string) (value V, ok bool) {
	if e := t.entry(name); e != nil {
		return e.value, true
	}
	return value, false
}

// entry returns the entry of a name, or nil.
func (t *table[V]) entry(name string) *tableEntry[V] {
	p := t.slots.Load()
	if p == nil {
		return nil
	}
	slots := *p
	for i := maphash.String(tableSeed, name); ; i++ {
		if e := slots[i&uint64(len(slots)-1)].Load(); e == nil || e.name == name {
			return e
		}
	}
}

// all returns the values.
func (t *table[V]) all() (values []V) {
	for _, e := range t.entries() {
		values = append(values, e.value)
	}
	return values
}

func (t *table[V]) entries() (entries []*tableEntry[V]) {
	if p := t.slots.Load(); p != nil {
		for i := range *p {
			if e := (*p)[i].Load(); e != nil {
				entries = append(entries, e)
			}
		}
	}
	return entries
}

// put sets the value of a name.
func (t *table[V]) put(name string, value V) {
	if p := t.slots.Load(); p == nil || 4*(t.size+1) > len(*p) {
		t.rebuild(t.entries())
	}
	if (&tableEntry[V]{name, value}).place(*t.slots.Load()) {
		t.size++
	}
}

// retire notes that one more value is dead, and removes the dead once they are many.
func (t *table[V]) retire(dead func(V) bool) {
	if t.retired++; 2*t.retired > t.size {
		t.rebuild(slices.DeleteFunc(t.entries(), func(e *tableEntry[V]) bool { return dead(e.value) }))
		t.retired = 0
	}
}

func (t *table[V]) rebuild(entries []*tableEntry[V]) {
	slots := make([]atomic.Pointer[tableEntry[V]], max(16, 4<<bits.Len(uint(len(entries)))))
	for _, e := range entries {
		e.place(slots)
	}
	t.size = len(entries)
	t.slots.Store(&slots)
}

// place puts e in slots, and reports whether its name is new there.
func (e *tableEntry[V]) place(slots []atomic.Pointer[tableEntry[V]]) bool {
	for i := maphash.String(tableSeed, e.name); ; i++ {
		slot := &slots[i&uint64(len(slots)-1)]
		if old := slot.Load(); old == nil || old.name == e.name {
			slot.Store(e)
			return old == nil
		}
	}
}
