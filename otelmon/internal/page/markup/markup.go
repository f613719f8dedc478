// Package markup builds HTML and SVG in which values can only be text.
//
// It stands in for html/template, which calls methods by name and so makes the
// linker keep every exported method in the whole binary of a host.
package markup

import (
	"html"
	"strconv"
	"strings"
	"unicode"
)

// constant is not exported, so other packages can only pass string constants.
type constant string

// Builder collects a document. The zero value is ready.
type Builder struct {
	out []byte
}

// Put appends format with each {} replaced by the next value: a string as text
// (see [Visible]), an int, or a float64 with two decimals at most. A {} must
// stand where text can, or inside the double quotes of an attribute. Put panics
// if the values do not fit the format.
func (b *Builder) Put(format constant, values ...any) {
	rest := string(format)
	for _, value := range values {
		before, after, found := strings.Cut(rest, "{}")
		if !found {
			panic("markup: too many values for " + format)
		}
		b.out, rest = appendValue(append(b.out, before...), value), after
	}
	if strings.Contains(rest, "{}") {
		panic("markup: too few values for " + format)
	}
	b.out = append(b.out, rest...)
}

func appendValue(out []byte, value any) []byte {
	switch v := value.(type) {
	case string:
		return append(out, html.EscapeString(Visible(v))...)
	case int:
		return strconv.AppendInt(out, int64(v), 10)
	case float64:
		return append(out, strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(v, 'f', 2, 64), "0"), ".")...)
	}
	panic("markup: a value must be a string, an int or a float64")
}

// Style appends a style element.
func (b *Builder) Style(css string) {
	b.out = append(b.out, "<style>"+StyleText(css)+"</style>"...)
}

// StyleText returns css as [Builder.Style] writes it: unable to end its element,
// and with the line ends that a parser would give it.
func StyleText(css string) string {
	return strings.NewReplacer("<", `\3c `, "&", `\26 `, "\r", "").Replace(css)
}

// Bytes returns the document so far.
func (b *Builder) Bytes() []byte { return b.out }

// maxMarks is how many combining marks may pile up on one letter.
const maxMarks = 3

// Visible returns text with Go escapes for whatever could hide, reorder or cover
// the text around it: control and format characters (so those for bidirectional
// text), unusual spaces, invalid UTF-8, and tall piles of combining marks.
func Visible(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return text
	}
	var out strings.Builder
	marks := 0
	for i, r := range text {
		if marks++; !unicode.IsMark(r) {
			marks = 0
		}
		switch {
		case r == unicode.ReplacementChar && !strings.HasPrefix(text[i:], "\uFFFD"):
			out.WriteString(escape(text[i : i+1]))
		case !unicode.IsPrint(r) || marks > maxMarks:
			out.WriteString(escape(string(r)))
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

func escape(text string) string {
	quoted := strconv.QuoteToASCII(text)
	return quoted[1 : len(quoted)-1]
}
