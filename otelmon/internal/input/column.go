package input

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.opentelemetry.io/otel/attribute"
	"golang.org/x/text/unicode/norm"

	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
)

// Missing is the value of an empty cell, in the columns that count those.
const Missing = "(missing)"

// column applies one rule to the cells of a column, once for each distinct text.
type column struct {
	rule     rules.Rule
	set      *rules.Set
	alphabet *symbol.Alphabet
	numbers  numberReader
	amounts  *amountColumn // nil unless it gives numbers
	isTrait  bool          // it is only contrasted
	filled   bool          // some cell of the current file has text
	missing  string        // the symbol of an empty cell, if that gives one

	cache  map[string]symbol.ID
	forest tree.Forest

	// spellings has the first value with each outline, and twins the first two
	// that share one.
	spellings map[string]string
	twins     [2]string
	twinsLine int
}

func newColumn(alphabet *symbol.Alphabet, rule rules.Rule) (*column, error) {
	if rule.Source != rules.Attr && rule.Source != rules.Number || rule.EntryOnly || rule.After || len(rule.Spans) > 0 {
		return nil, errors.New("a table or a log has no spans, so a rule can only name a column or field as its attribute or number, with as, buckets, map and other")
	}
	set, err := rules.Compile(alphabet, nil, []rules.Rule{rule}, nil)
	return &column{
		rule: rule, set: set, alphabet: alphabet,
		cache: map[string]symbol.ID{}, spellings: map[string]string{},
	}, err
}

// newTraitColumn returns a column that is only contrasted. It has an alphabet of its own, so that
// its values crowd out no symbol.
func newTraitColumn(name string) (*column, error) {
	const values = 100_000
	alphabet, err := symbol.NewAlphabet(symbol.Limits{Symbols: values, ValuesPerKey: values})
	if err != nil {
		return nil, err
	}
	c, err := newColumn(alphabet, rules.Rule{Source: rules.Attr, Attribute: Normalize(name)})
	if err == nil {
		c.isTrait = true
	}
	return c, err
}

func (c *column) trait(id symbol.ID) symbol.Trait {
	return symbol.NewTrait(c.rule.Attribute, strings.TrimPrefix(c.alphabet.Text(id), c.rule.Attribute+"="))
}

func (c *column) key() string { return cmp.Or(c.rule.Key, c.rule.Attribute) }

// beginFile forgets how the last file wrote its numbers.
func (c *column) beginFile() {
	if c.filled, c.numbers = false, (numberReader{}); len(c.rule.Bounds) > 0 {
		clear(c.cache)
	}
}

// miss returns the symbol of a cell that is not in the cache.
func (c *column) miss(raw string, line int) (symbol.ID, error) {
	value, err := c.valueOf(raw, line)
	if errors.Is(err, errUnsettled) {
		return noSymbol, err
	} else if err != nil {
		return 0, errorAt(line, "the cell %s of column %q %v", excerpt(raw), c.rule.Attribute, err)
	}
	overflowed := c.alphabet.Overflowed()
	c.forest.Reset()
	c.set.AddSpan(&c.forest, &rules.Span{Attributes: []attribute.KeyValue{attribute.String(c.rule.Attribute, value)}})
	sym := noSymbol
	if given := c.forest.Symbols(); len(given) > 0 {
		sym = given[0]
	}
	if len(c.cache) < maxCached && len(raw) <= MaxWordBytes && c.alphabet.Overflowed() == overflowed {
		c.cache[raw] = sym
		c.compareSpelling(value, line)
	}
	return sym, nil
}

// valueOf returns a cell as the rule takes it.
func (c *column) valueOf(raw string, line int) (string, error) {
	if !utf8.ValidString(raw) {
		return "", errNotUTF8
	}
	if len(c.rule.Bounds) == 0 {
		return Normalize(raw), nil
	}
	value, err := c.numbers.plain(raw, line)
	if _, expected := c.rule.Map["invalid"]; err == nil && !expected {
		if x, err := strconv.ParseFloat(value, 64); err != nil || math.IsNaN(x) {
			return "", fmt.Errorf("is not a number, which buckets need; to allow such cells, map %q to a value or to nothing", "invalid")
		}
	}
	return value, err
}

// compareSpelling looks for two values that were probably meant to be one.
func (c *column) compareSpelling(value string, line int) {
	if c.rule.Map != nil || c.rule.Other != nil || c.rule.Bounds != nil || c.twinsLine != 0 {
		return
	}
	outline := strings.TrimSuffix(strings.ToLower(norm.NFKC.String(value)), ".")
	outline = strings.TrimSuffix(strings.Join(strings.Fields(outline), " "), ".0")
	if first, ok := c.spellings[outline]; !ok {
		c.spellings[outline] = value
	} else if first != value {
		c.twins, c.twinsLine = [2]string{value, first}, line
	}
}

// Normalize returns text as the lines and CSV formats read it: with accents
// composed, and plain spaces for those that do not break.
func Normalize(text string) string {
	return norm.NFC.String(strings.ReplaceAll(text, "\u00a0", " "))
}
