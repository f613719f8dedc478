package syntax

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

// These repairs are for a number that is compared inside a P, which knows only symbols.

var (
	comparedName = regexp.MustCompile(`([\pL_][\w.]*)\s*$`)
	comparedWith = regexp.MustCompile(`^([<>])=?\s*(\.?\d[\w.µ]*)`)
	loneShare    = regexp.MustCompile(`^\s*P\(\s*(?:\.\*\s*)?([\w.]+)\s*([<>])=?\s*([\w.µ]+)\s*(\|[^()]*)?\)\s*$`)
)

// comparison explains the fault, and asks for a quantile where that says much the same.
func (f *fault) comparison() (source, why string) {
	if !comparedName.MatchString(f.before()) || !comparedWith.MatchString(f.after()) {
		return "", ""
	}
	why = "P compares no numbers: ask for a quantile with Q, or give the number's rule a bucket that ends there, and name the buckets"
	if m := loneShare.FindStringSubmatch(f.Source); m != nil && durationPattern.MatchString(m[3]) {
		return checked("Q(0.99, sum(" + m[1] + ")" + strings.TrimRight(" "+m[4], " ") + ") <= " + m[3]), why
	}
	return f.shareOfAmounts(), why
}

var amountShare = regexp.MustCompile(`^\s*P\(\s*(?:\.\*\s*)?([\w.]+)\s*([<>]=?)\s*([^|()]*[^|()\s])\s*(\|[^()]*)?\)\s*([<>])=?\s*(\d*\.?\d+)(%?)\s*$`)

// shareOfAmounts mends a goal on how often a number passes a limit, which is one on a quantile.
func (f *fault) shareOfAmounts() string {
	m := amountShare.FindStringSubmatch(f.Source)
	if m == nil || m[2][:1] == m[5] {
		return ""
	}
	name, op, limit, given, level := m[1], m[2], m[3], strings.TrimRight(" "+m[4], " "), m[6]
	if m[7] != "" {
		level = hundredth(level)
	}
	if op[0] == '>' { // few are above, so most are not
		x, _ := strconv.ParseFloat(level, 64) // the pattern has checked it
		op, level = map[string]string{">": "<=", ">=": "<"}[op], strconv.FormatFloat(1-x, 'g', 12, 64)
	}
	return checked("Q(" + level + ", sum(" + name + ")" + given + ") " + op + " " + limit)
}

// UseBuckets rewrites an error at an outcome that compares a duration with a limit, if buckets
// gives the values of its key on either side of that. once says that a sequence has the key once.
func (e *Error) UseBuckets(once bool, buckets func(key string, limit time.Duration) (upTo, over []string)) {
	before, after := e.Source[:e.Pos], e.Source[e.Pos:]
	name, with := comparedName.FindStringSubmatch(before), comparedWith.FindStringSubmatch(after)
	if name == nil || with == nil {
		return
	}
	before = strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(strings.TrimSuffix(before, name[0])), ".*"))
	limit, err := ParseDuration(with[2])
	others, wanted := buckets(name[1], limit)
	if err != nil || wanted == nil || !strings.HasSuffix(before, "P(") {
		return
	}
	if with[1] == "<" {
		others, wanted = wanted, others
	}
	list := func(values []string) string {
		var symbols []string
		for _, value := range values {
			symbols = append(symbols, QuoteSymbol(name[1]+"="+value))
		}
		return strings.Join(symbols, " ")
	}
	skip, outcome := ".* ", list(wanted)
	if !once {
		skip = "[^" + list(others) + "]* "
	}
	if len(wanted) > 1 {
		outcome = "[" + outcome + "]"
	}
	fix := before + skip + outcome + after[len(with[0]):]
	if _, f := parse(fix); f != nil {
		fix = f.explained().Fix
	}
	if fix != "" {
		e.Message, e.Fix = "P compares no numbers, but it can name the buckets of "+Quote(name[1]), strings.TrimSpace(fix)
	}
}
