package syntax

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const quoteHint = ` (a symbol with other characters needs "quotes")`

func (p *parser) newTerm(pos int) *Term {
	if p.terms++; p.terms > MaxTerms {
		p.failAt(pos, "the expression has more than %d terms", MaxTerms)
	}
	p.place = place{part: inOutcome, termPos: pos}
	return &Term{Source: p.source, Pos: pos, Condition: []Symbol{{Pos: pos, Kind: Start}}}
}

// term reads what follows "P(".
func (p *parser) term(pos int) *Term {
	t := p.newTerm(pos)
	t.Outcome = p.concat()
	next := "a symbol, within, | or )"
	if p.takeKeyword("within") {
		t.Within, next = p.duration(), "| or )"
	}
	return p.given(t, next)
}

// given reads a term's condition, if it has one, and its end. next is what else may come.
func (p *parser) given(t *Term, next string) *Term {
	if p.take("|") {
		p.part, p.bar = inCondition, p.pos-1
		t.First = p.takeKeyword("first")
		t.Condition, next = p.condition(), "a symbol or )"
	}
	if t.Condition[0].Kind == Start {
		t.First = false // START comes once anyway
	}
	p.closeSymbols(")", next)
	p.place = place{}
	return t
}

// closeSymbols reads the token that ends a run of symbols.
func (p *parser) closeSymbols(token, what string) {
	if p.take(token) {
		return
	}
	if rest := p.rest(); rest != "" && strings.IndexByte("/:@#%&!-", rest[0]) >= 0 {
		p.failAt(p.pos, "expected %s, found %s%s", what, p.found(), quoteHint)
	}
	p.expected(what)
}

var daysPattern = regexp.MustCompile(`^([-+]?)(\d+\.?\d*|\.\d+)d([\d.].*)?$`)

// duration reads a duration as Go writes it, which may begin with days.
func (p *parser) duration() time.Duration {
	word := p.peekWord()
	d, err := ParseDuration(word)
	if err != nil || d <= 0 {
		p.expected("a positive duration such as 300ms, 1h30m or 7d")
	}
	p.pos += len(word)
	return d
}

// ParseDuration is [time.ParseDuration] with leading days of 24 hours, as in 7d, 1.5d or 1d12h.
func ParseDuration(text string) (time.Duration, error) {
	m := daysPattern.FindStringSubmatch(text)
	if m == nil {
		d, err := time.ParseDuration(text)
		if err != nil {
			return 0, notDuration(text)
		}
		return d, nil
	}
	hours, hoursErr := time.ParseDuration(m[2] + "h")
	rest, restErr := time.ParseDuration("0s" + m[3])
	if hoursErr != nil || restErr != nil || hours > (math.MaxInt64-rest)/24 {
		return 0, notDuration(text)
	}
	if m[1] == "-" {
		return -(24*hours + rest), nil
	}
	return 24*hours + rest, nil
}

func notDuration(text string) error {
	return fmt.Errorf("%.40q is not a duration such as 300ms, 1h30m or 7d, of at most 292 years", text)
}

func (p *parser) seesSymbol() bool { return p.sees(`"`) || p.peekWord() != "" }

func (p *parser) condition() []Symbol {
	var symbols []Symbol
	for len(symbols) == 0 || p.seesSymbol() {
		if p.seesKeyword("within") {
			p.failAt(p.pos, "within belongs after the outcome, as in P(b within 5s | a)")
		}
		s := p.symbol("a symbol for the condition")
		switch {
		case len(symbols) == MaxCondition:
			p.failAt(s.Pos, "the condition has more than %d symbols", MaxCondition)
		case s.Kind == End:
			p.failAt(s.Pos, "nothing follows END, so it cannot be in a condition")
		case s.Kind == Start && len(symbols) > 0:
			p.failAt(s.Pos, "START can only begin a condition")
		}
		symbols = append(symbols, s)
	}
	if p.sees("|") {
		p.failAt(p.pos, "expected a symbol or ), found a second |: alternatives need parentheses, as in P((b | c) | a)")
	}
	p.bind(symbols)
	return symbols
}

