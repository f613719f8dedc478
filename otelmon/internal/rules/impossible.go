package rules

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

// anything is .*
var anything = &syntax.Pattern{Kind: syntax.Repeat, Parts: []*syntax.Pattern{{Kind: syntax.NoneOf}}, Max: syntax.Unbounded}

// refuse says why a term is not possible, and what would ask the question that was meant.
func (o *order) refuse(t *syntax.Term) error {
	if message, fix := o.keyLeftOut(t); fix != "" {
		return t.Refuse(message, fix)
	}
	if o.opens(t).Sign() == 0 {
		return t.Refuse(fmt.Sprintf("%s can have no trial: the symbols of a condition must come in a row, and these never do; %s", t, o.describe()), "")
	}
	never := t.String() + " can never succeed: "
	if earlier := o.earlier(t); earlier != nil {
		if message, fix := o.backward(t, earlier); message != "" {
			return t.Refuse(never+message, fix)
		}
	}
	if o.comesLater(t) {
		return t.Refuse(never+"other symbols come before its outcome, and only .* lets them pass", t.Skipping(".*", false))
	}
	return t.Refuse(never+"an outcome must come after its condition, and this one never does; "+o.describe(), "")
}

func (o *order) comesLater(t *syntax.Term) bool {
	return o.after(t.Outcome, o.after(anything, o.opens(t))).Sign() != 0
}

// keyLeftOut corrects a term with a bare word that is one of the few values of a key, such as error.
func (o *order) keyLeftOut(t *syntax.Term) (message, fix string) {
	for _, s := range t.Symbols() {
		key := o.keyWith(s.Value)
		if s.Kind != syntax.Plain || s.Key != "" || key == "" {
			continue
		}
		fixed, err := syntax.Parse(t.Keyed(o.keyWith))
		if err != nil {
			return "", ""
		}
		written, _ := syntax.Parse(t.Source) // which t is from
		mended := fixed.Terms()[slices.IndexFunc(written.Terms(), func(other *syntax.Term) bool { return other.Pos == t.Pos })]
		if fix = fixed.Source; !o.possible(mended) {
			fix = fixOf(o.refuse(mended))
		}
		return fmt.Sprintf("%s can never succeed: by itself, %s is the name of an event or a span, and a value needs its key, as in %s",
			t, s, syntax.QuoteSymbol(key+"="+s.Value)), fix
	}
	return "", ""
}

func fixOf(err error) string {
	if e, ok := errors.AsType[*syntax.Error](err); ok {
		return e.Fix
	}
	return ""
}

// keyWith returns the key that has a word among its few values, that of a status first, or "".
func (o *order) keyWith(word string) (key string) {
	for i := range o.rules {
		r := &o.rules[i]
		values, _ := r.values()
		if keys, _ := r.keys(); len(keys) != 1 || keys[0] == "" || !slices.Contains(values, word) {
			continue
		} else if r.Source == Status {
			return keys[0]
		} else if key == "" {
			key = keys[0]
		}
	}
	return key
}

// earlier returns the symbols that a term waits for, if in one request they can come only before
// its condition.
func (o *order) earlier(t *syntax.Term) *syntax.Pattern {
	wanted, one := t.Outcome, newOrder(o.rules, true)
	if wanted.Kind == syntax.Concat && len(wanted.Parts) == 2 && wanted.Parts[0].String() == anything.String() {
		wanted = wanted.Parts[1]
	}
	if wanted.Kind != syntax.OneOf || t.Within > 0 || t.Condition[0].Kind == syntax.Start || one.comesLater(t) ||
		one.inRow(t.Condition, one.after(anything, one.after(wanted, one.anywhere()))).Sign() == 0 {
		return nil
	}
	return wanted
}

// backward explains a term whose outcome comes before its condition.
func (o *order) backward(t *syntax.Term, earlier *syntax.Pattern) (message, fix string) {
	message = fmt.Sprintf("an outcome must come after its condition, but in a request %s comes before %s", earlier, t.ConditionText())
	s := earlier.Symbols[0]
	rule := "give the rule for " + syntax.Quote(cmp.Or(s.Key, s.Value)) + " AfterChildren (in YAML, after: true) and put it last"
	if len(earlier.Symbols) == 1 && slices.ContainsFunc(o.rules, func(r Rule) bool { return r.Source == Status && r.canGive(s) }) {
		rule = fmt.Sprintf(`add the rule Status().OnEntry().AfterChildren().As("ended") (in YAML, {read: status, entry_only: true, after: true, as: ended}) and ask P(.* %s | first %s)`,
			syntax.QuoteSymbol("ended="+s.Value), strings.TrimPrefix(t.ConditionText(), "first "))
	}
	if fix = t.Backward(earlier); fix != "" && o.oneRequest {
		return message + ". Divide the share of requests with both by the share with the condition. Or, for a narrower interval, " + rule, fix
	}
	if message += ". To have it come after, " + rule; !o.oneRequest && o.comesLater(t) {
		message += ". With .* and no new rule, it would be about another request of the sequence"
	}
	return message, ""
}

// describe says in which order the rules give their keys.
func (o *order) describe() string {
	var own, after, entry []string
	for i := range o.rules {
		r := &o.rules[i]
		if r.Source == Number || !r.readsSpans() {
			continue
		}
		keys, _ := r.keys()
		name := cmp.Or(strings.Join(keys, " or "), map[Source]string{SpanName: "its name", Result: "its result"}[r.Source], "the word of a SpanFunc")
		if r.entryOnly() {
			entry = append(entry, name)
		}
		if r.After {
			after = append(after, name)
		} else {
			own = append(own, name)
		}
	}
	if after != nil {
		own = slices.Concat(own, []string{"the symbols of its children"}, after)
	}
	text := "a span gives " + cmp.Or(strings.Join(own, ", then "), "no symbol")
	if entry != nil {
		text += ", and only the span that begins a request gives " + strings.Join(entry, " or ")
	}
	return text
}
