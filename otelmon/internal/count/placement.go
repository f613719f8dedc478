package count

import (
	"fmt"
	"slices"
	"strings"

	"github.com/otelmon/otelmon-go/otelmon/internal/outcome"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

// placement is whether the keys of a term's outcome stand where it looks for them. A rate of
// status=error that is zero because status never comes next says nothing of errors.
type placement struct {
	// Stood has the keys that have stood where the outcome takes them.
	Stood []string `json:"stood,omitempty"`
	// Elsewhere has those for lack of which a trial has failed, in a sequence that had one in
	// another place.
	Elsewhere []string `json:"elsewhere,omitempty"`
}

func (p *placement) merge(other placement) {
	p.Stood = slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.Stood, other.Stood))))
	if p.Elsewhere == nil {
		p.Elsewhere = other.Elsewhere
	}
}

func (p *placement) anyStood(keys []string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return slices.Contains(p.Stood, key) })
}

// placeCheck is the work towards a term's placement.
type placeCheck struct {
	placement
	// wanted has for each state the keys that take a trial onward, or nil once all have stood.
	// A state that a bare word takes onward has none.
	wanted [][]string
	// lacked has those for lack of which the latest trial failed.
	lacked []string
}

func (t *term) findWantedKeys() {
	a := t.outcome.automaton
	for _, row := range a.Next {
		var keys []string
		for i, text := range a.Symbols {
			if next := row[outcome.Named+i]; next != outcome.Reject && next != row[outcome.Other] {
				keys = append(keys, symbolKey(text))
			}
		}
		if slices.Contains(keys, "") || row[outcome.End] == outcome.Accept {
			keys = nil
		}
		t.place.wanted = append(t.place.wanted, slices.Compact(slices.Sorted(slices.Values(keys))))
	}
	t.place.finishIfPlaced(a)
}

// finishIfPlaced ends the check once no trial can fail for lack of a key that has never stood.
func (c *placeCheck) finishIfPlaced(a *outcome.Automaton) {
	for state, keys := range c.wanted {
		if len(keys) > 0 && a.Next[state][outcome.Other] == outcome.Reject && !c.anyStood(keys) {
			return
		}
	}
	c.wanted, c.lacked = nil, nil
}

// notePlace notes the symbol that is about to move a trial from a state.
func (t *term) notePlace(state int32, id symbol.ID) {
	c, a, key := &t.place, t.outcome.automaton, t.monitor.program.key(id)
	wanted := c.wanted[state]
	if i := slices.IndexFunc(wanted, t.conditionHas); id == symbol.End && i >= 0 {
		key = wanted[i] // nothing follows, as nothing follows event=cancel in a sound service
	}
	switch {
	case slices.Contains(wanted, key) && !slices.Contains(c.Stood, key):
		c.Stood, t.monitor.changed = append(slices.Clip(c.Stood), key), true
		c.finishIfPlaced(a)
	case len(wanted) > 0 && a.Next[state][outcome.Other] == outcome.Reject && !c.anyStood(wanted):
		c.lacked = wanted
	}
}

// conditionHas reports whether a symbol of the condition has a key.
func (t *term) conditionHas(key string) bool {
	return slices.ContainsFunc(t.tree.Condition, func(s syntax.Symbol) bool { return s.Key == key })
}

// reviewPlaces looks in the trail for the keys that trials have lacked.
func (s *Sequence) reviewPlaces() {
	p := s.program
	p.unplaced = slices.DeleteFunc(p.unplaced, func(t *term) bool {
		c := &t.place
		if t.succeeded {
			c.wanted = nil
		} else if !slices.Equal(c.Elsewhere, c.lacked) && c.lacked != nil && t.hasBeside(s.trail.symbols, c.lacked) {
			c.Elsewhere, t.monitor.changed = c.lacked, true
		}
		return c.wanted == nil
	})
}

// hasBeside reports whether a trail has the symbols of the condition, and beside them one of some keys.
func (t *term) hasBeside(trail []symbol.ID, keys []string) bool {
	p := t.monitor.program
	var used uint64
	take := func(matches func(symbol.ID) bool) bool {
		for i, id := range trail {
			if used&(1<<i) == 0 && matches(id) {
				used |= 1 << i
				return true
			}
		}
		return false
	}
	for _, want := range t.condition {
		if want != symbol.Start && !take(func(id symbol.ID) bool { return id == want || want == anyGroup && t.ranges(id) }) {
			return false
		}
	}
	return take(func(id symbol.ID) bool { return slices.Contains(keys, p.key(id)) })
}

// misplaced returns why some term's zero says nothing, or "".
func (v *View) misplaced() string {
	for i, t := range v.monitor.terms {
		if tv := &v.terms[i]; !tv.succeeded && tv.place.Elsewhere != nil && !tv.place.anyStood(tv.place.Elsewhere) {
			var keys []string
			for _, key := range tv.place.Elsewhere {
				keys = append(keys, syntax.Quote(key))
			}
			return fmt.Sprintf("%s occurs in the sequences of %s, but never where the term looks, so it cannot succeed: "+
				"put .* before the outcome if that comes later, or change the order of the rules", strings.Join(keys, " or "), t.text)
		}
	}
	return ""
}
