package syntax

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Quote returns a key, a value or a word as it must be written in an
// expression.
func Quote(text string) string {
	if isKeyword(text) {
		return strconv.Quote(text)
	}
	return quotePart(text)
}

// quotePart quotes one side of key=value, where keywords mean nothing.
func quotePart(text string) string {
	if text != "" && wordLength(text) == len(text) {
		return text
	}
	return strconv.Quote(text)
}

// QuoteSymbol returns a symbol's flat text as it must be written in an
// expression.
func QuoteSymbol(text string) string {
	if key, value, ok := strings.Cut(text, "="); ok && key != "" {
		return quotePart(key) + "=" + quotePart(value)
	}
	return Quote(text)
}

func (s Symbol) String() string {
	switch s.Kind {
	case Start:
		return "START"
	case End:
		return "END"
	case Group:
		return quotePart(s.Key) + "=$" + s.Value
	}
	return QuoteSymbol(s.Text())
}

// String returns the canonical text: expressions that differ only in spaces,
// quotes and needless parentheses have the same.
func (m *Monitor) String() string {
	if m.Right == nil {
		return m.Left.String()
	}
	return m.Left.String() + " " + m.Op + " " + m.Right.String()
}

func (n *Number) String() string { return strconv.FormatFloat(n.Value, 'g', -1, 64) }

func (n *Negation) String() string { return "-" + operand(n.X, tightest) }

func (b *Binary) String() string {
	return operand(b.X, precedence(b)) + " " + string(b.Op) + " " + operand(b.Y, precedence(b)+1)
}

func (c *Call) String() string { return c.Func + "(" + join(c.Args, ", ") + ")" }

const tightest = 3

func precedence(e Expr) int {
	b, ok := e.(*Binary)
	switch {
	case !ok:
		return tightest
	case b.Op == '+' || b.Op == '-':
		return 1
	}
	return 2
}

func operand(e Expr, least int) string {
	if precedence(e) < least {
		return "(" + e.String() + ")"
	}
	return e.String()
}

func (t *Term) String() string {
	text := "P(" + t.Outcome.String()
	if t.Amount != nil {
		text = t.Amount.String()
	} else if t.Within > 0 {
		text += " within " + DurationText(t.Within)
	}
	switch {
	case len(t.Condition) == 1 && t.Condition[0].Kind == Start:
		return text + ")"
	case t.First:
		return text + " | first " + t.ConditionText() + ")"
	}
	return text + " | " + t.ConditionText() + ")"
}

// ConditionText returns the canonical text of the condition's symbols.
func (t *Term) ConditionText() string { return join(t.Condition, " ") }

// DurationText is d.String without trailing zero units: 1h for 1h0m0s.
func DurationText(d time.Duration) string {
	text := d.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

func (p *Pattern) String() string {
	switch p.Kind {
	case OneOf:
		if len(p.Symbols) == 1 {
			return p.Symbols[0].String()
		}
		return "[" + join(p.Symbols, " ") + "]"
	case NoneOf:
		if len(p.Symbols) == 0 {
			return "."
		}
		return "[^" + join(p.Symbols, " ") + "]"
	case Concat:
		return join(p.Parts, " ")
	case Alternate:
		return "(" + join(p.Parts, " | ") + ")"
	}
	if part := p.Parts[0]; part.Kind == Concat || part.Kind == Repeat {
		return "(" + part.String() + ")" + p.repeatText()
	}
	return p.Parts[0].String() + p.repeatText()
}

func (p *Pattern) repeatText() string {
	switch {
	case p.Min == 0 && p.Max == Unbounded:
		return "*"
	case p.Min == 1 && p.Max == Unbounded:
		return "+"
	case p.Min == 0 && p.Max == 1:
		return "?"
	case p.Max == Unbounded:
		return fmt.Sprintf("{%d,}", p.Min)
	case p.Min == p.Max:
		return fmt.Sprintf("{%d}", p.Min)
	}
	return fmt.Sprintf("{%d,%d}", p.Min, p.Max)
}

func join[T fmt.Stringer](items []T, separator string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.String()
	}
	return strings.Join(texts, separator)
}
