package count

import (
	"slices"
	"strings"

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

// looksLike reports whether one symbol could be a slip for another. Numbers that are near each
// other are no slips, and neither are opposites such as valid and invalid.
func looksLike(want, have string) bool {
	value := func(text string) string { return strings.ToLower(text[strings.IndexByte(text, '=')+1:]) }
	digits := func(text string) string {
		return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r < '0' || r > '9' }), " ")
	}
	a, b := value(want), value(have)
	opposite := func(prefix string) bool { return a == prefix+b || b == prefix+a }
	if have == "" || digits(a) != digits(b) || slices.ContainsFunc([]string{"un", "in", "dis", "non", "not", "no_"}, opposite) {
		return false
	}
	const most = 3
	return a == b || editDistance(want, have, most+1) <= min(most, max(len(a), len(b))/2)
}
