package syntax

import (
	"errors"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

var canonical = map[string]string{
	`E( sum("tokens")cap 2e5|agent=a)<=8e3`:   `E(sum(tokens) cap 200000 | agent=a) <= 8000`,
	`E(count(k=v) until END cap 1.5)`:         `E(count(k=v) cap 1.5)`,
	`Q(.99,time until ack|first time)<300ms`:  `Q(0.99, time until ack | first time) < 0.3`,
	`E(time until[cap until]cap 1d1h30m)`:     `E(time until [cap until] cap 91800)`,
	`Q(0.5, sum("a b") until . | k=$x j=$y)`:  `Q(0.5, sum("a b") until . | k=$g j=$h)`,
	`P(b|a)`:                                  `P(b | a)`,
	"\tP ( b\n| a )\u00a0>=.8":                `P(b | a) >= 0.8`,
	`P(b | START)`:                            `P(b)`,
	`P(b | first START a)`:                    `P(b | START a)`,
	`P("b" | "k=v" k = "v")`:                  `P(b | k=v k=v)`,
	`P(v=v350.10 | race="African-American")`:  `P(v=v350.10 | race=African-American)`,
	`P("GET /cart" "END" END | "first")`:      `P("GET /cart" "END" END | "first")`,
	`P(first=END within=1 | START=-1.5)`:      `P(first=END within=1 | START=-1.5)`,
	`P("a\n\xff" k="" | größe=大)`:             `P("a\n\xff" k="" | größe=大)`,
	`P(a.*b.c . | 0)`:                         `P(a .* b.c . | 0)`,
	`P(((a|b)|(c d)) ((e f)) [g] [^h i])`:     `P((a | b | c d) e f g [^h i])`,
	`P(a{0,} b{1,} c{0,1} d{2} e{2,} f{2,5})`: `P(a* b+ c? d{2} e{2,} f{2,5})`,
	`P((a b)+ (c*)? d)`:                       `P((a b)+ (c*)? d)`,
	`P(.* b within 90m | first a)`:            `P(.* b within 1h30m | first a)`,
	`P(.* b within 7d12h)`:                    `P(.* b within 180h)`,
	`P(b within 1.5s)`:                        `P(b within 1.5s)`,
	`1-P(a)-(P(b)-2)*-(3/P(c))`:               `1 - P(a) - (P(b) - 2) * -(3 / P(c))`,
	`P(a)/(P(b)*P(c))<(P(d)/2)*1e-3`:          `P(a) / (P(b) * P(c)) < P(d) / 2 * 0.001`,
	`abs(min(P(a|k=$x),1)-max(P(a|j=$x b)))`:  `abs(min(P(a | k=$g), 1) - max(P(a | j=$g b)))`,
}

func TestCanonicalText(t *testing.T) {
	for source, want := range canonical {
		m, err := Parse(source)
		if err != nil {
			t.Errorf("%s: %v", source, err)
		} else if got := m.String(); got != want {
			t.Errorf("%s prints as %s, want %s", source, got, want)
		}
	}
}

// faults has a ‸ at the place of each error.
var faults = map[string]string{
	`E(‸tokens)`:              "sum(name), count(symbol) or time",
	`Q(‸99, time)`:            "between 0 and 1",
	`Q(0.9, time ‸cap 5)`:     "needs no cap",
	`E(time cap ‸0)`:          "a positive number",
	`E(time cap 5 ‸until a)`:  "expected | or )",
	`E(time until ‸(a b))`:    "one symbol",
	`E(count(a ‸b))`:          "the one symbol",
	`E(count(‸END))`:          "cannot be counted",
	`E(time) < ‸1h2d`:         "a duration",
	`‸`:                       "expected a number, P(...)",
	`‸p(a)`:                   `found "p"`,
	`‸1 + 2`:                  "at least one term",
	`P‸[a]`:                   "expected ( after P",
	`P(‸)`:                    "expected an outcome",
	`P(a‸`:                    "expected a symbol, within, | or ), found the end",
	`P(a | ‸)`:                "a symbol for the condition",
	`P(a | first‸)`:           "a symbol for the condition",
	`P(a | b ‸| c)`:           "alternatives need parentheses",
	`P(a | b‸*)`:              "expected a symbol or )",
	`P(a | b ‸within 5s)`:     "within belongs after the outcome",
	`P(‸first a | b)`:         "the keyword first",
	`P(a within ‸5)`:          "a positive duration",
	`P(a within ‸0s)`:         "a positive duration",
	`P(GET ‸/cart)`:           `needs "quotes"`,
	`P(route=‸/cart)`:         `in "quotes"`,
	`P(k=‸=v)`:                "a value after =",
	`P(‸'a')`:                 `quote symbols with "`,
	`P(‸“a”)`:                 `quote symbols with "`,
	`P(‸"a)`:                  `a closing "`,
	`P(‸"")`:                  "cannot be empty",
	"P(a‸\xff)":               "UTF-8",
	`P([a‸, b])`:              "a symbol or ]",
	`P([‸])`:                  "expected a symbol",
	`P(a‸{3,2})`:              "at least m",
	`P(a{‸1001})`:             "from 0 to 1000",
	`P(‸START)`:               "cannot be in an outcome",
	`P(a | ‸END)`:             "cannot be in a condition",
	`P(a | b ‸START)`:         "only begin",
	`P(‸k=$g)`:                "only be in a condition",
	`P(a | k=$‸)`:             "a name after $",
	`P(a | k=$g ‸j=$g)`:       "only one $g",
	`P(a|k=$g) - P(a|‸j=$g)`:  "expected k=$g",
	`P(a|k=$g) - P(a|‸k=$h)`:  "same variables",
	`P(a) ‸== 1`:              ">=, <=",
	`P(a) > 80‸%`:             "or the end",
	`0 < P(a) ‸< 1`:           "one comparison",
	`P(a) ‸/ (1 - 1)`:         "division by zero",
	`P(a) > ‸1e999`:           "too large",
	`P(a) > 1e300 ‸* 1e300`:   "too large",
	`abs(P(a)‸, P(b))`:        "one argument",
	`min(P(a) ‸P(b))`:         "a comma",
	`P(größe=大 | größe=大 ‸+)`: "a symbol or )",
}

func TestErrorsPointAtThePlace(t *testing.T) {
	for marked, want := range faults {
		before, rest, _ := strings.Cut(marked, "‸")
		_, err := Parse(before + rest)
		var fault *Error
		if !errors.As(err, &fault) || fault.Pos != len(before) || !strings.Contains(fault.Message, want) {
			t.Errorf("%s: got %v\nwant %q", marked, err, want)
			continue
		}
		if caret := "\n    " + strings.Repeat(" ", utf8.RuneCountInString(before)) + "^"; !strings.Contains(err.Error()+"\n", caret+"\n") {
			t.Errorf("%s: the caret is misplaced:\n%v", marked, err)
		}
	}
}

func TestErrorShowsLittleOfALongExpressionAndNoControlCharacters(t *testing.T) {
	_, err := Parse("P(" + strings.Repeat("a ", 500) + "\x1b[2J" + strings.Repeat(" b", 500))
	if text := err.Error(); len(text) > 400 || strings.Contains(text, "\x1b") {
		t.Errorf("got %q", text)
	}
}

func TestLimits(t *testing.T) {
	nested := func(open string, n int) string { return strings.Repeat(open, n) + "P(a)" + strings.Repeat(")", n) }
	for name, c := range map[string]struct {
		build func(n int) string
		limit int
	}{
		"bytes":       {func(n int) string { return "P(" + strings.Repeat("a", n-3) + ")" }, MaxBytes},
		"parentheses": {func(n int) string { return nested("(", n-1) }, MaxDepth},
		"functions":   {func(n int) string { return nested("abs(", n-1) }, MaxDepth},
		"signs":       {func(n int) string { return strings.Repeat("-", n-1) + "P(a)" }, MaxDepth},
		"patterns":    {func(n int) string { return "P" + strings.Repeat("(", n) + "a" + strings.Repeat(")", n) }, MaxDepth},
		"terms":       {func(n int) string { return "0" + strings.Repeat("+P(a)", n) }, MaxTerms},
		"operands":    {func(n int) string { return "P(a)" + strings.Repeat("*2", n-1) }, maxOperands},
		"condition":   {func(n int) string { return "P(a |" + strings.Repeat(" b", n) + ")" }, MaxCondition},
	} {
		if _, err := Parse(c.build(c.limit)); err != nil {
			t.Errorf("%s at the limit: %v", name, err)
		}
		if _, err := Parse(c.build(c.limit + 1)); err == nil {
			t.Errorf("%s past the limit: no error", name)
		}
	}
}

func TestQuantity(t *testing.T) {
	for source, want := range map[string]struct {
		quantity  string
		threshold float64
	}{
		"P(a)":                        {"P(a)", 0},
		"P(a) >= 4/5":                 {"P(a)", 0.8},
		"P(a) >= -max(1, abs(1 - 3))": {"P(a)", -2},
		"P(a) >= P(b) + 1":            {"P(a) - (P(b) + 1)", 0},
		"0.5 < P(a)":                  {"0.5 - P(a)", 0},
	} {
		m, err := Parse(source)
		if err != nil {
			t.Fatal(err)
		}
		if e, threshold := m.Quantity(); e.String() != want.quantity || threshold != want.threshold {
			t.Errorf("%s: %s against %v, want %v", source, e, threshold, want)
		}
	}
}

func TestVariableBelongsToTheNearestMinOrMax(t *testing.T) {
	m, err := Parse("P(a | k=$g) / max(P(a | j=$g), 1, min(P(a | k=$g)))")
	if err != nil {
		t.Fatal(err)
	}
	if keys := m.Left.(*Binary).Y.(*Call).GroupKeys; m.GroupKey != "k" || strings.Join(keys, ",") != "j,," {
		t.Errorf("the monitor has %q and max has %q", m.GroupKey, keys)
	}
}

func FuzzParse(f *testing.F) {
	for _, seeds := range []map[string]string{canonical, faults, slips} {
		for source := range seeds {
			f.Add(strings.Replace(source, "‸", "", 1))
		}
	}
	f.Fuzz(func(t *testing.T, source string) {
		m, err := Parse(source)
		if err != nil {
			if strings.ContainsFunc(err.Error(), func(r rune) bool { return r != '\n' && unicode.IsControl(r) }) {
				t.Errorf("the error has a control character: %q", err)
			}
			if fault, ok := errors.AsType[*Error](err); ok && fault.Fix != "" {
				if _, err := Parse(fault.Fix); err != nil {
					t.Errorf("the correction of %q is wrong: %v", source, err)
				}
			}
			return
		}
		text := m.String()
		if len(source) > MaxBytes/10 || strings.Count(text, "(") > MaxDepth {
			return // printing may take it past a limit
		}
		if again, err := Parse(text); err != nil || again.String() != text {
			t.Errorf("%q prints as %q, which parses as %v, %v", source, text, again, err)
		}
	})
}

func FuzzQuote(f *testing.F) {
	for _, text := range []string{"a", "END", "first", "a b", `a") + P("b`, "a.", "-a", "k=v", "=", "$g", "\xff", "\u0301"} {
		f.Add(text, text)
	}
	f.Fuzz(func(t *testing.T, key, value string) {
		if key == "" || len(key)+len(value) > MaxBytes/20 {
			return
		}
		m, err := Parse("P(" + Quote(key) + " | " + Quote(key) + "=" + Quote(value) + " " + QuoteSymbol(key) + ")")
		if err != nil {
			t.Fatal(err)
		}
		s := m.Terms()[0].Symbols()
		if len(s) != 3 || s[0].Text() != key || s[1].Text() != key+"="+value || s[2].Text() != key {
			t.Errorf("%q and %q read back as %v", key, value, s)
		}
	})
}
