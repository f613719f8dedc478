package count

import (
	"slices"
	"strings"

	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

// misspelt describes a symbol of an outcome that has never been seen, while one that is spelt
// nearly alike is common, or a percentage in place of a share. It returns "" if there is none.
func (m *Monitor) misspelt() string {
	if slip := m.percentSlip(); slip != "" {
		return slip
	}
	p := m.program
	for _, t := range m.terms {
		for _, id := range t.outcome.symbols {
			if p.alphabet.Seen(id) {
				continue
			}
			want := p.alphabet.Text(id)
			if have := p.nearest(want).best; looksLike(want, have) && !slices.Contains(p.config.Closed, keyOf(want)) && p.book.Common(have) {
				return syntax.QuoteSymbol(want) + " has never been seen, while " + syntax.QuoteSymbol(have) + " is common"
			}
		}
	}
	return ""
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
