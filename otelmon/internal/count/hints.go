package count

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/otelmon/otelmon-go/otelmon/internal/outcome"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
	"github.com/otelmon/otelmon-go/otelmon/internal/words"
)

// respelt returns the expression with the nearest symbol that has been seen in place of one that
// has not, if that looks like a slip, or else without words that were meant as English.
func (m *Monitor) respelt(want, have string, near *search) string {
	p := m.program
	unseen := func(word string) bool {
		return slices.ContainsFunc(m.named, func(id symbol.ID) bool { return p.alphabet.Text(id) == word && !p.alphabet.Seen(id) })
	}
	if m.tree.WithoutEnglish(func(word string) bool { return word == want }) != "" {
		return m.tree.WithoutEnglish(unseen)
	}
	if !near.slipFor(want, have) && !isValueOf(have, want) && !addsMethod(want, have) {
		return ""
	}
	return m.tree.Replacing(func(s syntax.Symbol) string {
		if s.Kind == syntax.Plain && s.Text() == want {
			return syntax.QuoteSymbol(have)
		}
		return ""
	})
}

// rekeyed returns the expression without a symbol that no rule produces, if it is clear what
// was meant.
func (p *Program) rekeyed(m *syntax.Monitor, wrong syntax.Symbol) string {
	if wrong.Key == "" && m.WithoutEnglish(func(word string) bool { return word == wrong.Value }) != "" {
		return m.WithoutEnglish(func(string) bool { return true })
	}
	return m.Replacing(func(s syntax.Symbol) string {
		meant := slices.DeleteFunc(slices.Clone(p.config.Keys), func(key string) bool { return !meansKey(s, key) })
		if key, ok := p.config.Renamed[s.Key]; ok {
			meant = []string{key}
		}
		if p.produces(s) || len(meant) != 1 {
			return ""
		}
		s.Key = meant[0]
		return s.String()
	})
}

// meansKey reports whether a symbol is likely to be a slip for one with a key.
func meansKey(s syntax.Symbol, key string) bool {
	if s.Key == "" {
		return key == "route" && strings.HasPrefix(s.Value, "/") || key == "status" && (s.Value == "ok" || s.Value == "error")
	}
	most := min(2, len(key)/3)
	return strings.HasSuffix(s.Key, "."+key) || strings.HasSuffix(key, "."+s.Key) || editDistance(s.Key, key, most+1) <= most
}

// RefuseValue returns an error at a symbol whose key has only some other values, with the
// correction if it looks like a slip for one of them.
func (m *Monitor) RefuseValue(text, message string, values []string) error {
	key, e := keyOf(text), &syntax.Error{Source: m.tree.Source, Pos: -1, Message: message}
	meant := slices.DeleteFunc(slices.Clone(values), func(v string) bool { return !looksLike(text, key+"="+v) })
	for _, t := range m.Terms() {
		for _, s := range t.Symbols() {
			if e.Pos < 0 && s.Kind == syntax.Plain && s.Text() == text {
				e.Pos = s.Pos
			}
		}
	}
	e.Pos, e.Fix = max(e.Pos, 0), m.tree.Replacing(func(s syntax.Symbol) string {
		if s.Kind != syntax.Plain || s.Text() != text || len(meant) != 1 {
			return ""
		}
		return syntax.QuoteSymbol(key + "=" + meant[0])
	})
	return m.Refusal(e)
}

// skipping returns the expression with a term's outcome allowed to come later, if that makes a
// success of its sample.
func (t *term) skipping(sample []symbol.ID) string {
	p, skip := t.monitor.program, ".*"
	if p.config.Stream && t.within == 0 {
		skip = ".{0,10}" // as .* could never fail
	}
	var opens []int // where the condition ends
	for i := range len(sample) + 1 {
		if t.endsWithCondition(sample[:i]) {
			opens = append(opens, i)
		}
	}
	if t.amount != nil || opens == nil {
		return ""
	}
	// A visitor who repeats the condition is to count once.
	fix := t.tree.Skipping(skip, len(opens) > 1 && p.config.Sequences == "key")
	fixed, err := syntax.Parse(fix)
	if err != nil {
		return ""
	}
	a, err := outcome.Compile(fixed.Terms()[slices.Index(t.monitor.tree.Terms(), t.tree)].Outcome)
	if err != nil || t.within == 0 && !a.CanFail(p.config.Stream) {
		return ""
	}
	state := int32(0)
	for _, id := range sample[opens[0]:] {
		column := outcome.Other
		if i := slices.Index(a.Symbols, p.alphabet.Text(id)); i >= 0 {
			column = outcome.Named + i
		}
		if state = a.Next[state][column]; state < 0 {
			break
		}
	}
	if state == outcome.Accept || state >= 0 && a.Next[state][outcome.End] == outcome.Accept {
		return fix
	}
	return ""
}

func (t *term) endsWithCondition(trail []symbol.ID) bool {
	condition := t.condition
	if t.fromStart {
		if condition = condition[1:]; len(trail) != len(condition) {
			return false
		}
	}
	if len(trail) < len(condition) {
		return false
	}
	for i, id := range trail[len(trail)-len(condition):] {
		s := t.tree.Condition[len(t.condition)-len(condition)+i]
		if id != condition[i] && (s.Kind != syntax.Group || !strings.HasPrefix(t.monitor.program.alphabet.Text(id), s.Key+"=")) {
			return false
		}
	}
	return true
}

// percentSlip describes a share that is compared with a percentage, or returns "".
func (m *Monitor) percentSlip() string {
	unit := m.description().Unit
	if unit != words.Percent && unit != words.Points || m.whole.Upper != 1 || m.threshold <= 1 || m.threshold > 100 {
		return ""
	}
	return fmt.Sprintf("a share is at most 1, so comparing it with %v says nothing", m.threshold)
}

// A goal without a unit is taken for milliseconds if it is at least leastMillis, and
// millisFactor times what has been found.
const (
	leastMillis  = 100
	millisFactor = 100
)

// millisWarning reports a goal in seconds that looks like milliseconds, for every group.
func (v *View) millisWarning() string {
	m := v.monitor
	if m.tree.HasDuration || m.threshold < leastMillis || m.description().Unit != words.Seconds {
		return ""
	}
	found := false
	for _, in := range v.allInstances() {
		value := v.amountsResult(in, v.all, v.counts(in, v.all)).Value
		if value*millisFactor > m.threshold {
			return ""
		}
		found = found || !math.IsNaN(value)
	}
	if !found {
		return ""
	}
	return syntax.WithFix(fmt.Sprintf("%v is in seconds, and over %d times what is found: write %[1]vs if that is meant", m.threshold, millisFactor),
		m.tree.WithThreshold(fmt.Sprintf("%vms", m.threshold)))
}
