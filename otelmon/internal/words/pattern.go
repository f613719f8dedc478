package words

import (
	"slices"
	"strconv"
	"strings"

	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

// step is a part of an outcome: a symbol of a class, after some that may be skipped.
type step struct {
	// skips is the class of those, or nil. There may be up to most of them.
	skips  *syntax.Pattern
	most   int
	target *syntax.Pattern
	// run is how often the target must come in a row, and times how often the whole step must
	// be taken. They count only above 1.
	run, times int
}

// skipsAny reports whether the step skips any number of symbols, except those that it names.
func (s step) skipsAny() bool {
	return s.skips != nil && s.skips.Kind == syntax.NoneOf && s.most == syntax.Unbounded
}

// mostSteps is how many steps a reader can follow in one sentence.
const mostSteps = 4

// stepsOf returns the steps of an outcome, or nil if it is not made of a few.
func stepsOf(p *syntax.Pattern) (steps []step) {
	parts := []*syntax.Pattern{p}
	if p.Kind == syntax.Concat {
		parts = p.Parts
	}
	var s step
	for i, part := range parts {
		// An outcome succeeds as soon as it matches, so further repeats of its last part change nothing.
		repeat, exact := part.Kind == syntax.Repeat, part.Min == part.Max || i == len(parts)-1
		switch {
		case class(part) != nil:
			s.target = class(part)
		case !repeat:
			return nil
		case part.Min == 0 && s.skips == nil && class(part.Parts[0]) != nil && !hasEnd(class(part.Parts[0])):
			s.skips, s.most = class(part.Parts[0]), part.Max
			continue
		case part.Min == 0 || !exact:
			return nil
		case class(part.Parts[0]) != nil && (s.skips == nil || s.skipsAny() || part.Min == 1):
			s.target, s.run = class(part.Parts[0]), part.Min
		default:
			inner := stepsOf(part.Parts[0])
			if s.skips != nil || len(inner) != 1 || !inner[0].skipsAny() || inner[0].run+inner[0].times > 0 {
				return nil
			}
			s = inner[0]
			s.times = part.Min
		}
		steps, s = append(steps, s), step{}
	}
	if len(steps) > mostSteps || s.skips != nil || slices.ContainsFunc(steps[:len(steps)-1], func(s step) bool { return hasEnd(s.target) }) {
		return nil
	}
	return steps
}

// class returns a pattern that takes one symbol as a OneOf or NoneOf, and any other as nil.
func class(p *syntax.Pattern) *syntax.Pattern {
	switch p.Kind {
	case syntax.OneOf:
		return p
	case syntax.NoneOf:
		return &syntax.Pattern{Kind: syntax.NoneOf, Symbols: slices.DeleteFunc(slices.Clone(p.Symbols), isEnd)}
	case syntax.Alternate:
		all := &syntax.Pattern{Kind: syntax.OneOf}
		for _, part := range p.Parts {
			if part.Kind != syntax.OneOf {
				return nil
			}
			all.Symbols = append(all.Symbols, part.Symbols...)
		}
		return all
	}
	return nil
}

func isEnd(s syntax.Symbol) bool { return s.Kind == syntax.End }

func hasEnd(class *syntax.Pattern) bool { return slices.ContainsFunc(class.Symbols, isEnd) }

func onlyEnd(class *syntax.Pattern) bool { return len(class.Symbols) == 1 && hasEnd(class) }

// list words alternatives.
func (w *writer) list(symbols []syntax.Symbol) string {
	var words []string
	for _, s := range symbols {
		if isEnd(s) {
			words = append(words, "the end of the "+w.Sequence)
		} else {
			words = append(words, s.String())
		}
	}
	return strings.Join(words, " or ")
}

// choice words a class.
func (w *writer) choice(class *syntax.Pattern) string {
	switch {
	case class.Kind == syntax.OneOf:
		return w.list(class.Symbols)
	case len(class.Symbols) == 0:
		return "any step"
	}
	return "a step other than " + w.list(class.Symbols)
}

// target words what a step takes.
func (w *writer) target(s step) string {
	switch {
	case s.run > 1:
		return w.choice(s.target) + " " + strconv.Itoa(s.run) + " times in a row"
	case s.times > 1:
		return w.choice(s.target) + " at least " + strconv.Itoa(s.times) + " times"
	}
	return w.choice(s.target)
}

// goesOn words an outcome that only asks for a symbol at any later time, or returns "".
func (w *writer) goesOn(t *syntax.Term) string {
	steps := stepsOf(t.Outcome)
	if len(steps) != 1 || t.Within > 0 || !steps[0].skipsAny() || len(steps[0].skips.Symbols) > 0 || hasEnd(steps[0].target) {
		return ""
	}
	return w.target(steps[0])
}

// follows words a step as what something "is followed" by.
func (w *writer) follows(s step) string {
	by := "by " + w.target(s)
	if s.skips == nil {
		return "directly " + by
	}
	if s.most != syntax.Unbounded {
		by += " within " + strconv.Itoa(s.most+1) + " steps"
	}
	switch {
	case s.skips.Kind == syntax.OneOf:
		return by + " with nothing but " + w.list(s.skips.Symbols) + " in between"
	case len(s.skips.Symbols) > 0:
		return by + " with no " + w.list(s.skips.Symbols) + " in between"
	case s.most == syntax.Unbounded:
		return "sooner or later " + by
	}
	return by
}

// then words further steps.
func (w *writer) then(steps []step) (phrase string) {
	for _, s := range steps {
		phrase += ", and that " + w.follows(s)
	}
	return phrase
}

func within(t *syntax.Term, steps int) string {
	if t.Within == 0 {
		return ""
	}
	limit := " in less than " + Seconds.exact(syntax.Seconds(t.Within))
	if steps > 1 {
		return ", all" + limit
	}
	return limit
}

// never returns the symbols that an outcome rules out up to the end, if that is all it does.
func (w *writer) never(t *syntax.Term, steps []step) string {
	if len(steps) == 1 && t.Within == 0 && steps[0].skipsAny() && onlyEnd(steps[0].target) {
		return w.list(steps[0].skips.Symbols)
	}
	return ""
}

// followed words an outcome as what is said of its condition.
func (w *writer) followed(t *syntax.Term) string {
	steps := stepsOf(t.Outcome)
	switch never := w.never(t, steps); {
	case steps == nil:
		return "is followed directly by the pattern " + t.Outcome.String() + within(t, 2)
	case never != "":
		return "is never followed by " + never
	case t.Within == 0 && steps[0].skips == nil && onlyEnd(steps[0].target):
		return "is the last step"
	}
	first := w.follows(steps[0])
	if t.Within > 0 {
		first = strings.TrimPrefix(first, "sooner or later ")
	}
	return "is followed " + first + w.then(steps[1:]) + within(t, len(steps))
}

// begins words an outcome as what is said of whole sequences.
func (w *writer) begins(t *syntax.Term) string {
	steps := stepsOf(t.Outcome)
	if steps == nil {
		return "begin with the pattern " + t.Outcome.String() + within(t, 2)
	}
	s, rest := steps[0], steps[1:]
	target, anywhere := w.target(s), s.skipsAny() && len(s.skips.Symbols) == 0
	var phrase string
	switch never := w.never(t, steps); {
	case never != "":
		return "have no " + never
	case anywhere && onlyEnd(s.target):
		phrase = "end"
	case s.skips == nil && onlyEnd(s.target) && t.Within == 0:
		return "have no step"
	case s.skipsAny() && onlyEnd(s.target):
		return "end" + within(t, 1) + " with no " + w.list(s.skips.Symbols)
	case hasEnd(s.target) || s.skips != nil && !s.skipsAny() || s.times > 1 && !anywhere:
		phrase = "have their start followed " + w.follows(s)
	case s.skips == nil:
		phrase = "begin with " + target
	case !anywhere:
		phrase = "have " + target + " with no " + w.list(s.skips.Symbols) + " before it"
	case len(rest) == 1 && s.times <= 1 && rest[0].skips == nil && onlyEnd(rest[0].target):
		return "end with " + target + within(t, 1)
	case t.Within > 0:
		phrase = "reach " + target
	default:
		phrase = "have " + target
	}
	if len(rest) > 0 {
		phrase += ", followed " + w.follows(rest[0]) + w.then(rest[1:])
	}
	return phrase + within(t, len(steps))
}
