package ask

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

// Declaration is the text that makes a monitor of an expression.
type Declaration struct {
	// Go is an option of otelmon.New.
	Go string `json:"go,omitempty"`
	// YAML is an entry of the list monitors. It is empty if YAML cannot name the key.
	YAML string `json:"yaml,omitempty"`
}

// Declare writes a valid expression as a monitor of some sequences, which are nil for the default.
func Declare(name, expr string, per *engine.Sequences) Declaration {
	// A Collector expands ${ and $$ where the command does not. Both can only stand in a quoted symbol.
	inYAML := strings.NewReplacer("${", `\x24{`, "$$", `\x24\x24`).Replace(expr)
	d := Declaration{YAML: fmt.Sprintf("- name: %s\n  expr: %s\n", QuoteYAML(name), QuoteYAML(inYAML))}
	option := ""
	switch {
	case per == nil:
	case !per.Joins():
		option, d.YAML = ", otelmon.PerRequest()", d.YAML+"  per_request: true\n"
	default:
		key, field := keyText(per)
		option = fmt.Sprintf(", otelmon.Per(%s, %s)", key, goDuration(per.Idle))
		if d.YAML += fmt.Sprintf("  %s\n  idle: %s\n", field, syntax.DurationText(per.Idle)); field == "" {
			d.YAML = ""
		}
	}
	d.Go = fmt.Sprintf("otelmon.WithMonitor(%s, %s%s)", quoteGo(name), quoteGo(expr), option)
	return d
}

// keyText returns the key of some sequences in Go, and as a field in YAML if there is one.
func keyText(per *engine.Sequences) (inGo, field string) {
	switch key := per.Key; {
	case key.Trace:
		return "otelmon.TraceKey()", ""
	case key.Links:
		return "otelmon.LinkKey()", "follow_links: true"
	case key.Attribute != "":
		return "otelmon.AttrKey(" + quoteGo(key.Attribute) + ")", "key: " + QuoteYAML(key.Attribute)
	case key.Baggage != "":
		return "otelmon.BaggageKey(" + quoteGo(key.Baggage) + ")", ""
	}
	return "yourFuncKey", ""
}

func goDuration(d time.Duration) string {
	for i, unit := range []time.Duration{time.Hour, time.Minute, time.Second, time.Millisecond} {
		if d%unit == 0 {
			return fmt.Sprintf("%d*time.%s", d/unit, []string{"Hour", "Minute", "Second", "Millisecond"}[i])
		}
	}
	return strconv.FormatInt(int64(d), 10)
}

// needsEscapes reports whether text has what a page or a terminal would not show as it is.
func needsEscapes(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) || unicode.IsMark(r) || r == unicode.ReplacementChar })
}

func quoteGo(text string) string {
	switch {
	case needsEscapes(text):
		return strconv.QuoteToASCII(text)
	case strings.ContainsAny(text, `"\`) && strconv.CanBackquote(text):
		return "`" + text + "`"
	}
	return strconv.Quote(text)
}

// QuoteYAML writes valid UTF-8 as a YAML string on one line. It spares every service that has
// the page a YAML library.
func QuoteYAML(text string) string {
	if needsEscapes(text) {
		return strconv.QuoteToASCII(text) // YAML has all of Go's escapes
	}
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}

var hump = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)

// Name makes a monitor's name of the words in some texts.
func Name(texts ...string) string {
	const longest = 60
	name := ""
	for _, word := range strings.FieldsFunc(strings.ToLower(hump.ReplaceAllString(strings.Join(texts, " "), "$1 $2")), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if len(name)+len(word) < longest {
			name += "_" + word
		}
	}
	if name == "" {
		return "monitor"
	}
	return name[1:]
}
