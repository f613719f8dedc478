package syntax

import (
	"regexp"
	"strconv"
	"strings"
)

// These repairs are for slips inside a term.

var (
	wholeLevel = regexp.MustCompile(`^[pP]?(\d+\.?\d*)(?:\s*%|th)?\s*,`)
	lateLevel  = regexp.MustCompile(`^([^,]+),\s*([pP]?\d*\.?\d+%?)\s*([|)])`)
)

// level mends that of a Q.
func (f *fault) level() string {
	if !strings.Contains(f.Message, "a level") {
		return ""
	}
	if m := wholeLevel.FindStringSubmatch(f.after()); m != nil && m[1] != "1" && m[1] != "0" {
		return f.put(len(m[0]), percentile(m[1])+",")
	}
	if m := lateLevel.FindStringSubmatch(f.after()); m != nil {
		return f.put(len(m[0]), m[2]+", "+m[1]+strings.Replace(m[3], "|", " |", 1))
	}
	return ""
}

// bareAmount mends a number that lacks its sum.
func (f *fault) bareAmount() string {
	name := f.after()[:wordLength(f.after())]
	if name == "" || !strings.Contains(f.Message, "an amount") {
		return ""
	}
	if lower := strings.ToLower(name); lower == "sum" || lower == "count" || lower == "time" {
		return f.put(len(name), lower)
	}
	return f.put(len(name), "sum("+name+")")
}

var anyValue = regexp.MustCompile(`^(\.?\*|)\s*\)`)

// variable mends a key of a condition that lacks its $g.
func (f *fault) variable() string {
	m, before := anyValue.FindStringSubmatch(f.after()), strings.TrimSpace(f.before())
	if before = strings.TrimSuffix(before, "$"); m == nil || f.part != inCondition || !strings.HasSuffix(before, "=") {
		return ""
	}
	return before + "$g" + f.after()[len(m[1]):]
}

// outcomePos returns where the outcome of the term at an offset begins.
func outcomePos(source string, termPos int) int {
	p := &parser{source: source, pos: termPos + strings.IndexByte(source[termPos:], '(') + 1}
	return p.here()
}

var leadsTo = regexp.MustCompile(`^(?:->|→)\s*([^|()]+\))`)

// arrow mends P(a -> b).
func (f *fault) arrow() string {
	m, start := leadsTo.FindStringSubmatch(f.after()), outcomePos(f.Source, f.termPos)
	if m == nil || f.part != inOutcome || start == f.Pos {
		return ""
	}
	return f.Source[:start] + ".* " + strings.TrimSpace(strings.TrimSuffix(m[1], ")")) + " | first " + strings.TrimSpace(f.Source[start:f.Pos]) + ")" + f.after()[len(m[0]):]
}

var nextAlternative = regexp.MustCompile(`^\|\s*([^|()]*[^|()\s])`)

// alternatives mends those without parentheses, as in P(a | b | c) and P(a || b).
func (f *fault) alternatives() string {
	m, start := nextAlternative.FindStringSubmatch(f.after()), outcomePos(f.Source, f.termPos)
	if m == nil || f.part != inCondition {
		return ""
	}
	first, second, rest := strings.TrimSpace(f.Source[start:f.bar]), strings.TrimSpace(f.Source[f.bar+1:f.Pos]), " "+f.after()
	if second == "" {
		second, rest = m[1], f.after()[len(m[0]):]
	}
	skip := ""
	if tail, ok := strings.CutPrefix(first, ".* "); ok {
		skip, first = ".* ", tail
	}
	return f.Source[:start] + skip + "(" + first + " | " + second + ")" + rest
}

var (
	unequal = regexp.MustCompile(`^(?:!=|≠)\s*("[^"]*"|[^\s|()]+)`)
	negated = regexp.MustCompile(`^[!¬~]\s*((?:"[^"]*"|[^\s|()"])+)`)
)