func (p *parser) symbol(what string) Symbol {
	s := Symbol{Pos: p.here()}
	switch {
	case p.takeKeyword("START"):
		s.Kind = Start
		return s
	case p.takeKeyword("END"):
		s.Kind = End
		return s
	case p.seesKeyword("first"), p.seesKeyword("within"):
		p.failAt(s.Pos, "expected %s, found the keyword %s (quotes make it a symbol)", what, p.peekWord())
	case p.sees("/"):
		p.failAt(s.Pos, "expected %s, found %s%s", what, p.found(), quoteHint)
	}
	if s.Value = p.text(what); s.Value == "" {
		p.failAt(s.Pos, "a word or key cannot be empty")
	}
	if !p.take("=") {
		return s
	}
	s.Key = s.Value
	if p.take("$") {
		s.Kind, s.Value = Group, namePattern.FindString(p.source[p.pos:])
		if s.Value == "" {
			p.expected("a name after $, as in $g")
		}
		p.pos += len(s.Value)
		return s
	}
	s.Value = p.text(`a value after =, in "quotes" unless it is a word or a number`)
	return s
}

func (p *parser) outcomeSymbol(what string) Symbol {
	s := p.symbol(what)
	switch s.Kind {
	case Start:
		p.failAt(s.Pos, "START follows nothing, so it cannot be in an outcome")
	case Group:
		p.failAt(s.Pos, "$%s can only be in a condition", s.Value)
	}
	return s
}

func (p *parser) concat() *Pattern {
	var parts []*Pattern
	for len(parts) == 0 || p.sees("(") || p.sees("[") || p.sees(".") || p.seesSymbol() && !p.seesKeyword("within") {
		parts = appendPart(parts, Concat, p.repeat(p.atom()))
	}
	return combine(Concat, parts)
}

// appendPart flattens a part of the same kind, so that (a b) c is a b c.
func appendPart(parts []*Pattern, kind PatternKind, part *Pattern) []*Pattern {
	if part.Kind == kind {
		return append(parts, part.Parts...)
	}
	return append(parts, part)
}

func combine(kind PatternKind, parts []*Pattern) *Pattern {
	if len(parts) == 1 {
		return parts[0]
	}
	return &Pattern{Kind: kind, Parts: parts}
}

func (p *parser) atom() *Pattern {
	switch {
	case p.take("."):
		return &Pattern{Kind: NoneOf}
	case p.take("["):
		class := &Pattern{Kind: OneOf}
		if p.take("^") {
			class.Kind = NoneOf
		}
		for len(class.Symbols) == 0 || p.seesSymbol() {
			class.Symbols = append(class.Symbols, p.outcomeSymbol("a symbol"))
		}
		p.closeSymbols("]", "a symbol or ]")
		return class
	case p.take("("):
		defer p.nest()()
		var parts []*Pattern
		for more := true; more; more = p.take("|") {
			parts = appendPart(parts, Alternate, p.concat())
		}
		p.closeSymbols(")", "a symbol, | or )")
		return combine(Alternate, parts)
	}
	return &Pattern{Kind: OneOf, Symbols: []Symbol{p.outcomeSymbol(`an outcome: a symbol, ".", [ or (`)}}
}

func (p *parser) repeat(part *Pattern) *Pattern {
	r := &Pattern{Kind: Repeat, Parts: []*Pattern{part}, Max: Unbounded}
	switch pos := p.here(); {
	case p.take("*"):
	case p.take("+"):
		r.Min = 1
	case p.take("?"):
		r.Max = 1
	case p.take("{"):
		r.Min = p.count()
		if !p.take(",") {
			r.Max = r.Min
		} else if !p.sees("}") {
			r.Max = p.count()
		}
		p.need("}", "}, as in {2}, {2,} or {2,5}")
		if r.Max != Unbounded && r.Max < max(r.Min, 1) {
			p.failAt(pos, "expected {m,n} with n at least 1 and at least m")
		}
	default:
		return part
	}
	return r
}

func (p *parser) count() int {
	rest := p.rest()
	digits := rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))]
	n, err := strconv.Atoi(digits)
	if err != nil || n > MaxRepeat {
		p.expected("a count from 0 to " + strconv.Itoa(MaxRepeat))
	}
	p.pos += len(digits)
	return n
}
