package count

import (
	"slices"
	"strings"
	"unicode"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

// often is how many times a symbol must come to be common. A few strays take no verdict away.
const often = 20

// sight counts a symbol that is not yet common.
func (p *Program) sight(id symbol.ID, times int64) {
	u := &p.uses[id.Slot()]
	if u.times += times; u.times >= often {
		p.alphabet.MarkCommon(id)
		p.arrivals++
	}
}

// misspelt describes a symbol of an outcome that has never been seen, while one that it looks
// like a slip for is common, or a percentage in place of a share. It returns "" if there is none.
func (m *Monitor) misspelt() string {
	if slip := m.percentSlip(); slip != "" {
		return slip
	}
	p := m.program
	for _, t := range m.terms {
		for _, id := range slices.Concat(t.outcome.symbols, t.amount.symbols()) {
			if p.alphabet.Seen(id) {
				continue
			}
			want := p.alphabet.Text(id)
			near := p.nearest(want)
			for _, have := range near.candidates() {
				switch unseen := syntax.QuoteSymbol(want) + " has never been seen, while " + syntax.QuoteSymbol(have); {
				case p.closed(want) || !near.slipFor(want, have):
				case p.alphabet.Common(have):
					return unseen + " is common"
				case isValueOf(want, have) && p.closed(have): // which is no stray, however rare
					return unseen + " has"
				}
			}
		}
	}
	return ""
}

// closed reports whether a symbol's key has a fixed set of values.
func (p *Program) closed(text string) bool {
	return strings.Contains(text, "=") && slices.Contains(p.config.Closed, keyOf(text))
}

// slipFor reports whether the symbol of a search could be a slip for another. One whose key has
// come is no slip for a value of another key.
func (s *search) slipFor(want, have string) bool {
	otherKey := strings.Contains(want, "=") && strings.Contains(have, "=") && keyOf(want) != keyOf(have)
	return isValueOf(want, have) || looksLike(want, have) && (!s.sibling || !otherKey)
}

// looksLike reports whether one symbol is likely a slip for another: their values have the same
// words but for one, which has a typing error or another ending. A failure that has not yet
// happened is often spelt nearly like its success, as token_invalid, nack and order_failed are
// beside token_valid, ack and order_filled, and must not lose its verdict.
func looksLike(want, have string) bool {
	words := func(text string) []string {
		return strings.FieldsFunc(strings.ToLower(text[strings.IndexByte(text, '=')+1:]), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	}
	a, b := words(want), words(have)
	if len(a) == 0 || strings.Join(a, "") == strings.Join(b, "") {
		return len(a) > 0
	}
	if len(a) != len(b) || editDistance(symbolKey(want), symbolKey(have), 3) == 3 {
		return false
	}
	slips := 0
	for i := range a {
		if a[i] == b[i] {
			continue
		}
		if slips++; !mistyped(a[i], b[i]) && !mistyped(b[i], a[i]) {
			return false
		}
	}
	return slips == 1
}

// mistyped reports whether a word is another with an ending, or with one letter wrong or two
// swapped. People get the first letter right, and numbers that are near each other are no slips.
func mistyped(word, right string) bool {
	if len(word) < 4 || len(right) < 3 || word[0] != right[0] || strings.ContainsFunc(word+right, unicode.IsDigit) {
		return false
	}
	ending, extends := strings.CutPrefix(word, right)
	if stem, ok := strings.CutSuffix(right, "y"); ok && (word == stem+"ied" || word == stem+"ies") {
		return true
	}
	if extends && slices.Contains([]string{"es", "ed", "ing", "ful"}, ending) || editDistance(word, right, 2) == 1 {
		return true
	}
	for i := 1; i < len(word); i++ {
		if word[:i-1]+word[i:i+1]+word[i-1:i]+word[i+1:] == right {
			return true
		}
	}
	return false
}
