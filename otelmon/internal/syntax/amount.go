package syntax

import (
	"regexp"
	"strconv"
	"time"
)

// AmountKind says what a trial gathers.
type AmountKind int

// The kinds of amount.
const (
	Sum   AmountKind = iota // of the numbers with a name
	Count                   // of a symbol
	Time                    // in seconds
)

// Limits on a cap.
const (
	minCap = 1e-18
	maxCap = 1e18
)

// Amount is the part of an E or Q term that a P term lacks.
type Amount struct {
	// Level is that of a Q, and zero for an E.
	Level float64
	// Cap is that of an E, or zero.
	Cap  float64
	Kind AmountKind
	// Of is the symbol of a Count, and has the name of a Sum as its Value.
	Of Symbol
	// Until is a OneOf or NoneOf, or nil for END.
	Until *Pattern
}

// Func returns "E" or "Q".
func (a *Amount) Func() string {
	if a.Level > 0 {
		return "Q"
	}
	return "E"
}

// amountTerm reads what follows "E(" or "Q(".
func (p *parser) amountTerm(name string, pos int) *Term {
	t, a := p.newTerm(pos), new(Amount)
	if p.part = inAmount; name == "Q" {
		at := p.here()
		var ok bool
		if a.Level, ok = p.number(); !ok || a.Level <= 0 || a.Level >= 1 {
			p.failAt(at, "expected a level between 0 and 1, as in Q(0.99, sum(duration))")
		}
		p.need(",", "a comma after the level")
	}
	p.amount(a)
	next := "until, | or )"
	if name == "E" {
		next = "until, cap, | or )"
	}
	last := &Pattern{Kind: OneOf, Symbols: []Symbol{{Pos: pos, Kind: End}}}
	if p.takeKeyword("until") {
		next = next[len("until, "):]
		if p.sees("(") {
			p.expected(`one symbol, "." or [`)
		}
		if last = p.atom(); last.String() != "END" {
			a.Until = last
		}
	}
	if at := p.here(); p.takeKeyword("cap") {
		if name == "Q" {
			p.failAt(at, "a quantile needs no cap")
		}
		at, next = p.here(), "| or )"
		if a.Cap, _ = p.number(); a.Cap < minCap || a.Cap > maxCap {
			p.failAt(at, "expected a positive number or duration after cap, from %g to %g", minCap, maxCap)
		}
	}
	t.Amount = a
	t.Outcome = &Pattern{Kind: Concat, Parts: []*Pattern{{Kind: Repeat, Parts: []*Pattern{{Kind: NoneOf}}, Max: Unbounded}, last}}
	return p.given(t, next)
}

func (p *parser) amount(a *Amount) {
	switch {
	case p.takeKeyword("time"):
		a.Kind = Time
	case p.takeKeyword("sum"):
		p.need("(", "( after sum")
		a.Kind, a.Of.Pos = Sum, p.here()
		if a.Of.Value = p.text("the name of a number"); a.Of.Value == "" {
			p.failAt(a.Of.Pos, "the name of a number cannot be empty")
		}
		p.closeSymbols(")", ") after the name of the number")
	case p.takeKeyword("count"):
		p.need("(", "( after count")
		if a.Kind, a.Of = Count, p.outcomeSymbol("a symbol to count"); a.Of.Kind == End {
			p.failAt(a.Of.Pos, "END comes once, so it cannot be counted")
		}
		p.closeSymbols(")", ") after the one symbol to count")
	default:
		p.expected("an amount: sum(name), count(symbol) or time")
	}
}

var (
	numberPattern   = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?`)
	durationPattern = regexp.MustCompile(`^((\d+\.?\d*|\.\d+)(ns|us|µs|μs|ms|s|m|h|d))+`)
)

// number reads a number, or a duration as its seconds, if one is next.
func (p *parser) number() (float64, bool) {
	if text := durationPattern.FindString(p.rest()); text != "" {
		d, err := ParseDuration(text)
		if err != nil || d < 0 {
			p.expected("a duration such as 300ms, 1h30m or 7d")
		}
		p.pos, p.timed = p.pos+len(text), true
		return Seconds(d), true
	}
	text := numberPattern.FindString(p.rest())
	if text == "" {
		return 0, false
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		p.failAt(p.pos, "the number is too large")
	}
	p.pos += len(text)
	return value, true
}

// Seconds is d.Seconds rounded once, so that it equals the number that is written for it.
func Seconds(d time.Duration) float64 { return float64(d) / 1e9 }

// String returns the term's canonical text up to its condition.
func (a *Amount) String() string {
	text := "E("
	if a.Level > 0 {
		text = "Q(" + (&Number{a.Level}).String() + ", "
	}
	switch a.Kind {
	case Sum:
		text += "sum(" + quotePart(a.Of.Value) + ")"
	case Count:
		text += "count(" + a.Of.String() + ")"
	case Time:
		text += "time"
	}
	if a.Until != nil {
		text += " until " + a.Until.String()
	}
	if a.Cap > 0 {
		text += " cap " + strconv.FormatFloat(a.Cap, 'f', -1, 64)
	}
	return text
}
