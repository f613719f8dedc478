package markov

import (
	"hash/maphash"
	"sync/atomic"
)

var tableSeed = maphash.MakeSeed()

// table maps strings to values and only grows. Any number of goroutines may
// call get, without a lock, while one calls put.
type table[V any] struct {
	slots atomic.Pointer[[]atomic.Pointer[tableEntry[V]]]
	size  int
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

// put adds a name that is not in the table yet.
func (t *table[V]) put(name string, value V) {
	var slots []atomic.Pointer[tableEntry[V]]
	if p := t.slots.Load(); p != nil {
		slots = *p
	}
	if t.size++; 4*t.size > len(slots) {
		grown := make([]atomic.Pointer[tableEntry[V]], max(16, 2*len(slots)))
		for i := range slots {
			if e := slots[i].Load(); e != nil {
				e.place(grown)
			}
		}
		t.slots.Store(&grown)
		slots = grown
	}
	(&tableEntry[V]{name, value}).place(slots)
}

func (e *tableEntry[V]) place(slots []atomic.Pointer[tableEntry[V]]) {
	for i := maphash.String(tableSeed, e.name); ; i++ {
		if slot := &slots[i&uint64(len(slots)-1)]; slot.Load() == nil {
			slot.Store(e)
			return
		}
	}
}
