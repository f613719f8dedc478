package syntax

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// parser reads the source directly, since what a character means depends on
// the place: '-' and '.' are parts of words inside P( ), and arithmetic
// outside. It reports the first fault by panicking with a *fault, which
// parse recovers.
type parser struct {
	place
	source    string
	pos       int
	depth     int
	terms     int
	timed     bool     // a number was written as a duration
	variables []Symbol // those of the innermost min, max or monitor, as written
}

func (p *parser) failAt(pos int, format string, args ...any) {
	panic(&fault{Error{Source: p.source, Pos: pos, Message: fmt.Sprintf(format, args...)}, p.place})
}

// expected fails at the next token.
func (p *parser) expected(what string) {
	found := p.found()
	p.failAt(p.pos, "expected %s, found %s", what, found)
}

func (p *parser) found() string {
	rest := p.rest()
	if rest == "" {
		return "the end"
	}
	if word := p.peekWord(); word != "" {
		return fmt.Sprintf("%.40q", word)
	}
	r, _ := utf8.DecodeRuneInString(rest)
	if strings.ContainsRune("'`‘’“”", r) {
		return fmt.Sprintf(`%c (quote symbols with ")`, r)
	}
	return strconv.Quote(string(r))
}

// rest skips white space and returns what is left.
func (p *parser) rest() string {
	rest := strings.TrimLeftFunc(p.source[p.pos:], unicode.IsSpace)
	p.pos = len(p.source) - len(rest)
	return rest
}

// here returns the offset of the next token.
func (p *parser) here() int { return len(p.source) - len(p.rest()) }

func (p *parser) sees(token string) bool { return strings.HasPrefix(p.rest(), token) }

func (p *parser) take(token string) bool {
	if !p.sees(token) {
		return false
	}
	p.pos += len(token)
	return true
}

func (p *parser) need(token, what string) {
	if !p.take(token) {
		p.expected(what)
	}
}

// nest counts one more level of nesting until the returned function is called.
func (p *parser) nest() func() {
	if p.depth++; p.depth > MaxDepth {
		p.failAt(p.pos-1, "the expression is nested more than %d deep", MaxDepth)
	}
	return func() { p.depth-- }
}

func (p *parser) peekWord() string {
	rest := p.rest()
	return rest[:wordLength(rest)]
}

// seesKeyword reports whether the next word is keyword, and not a key.
func (p *parser) seesKeyword(keyword string) bool {
	if p.peekWord() != keyword {
		return false
	}
	ahead := *p
	ahead.pos += len(keyword)
	return !ahead.sees("=")
}

func (p *parser) takeKeyword(keyword string) bool { return p.seesKeyword(keyword) && p.take(keyword) }

func isKeyword(word string) bool {
	return word == "START" || word == "END" || word == "within" || word == "first"
}

// wordLength returns the length of the word that text begins with: letters,
// digits and '_', with '.' and '-' inside, or a number with a minus sign.
func wordLength(text string) int {
	length := 0
	for i, r := range text {
		switch {
		case unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || i > 0 && unicode.IsMark(r):
			length = i + utf8.RuneLen(r)
		case i > 0 && (r == '.' || r == '-'):
		case r == '-' && len(text) > 1 && isDigit(text[1]):
		default:
			return length
		}
	}
	return length
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// text reads a word or a quoted string.
func (p *parser) text(what string) string {
	if word := p.peekWord(); word != "" {
		p.word, p.pos = p.pos, p.pos+len(word)
		return word
	}
	if !p.sees(`"`) {
		p.expected(what)
	}
	quoted, err := strconv.QuotedPrefix(p.rest())
	if err != nil {
		p.failAt(p.pos, `expected a closing " on this line, and only Go's escapes after \`)
	}
	p.pos += len(quoted)
	text, _ := strconv.Unquote(quoted) // QuotedPrefix has checked it
	return text
}