// negation mends key!=value and !symbol in an outcome. After .* they would match nearly anything.
func (f *fault) negation() string {
	if f.part != inOutcome || strings.Contains(f.Source[f.termPos:f.Pos], "*") {
		return ""
	}
	if m := unequal.FindStringSubmatch(f.after()); m != nil && f.word > f.termPos {
		return f.Source[:f.word] + "[^" + strings.TrimSpace(f.Source[f.word:f.Pos]) + "=" + m[1] + "]" + f.after()[len(m[0]):]
	}
	if m := negated.FindStringSubmatch(f.after()); m != nil && !strings.HasPrefix(m[1], "=") {
		return f.put(len(m[0]), "[^"+m[1]+"]")
	}
	return ""
}

var timeLimit = regexp.MustCompile(`^within\s+[^|()]*[^|()\s]`)

// lateWithin moves within from the condition to the outcome.
func (f *fault) lateWithin() string {
	limit := timeLimit.FindString(f.after())
	if limit == "" || f.part != inCondition {
		return ""
	}
	return strings.TrimSpace(f.Source[:f.bar]) + " " + limit + " " + strings.TrimSpace(f.Source[f.bar:f.Pos]) + f.after()[len(limit):]
}

var conjunction = regexp.MustCompile(`^(&&?|∧|,)\s*`)

// joiner mends what stands between two symbols, or between a key and its value.
func (f *fault) joiner() string {
	before, after := f.before(), f.after()
	switch sign := conjunction.FindString(after); {
	case strings.HasPrefix(after, "=") && strings.HasSuffix(before, "="):
		return f.put(1, "")
	case strings.HasPrefix(after, ":") && !strings.HasPrefix(after, "://") && f.word > f.termPos && f.adjoins() && !f.inValue():
		return before + "=" + strings.TrimLeft(after[1:], " ")
	case sign == "" || sign[0] == ',' && f.part == inOutcome && !strings.Contains(f.Message, " or ],"):
		return "" // P(a, b) may be either of two things
	default:
		return strings.TrimRight(before, " ") + " " + after[len(sign):]
	}
}

// adjoins reports whether the latest word reaches up to the fault.
func (f *fault) adjoins() bool { return f.word+wordLength(f.Source[f.word:]) == f.Pos }

// inValue reports whether the latest word is a value.
func (f *fault) inValue() bool { return strings.HasSuffix(strings.TrimSpace(f.Source[:f.word]), "=") }

// wildcard mends a * or ... for .*, and a .* before a condition, which is found anywhere.
func (f *fault) wildcard() string {
	before := strings.TrimSpace(f.before())
	switch {
	case f.part == inOutcome && strings.HasPrefix(f.after(), "* ") && strings.HasSuffix(before, "("):
		return f.put(0, ".")
	case f.part == inOutcome && strings.HasPrefix(f.after(), "…"):
		return f.put(len("…"), ".*")
	case f.part == inCondition && strings.HasPrefix(f.after(), ".* ") && strings.HasSuffix(before, "|"):
		return f.put(len(".* "), "")
	}
	return ""
}

var (
	rawText = regexp.MustCompile(`^[/:@#%+~\-][^\s|()\[\]"=]*`)
	rawRest = regexp.MustCompile(`^[^\s|()\[\]"]*`)
	method  = regexp.MustCompile(`^(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS) $`)
)

// unquoted puts a route, or any text with such characters, in quotes.
func (f *fault) unquoted() string {
	n, start := len(rawText.FindString(f.after())), f.Pos
	inValue := strings.HasSuffix(strings.TrimSpace(f.before()), "=")
	if f.word > f.termPos && f.word < f.Pos && (f.adjoins() || method.MatchString(f.Source[f.word:f.Pos])) {
		start, inValue = f.word, f.inValue()
	}
	if n == 0 || n == 1 && start == f.Pos && !inValue {
		return ""
	}
	if inValue {
		n = len(rawRest.FindString(f.after()))
	}
	return f.Source[:start] + strconv.Quote(f.Source[start:f.Pos+n]) + f.after()[n:]
}
