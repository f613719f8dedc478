package syntax

import (
	"fmt"
	"slices"
	"strings"
)

// The functions in this file correct an expression that parses, but was not meant. Each returns
// the whole source with as little changed as can be, or "" if that would not parse.

func checked(source string) string {
	if _, f := parse(source); f != nil || len(source) > MaxBytes {
		return ""
	}
	return strings.TrimSpace(source)
}

// Refuse returns an error at the term, with a correction unless that is empty.
func (t *Term) Refuse(message, fix string) error {
	return &Error{Source: t.Source, Pos: t.Pos, Message: message, Fix: fix}
}

// Skipping returns the source with a pattern such as .* before the outcome of a P, and with
// first if that is asked for.
func (t *Term) Skipping(skip string, first bool) string {
	source, at := t.Source, outcomePos(t.Source, t.Pos)
	if first && t.WithFirst() != "" {
		source = t.withFirst()
	}
	return checked(source[:at] + skip + " " + source[at:])
}

// Keyed returns the source with a key for each bare word that key has one for.
func (t *Term) Keyed(key func(word string) string) string {
	m, f := parse(t.Source)
	if f != nil {
		return ""
	}
	return m.Replacing(func(s Symbol) string {
		if s.Kind != Plain || s.Key != "" || key(s.Value) == "" {
			return ""
		}
		s.Key = key(s.Value)
		return s.String()
	})
}

// Backward returns the source with, in place of a P, the share of the sequences with its
// condition in which a pattern came before that.
func (t *Term) Backward(earlier *Pattern) string {
	var condition []string
	for _, s := range t.Condition {
		if s.Kind != Plain {
			return ""
		}
		condition = append(condition, s.String())
	}
	last := (&Monitor{Source: t.Source}).end(t.Condition[len(t.Condition)-1])
	before, after := t.Source[:t.Pos], t.Source[last+strings.IndexByte(t.Source[last:], ')')+1:]
	ratio := fmt.Sprintf("P(.* %s .* %s) / P(.* %[2]s)", earlier, strings.Join(condition, " "))
	if strings.HasSuffix(strings.TrimSpace(before), "/") {
		ratio = "(" + ratio + ")"
	}
	return checked(before + ratio + after)
}

// WithFirst returns the source with first before the term's condition.
func (t *Term) WithFirst() string {
	if t.First || t.Condition[0].Kind == Start {
		return ""
	}
	return checked(t.withFirst())
}

func (t *Term) withFirst() string {
	at := t.Condition[0].Pos
	return t.Source[:at] + "first " + t.Source[at:]
}

// WithThreshold returns the source with another right side.
func (m *Monitor) WithThreshold(text string) string { return checked(m.Source[:m.RightPos] + text) }

// Hundredth returns the source with its right side, a number, read as a percentage.
func (m *Monitor) Hundredth() string {
	number := strings.TrimSpace(m.Source[m.RightPos:])
	if lastDigits.FindString(number) != number {
		return ""
	}
	return m.WithThreshold(hundredth(number))
}

// end returns the offset after a symbol.
func (m *Monitor) end(s Symbol) int {
	p := &parser{source: m.Source, pos: s.Pos}
	p.symbol("")
	return s.Pos + len(strings.TrimSpace(m.Source[s.Pos:p.pos]))
}

// Replacing returns the source with what change gives in place of each symbol, unless that is "".
func (m *Monitor) Replacing(change func(Symbol) string) string {
	if !shown(m.Source) { // this may be asked for each symbol at each collection
		return ""
	}
	var all []Symbol
	for _, t := range m.Terms() {
		all = append(all, t.Symbols()...)
	}
	slices.SortFunc(all, func(a, b Symbol) int { return b.Pos - a.Pos })
	source := m.Source
	for _, s := range all {
		if s.Kind != Plain && s.Kind != Group {
			continue
		}
		if text := change(s); text != "" {
			source = source[:s.Pos] + text + source[m.end(s):]
		}
	}
	if source == m.Source {
		return ""
	}
	return checked(source)
}

// WithoutEnglish returns the source with the language's own form for each word that was meant
// as English, as in P(b given a), but was read as a symbol. It is "" if there is none. absent
// says which words cannot be symbols.
func (m *Monitor) WithoutEnglish(absent func(word string) bool) (source string) {
	if !shown(m.Source) {
		return ""
	}
	for range mostRepairs {
		next := ""
		for _, t := range m.Terms() {
			if next == "" && t.Amount == nil {
				next = m.englishIn(t, absent)
			}
		}
		if next == "" {
			break
		}
		if m, _ = parse(next); m == nil {
			return ""
		}
		source = next
	}
	return checked(source)
}

// englishIn mends the first such word of a term.
func (m *Monitor) englishIn(t *Term, absent func(string) bool) string {
	symbols, text := t.Symbols(), m.Source
	conditioned := len(t.Condition) > 1 || t.Condition[0].Kind != Start
	outcome := len(symbols) - len(t.Condition)
	if !conditioned {
		symbols = symbols[:outcome]
	}
	for i, s := range symbols[:max(len(symbols), 1)-1] {
		if s.Kind != Plain || s.Key != "" || text[s.Pos] == '"' || i == outcome-1 || !absent(s.Value) {
			continue
		}
		before, next, inOutcome, leads := text[:s.Pos], symbols[i+1], i < outcome, i == 0 || i == outcome
		after, target := strings.TrimLeft(text[m.end(s):], " "), text[next.Pos:m.end(next)]
		switch word := strings.ToLower(s.Value); {
		case (word == "given" || word == "if" || word == "when" || word == "where") && !conditioned && !leads:
			return before + "| " + after
		case word == "after" && !conditioned && !leads:
			at := outcomePos(text, t.Pos)
			return text[:at] + ".* " + strings.TrimPrefix(before[at:], ".* ") + "| " + after
		case word == "and" && !leads, word == "then" && !leads && !inOutcome:
			return before + after
		case word == "then" && !leads, word == "eventually" && inOutcome:
			return before + ".* " + after
		case word == "or" && !leads && inOutcome && strings.HasPrefix(after, target):
			last := symbols[i-1]
			if strings.HasSuffix(strings.TrimSpace(before), "]") {
				return strings.TrimSuffix(strings.TrimSpace(before), "]") + " " + target + "]" + after[len(target):]
			}
			return text[:last.Pos] + "[" + text[last.Pos:m.end(last)] + " " + target + "]" + after[len(target):]
		case word == "not" && inOutcome && strings.HasPrefix(after, target) && !strings.Contains(before[t.Pos:], "*"):
			return before + "[^" + target + "]" + after[len(target):]
		case word == "first" && i == outcome:
			return before + "first " + after
		}
	}
	return ""
}
