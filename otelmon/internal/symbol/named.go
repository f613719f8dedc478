package symbol

import "slices"

// Name gives a symbol that an expression names a place, whatever the limits, until
// [Alphabet.KeepNamed] leaves it out.
func (a *Alphabet) Name(text string) ID {
	a.mu.Lock()
	defer a.mu.Unlock()
	e := a.add(ValidText(text))
	if !e.named {
		e.named, a.named = true, append(a.named, e)
		a.longest.Store(max(a.longest.Load(), int64(len(e.text))))
		a.words.learn(e)
		for _, k := range a.keys.all() {
			k.learn(e)
		}
	}
	return e.id
}

// KeepNamed says which symbols expressions still name. The others become ordinary: they
// count towards the limits, and can lose their places.
func (a *Alphabet) KeepNamed(ids []ID) {
	kept := map[ID]bool{}
	for _, id := range ids {
		kept[id] = true
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.named = slices.DeleteFunc(a.named, func(e *entry) bool {
		e.named = kept[e.id] || !a.unname(e)
		return !e.named
	})
}

// unname reports whether a symbol could be made ordinary, which takes a place if it is in use.
func (a *Alphabet) unname(e *entry) bool {
	k := a.keyOf(e.text)
	switch {
	case e.key != nil || e.text == k.prefix+Overflow:
	case e.holds == 0 && (e.usage.CompareAndSwap(unseen, gone) || k.crowded() && e.usage.CompareAndSwap(idle, gone)):
		a.evict(e, k)
	case !k.crowded() || k.makeRoom():
		e.key = k
		k.count(1)
	default:
		return false
	}
	return true
}
