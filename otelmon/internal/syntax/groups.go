package syntax

import (
	"slices"
	"strconv"
	"strings"
)

// variableNames are those of a condition's variables in canonical text, in order.
const variableNames = "ghij"

// MaxVariables is the most variables in a condition.
const MaxVariables = len(variableNames)

// bind checks the variables of a condition against those of the other terms in its min,
// max or monitor, and gives them their canonical names.
func (p *parser) bind(condition []Symbol) {
	var own []Symbol
	for i, s := range condition {
		if s.Kind != Group {
			continue
		}
		switch {
		case strings.Contains(s.Key, "="):
			p.failAt(s.Pos, "the key of $%s cannot contain =", s.Value)
		case len(own) == MaxVariables:
			p.failAt(s.Pos, "the condition has more than %d variables", MaxVariables)
		case slices.ContainsFunc(own, func(other Symbol) bool { return other.Value == s.Value }):
			p.failAt(s.Pos, "a condition can have only one $%s: give each variable its own name, as in a=$g b=$h", s.Value)
		}
		condition[i].Value, own = variableNames[len(own):len(own)+1], append(own, s)
	}
	switch {
	case own == nil:
	case p.variables == nil:
		p.variables = own
	case !slices.EqualFunc(own, p.variables, func(a, b Symbol) bool { return a.Key == b.Key && a.Value == b.Value }):
		p.failAt(own[0].Pos, "expected %s: terms that meet in arithmetic have the same variables, and each min and max ranges over its own", join(p.variables, " "))
	}
}

func groupKey(condition []Symbol) string {
	var keys []string
	for _, s := range condition {
		if s.Kind == Group {
			keys = append(keys, s.Key)
		}
	}
	return strings.Join(keys, "=")
}

// GroupKey names what the term's variables range over, and is empty if it has none. It is
// the key of a single variable. [Keys] takes that of several apart.
func (t *Term) GroupKey() string { return groupKey(t.Condition) }

// Keys returns the key of each variable.
func Keys(groupKey string) []string { return strings.Split(groupKey, "=") }

// GroupName returns the name of the group with a value for each key. For one key that is
// the value, and for several their symbols, as in sex=f age=old.
func GroupName(keys, values []string) string {
	if len(keys) == 1 {
		return values[0]
	}
	symbols := make([]string, len(keys))
	for i, key := range keys {
		symbols[i] = quotePart(key) + "=" + quotePart(values[i])
	}
	return strings.Join(symbols, " ")
}

// GroupValues undoes [GroupName]. Any other name, such as that of a pool, is the value of
// every key.
func GroupValues(keys []string, name string) []string {
	values, rest := make([]string, len(keys)), " "+name
	for i, key := range keys {
		var ok bool
		if rest, ok = strings.CutPrefix(rest, " "+quotePart(key)+"="); !ok || len(keys) == 1 {
			return slices.Repeat([]string{name}, len(keys))
		}
		text, err := strconv.QuotedPrefix(rest)
		if values[i], _ = strconv.Unquote(text); err != nil {
			text = rest[:wordLength(rest)]
			values[i] = text
		}
		rest = rest[len(text):]
	}
	return values
}

// ForGroup returns the term with the values of a group in place of its variables.
func (t *Term) ForGroup(name string) *Term {
	filled, values := *t, GroupValues(Keys(t.GroupKey()), name)
	filled.Condition = slices.Clone(t.Condition)
	for i := range filled.Condition {
		if s := &filled.Condition[i]; s.Kind == Group {
			s.Kind, s.Value, values = Plain, values[0], values[1:]
		}
	}
	return &filled
}

// GroupOf returns the name of the group whose values another term has in the places of
// t's variables, or "" if the conditions differ in length.
func (t *Term) GroupOf(other *Term) string {
	if len(other.Condition) != len(t.Condition) {
		return ""
	}
	var values []string
	for i, s := range t.Condition {
		if s.Kind == Group {
			values = append(values, other.Condition[i].Value)
		}
	}
	return GroupName(Keys(t.GroupKey()), values)
}
