package words

import (
	"slices"
	"strconv"
	"strings"

	"github.com/otelmon/otelmon-go/otelmon/internal/outcome"
	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

// term words a P, an E or a Q.
func (w *writer) term(t *syntax.Term, ranges bool) string {
	isLabel := func(s syntax.Symbol) bool { return slices.Contains(w.Labels, s.Key) }
	if labels := slices.DeleteFunc(slices.Clone(t.Condition), func(s syntax.Symbol) bool { return !isLabel(s) }); len(labels) > 0 {
		own := *t
		if own.Condition = slices.DeleteFunc(slices.Clone(t.Condition), isLabel); len(own.Condition) == 0 {
			own.Condition = []syntax.Symbol{{Kind: syntax.Start}}
		}
		return w.term(&own, ranges) + " on replicas with " + strings.Join(symbols(labels, ranges), " and ")
	}
	if t.Amount != nil {
		return w.statistic(t, ranges)
	}
	if w.aboutEntrySpan(t) {
		return "the share of " + requestsWith(t, ranges) + " that have " + w.choice(class(t.Outcome))
	}
	these, opens := w.sequencesWith(t, ranges)
	switch has := w.entryOutcome(t); {
	case has != "":
		return "the share of " + these + " that have " + has
	case fromStart(t) && len(t.Condition) == 1:
		return "the share of " + these + " that " + w.begins(t)
	case these != "" && w.goesOn(t) != "":
		return "the share of " + these + " that go on to " + w.goesOn(t)
	case these != "":
		return "the share of " + these + " in which " + opens + " " + w.followed(t)
	}
	return "the share of times that " + condition(t.Condition, ranges) + " " + w.followed(t) + w.repeats(t)
}

// aboutEntrySpan reports whether each trial opens and ends on one of a sequence's many entry spans.
func (w *writer) aboutEntrySpan(t *syntax.Term) bool {
	next, ok := w.placeAfter(t.Condition)
	if !ok || w.OneEntry || fromStart(t) || t.First || t.Within > 0 || next == len(w.Entry) || w.Entry[next] == "" {
		return false
	}
	if a := t.Amount; a != nil {
		return w.isRequestDuration(a) && a.Until != nil && a.Until.String() == "."
	}
	c := class(t.Outcome)
	return c != nil && c.Kind == syntax.OneOf && !slices.ContainsFunc(c.Symbols, func(s syntax.Symbol) bool { return w.entryIndex(s) != next })
}

func (w *writer) isRequestDuration(a *syntax.Amount) bool {
	return a.Kind == syntax.Sum && slices.Contains(w.Seconds, a.Of.Value) && slices.Contains(w.Entry, a.Of.Value)
}

func requestsWith(t *syntax.Term, ranges bool) string {
	return "requests with " + strings.Join(symbols(t.Condition, ranges), " and ")
}

func fromStart(t *syntax.Term) bool { return t.Condition[0].Kind == syntax.Start }

// sequencesWith names the sequences that have a trial, and where in them it opens, if each has
// one at most.
func (w *writer) sequencesWith(t *syntax.Term, ranges bool) (these, opens string) {
	these = w.Sequence + "s"
	switch _, onEntry := w.entryPlace(t); {
	case fromStart(t) && len(t.Condition) == 1:
		return these, "the start"
	case onEntry:
		return these + " with " + strings.Join(symbols(t.Condition, ranges), " and "), "that"
	case fromStart(t):
		return these + " beginning with " + condition(t.Condition, ranges), "that"
	case t.First, t.Amount != nil && t.Amount.Until == nil:
		return these + " with " + condition(t.Condition, ranges), "the first one"
	}
	return "", ""
}

// entryPlace is placeAfter for the one entry span of a sequence.
func (w *writer) entryPlace(t *syntax.Term) (next int, ok bool) {
	next, ok = w.placeAfter(t.Condition)
	return next, ok && (w.OneEntry || fromStart(t) && len(t.Condition) == 1)
}

// placeAfter returns the place in Entry that follows a condition, if it has only keys of Entry.
func (w *writer) placeAfter(condition []syntax.Symbol) (next int, ok bool) {
	for i, s := range condition {
		if s.Kind == syntax.Start {
			continue
		}
		at := w.entryIndex(s)
		if at < 0 || i > 0 && at != next {
			return 0, false
		}
		next = at + 1
	}
	return next, true
}

// countsAll reports whether the symbol that a term counts cannot come before the end of its
// condition, which has only keys of Entry.
func (w *writer) countsAll(t *syntax.Term) bool {
	next, _ := w.entryPlace(t)
	return !slices.Contains(w.Entry[:next], "") && !slices.Contains(w.Entry[:next], t.Amount.Of.Key)
}

func (w *writer) entryIndex(s syntax.Symbol) int {
	if s.Key == "" {
		return -1
	}
	return slices.Index(w.Entry, s.Key)
}

// entryOutcome words an outcome that only asks for the value of a key of Entry, or returns "".
func (w *writer) entryOutcome(t *syntax.Term) string {
	next, ok := w.entryPlace(t)
	steps := stepsOf(t.Outcome)
	if !ok || !w.OneEntry || t.Within > 0 || len(steps) != 1 || steps[0].times > 1 || steps[0].run > 1 || steps[0].target.Kind != syntax.OneOf {
		return ""
	}
	s := steps[0]
	at, named := w.entryIndex(s.target.Symbols[0]), s.target.Symbols
	if s.skips != nil {
		named = slices.Concat(named, s.skips.Symbols)
	}
	reaches := s.skips == nil && at == next || s.skipsAny() && at >= next
	if !reaches || slices.ContainsFunc(named, func(other syntax.Symbol) bool { return w.entryIndex(other) != at }) {
		return ""
	}
	return w.choice(s.target)
}

// symbols words those of a condition, but for START.
func symbols(condition []syntax.Symbol, ranges bool) (words []string) {
	variables := 0
	for _, s := range condition {
		switch {
		case s.Kind == syntax.Plain:
			words = append(words, s.String())
		case s.Kind == syntax.Group && ranges:
			words = append(words, "a given "+syntax.Quote(s.Key))
		case s.Kind == syntax.Group:
			words, variables = append(words, variable+strconv.Itoa(variables)), variables+1
		}
	}
	return words
}

// condition words symbols that come in a row.
func condition(condition []syntax.Symbol, ranges bool) string {
	words := symbols(condition, ranges)
	if len(words) == 1 {
		return words[0]
	}
	return "the run of " + strings.Join(words, " then ")
}

// repeats is the caveat for a condition that can come again while its trial is open, and then opens none.
func (w *writer) repeats(t *syntax.Term) string {
	a, err := outcome.Compile(t.Outcome)
	if err != nil {
		return ""
	}
	last := t.Condition[len(t.Condition)-1]
	var columns []int
	for i, text := range a.Symbols {
		if last.Kind == syntax.Group && strings.HasPrefix(text, last.Key+"=") || last.Kind == syntax.Plain && text == last.Text() {
			columns = append(columns, outcome.Named+i)
		}
	}
	if columns == nil || last.Kind == syntax.Group {
		columns = append(columns, outcome.Other)
	}
	for _, row := range a.Next {
		if slices.ContainsFunc(columns, func(c int) bool { return row[c] >= 0 }) {
			return " (not counting repeats in the meantime)"
		}
	}
	return ""
}

// statistic words an E or a Q.
func (w *writer) statistic(t *syntax.Term, ranges bool) string {
	a, amount := t.Amount, w.amount(t, ranges)
	switch {
	case a.Level == 0.5:
		return "the median " + amount
	case a.Level > 0:
		return "the " + ordinal(a.Level*100) + " percentile of the " + amount
	case a.Cap > 0:
		return "the mean " + amount + ", each capped at " + w.unit(t).exact(a.Cap)
	}
	return "the mean " + amount
}

func ordinal(x float64) string {
	text, suffix := strconv.FormatFloat(x, 'g', exactDigits, 64), "th"
	if n := int(x + 0.5); text == strconv.Itoa(n) && n/10 != 1 && n%10 >= 1 && n%10 <= 3 {
		suffix = []string{"st", "nd", "rd"}[n%10-1]
	}
	return text + suffix
}

// amount words what a trial gathers, without an article.
func (w *writer) amount(t *syntax.Term, ranges bool) string {
	a, total := t.Amount, "total of "+syntax.Quote(t.Amount.Of.Value)
	these, _ := w.sequencesWith(t, ranges)
	_, onEntry := w.entryPlace(t)
	whole := fromStart(t) && len(t.Condition) == 1
	each := " per " + w.Sequence + strings.TrimPrefix(these, w.Sequence+"s")
	switch {
	case w.aboutEntrySpan(t):
		return "duration of " + requestsWith(t, ranges)
	case w.OneEntry && onEntry && w.isRequestDuration(a):
		return "duration of " + these
	case a.Kind == syntax.Sum && onEntry && a.Until == nil:
		return total + each
	case a.Kind == syntax.Count && a.Until == nil && (whole || onEntry && w.countsAll(t)):
		return "number of " + a.Of.String() + " steps" + each
	}

	var from, caveat string
	switch {
	case whole:
		from = "the start of a " + w.Sequence
	case onEntry:
		from = "the start of a " + w.Sequence + strings.TrimPrefix(these, w.Sequence+"s")
		if a.Kind == syntax.Count || a.Until != nil {
			from = condition(t.Condition, ranges)
		}
	case fromStart(t):
		from = "when a " + w.Sequence + " has begun with " + condition(t.Condition, ranges)
	case these != "":
		from = "when a " + w.Sequence + " first has " + condition(t.Condition, ranges)
	default:
		from, caveat = condition(t.Condition, ranges), w.repeats(t)
	}
	switch a.Kind {
	case syntax.Sum:
		return total + " from " + from + " up to " + w.until(a) + caveat
	case syntax.Count:
		return "number of " + a.Of.String() + " steps after " + strings.TrimPrefix(from, "when ") + " up to " + w.until(a) + caveat
	}
	return "time from " + from + " to " + w.until(a) + caveat
}

// until words where a trial stops gathering.
func (w *writer) until(a *syntax.Amount) (to string) {
	if a.Until == nil {
		return "its end"
	}
	switch until := class(a.Until); {
	case until.Kind == syntax.OneOf:
		to = "the next " + w.list(until.Symbols)
	case len(until.Symbols) == 0:
		to = "the next step"
	default:
		to = "the next step other than " + w.list(until.Symbols)
	}
	if a.Kind != syntax.Time { // which is infinite if that never comes
		to += " or the end"
	}
	return to
}
