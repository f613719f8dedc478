package syntax

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

// fault is an error, with what the parser was reading.
type fault struct {
	Error
	place
}

// place is where in the grammar the parser is. Its offsets are of the present term, its bar
// and its latest unquoted word.
type place struct {
	part               part
	termPos, bar, word int
}

type part int

const (
	inArithmetic part = iota
	inOutcome
	inAmount
	inCondition
)

// mostRepairs bounds the slips that are mended in one expression, and so the time that takes.
const mostRepairs = 24

// explained returns the error, with a correction if mending one slip after another gives one.
func (f *fault) explained() *Error {
	e := f.Error
	for i := 0; i < mostRepairs && f != nil; i++ {
		source, why := f.repair()
		if why != "" && i == 0 {
			e.Message += " (" + why + ")"
		}
		if source == "" || len(source) > MaxBytes {
			break
		}
		if _, f = parse(source); f == nil {
			e.Fix = strings.TrimSpace(source)
		}
	}
	return &e
}

// repair returns the source without the slip at the fault, or "". why is what the message and
// the correction leave unsaid.
func (f *fault) repair() (source, why string) {
	if source = cmp.Or(f.character(), f.quotes(), f.bracket(), f.duration(), f.percentage()); source != "" {
		return source, ""
	}
	switch f.part {
	case inArithmetic:
		if source = cmp.Or(f.function(), f.separator(), f.by()); source != "" {
			return source, ""
		}
		return f.equality()
	case inAmount:
		return cmp.Or(f.level(), f.bareAmount(), f.unquoted()), ""
	}
	if source = f.variable(); source != "" && strings.HasPrefix(f.after(), ")") {
		return source, "a shell drops $g between double quotes"
	}
	if source, why := f.comparison(); why != "" {
		return source, why
	}
	return cmp.Or(source, f.arrow(), f.alternatives(), f.negation(), f.lateWithin(), f.joiner(), f.wildcard(), f.unquoted()), ""
}

func (f *fault) before() string { return f.Source[:f.Pos] }
func (f *fault) after() string  { return f.Source[f.Pos:] }

// put replaces n bytes at the fault.
func (f *fault) put(n int, text string) string { return f.before() + text + f.after()[n:] }

// lookalikes are what word processors, Markdown and habit make of the language's signs.
var lookalikes = [][2]string{
	{"≥", ">="}, {"≤", "<="}, {"=>", ">="}, {"=<", "<="}, {"−", "-"}, {"–", "-"}, {"—", "-"}, {"×", "*"}, {"÷", "/"},
	{"（", "("}, {"）", ")"}, {"｜", "|"}, {"∣", "|"}, {`\|`, "|"}, {`\$`, "$"}, {`\"`, `"`}, {"&gt;", ">"}, {"&lt;", "<"},
	{"\u200b", ""}, {"\ufeff", ""}, {";", ""},
}

func (f *fault) character() string {
	for _, pair := range lookalikes {
		if strings.HasPrefix(f.after(), pair[0]) && (pair[0] != ";" || strings.TrimSpace(f.after()) == ";") {
			return f.put(len(pair[0]), pair[1])
		}
	}
	return ""
}

var (
	otherQuotes = regexp.MustCompile("^['`‘’“”„«\"]([^'`‘’“”»\"]*)['`‘’“”»\"]")
	unclosed    = regexp.MustCompile(`^"([^"|)]*[^"|)\s])(\s*[|)][^"]*)$`)
	allQuoted   = regexp.MustCompile("^\\s*['`‘“\"](.*)['`’”\"]\\s*$")
)

func (f *fault) quotes() string {
	if m := allQuoted.FindStringSubmatch(f.Source); f.part == inArithmetic && m != nil {
		return m[1]
	}
	if m := otherQuotes.FindStringSubmatch(f.after()); f.part != inArithmetic && m != nil {
		return f.put(len(m[0]), strconv.Quote(m[1]))
	}
	if m := unclosed.FindStringSubmatch(f.after()); m != nil {
		return f.before() + strconv.Quote(m[1]) + m[2]
	}
	return ""
}

var (
	quotedText = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	// These cannot be inside a term, and these not inside its sum or count.
	pastTerm = regexp.MustCompile(`^($|[<>≤≥]|[-+*/,]\s*(P|E|Q|min|max|abs)\()`)
	pastName = regexp.MustCompile(`^(\||cap\b|until\b)`)
	square   = regexp.MustCompile(`^\[([^\[\]]*)\]`)
)

// bracket mends one that is missing, too many, or square.
func (f *fault) bracket() string {
	bare, after := quotedText.ReplaceAllString(f.Source, ""), f.after()
	open := strings.Count(bare, "(") - strings.Count(bare, ")")
	closing := func(bracket string) string {
		before := strings.TrimRight(f.before(), " \t\n")
		return before + bracket + f.Source[len(before):]
	}
	switch m := square.FindStringSubmatch(after); {
	case strings.Count(bare, "[") > strings.Count(bare, "]") && strings.Contains(f.Message, " or ],") && strings.IndexAny(after, "|)") == 0:
		return closing("]")
	case open > 0 && !strings.HasSuffix(strings.TrimSpace(f.before()), "=") && (pastTerm.MatchString(after) || f.part == inAmount && pastName.MatchString(after)):
		return closing(")")
	case open < 0 && f.part == inArithmetic && strings.HasPrefix(after, ")"):
		return f.put(1, "")
	case m != nil && f.part == inArithmetic:
		return f.put(len(m[0]), "("+m[1]+")")
	}
	return ""
}

