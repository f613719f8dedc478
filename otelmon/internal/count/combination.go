package count

import (
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

// combination has a symbol for each variable of a condition, and then zeros.
type combination [syntax.MaxVariables]symbol.ID

// mark tells apart the combinations that one sequence has. That of a single symbol is its id.
func (c combination) mark() (mark symbol.ID) {
	for _, id := range slices.Backward(c[:]) {
		mark = mark*0x9e3779b1 + id
	}
	return mark
}

// single reports whether the grouping has one variable. Its groups are then seen wherever
// their symbol comes. A combination of several is seen where it meets a condition.
func (gs *grouping) single() bool { return len(gs.keys) == 1 }

// names reports whether an expression names a combination, which then always has a place.
func (gs *grouping) names(c combination) bool {
	if gs.single() {
		return gs.monitor.program.named[c[0]] != nil
	}
	return slices.ContainsFunc(gs.monitor.terms, func(t *term) bool {
		return !slices.ContainsFunc(c[:len(gs.keys)], func(id symbol.ID) bool { return !slices.Contains(t.condition, id) })
	})
}

// hold keeps a combination's symbols in the alphabet, and returns their values. It returns
// nil if one has no place there.
func (gs *grouping) hold(c combination) (values []string) {
	alphabet := gs.monitor.program.alphabet
	for i, key := range gs.keys {
		text, _ := alphabet.Lookup(c[i])
		if text == key+"="+symbol.Overflow || !alphabet.Hold(c[i]) {
			gs.release(c[:i])
			return nil
		}
		values = append(values, text[len(key)+1:])
	}
	return values
}

func (gs *grouping) release(ids []symbol.ID) {
	for _, id := range ids {
		gs.monitor.program.alphabet.Release(id)
	}
}

// isPool reports whether one of the values stands for many.
func (gs *grouping) isPool(values []string) bool {
	for i, key := range gs.keys {
		if slices.Contains(gs.monitor.program.config.Pools, key+"="+values[i]) {
			return true
		}
	}
	return false
}

// parse returns the combination of a group's name, if its symbols have places.
func (gs *grouping) parse(name string) (c combination, ok bool) {
	p := gs.monitor.program
	for i, value := range syntax.GroupValues(gs.keys, name) {
		if c[i] = p.alphabet.Key(gs.keys[i]).Intern(value); !p.isValue(c[i], gs.keys[i]) {
			return c, false
		}
	}
	return c, true
}

// isValue reports whether a symbol is a value of a key that a variable ranges over.
func (p *Program) isValue(id symbol.ID, key string) bool {
	if id == nothing || id == symbol.Start {
		return false
	}
	u := p.use(id)
	return u != nil && u.key == key
}

// ranges reports whether one of the term's variables can stand for a symbol.
func (t *term) ranges(id symbol.ID) bool {
	return t.grouping != nil && slices.ContainsFunc(t.grouping.keys, func(key string) bool { return t.monitor.program.isValue(id, key) })
}

// meets reports whether the symbols before the last of a term's condition came in a row,
// and returns the values of its variables.
func (s *Sequence) meets(t *term, last symbol.ID) (c combination, ok bool) {
	have, n := s.context[len(s.context)-len(t.condition)+1:], 0
	for i, want := range t.condition {
		id := last
		if i < len(have) {
			id = have[i]
		}
		if want == anyGroup && s.program.isValue(id, t.grouping.keys[n]) {
			c[n], n = id, n+1
		} else if id != want {
			return c, false
		}
	}
	return c, true
}