var (
	// lastNumber may have a part of a unit, which the parser took for all of it.
	lastNumber = regexp.MustCompile(`(\d+\.?\d*|\.\d+)(?:ms|[smhd])?\s*$`)
	spelled    = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)\s*([a-zA-Zµ]*)`)
	timeUnits  = map[string]string{
		"ns": "ns", "us": "us", "µs": "µs", "ms": "ms", "msec": "ms", "milli": "ms", "millisecond": "ms", "s": "s", "sec": "s", "second": "s",
		"m": "m", "min": "m", "minute": "m", "h": "h", "hr": "h", "hour": "h", "d": "d", "day": "d",
	}
)

// duration mends a unit that is apart or spelt out, or that within lacks.
func (f *fault) duration() string {
	start, within := f.Pos, strings.HasSuffix(strings.TrimSpace(f.before()), "within")
	if !within {
		at := lastNumber.FindStringIndex(f.before())
		if at == nil || f.part == inOutcome || f.part == inCondition {
			return ""
		}
		start = at[0]
	}
	m := spelled.FindStringSubmatch(f.Source[start:])
	if m == nil {
		return ""
	}
	word, n := strings.ToLower(m[2]), len(m[0])
	unit := cmp.Or(timeUnits[word], timeUnits[strings.TrimSuffix(word, "s")])
	if within && word == "" {
		if unit, n = "s", len(m[1]); len(m[1]) >= 3 && !strings.Contains(m[1], ".") {
			unit = "ms"
		}
	}
	if unit == "" || m[2] == "M" || m[1]+unit == m[0] {
		return ""
	}
	return f.Source[:start] + m[1] + unit + f.Source[start+n:]
}

var lastDigits = regexp.MustCompile(`(\d+\.?\d*|\.\d+)\s*$`)

// hundredth returns a number's text divided by 100.
func hundredth(number string) string {
	x, _ := strconv.ParseFloat(number+"e-2", 64) // a pattern has checked it
	return strconv.FormatFloat(x, 'f', -1, 64)
}

func (f *fault) percentage() string {
	m := lastDigits.FindStringSubmatch(f.before())
	if m == nil || !strings.HasPrefix(f.after(), "%") || f.part != inArithmetic {
		return ""
	}
	return f.Source[:f.Pos-len(m[0])] + hundredth(m[1]) + f.after()[1:]
}

var commaDigits = regexp.MustCompile(`^[,_](\d+)`)

// separator mends a decimal comma, and a sign between thousands.
func (f *fault) separator() string {
	whole, rest := lastDigits.FindString(f.before()), commaDigits.FindStringSubmatch(f.after())
	switch {
	case whole == "" || rest == nil || strings.ContainsAny(whole, ". "):
		return ""
	case rest[0][0] == '_' || len(rest[1]) == 3 && whole != "0":
		return f.put(1, "")
	}
	return f.put(1, ".")
}

var (
	call      = regexp.MustCompile(`^([a-zA-Z]+)(\d*\.?\d*)\s*[(\[]`)
	functions = map[string]string{
		"p": "P", "pr": "P", "prob": "P", "probability": "P", "e": "E", "avg": "E", "mean": "E", "average": "E",
		"q": "Q", "quantile": "Q", "percentile": "Q", "min": "min", "max": "max", "abs": "abs",
	}
)

// function mends the name of one.
func (f *fault) function() string {
	m := call.FindStringSubmatch(f.after())
	if m == nil || !strings.Contains(f.Message, "a number, P") {
		return ""
	}
	name, digits := strings.ToLower(m[1]), m[2]
	if name == "median" && digits == "" {
		name, digits = "p", "50"
	}
	switch {
	case digits == "" && functions[name] != "":
		return f.put(len(m[1]), functions[name])
	case digits != "" && (name == "p" || name == "q"):
		return f.put(len(m[0]), "Q("+percentile(digits)+", ")
	}
	return ""
}

// percentile returns the level of one that is written as in p95, p999 or p99.9.
func percentile(digits string) string {
	if len(digits) > 2 && strings.HasPrefix(digits, "99") && !strings.Contains(digits, ".") {
		return "0." + digits
	}
	return hundredth(digits)
}

var equals = regexp.MustCompile(`^(===?|=|!=|≠)\s*(.*\S)\s*$`)

func (f *fault) equality() (source, why string) {
	const because = "an interval can show that two things are near, but never that they are equal"
	m, left := equals.FindStringSubmatch(f.after()), strings.TrimSpace(f.before())
	if m == nil || strings.ContainsAny(quotedText.ReplaceAllString(f.Source, ""), "<>") {
		return "", ""
	}
	right := m[2]
	if strings.ContainsAny(quotedText.ReplaceAllString(right, ""), "+-") {
		right = "(" + right + ")"
	}
	switch gap := "abs(" + left + " - " + right + ")"; {
	case m[1][0] != '=':
		return gap + " > 0", ""
	case right == "0" || !strings.HasPrefix(strings.ToUpper(left), "P("):
		return left + " <= " + m[2], because
	case right == "1":
		return left + " >= 1", because
	default:
		return gap + " <= 0.01", because
	}
}

var (
	byLabel  = regexp.MustCompile(`^by\s*\(?\s*([\w.]+)\s*\)?`)
	loneTerm = regexp.MustCompile(`^\s*[PEQ]\([^|]*\)\s*$`)
)

// by mends PromQL's way to ask for groups.
func (f *fault) by() string {
	m, term := byLabel.FindStringSubmatch(f.after()), strings.TrimSpace(f.before())
	if parsed, _ := parse(term); m == nil || !loneTerm.MatchString(term) || parsed == nil || len(parsed.Terms()) > 1 {
		return ""
	}
	return term[:len(term)-1] + " | " + m[1] + "=$g) " + strings.TrimSpace(f.after()[len(m[0]):])
}
